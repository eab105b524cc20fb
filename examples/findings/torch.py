"""The bugs of docs/runtimes/torch.md, shown without armnn-py."""

import sys

if not sys.flags.safe_path:
    del sys.path[0]  # this folder, or this file would be imported in place of the runtime

import torch
from torch.nn.functional import avg_pool2d, avg_pool3d

print("PyTorch", torch.__version__)

x = torch.tensor(2**24 + 2**16 + 1, dtype=torch.int32)  # just over halfway from 16777216 to 16908288
print(f"{x} to BFloat16: right 16908288, returned {int(x.to(torch.bfloat16))}")

x = torch.ones(1, 1, 1, 1, 1)
print("avg_pool2d, window 3 and padding 1 on one element:", avg_pool2d(x[0], 3, padding=1).item())
try:
    print("avg_pool3d, likewise:", avg_pool3d(x, 3, padding=1).item())
except RuntimeError as error:
    print("avg_pool3d, likewise:", error)

"""The bugs on a GPU of docs/runtimes/torch.md, shown without armnn-py."""

import subprocess
import sys

if not sys.flags.safe_path:
    del sys.path[0]  # this folder, which has a torch.py

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import conv2d, hardswish, scaled_dot_product_attention

print("PyTorch", torch.__version__, "cuDNN", torch.backends.cudnn.version(), torch.cuda.get_device_name())
torch.set_grad_enabled(False)

x = torch.ones(2, 8, 5, 6, dtype=torch.float16).to("cuda", memory_format=torch.channels_last)
weights = torch.ones(8, 8, 3, 3, dtype=torch.float16).to("cuda", memory_format=torch.channels_last)
weights[0, 0, 0, 0] = -torch.inf
print("Float16 conv2d of ones, one weight -inf: right -inf, returned", conv2d(x, weights, padding=1)[0, 0, 2, 2].item())

x = torch.ones(3, 5, 8, 3).movedim(2, 1)
for device in ("cpu", "cuda"):
    try:
        answer = list(torch.channel_shuffle(x.to(device), 4).shape)
    except RuntimeError as error:
        answer = str(error).partition(" (")[0]
    print(f"channel_shuffle of a tensor with two axes swapped, on {device}:", answer)

torch.manual_seed(0)
cell, x = torch.nn.LSTM(1, 8), torch.zeros(1, 3, 1)
cell.bias_ih_l0.uniform_(-1, 1)
right = cell.double()(x.double())[0]
for with_cudnn in (True, False):
    with torch.backends.cudnn.flags(enabled=with_cudnn, allow_tf32=False):
        error = (cell.to("cuda", torch.float32)(x.cuda())[0].cpu() - right).abs().max()
    print(f"one step of an LSTM on zeros, cuDNN {'on' if with_cudnn else 'off'}: off by {error:.1e}")

x = torch.tensor(2**24 + 2**16 + 1, dtype=torch.int32, device="cuda")
print(f"{x} to BFloat16: right 16908288, returned {int(x.to(torch.bfloat16))}")
print("hardswish of 1e38: right 1e38, returned", hardswish(torch.tensor(1e38, device="cuda")).item())
print("inf // 2: the floor of the quotient is inf, returned", (torch.tensor(torch.inf, device="cuda") // 2).item())

x = torch.ones(1, 65536, 1, 8, device="cuda")
try:
    answer = scaled_dot_product_attention(x, x, x).mean().item()
except RuntimeError as error:
    answer = str(error).partition("\n")[0]
print("Float32 attention of ones with 65,536 heads: right 1, returned", answer)

x, unseen = torch.ones(1, 1, 8, 8, dtype=torch.float16, device="cuda"), torch.zeros(8, 8, dtype=bool, device="cuda")
for kernel in (SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION):
    with sdpa_kernel(kernel):
        print(
            f"ones under a mask that hides every key, {kernel.name}:",
            scaled_dot_product_attention(x, x, x, unseen).max().item(),
        )

x = torch.tensor([[[2048.0, 2050.0]]], dtype=torch.float16, device="cuda")
print("Float16 group_norm of 2048 and 2050: right [-1, 1], returned", torch.group_norm(x, 1).flatten().tolist())
x = torch.ones(2, 300, dtype=torch.bfloat16, device="cuda")
print("BFloat16 cumsum of 300 ones down a column: right 300, returned", x.T.contiguous().cumsum(0)[-1, 0].item())

x, one = torch.zeros(16, 32, device="cuda"), torch.ones((), device="cuda")
for small in (2.0**-5, 2.0**-6):
    x[:, 0], x[:, 1] = 256, small
    a, b = x.to(torch.float8_e4m3fn), torch.ones_like(x).to(torch.float8_e4m3fn).T
    print(
        f"FP8 sum of 256 and {small}: returned", torch._scaled_mm(a, b, one, one, out_dtype=torch.float32)[0, 0].item()
    )
x = torch.tensor(1.01 * 2**-127, device="cuda")
print("1.01 * 2^-127 to Float8E8M0: right code 0, returned", x.to(torch.float8_e8m0fnu).view(torch.uint8).item())

bias = torch.arange(32, dtype=torch.float16, device="cuda")[::2]
y = torch._scaled_mm(torch.zeros_like(a), b, one, one, bias, out_dtype=bias.dtype)
print("_scaled_mm of zeros, with every second of 0, 1, 2 ... as the bias: right [0, 2, 4], returned", y[0, :3].tolist())

# Each of these can cost the process its CUDA context.
VIEWS = """
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
def shifted(*shape):  # 0, 1, 2 ... along the last axis, one element into its memory
    x = torch.zeros(torch.Size(shape).numel() + 1, dtype=torch.float16, device="cuda")[1:].view(shape)
    return x.copy_(torch.arange(shape[-1]))
def attention(kernel, x):
    with sdpa_kernel(getattr(SDPBackend, kernel + "_ATTENTION")):
        return torch.nn.functional.scaled_dot_product_attention(x, x, x)
ones, fp8 = torch.ones(1, device="cuda"), torch.zeros(16, 16, device="cuda").to(torch.float8_e4m3fn)
for x in (X.clone(), X):
    print(Y.flatten()[:3].tolist(), end=" and then ", flush=True)
"""
for x, y in (
    *(("shifted(1, 2, 5, 32)", f"attention('{kernel}', x)") for kernel in ("FLASH", "EFFICIENT", "CUDNN")),
    *(("shifted(1, 2, 5, 35).clone()[..., :32]", f"attention('{kernel}', x)") for kernel in ("FLASH", "EFFICIENT")),
    ("shifted(3, 5, 128, 1).movedim(3, 1)", "torch.nn.functional.instance_norm(x, weight=ones, bias=ones)"),
    ("shifted(16)", "torch._scaled_mm(fp8, fp8.T, ones[0], ones[0], x, out_dtype=x.dtype)"),
):
    program = VIEWS.replace("(X.clone(), X)", f"({x}.contiguous().clone(), {x})").replace("Y.flatten", f"{y}.flatten")
    done = subprocess.run([sys.executable, "-Pc", program], capture_output=True, text=True)
    error = next((line for line in done.stderr.splitlines() if "Error: " in line), "")
    print(f"{y} of a copy of {x}, and of the view:", done.stdout, error[:80])

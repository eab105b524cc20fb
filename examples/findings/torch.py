"""The bugs of docs/runtimes/torch.md, shown without armnn-py."""

import subprocess
import sys
import warnings

if not sys.flags.safe_path:
    del sys.path[0]  # this folder, or this file would be imported in place of the runtime

import torch
from torch.nn.functional import avg_pool2d, avg_pool3d, gelu, hardswish, interpolate, max_pool2d, mse_loss

warnings.simplefilter("ignore")  # quantized tensors are deprecated, and index_reduce is in beta
print("PyTorch", torch.__version__)

x = torch.tensor(2**24 + 2**16 + 1, dtype=torch.int32)  # just over halfway from 16777216 to 16908288
print(f"{x} to BFloat16: right 16908288, returned {int(x.to(torch.bfloat16))}")
x = torch.tensor(3 * 2**23 - 1, dtype=torch.int32)  # just under halfway from 2^24 to 2^25
print(f"{x} to Float8E8M0: right 16777216, returned {int(x.to(torch.float8_e8m0fnu).float())}")
code = torch.tensor(1.01 * 2**-127).to(torch.float8_e8m0fnu).view(torch.uint8)
print(f"1.01 * 2^-127 to Float8E8M0: right code 0, returned code {code}")

x = torch.ones(1, 1, 1, 1, 1)
print("avg_pool2d, window 3 and padding 1 on one element:", avg_pool2d(x[0], 3, padding=1).item())
try:
    print("avg_pool3d, likewise:", avg_pool3d(x, 3, padding=1).item())
except RuntimeError as error:
    print("avg_pool3d, likewise:", error)


def half(value, count=1):
    return torch.full([count], value, dtype=torch.float16)


def quantized(stored, dtype, scale):
    return torch._make_per_tensor_quantized_tensor(torch.tensor(stored, dtype=dtype), scale, 0)


print("hardswish of 1e38: right 1e38, returned", hardswish(torch.tensor(1e38)).item())
print("gelu of inf and 2e38, wrong only with AVX-512: returned", gelu(torch.tensor([torch.inf, 2e38])).tolist())

y = torch.ops.quantized.prelu(quantized([[100]], torch.uint8, 1.0), quantized([1], torch.uint8, 0.3), 1.0, 0)
print("quantized prelu of 100, alpha in steps of 0.3: right 100, returned", y.int_repr().item())

y = half(17, 65).rsqrt()
print(f"Float16 rsqrt of 65 times 17: right 0.24255, returned {y[0]:.5f} first and {y[-1]:.5f} last")

print("Float16 4100 // 3, in a vector: right 1366, returned", (half(4100, 64) // half(3, 64))[0].item())
print("inf // 2: the floor of the quotient is inf, returned", (torch.tensor(torch.inf) // 2).item())
print("-1 // inf: the floor of the quotient is -0, returned", (torch.tensor(-1.0) // torch.inf).item())
x, y = torch.full([64], 1e30), torch.full([64], 3e-20)
print(f"fmod of 1e30 by 3e-20: alone {x[0].fmod(y[0]):.3g}, and in a vector {x.fmod(y)[0]:.3g}")
print("BFloat16 erf of 1e-9: right 1.13e-9, returned", torch.tensor([1e-9], dtype=torch.bfloat16).erf().item())
print("Float16 (100 - 0.03) ** 2: right 9992, returned", mse_loss(half(100), half(0.03), reduction="none").item())
print(f"Float16 product of 100 times 1.01: right 2.643, returned {half(1.01, 100).prod():.3f}")

try:
    y = half(1)[None].index_reduce(0, torch.tensor([0, 0]), half(2, 2)[:, None], "prod").item()
except RuntimeError as error:
    y = str(error).partition(" at ")[0]
print("Float16 index_reduce of [[1]] by [[2], [2]]: right 4, returned", y)

x = torch.full((1, 1, 2, 4), 2.0, dtype=torch.bfloat16)[..., ::2]
statistics = [torch.tensor([each], dtype=torch.bfloat16) for each in (0, 7, 100, -75.5)]
dense, strided = (torch.nn.functional.batch_norm(each, *statistics).max().item() for each in (x.contiguous(), x))
print(f"BFloat16 batch_norm, 100 * 2 / sqrt(7) - 75.5: right 0.093, dense {dense:.3f}, strided {strided}")

for engine in ("x86", "qnnpack"):
    torch.backends.quantized.engine = engine
    packed = torch.ops.quantized.linear_prepack(quantized([[127, 127]], torch.int8, 1.0), None)
    y = torch.ops.quantized.linear(quantized([[255, 255]], torch.uint8, 1.0), packed, 255.0, 0)
    print(f"(255 * 127 + 255 * 127) / 255 on the {engine} engine: right 254, returned", y.int_repr().item())

y = interpolate(quantized([[[[1]], [[2]]]], torch.uint8, 1.0), (1, 2), mode="bilinear")
print("quantized bilinear resize of two 1x1 planes: right [1, 1, 2, 2], returned", y.int_repr().flatten().tolist())

try:
    y = max_pool2d(torch.ones(1, 2, 1, 32768, dtype=torch.int16).to(memory_format=torch.channels_last), 1).max().item()
except RuntimeError as error:
    y = str(error).partition(" to be")[0]
print("channels-last int16 max_pool2d of 32,768 ones: right 1, returned", y)

torch.backends.quantized.engine = "qnnpack"
for title, row in (("600 zeros", [0] * 600), ("189 and 65,535 zeros", [189] + [0] * 65535)):
    x = quantized([row], torch.uint8, 1 / 16)
    right, y = 256 * x.dequantize().softmax(1), torch.ops.quantized.softmax(x, 1, 1 / 256, 0).int_repr()
    print(f"quantized softmax of {title}, the first output: right {right[0, 0]:.0f}, returned {y[0, 0]}")

CRASHES = {
    "quantized softmax of 1,024 zeros": "torch.backends.quantized.engine = 'qnnpack'; "
    "torch.ops.quantized.softmax(torch.quantize_per_tensor(torch.zeros(1, 1024), 1, 0, torch.quint8), 1, 1 / 256, 0)",
    "BFloat16 _weight_int8pack_mm of 17 terms": "x = torch.ones(4, 17, dtype=torch.bfloat16); "
    "torch._weight_int8pack_mm(x[:2], x.to(torch.int8), x[0, :4])",
}
for title, code in CRASHES.items():
    status = subprocess.run([sys.executable, "-Pc", f"import torch; {code}"], capture_output=True).returncode
    print(f"{title}: the process ends with status {status}, where -8 is SIGFPE and -11 is SIGSEGV")

x = torch.tensor([4096.0, 4098.0]).repeat(1, 2, 1, 1).contiguous(memory_format=torch.channels_last)
print("channels-last group_norm of 4096 and 4098: right -1, returned", torch.group_norm(x, 1)[0, 0, 0, 0].item())

for keys in (7, 64):
    ones, q = torch.ones(1, 1, keys, 8), torch.full((1, 1, 1, 8), torch.nan)
    y = torch.nn.functional.scaled_dot_product_attention(q, ones, ones)
    print(f"attention of a NaN query on {keys} keys: right nan, returned", y.max().item())

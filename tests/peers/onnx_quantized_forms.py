"""A model for each quantized operator and form."""

from itertools import product

import ml_dtypes
import numpy as np
from onnx_models import CONTRIB, Fed, codes, f32, one, onnx, reseed, several, w, x

reseed()
TYPES = onnx.TensorProto
U8, S8, S4, U4, FP8 = np.uint8, np.int8, ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.float8_e4m3fn
TO_FLOAT = "y = DequantizeLinear(q, one)"


def scaled(*shape, dtype=U8, scale=0.0213):
    """An input, its scale and its zero point."""
    return Fed(codes(*shape, dtype=dtype)), f32(scale), dtype(100 if dtype is U8 else -3)


def weights(*shape, channels=()):
    """Of seven bits, since ONNX Runtime's AVX2 kernels saturate on larger ones."""
    return codes(*shape) // 2, w(*channels, low=1) / f32(97), np.zeros(channels, S8)


def result(dtype=U8, scale=0.1317):
    return f32(scale), dtype(120 if dtype is U8 else 5)


def n_bits(bits, zeros=None, bias=None):
    """Five columns of 40 terms, so that the last of three blocks is partial."""
    operands = x(2, 3, 40), codes(5, 3, 2 * bits, dtype=U8), w(5, 3), zeros, None, bias
    return one(f"{CONTRIB}.MatMulNBits", *operands, K=40, N=5, bits=bits, block_size=16)


BIAS = codes(6).astype(np.int32) * 9
# By the layer that does the work.
IN_INTEGERS = {
    "Convolution2d": [
        one("QLinearConv", *scaled(2, 4, 7, 8), *weights(6, 4, 3, 2), *result(), BIAS, pads=[1, 0, 2, 1]),
        one("QLinearConv", *scaled(1, 4, 9, dtype=S8), *weights(6, 2, 3, channels=[6]), *result(S8), BIAS, group=2),
        one("QLinearConv", *scaled(1, 2, 5, 5), codes(3, 2, 2, 2, dtype=U8), f32(0.0117), U8(131), *result()),
    ],
    "DepthwiseConvolution2d": [
        one("QLinearConv", *scaled(1, 3, 6, 6), *weights(6, 1, 3, 3, channels=[6]), *result(), BIAS, group=3),
    ],
    "BatchMatMul": [one("QLinearMatMul", *scaled(2, 3, 9, dtype=S8), *weights(9, 4), *result(S8))],
}
BLOCKS = {"q": codes(40, 5, dtype=S4), "s": w(3, 5), "x": x(3, 40)}
ON_SCALED_WEIGHTS = [
    *(n_bits(bits) for bits in (2, 4, 8)),
    n_bits(4, codes(5, 2, dtype=U8), w(5)),
    n_bits(4, w(5, 3)),
    several("d = DequantizeLinear<axis=0, block_size=16>(q, s) y = MatMul(x, d)", **BLOCKS),
    several("d = DequantizeLinear<axis=0, block_size=16>(q, s, z) y = Gemm(x, d, b)",
            **BLOCKS, z=codes(3, 5, dtype=S4), b=w(5)),
    several("d = DequantizeLinear(q, s) y = MatMul(x, d)", q=w(9, 5).astype(FP8), s=w(5), x=x(3, 9)),
]  # fmt: skip
LARGEST = Fed(np.full((2, 1501), 255, U8))
QUANTIZED = [
    *(each for models in IN_INTEGERS.values() for each in models),
    *ON_SCALED_WEIGHTS,
    # Every other sum is a tie.
    one("QLinearConv", *scaled(1, 1, 9, 9, scale=1), S8([[[[1]]]]), f32(1), S8(0), *result(scale=2)),
    one("QLinearConv", *scaled(1, 2, 3, 4, 5), *weights(6, 2, 2, 2, 2), *result(), BIAS),
    one("QLinearMatMul", *scaled(3, 9), *weights(9, 4, channels=[4]), *result()),
    one("MatMulInteger", Fed(codes(2, 3, 9, dtype=U8)), codes(9, 4, dtype=U8), Fed(U8([7])), codes(4, dtype=U8)),
    # These sums are odd, and above 2^24.
    one("MatMulInteger", LARGEST, np.full((1501, 3), 255, U8)),
    one("MatMulInteger", LARGEST, Fed(LARGEST.array.T.copy())),
    one("ConvInteger", Fed(np.full((1, 202, 3, 3), 255, U8)), np.full((2, 101, 3, 3), 253, U8), group=2),
    one("ConvInteger", Fed(codes(2, 4, 7, dtype=U8)), codes(6, 4, 3, dtype=U8), U8(9), U8(130), pads=[2, 1]),
    *(one("DynamicQuantizeLinear", each, outputs=3) for each in (x(3, 40), x(9, low=1), Fed(f32([0, 0])))),
    one("QuantizeLinear", x(3, 40), w(3, 3, low=1) / 50, codes(3, 3), block_size=16),
    one("QuantizeLinear", x(3, 4), Fed(w(4, low=1) / 50), Fed(codes(4))),
    one("DequantizeLinear", Fed(codes(3, 40)), x(3, 3), Fed(codes(3, 3)), block_size=16),
    one("DequantizeLinear", codes(3, 4, dtype=np.uint16), w(4), codes(4, dtype=np.uint16)),
    *(
        several(f"q = QuantizeLinear(x, s, z) {TO_FLOAT}", x=x(99), s=f32(scale), z=np.array(zero, dtype), one=f32(1))
        for dtype, scale, zero in [
            (S4, 0.25, -1), (U4, 0.25, 7), (FP8, 0.005, 0), (ml_dtypes.float8_e5m2fnuz, 0.3, 0),
        ]
    ),
    *(
        several(f"q = Cast<to={to}>(x) y = Cast<to=1>(q)", x=Fed(values))
        for to, values in [
            (TYPES.FLOAT8E4M3FN, f32([0.3, -1e9, 465, np.nan, np.inf])), (TYPES.INT4, f32([2.7, -2.7, 1.2])),
            *product((TYPES.INT4, TYPES.UINT4), [codes(40), codes(40, dtype=U8)]),
        ]
    ),
    one(f"{CONTRIB}.QuantizeLinear", x(3, 4), f32(0.1), S8(3)),
    one(f"{CONTRIB}.DequantizeLinear", *scaled(3, 4)),
    *(one(f"{CONTRIB}.QLinear{kind}", *scaled(3, 4), *scaled(4, scale=0.031), *result()) for kind in ("Add", "Mul")),
    one(f"{CONTRIB}.QLinearSigmoid", *scaled(3, 4), f32(0.0039), U8(0)),
    one(f"{CONTRIB}.QLinearLeakyRelu", *scaled(3, 4, dtype=S8), *result(S8), alpha=0.3),
    one(f"{CONTRIB}.QLinearSoftmax", *scaled(3, 4), f32(1 / 256), U8(0), axis=-1, opset_attribute=13),
    one(f"{CONTRIB}.QLinearGlobalAveragePool", *scaled(2, 3, 4, 5), *result(scale=0.0171)),
    one(f"{CONTRIB}.QLinearAveragePool", *scaled(2, 3, 4, 5), *result(), kernel_shape=[2, 3], pads=[1, 0, 0, 1]),
    one(f"{CONTRIB}.QLinearConcat", *result(), *scaled(2, 3), *scaled(2, 4, scale=0.05), axis=1),
    one(f"{CONTRIB}.QGemm", *scaled(3, 9, dtype=S8), *weights(6, 9, channels=[6]), BIAS, *result(S8), transB=1),
    one(f"{CONTRIB}.QGemm", *scaled(3, 9, dtype=S8), *weights(9, 6), BIAS, alpha=0.5),
    one(f"{CONTRIB}.GatherBlockQuantized", codes(5, 32, dtype=S4), Fed(np.array([4, 0])), w(5, 2), block_size=16),
    one(f"{CONTRIB}.GatherBlockQuantized", codes(5, 16, dtype=U8), Fed(np.array([4, 0])), w(5, 2), block_size=16),
]  # fmt: skip

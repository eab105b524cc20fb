"""A model for each operator and attribute that the ONNX importer translates, and for each form that it refuses."""

from itertools import product

import numpy as np
from onnx_models import Fed, codes, f32, one, onnx, reseed, several, w, x

reseed()
TYPES = onnx.TensorProto
IMAGE, ROWS, VOLUME, POSITIVE = x(2, 4, 7, 8), x(2, 4, 9), x(2, 4, 5, 6, 7), x(3, 4, low=0.1)
INTEGERS, IDS = Fed(np.int32([-7, -1, 0, 5, 7])), Fed(np.array([[0, 2, -1], [1, 1, 0]]))
MASK, OTHER_MASK = Fed(w(3, 4) > 0), Fed(w(4) > 0)
BYTES = Fed(np.arange(-128, 128, dtype=np.int8).reshape(1, 4, 8, 8))
TIES = Fed(f32([*np.arange(-600, 600) / 4, 1e9, -1e9]).reshape(-1, 2))
STATISTICS = w(4), w(4), w(4), w(4, low=0.1)
SAME, POOLS = ("SAME_UPPER", "SAME_LOWER"), ("MaxPool", "AveragePool", "LpPool")
REDUCTIONS = [
    f"Reduce{name}" for name in ("Max", "Mean", "Min", "Prod", "Sum", "L1", "L2", "LogSum", "LogSumExp", "SumSquare")
]
COORDINATES = "asymmetric", "align_corners", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel"
PLANE = {"kernel_shape": [3, 2], "strides": [2, 3]}

WINDOWS = [
    one("Conv", IMAGE, w(6, 4, 3, 2), w(6), strides=[2, 1], dilations=[1, 2], pads=[1, 0, 2, 3], kernel_shape=[3, 2]),
    one("Conv", IMAGE, w(6, 2, 3, 2), w(6), group=2),
    one("Conv", IMAGE, w(8, 1, 3, 2), w(8), group=4, dilations=[2, 1]),
    one("Conv", IMAGE, x(6, 4, 3, 2), x(6)),
    one("Conv", ROWS, w(6, 4, 3), w(6), strides=[2], pads=[1, 2], dilations=[2]),
    one("Conv", ROWS, w(4, 1, 3), group=4),
    one("Conv", VOLUME, w(6, 4, 2, 3, 4), strides=[1, 2, 3], pads=[0, 1, 2, 1, 0, 3], dilations=[2, 1, 1]),
    one("Conv", VOLUME, w(6, 2, 2, 3, 4), w(6), group=2),
    *(one("Conv", IMAGE, w(3, 4, 2, 1), strides=[3, 2], auto_pad=each) for each in (*SAME, "VALID")),
    one("ConvTranspose", IMAGE, w(4, 3, 3, 2), w(3), strides=[2, 3], pads=[1, 0, 2, 1], output_padding=[1, 2]),
    one("ConvTranspose", IMAGE, w(4, 3, 3, 2), w(6), group=2),
    one("ConvTranspose", ROWS, w(4, 3, 3), strides=[2], pads=[0, 1]),
    one("ConvTranspose", IMAGE, w(4, 3, 3, 2), strides=[2, 3], output_shape=[12, 24]),
    *(one("ConvTranspose", IMAGE, w(4, 3, 3, 5), strides=[2, 2], auto_pad=each) for each in SAME),
    *(one(kind, IMAGE, **PLANE, pads=[1, 0, 0, 1], ceil_mode=up) for kind, up in product(POOLS, (0, 1))),
    *(one(kind, IMAGE, kernel_shape=[2, 3], strides=[2, 2], auto_pad=each) for kind, each in product(POOLS, SAME)),
    *(one(kind, ROWS, kernel_shape=[2], strides=[2], pads=[1, 1], ceil_mode=1) for kind in POOLS),
    *(one(kind, VOLUME, kernel_shape=[2, 3, 4], strides=[2, 1, 3], pads=[0, 1, 2, 1, 0, 1]) for kind in POOLS),
    *(one(f"Global{kind}", each) for kind, each in product(POOLS, (ROWS, IMAGE, VOLUME))),
    one("AveragePool", IMAGE, **PLANE, pads=[1, 0, 0, 1], ceil_mode=1, count_include_pad=1),
    one("MaxPool", BYTES, **PLANE),
]
PRODUCTS = [
    one("Gemm", x(3, 4), w(5, 4), w(5), transB=1),
    one("Gemm", x(4, 3), x(4, 5), x(1, 5), transA=1, beta=0.5),
    one("Gemm", x(3, 4), w(4, 5), w(5), alpha=2.0),
    one("Gemm", x(3, 4), w(4, 3), w(3, 1)),
    one("Gemm", x(3, 4), w(4, 3), w(3), beta=0.0),
    *(one("MatMul", x(*a), x(*b)) for a, b in product([(4,), (3, 4), (2, 1, 3, 4)], [(4,), (4, 5), (3, 4, 5)])),
]
ELEMENTWISE = [
    *(one(kind, POSITIVE, x(4)) for kind in ("Add", "Sub", "Mul", "Div", "Pow")),
    *(one(kind, INTEGERS, np.int32(-2)) for kind in ("Add", "Div", "Max")),
    *(one(kind, x(3, 4), w(4), x(3, 1)) for kind in ("Sum", "Max", "Min")),
    one("Mean", x(4), x(4), x(4)),
    one("Pow", IMAGE, 3),
    *(one("Mod", INTEGERS, np.int32(-3), fmod=each) for each in (0, 1)),
    one("Mod", IMAGE, f32(-0.7), fmod=1),
    *(one(kind, IMAGE) for kind in ("Cos", "Erf")),
    *(one(kind, TIES) for kind in ("Round", "Sign")),
    one("Sign", INTEGERS),
    *(one(kind, Fed(f32([np.nan, -np.inf, 1, np.inf]))) for kind in ("IsNaN", "IsInf")),
    *(one(kind, POSITIVE) for kind in ("Log", "Sqrt", "Reciprocal")),
    *(one(kind, IMAGE) for kind in ("Abs", "Ceil", "Exp", "Floor", "Neg", "Sin", "Relu", "Sigmoid", "Tanh", "Gelu")),
    *(one(kind, IMAGE) for kind in ("Elu", "HardSigmoid", "HardSwish", "LeakyRelu", "Mish", "Softplus", "Softsign")),
    *(one(kind, IMAGE, alpha=0.3) for kind in ("Elu", "LeakyRelu", "Selu")),
    one("Swish", IMAGE, alpha=0.3, opset=24),
    one("HardSigmoid", IMAGE, alpha=0.4, beta=0.3),
    one("Gelu", IMAGE, approximate="tanh"),
    one("PRelu", IMAGE, w(4, 1, 1)),
    one("Clip", IMAGE, min=-1.0, max=2.0, opset=9),
    one("Clip", IMAGE, max=2.0, opset=9),
    *(one("Clip", IMAGE, *each) for each in product([None, f32(1), Fed(f32(-1))], [f32(0), f32(2), f32(np.inf)])),
    *(one(kind, IDS, 1) for kind in ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")),
    *(one(kind, MASK, OTHER_MASK) for kind in ("And", "Or", "Xor")),
    one("Not", MASK),
    one("Where", MASK, Fed(f32([np.nan, 1, np.inf, 2])), f32(-np.inf)),
    one("Where", OTHER_MASK, x(3, 1), x(2, 1, 4)),
    *(one("Cast", IMAGE, to=each) for each in (TYPES.FLOAT16, TYPES.INT64, TYPES.BOOL)),
    one("CastLike", IDS, f32(0)),
    one("QuantizeLinear", TIES, f32(0.5)),
    one("QuantizeLinear", TIES, f32([0.5, 0.3]), np.int8([-3, 4])),
    one("DequantizeLinear", BYTES, f32(0.3)),
    one("DequantizeLinear", BYTES, w(8), np.arange(8, dtype=np.int8), axis=2),
]
ALONG_AXES = [
    *(one(kind, POSITIVE, axes=[-1], opset=11) for kind in REDUCTIONS),
    *(one(kind, POSITIVE, [0], keepdims=0) for kind in REDUCTIONS),
    one("ReduceSum", ROWS, keepdims=0),
    *(one(f"Reduce{name}", Fed(np.int64([2**40 + 1, -3, 5]))) for name in ("Max", "Min", "Prod", "Sum")),
    *(one(kind, Fed(np.tri(4, 3, -1, dtype=bool)), [1]) for kind in ("ReduceMax", "ReduceMin")),
    one("ReduceSum", ROWS, noop_with_empty_axes=1),
    one("ArgMax", ROWS, axis=-2),
    one("ArgMin", x(5), keepdims=0),
    *(one(kind, IMAGE, opset=opset) for kind, opset in product(("Softmax", "LogSoftmax"), (11, 13))),
    *(one("Softmax", IMAGE, axis=-2, opset=opset) for opset in (11, 13)),
    *(one("BatchNormalization", each, *STATISTICS, epsilon=0.1, momentum=0.5) for each in (x(3, 4), IMAGE, VOLUME)),
    *(one("InstanceNormalization", each, w(4), w(4), epsilon=0.1) for each in (ROWS, IMAGE, VOLUME)),
    one("GroupNormalization", IMAGE, w(4), w(4), num_groups=2, epsilon=0.1),
    one("LayerNormalization", ROWS, w(9)),
    one("LayerNormalization", Fed(np.float16(w(3, 9) * 1000)), np.float16(w(9))),
    one("LayerNormalization", IMAGE, w(7, 8), w(7, 8), axis=2, epsilon=0.1),
    one("LRN", IMAGE, size=3, alpha=0.5, beta=0.6, bias=2.0),
]
RESIZES = [
    *(
        one("Resize", IMAGE, None, *target, mode=mode, coordinate_transformation_mode=each)
        for mode, each in product(("nearest", "linear"), COORDINATES)
        for target in ([f32([1, 1, 1.7, 0.6])], [None, [2, 4, 1, 19]])
    ),
    *(one("Resize", IMAGE, None, None, [14, 4], axes=[2, 3], nearest_mode=each) for each in ("floor", "ceil")),
    one("Resize", IMAGE, None, None, [14, 4], axes=[2, 3], nearest_mode="round_prefer_ceil"),
    one("Resize", IMAGE, f32([]), f32([1, 2, 3, 1]), coordinate_transformation_mode="tf_half_pixel_for_nn", opset=11),
    one("Resize", x(1, 1, 15, 2), None, None, [1, 1, 7, 2], coordinate_transformation_mode="asymmetric"),
    one("Resize", x(1, 1, 14, 2), None, None, [1, 1, 19, 2]),
    one("Resize", VOLUME, None, f32([1, 1, 2, 0.5, 3]), mode="linear"),
    *(one("Resize", IMAGE, None, None, [2, 4, 11, 5], mode="cubic", exclude_outside=each) for each in (0, 1)),
    *(
        one("Resize", IMAGE, None, None, [2, 4, 3, 5], mode=mode, antialias=1, exclude_outside=1)
        for mode in ("linear", "cubic")
    ),
    one("Resize", IMAGE, None, None, [14, 12], axes=[2, 3], keep_aspect_ratio_policy="not_larger"),
    one("Resize", IMAGE, f32([1, 1, 0.6, 2.5]), opset=10),
    one("Upsample", IMAGE, f32([1, 1, 2, 3]), mode="linear", opset=9),
    one("Upsample", IMAGE, scales=[1.0, 1.0, 2.0, 3.0], opset=7),
]
MOVING = [
    one("Identity", ROWS),
    one("Dropout", ROWS, ratio=0.3, opset=9),
    one("Dropout", ROWS, f32(0.3), False),
    one("Reshape", IMAGE, [0, -1, 2]),
    *(one("Flatten", IMAGE, axis=axis) for axis in (0, -1, 4)),
    one("Squeeze", x(1, 3, 1)),
    one("Squeeze", x(1, 3, 1), [-1]),
    one("Squeeze", x(1, 3, 1), axes=[0], opset=11),
    one("Unsqueeze", ROWS, [-1, 1]),
    one("Unsqueeze", ROWS, axes=[0], opset=11),
    one("Transpose", ROWS),
    one("Transpose", IMAGE, perm=[0, 2, 3, 1]),
    one("Expand", x(3, 1), [2, 1, 4]),
    one("Tile", ROWS, [2, 1, 3]),
    one("Concat", ROWS, w(2, 0, 9), x(2, 3, 9), axis=-2),
    one("Split", ROWS, [2, 7], axis=2, outputs=2),
    one("Split", ROWS, axis=2, num_outputs=2, outputs=2),
    one("Split", ROWS, axis=1, split=[1, 3], outputs=2, opset=11),
    one("Slice", IMAGE, starts=[1, -3], ends=[99, -1], axes=[1, 3], opset=9),
    one("Slice", IMAGE, [1, 1], [2**62, 3]),
    one("Slice", IMAGE, [-1, 1, -99], [-(2**62), 7, -99], [3, 2, 1], [-1, 2, -1]),
    one("Gather", w(3, 5), IDS),
    one("Gather", ROWS, -1, axis=1),
    one("GatherND", ROWS, IDS),
    one("Pad", IMAGE, pads=[0, 1, 2, 3, 1, 0, 0, 2], value=1.5, opset=9),
    one("Pad", IMAGE, [2, -1, -2, 3], f32(1.5), [-1, 2]),
    *(one("Pad", IMAGE, [0, 0, 2, 3, 0, 0, 1, 4], mode=mode) for mode in ("constant", "reflect", "edge", "wrap")),
    *(one("DepthToSpace", x(2, 12, 3, 4), blocksize=2, mode=mode) for mode in ("DCR", "CRD")),
    one("SpaceToDepth", x(2, 3, 4, 6), blocksize=2),
]
FOLDED = [
    one("Shape", IMAGE, start=1, end=-1),
    one("Size", IMAGE),
    one("Constant", value_ints=[3, 4]),
    one("ConstantOfShape", [2, 3], value=onnx.numpy_helper.from_array(np.array([7]))),
    one("Range", 10, 2, -3),
    one("Div", [-7, 7, 2**62 + 1], [2, -2, 1]),
    *(one("Mod", [-7, 7], [3, -3], fmod=each) for each in (0, 1)),
    one("Round", f32([0.5, 1.5, -2.5])),
    one("Cos", w(5)),
    one("Trilu", w(3, 4), -1, upper=0),
    one("ReduceProd", [2**20, 2**20 + 1]),
    one("Clip", [1, 5, 9], 2, 6),
    several("r = Sqrt(c) f = Cast<to=1>(r) y = Div(x, f)", x=ROWS, c=np.float64(8)),
    several("s = Shape(x) e = Slice(s, i, i) t = Concat<axis=0>(e, m) y = Reshape(x, t)", x=ROWS, i=[0], m=[-1]),
]
WHOLE_NUMBERS = [
    *(one(kind, IDS, [3, -2, 5]) for kind in ("Add", "Sub", "Mul", "Div", "Max", "Min", "Mod")),
    *(one(kind, BYTES, np.int8(-3)) for kind in ("Add", "Sub", "Mul", "Div")),
    *(one(kind, each) for kind, each in product(("Abs", "Neg", "Sign"), (IDS, BYTES))),
    one("Clip", IDS, 0, 2**63 - 1),
    one("Equal", IDS, Fed(np.array([0, 1, -1]))),
]
PLACES = Fed(np.array([[[0, -1], [3, 1]], [[-4, 2], [1, 0]]]))
INDEXING = [
    one("GatherElements", ROWS, PLACES, axis=1),
    one("GatherElements", x(5), [0, -1]),
    one("GatherND", IMAGE, PLACES, batch_dims=1),
    one("GatherND", x(2, 2, 4, 3), PLACES, batch_dims=2),
    *(one("ScatterElements", ROWS, PLACES, x(2, 2, 2), axis=-2, reduction=each) for each in ("none", "add", "max")),
    one("Scatter", ROWS, PLACES, x(2, 2, 2), axis=1, opset=9),
    *(one("ScatterND", x(4, 5, 3), PLACES, x(2, 2, 3), reduction=each) for each in ("none", "mul", "min")),
    one("ScatterND", IDS, [[-1]], [[7, 8, 9]]),
    one("ScatterND", MASK, [[1, -1]], [True]),
    one("TensorScatter", IMAGE, x(2, 4, 3, 8), Fed(np.array([0, 4])), opset=24),
    one("TensorScatter", IMAGE, x(2, 4, 3, 8), Fed(np.array([6, 1])), mode="circular", opset=24),
    one("OneHot", IDS, 4, f32([-1, 2]), axis=1),
    *(one("Trilu", ROWS, 1, upper=each) for each in (0, 1)),
    one("Compress", ROWS, [False, True, True], axis=-1),
    one("NonZero", w(3, 4) > 0),
    one("EyeLike", x(3, 4), k=1),
    *(one(kind, Fed(np.rint(w(4, 9))), axis=1, select_last_index=1) for kind in ("ArgMax", "ArgMin")),
    *(one("Hardmax", IMAGE, axis=1, opset=opset) for opset in (11, 13)),
    one("CumSum", ROWS, -2, exclusive=1, reverse=1),
    one("CumSum", IDS, 1),
    *(one("TopK", Fed(np.rint(w(4, 9))), [3], largest=each, outputs=2) for each in (0, 1)),
]
BRANCHING = "n = Relu(x) y = If<then_branch = t () => (a) { a = Neg(n) }, else_branch = e () => (b) { b = Exp(x) }>(c)"
LOOPING = """s, all = Loop<body = b (int64 i, bool c, float t) => (bool d, float u, float v) {
    d = Identity(c) f = Cast<to=1>(i) u = Add(t, f) v = Neg(u) }>(n, go, x)"""
SCANNING = """s, all = Scan<num_scan_inputs=1, scan_input_axes=[-1], scan_input_directions=[1], scan_output_axes=[1],
    body = b (float[2, 4] t, float[2, 4] e) => (float[2, 4] u, float[2, 4] v) { u = Sub(e, t) v = Neg(u) }>(first, x)"""


def recurrent(kind, gates, *others, **attributes):
    """Three steps of two samples, in both directions."""
    operands = x(3, 2, 4), w(2, 5 * gates, 4) / 4, w(2, 5 * gates, 5) / 4, w(2, 10 * gates) / 4, None, *others
    outputs = 3 if kind == "LSTM" else 2
    return one(kind, *operands, hidden_size=5, direction="bidirectional", outputs=outputs, **attributes)


QUERIES, KEYS, PAST = x(2, 4, 3, 8), x(2, 2, 3, 8), x(2, 2, 5, 8)
# Each is one layer for a backend that has it.
WHOLES = {
    "Attention": [
        one("Attention", QUERIES, PAST, PAST, opset=23),
        one("Attention", QUERIES, PAST, x(2, 2, 5, 6), x(3, 5), is_causal=1, scale=0.1, softcap=2.0, opset=23),
        one("Attention", QUERIES, KEYS, KEYS, Fed(np.tri(3, dtype=bool)), opset=23),
    ],
    "Dequantize": [
        one("DequantizeLinear", BYTES, w(1, 4, 3, 8), codes(1, 4, 3, 8), axis=2, block_size=3),
        one("DequantizeLinear", BYTES, np.float16(0.3), np.int8(4)),
    ],
    "ElementwiseUnary": [one(kind, POSITIVE) for kind in ("Reciprocal", "IsNaN", "IsInf")],
    "GroupNormalization": [one("GroupNormalization", ROWS, w(4), w(4), num_groups=2)],
    "LayerNormalization": [one("LayerNormalization", IMAGE, w(7, 8), w(8), axis=2, epsilon=0.1)],
    "LogicalBinary": [one("Xor", MASK, OTHER_MASK)],
    "Reduce": [one(f"Reduce{name}", ROWS, [2, 0], keepdims=0) for name in ("L1", "L2", "SumSquare")],
    "RmsNormalization": [one("RMSNormalization", IMAGE, w(7, 8), axis=2, epsilon=0.1, opset=23)],
    "RotaryEmbedding": [
        one("RotaryEmbedding", QUERIES, w(9, 4), w(9, 4), Fed(np.array([[0, 8, 1], [2, 3, 4]])), opset=23),
        one("RotaryEmbedding", x(2, 3, 16), w(2, 3, 2), w(2, 3, 2), opset=23,
            num_heads=2, rotary_embedding_dim=4, interleaved=1),
    ],
    "Select": [one("Where", MASK, x(4), f32(-np.inf))],
}  # fmt: skip
EQUATIONS = {
    "bhqd,bhkd->bhqk": [(2, 3, 4, 5), (2, 3, 6, 5)],
    "...ij,...jk": [(2, 1, 3, 4), (1, 5, 4, 2)],
    "ab,bc,cd->da": [(2, 3), (3, 4), (4, 5)],
    "ia,jb->ji": [(2, 3), (4, 5)],
    "bii->ib": [(2, 3, 3)],
    "i,i": [(4,), (4,)],
}
COMPOSED = [
    *(each for models in WHOLES.values() for each in models),
    one("Attention", QUERIES, KEYS, KEYS, x(3, 8), PAST, PAST, is_causal=1, opset=23, outputs=3),
    one("Attention", x(2, 3, 16), x(2, 5, 8), x(2, 5, 6), q_num_heads=4, kv_num_heads=2, opset=23),
    *(one("Einsum", *(x(*shape) for shape in shapes), equation=text) for text, shapes in EQUATIONS.items()),
    one("LayerNormalization", ROWS, w(9), w(9), outputs=3),
    *(one("LpNormalization", Fed(f32([[3, -4], [0, 0]])), p=p) for p in (1, 2)),
    *(
        one("IsInf", Fed(f32([np.nan, -np.inf, 1, np.inf])), **{f"detect_{side}": 0})
        for side in ("negative", "positive")
    ),
    *(several(BRANCHING, c=each, x=ROWS) for each in (True, False)),
    several(LOOPING, n=3, go=True, x=Fed(f32(2))),
    several(SCANNING, first=x(2, 4), x=ROWS),
    recurrent("LSTM", 4, x(2, 2, 5), x(2, 2, 5), w(2, 15) / 4),
    *(recurrent("GRU", 3, x(2, 2, 5), linear_before_reset=each) for each in (0, 1)),
    recurrent("RNN", 1, activations=["Relu", "Tanh"]),
    one("Dropout", ROWS, outputs=2),
    one("Celu", ROWS, alpha=0.5),
    one("SoftmaxCrossEntropyLoss", x(2, 4, 3), Fed(np.array([[0, 3, -9], [1, 1, 2]])), w(4, low=0.1), ignore_index=-9),
]
TRANSLATED = [
    *WINDOWS, *PRODUCTS, *ELEMENTWISE, *ALONG_AXES, *RESIZES, *MOVING, *FOLDED, *WHOLE_NUMBERS, *INDEXING, *COMPOSED,
]  # fmt: skip

REFUSED = {
    "its opset is 6": one("Relu", ROWS, opset=6),
    "its opset is 99": one("Relu", ROWS, opset=99),
    "no such operator": one("HardSwish", ROWS, opset=9),
    "no attribute 'axes'": one("Squeeze", x(1, 3), axes=[0]),
    "no attribute 'alpha' of this type": one("Elu", ROWS, alpha=2),
    "number of inputs": one("Clip", ROWS, f32(0), opset=9),
    "lacks the attribute kernel_shape": one("MaxPool", IMAGE),
    "stash_type=16": one("LayerNormalization", ROWS, w(9), stash_type=16),
    "output 1 of MaxPool": one("MaxPool", IMAGE, **PLANE, outputs=2),
    r"MaxPool 'it': dilations=\[2, 1\]": one("MaxPool", IMAGE, **PLANE, dilations=[2, 1]),
    "smaller than its kernel_shape": one("AveragePool", IMAGE, **PLANE, pads=[0, 0, 3, 0]),
    "ceil_mode with auto_pad": one("MaxPool", ROWS, kernel_shape=[2], strides=[2], ceil_mode=1, auto_pad="VALID"),
    "p=3": one("GlobalLpPool", IMAGE, p=3),
    "SAME_UPPER gives negative pads": one("Conv", ROWS, w(1, 4, 1), strides=[3], auto_pad="SAME_UPPER"),
    "both pads and auto_pad": one("Conv", ROWS, w(1, 4, 3), pads=[1, 1], auto_pad="VALID"),
    "not that of its weights": one("Conv", ROWS, w(1, 4, 3), kernel_shape=[2]),
    "3 groups": one("Conv", ROWS, w(3, 1, 3), group=3),
    "ConvTranspose 'it': dilations": one("ConvTranspose", ROWS, w(4, 1, 3), dilations=[2]),
    "three spatial axes": one("ConvTranspose", VOLUME, w(4, 1, 1, 1, 1)),
    "output_shape gives negative pads": one("ConvTranspose", ROWS, w(4, 1, 3), strides=[3], output_shape=[29]),
    "even size=2": one("LRN", IMAGE, size=2),
    "BatchNormalization 'it': training": one("BatchNormalization", IMAGE, *STATISTICS, training_mode=1),
    "Dropout 'it': training": one("Dropout", ROWS, f32(0.5), True),
    "tf_crop_and_resize": one(
        "Resize", ROWS, None, f32([1, 1, 2]), coordinate_transformation_mode="tf_crop_and_resize"
    ),
    "more than 256 turns": several(LOOPING, n=2000, go=True, x=f32(1)),
    "end early": one("RNN", ROWS, w(1, 5, 9), w(1, 5, 5), None, np.int32([2, 1, 2, 2])),
    "backward slice": one("Slice", ROWS, [-1], [2**63 - 1], [0], [-1]),
    "empty list of axes": one("Squeeze", x(1, 3), np.int64([])),
    "shape must be constant": one("Reshape", ROWS, Fed(np.array([-1]))),
    "a constant lies outside int32": one("Div", IDS, 2**40),
    "type int64": one("Pow", IDS, 2),
    "do not share 1 batch axes": one("GatherND", x(2, 3), [[0], [1], [0]], batch_dims=1),
    "do not fit data": one("GatherElements", x(2, 3), np.zeros((3, 3), int), axis=1),
    "reduction='mean'": one("ScatterND", x(3), [[0]], w(1), reduction="mean"),
    "equation='ij->k'": one("Einsum", x(2, 3), equation="ij->k"),
    "cannot form 2 heads": one("Attention", ROWS, ROWS, ROWS, q_num_heads=2, kv_num_heads=2, opset=23),
    r"must have the shape \[1, 4, 8, 2\]": one("DequantizeLinear", BYTES, w(1, 4, 8, 3), axis=3, block_size=4),
    "condition must be constant": several(BRANCHING, c=Fed(np.array(True)), x=ROWS),
    "its body has operators that are not supported: 'Tan'": several(BRANCHING.replace("Neg", "Tan"), c=True, x=ROWS),
    "tensor of float64": one("Relu", Fed(np.zeros(3))),
    "it is empty": one("Relu", x(0, 3)),
    "must hold 0 to": one("ConstantOfShape", [2**20, 2**20]),
}

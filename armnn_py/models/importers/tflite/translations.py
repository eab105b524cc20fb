"""Each operator's layers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import DataLayout, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.graph import within_limit
from armnn_py.models.importers import int64
from armnn_py.models.importers.lowering import from_front
from armnn_py.models.importers.tflite import windows
from armnn_py.models.importers.tflite.operator import Operator

Translation = Callable[[Operator], Tensor | Sequence[Tensor]]
_NHWC = DataLayout.NHWC
_NEG = ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation.Neg)


def _plain(descriptor: Descriptor) -> Translation:
    return lambda op: op.compute(descriptor, *op.operands)


def _activation(function: str, a: float = 0.0, b: float = 0.0) -> Translation:
    return _plain(ann.ActivationDescriptor(function=ann.ActivationFunction(function), a=a, b=b))


def _unary(operation: str) -> Translation:
    return _plain(ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation(operation)))


def _negation(op: Operator) -> Tensor:
    return int64.arithmetic(op, "Mul", op[0], -1) if int64.is_int64(op[0]) else op.compute(_NEG, op[0])


def _binary(operation: str) -> Translation:
    descriptor = ann.ElementwiseBinaryDescriptor(operation=ann.BinaryOperation(operation))

    def translate(op: Operator) -> Tensor:
        if int64.is_int64(op[0]):
            return windows.activated(op, int64.arithmetic(op, operation, op[0], op[1]))
        compute = op.compute_in_16_bits if operation == "Mul" and op.mixes_widths(op[0]) else op.compute
        return windows.activated(op, compute(descriptor, op[0], op[1]))

    return translate


def _add_n(op: Operator) -> Tensor:
    *firsts, last = op.operands
    add = ann.ElementwiseBinaryDescriptor()
    return op.compute(add, reduce(partial(op.extra, add), firsts), last)


def _comparison(operation: str) -> Translation:
    descriptor = ann.ComparisonDescriptor(operation=ann.ComparisonOperation(operation))
    return lambda op: op.compute(
        descriptor, *int64.by_difference(op, op[0], op[1]) if int64.is_int64(op[0]) else op.operands
    )


def _select(op: Operator) -> Tensor:
    """A condition of rank 1 picks whole slices along the first axis, where SELECT_V2's broadcasts."""
    shape = (-1, *[1] * len(op[1].shape[1:])) if len(op[0].shape) == 1 and op[1].shape else op[0].shape
    return op.select(op.aside("Reshape").reshape(op[0], shape), op[1], op[2])


def _dequantize(op: Operator) -> Tensor:
    if not (scaled := op.tensors.scaled(op.inputs[0])):
        return op.compute(ann.DequantizeDescriptor(), op[0])
    op.tensors.dequantized[op.outputs[0]] = scaled
    return scaled.real(op, op.like)


def _embedding_lookup(op: Operator) -> Tensor:
    return op.indexed(ann.GatherDescriptor(), op.real(1, op.like) if op.like.data_type.is_float else op[1], op[0])


def _cum_sum(op: Operator) -> Tensor:
    axis, exclusive, reverse = op.numbers(1, "axis")[0], op.flag("Exclusive"), op.flag("Reverse")
    return op.layer(ann.CumSumDescriptor(axis=axis, exclusive=exclusive, reverse=reverse), op[0])


def _top_k(op: Operator) -> Sequence[Tensor]:
    descriptor = ann.TopKDescriptor(k=op.numbers(1, "k")[0], stable=True)
    return op.builder.add_several(op.name, descriptor, [op[0]], [op[0].info, op.tensors.info(op.outputs[1])])


def _reduce(operation: str, op: Operator) -> Tensor:
    axes = op.numbers(1, "axes") if op[0].shape else ()  # LiteRT ignores a scalar's axes
    if operation == "Prod" and not axes:  # LiteRT then copies the stored values, whatever the output's scale
        return op.compute(ann.CastDescriptor(), op[0])
    return op.reduce(op[0], ann.ReduceOperation(operation), axes, op.flag("KeepDims"), op.like)


def _arg(function: str, op: Operator) -> Tensor:
    return op.arg_min_max(op[0], function, op.numbers(1, "axis")[0], op.like.data_type)


def _gelu(op: Operator) -> Tensor:
    if not op.flag("Approximate"):
        return op.activation(op[0], ann.ActivationFunction.Gelu, like=op.like)
    if op.like.data_type.is_float:
        return op.gelu_by_tanh(op[0])
    real = op.aside("Gelu").gelu_by_tanh(op.real(0, TensorInfo((), DataType.Float32)))
    return op.compute(ann.QuantizeDescriptor(), real)


def _l2_normalization(op: Operator) -> Tensor:
    rows = op.aside("Flatten").reshape(op[0], (-1, op[0].shape[-1]))
    return op.aside("Reshape").reshape(op.compute(ann.L2NormalizationDescriptor(data_layout=_NHWC), rows), op[0].shape)


def _local_response(op: Operator) -> Tensor:
    k, alpha, beta = map(op.option, ("Bias", "Alpha", "Beta"))
    size = 2 * op.option("Radius") + 1
    return op.compute(
        ann.NormalizationDescriptor(data_layout=_NHWC, norm_size=size, k=k, alpha=alpha, beta=beta), op[0]
    )


def _resize(method: ann.ResizeMethod, op: Operator) -> Tensor:
    height, width = op.numbers(1, "size")
    descriptor = ann.ResizeDescriptor(
        method=method, target_height=height, target_width=width, data_layout=_NHWC,
        align_corners=op.flag("AlignCorners"), half_pixel_centers=op.flag("HalfPixelCenters"),
    )  # fmt: skip
    return op.compute(descriptor, op[0])


def _resize_nearest(op: Operator) -> Tensor:
    """Resize takes only one of the two flags. With both, the places are found as LiteRT does, in float32."""
    if not (op.flag("AlignCorners") and op.flag("HalfPixelCenters")):
        return _resize(ann.ResizeMethod.NearestNeighbor, op)
    x, sizes = op[0], op.numbers(1, "size")
    descriptor = ann.ResizeDescriptor(target_height=sizes[0], target_width=sizes[1], data_layout=_NHWC)
    within_limit(replace(x.info, shape=descriptor.infer_output_shapes([x.shape])[0]))
    for axis, size, lowering in (1, sizes[0], op.aside("Gather")), (2, sizes[1], op):
        extent = x.shape[axis]
        scale = np.float32(extent - 1) / np.float32(size - 1) if size > 1 else np.float32(extent)
        places = (np.arange(size, dtype=np.float32) + np.float32(0.5)) * scale
        nearest = np.minimum(places.astype(np.float64) + 0.5, extent - 1).astype(np.int32)
        x = lowering.layer(ann.GatherDescriptor(axis=axis), x, constant(nearest))
    return x


def _pairs(op: Operator, position: int) -> tuple[tuple[int, int], ...]:
    return tuple(map(tuple, op.values(position, "pads").tolist()))


def _pad(op: Operator) -> Tensor:
    return op.pad(op[0], _pairs(op, 1), op.numbers(2, "value")[0] if op.has(2) else op[0].info.offset)


def _mirror_pad(op: Operator) -> Tensor:
    mode = ann.PaddingMode.Symmetric if op.option("Mode") else ann.PaddingMode.Reflect
    return op.layer(ann.PadDescriptor(pad_list=_pairs(op, 1), padding_mode=mode), op[0])


def _slice(op: Operator) -> Tensor:
    begin = op.numbers(1, "begin")
    axes = zip(op[0].shape, begin, op.numbers(2, "size"), strict=True)
    size = tuple(extent - first if length == -1 else length for extent, first, length in axes)
    return op.layer(ann.SliceDescriptor(begin=begin, size=size), op[0])


def _strided_slice(op: Operator) -> Tensor:
    begin, end, stride = (op.numbers(position, "bounds") for position in (1, 2, 3))
    if op.flag("Offset"):  # the ends count from the beginnings
        end = tuple(np.add(begin, end))
    descriptor = ann.StridedSliceDescriptor(
        begin=begin, end=end, stride=stride, begin_mask=op.option("BeginMask"), end_mask=op.option("EndMask"),
        ellipsis_mask=op.option("EllipsisMask"), new_axis_mask=op.option("NewAxisMask"),
        shrink_axis_mask=op.option("ShrinkAxisMask"),
    )  # fmt: skip
    return op.layer(descriptor, op[0])


def _squeeze(op: Operator) -> Tensor:
    shape = op[0].shape
    axes = [from_front(axis, len(shape)) for axis in op.listed_option("SqueezeDims")] or range(len(shape))
    return op.reshape(op[0], [extent for axis, extent in enumerate(shape) if extent > 1 or axis not in axes])


def _expand_dims(op: Operator) -> Tensor:
    axis = from_front(op.numbers(1, "axis")[0], len(shape := op[0].shape) + 1)
    return op.reshape(op[0], (*shape[:axis], 1, *shape[axis:]))


def _split(op: Operator) -> Sequence[Tensor]:
    axis, count = op.numbers(0, "axis")[0], len(op.outputs)
    return op.split(op[1], axis, [op[1].shape[axis] // count] * count)


def _split_v(op: Operator) -> Sequence[Tensor]:
    extents, axis = op.numbers(1, "sizes"), op.numbers(2, "axis")[0]
    return op.split(op[0], axis, [op[0].shape[axis] - sum(extents) - 1 if each == -1 else each for each in extents])


def _gather(op: Operator) -> Tensor:
    if op.option("BatchDims"):
        raise InvalidArgumentError("batch_dims is not supported")
    return op.indexed(ann.GatherDescriptor(axis=op.option("Axis")), op[0], op[1])


def _space_to_batch(op: Operator) -> Tensor:
    blocks = op.numbers(1, "block shape")
    return op.layer(ann.SpaceToBatchNdDescriptor(block_shape=blocks, pad_list=_pairs(op, 2), data_layout=_NHWC), op[0])


def _batch_to_space(op: Operator) -> Tensor:
    blocks = op.numbers(1, "block shape")
    return op.layer(ann.BatchToSpaceNdDescriptor(block_shape=blocks, crops=_pairs(op, 2), data_layout=_NHWC), op[0])


def _fill(op: Operator) -> Tensor:
    return op.layer(ann.BroadcastToDescriptor(broadcast_to_shape=op.numbers(0, "shape")), op[1])


TRANSLATIONS: dict[str, Translation] = {
    "CONV_2D": windows.convolution,
    "CONV_3D": windows.convolution_3d,
    "DEPTHWISE_CONV_2D": windows.depthwise,
    "TRANSPOSE_CONV": windows.transposed_convolution,
    "FULLY_CONNECTED": windows.fully_connected,
    "BATCH_MATMUL": windows.batch_mat_mul,
    "EMBEDDING_LOOKUP": _embedding_lookup,
    **{f"{each.upper()}_POOL_2D": partial(windows.pooling, each) for each in ann.PoolingAlgorithm},
    # Element by element
    **{name.upper(): _binary(name) for name in ("Add", "Sub", "Mul", "Div", "Maximum", "Minimum")},
    "ADD_N": _add_n,
    "NEG": _negation,
    "SELECT": _select,
    "SELECT_V2": lambda op: op.select(*op.operands),
    "FLOOR_DIV": _binary("FloorDiv"),
    "FLOOR_MOD": _binary("Mod"),
    "POW": _binary("Power"),
    "SQUARED_DIFFERENCE": _binary("SqDiff"),
    **{name.upper(): _unary(name) for name in ("Abs", "Ceil", "Exp", "Log", "Rsqrt", "Sin", "Sqrt")},
    **{name.upper(): _unary(name) for name in ("Cos", "Round", "Sign")},
    **{name.upper(): _comparison(name) for name in ("Equal", "Greater", "Less")},
    "GREATER_EQUAL": _comparison("GreaterOrEqual"),
    "LESS_EQUAL": _comparison("LessOrEqual"),
    "NOT_EQUAL": _comparison("NotEqual"),
    "LOGICAL_AND": _plain(ann.LogicalBinaryDescriptor(operation=ann.LogicalBinaryOperation.LogicalAnd)),
    "LOGICAL_OR": _plain(ann.LogicalBinaryDescriptor(operation=ann.LogicalBinaryOperation.LogicalOr)),
    "LOGICAL_NOT": _unary("LogicalNot"),
    "FLOOR": _plain(ann.FloorDescriptor()),
    "PRELU": _plain(ann.PreluDescriptor()),
    "CAST": lambda op: op.wrapping_cast(op[0], op.like),
    "QUANTIZE": _plain(ann.QuantizeDescriptor()),
    "DEQUANTIZE": _dequantize,
    "ELU": _activation("Elu", 1),
    "GELU": _gelu,
    "HARD_SWISH": _activation("HardSwish"),
    "LEAKY_RELU": lambda op: _activation("LeakyReLu", op.option("Alpha"))(op),
    "LOGISTIC": _activation("Sigmoid"),
    "RELU": _activation("ReLu"),
    "RELU6": _activation("BoundedReLu", 6),
    "RELU_0_TO_1": _activation("BoundedReLu", 1),
    "RELU_N1_TO_1": _activation("BoundedReLu", 1, -1),
    "SQUARE": _activation("Square"),
    "TANH": _activation("TanH", 1, 1),
    # Along axes
    "ARG_MAX": partial(_arg, "Max"),
    "ARG_MIN": partial(_arg, "Min"),
    **{name.upper(): partial(_reduce, name) for name in ("Mean", "Sum")},
    **{f"REDUCE_{name.upper()}": partial(_reduce, name) for name in ("All", "Any", "Max", "Min", "Prod")},
    "CUMSUM": _cum_sum,
    "TOPK_V2": _top_k,
    "L2_NORMALIZATION": _l2_normalization,
    "LOCAL_RESPONSE_NORMALIZATION": _local_response,
    "LOG_SOFTMAX": _plain(ann.LogSoftmaxDescriptor()),
    "SOFTMAX": lambda op: op.compute(ann.SoftmaxDescriptor(beta=op.option("Beta")), op[0]),
    "RESIZE_BILINEAR": partial(_resize, ann.ResizeMethod.Bilinear),
    "RESIZE_NEAREST_NEIGHBOR": _resize_nearest,
    # Moving data
    "BATCH_TO_SPACE_ND": _batch_to_space,
    "BROADCAST_TO": lambda op: op.layer(ann.BroadcastToDescriptor(broadcast_to_shape=op.numbers(1, "shape")), op[0]),
    "CONCATENATION": lambda op: windows.activated(op, op.concat(op.operands, op.option("Axis"), op.like)),
    "DEPTH_TO_SPACE": lambda op: op.layer(ann.DepthToSpaceDescriptor(block_size=op.option("BlockSize")), op[0]),
    "EXPAND_DIMS": _expand_dims,
    "FILL": _fill,
    "GATHER": _gather,
    "GATHER_ND": lambda op: op.indexed(ann.GatherNdDescriptor(), op[0], op[1]),
    "MIRROR_PAD": _mirror_pad,
    "PACK": lambda op: op.stack(op.operands, op.option("Axis")),
    "PAD": _pad,
    "PADV2": _pad,
    "RANK": lambda op: constant(np.array(len(op[0].shape), DataType.Signed32.dtype)),
    "RESHAPE": lambda op: op.reshape(op[0], op.numbers(1, "shape") if op.has(1) else op.listed_option("NewShape")),
    "REVERSE_V2": lambda op: op.indexed(ann.ReverseV2Descriptor(), op[0], op[1]),
    "SHAPE": lambda op: constant(np.array(op[0].shape, op.like.data_type.dtype)),
    "SLICE": _slice,
    "SPACE_TO_BATCH_ND": _space_to_batch,
    "SPACE_TO_DEPTH": lambda op: op.layer(ann.SpaceToDepthDescriptor(block_size=op.option("BlockSize")), op[0]),
    "SPLIT": _split,
    "SPLIT_V": _split_v,
    "SQUEEZE": _squeeze,
    "STRIDED_SLICE": _strided_slice,
    "TILE": lambda op: op.layer(ann.TileDescriptor(multiples=op.numbers(1, "multiples")), op[0]),
    "TRANSPOSE": lambda op: op.transpose(op[0], [from_front(axis, len(op[0].shape)) for axis in op.numbers(1, "axes")]),
    "UNPACK": lambda op: op.unstack(op[0], op.option("Axis"), len(op.outputs)),
}

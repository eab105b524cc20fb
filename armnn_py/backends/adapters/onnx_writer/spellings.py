"""Each layer as exporters spell it.

Most are the one node that the ONNX Runtime adapter makes. Here are those that take several, and those for which the
adapter has an operator outside the standard. A spelling returns None to leave a form to the adapter.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py.backends.adapters.adapter import Translations
from armnn_py.backends.adapters.onnx_model import OPSET, quantization
from armnn_py.backends.adapters.onnx_runtime import (  # noqa: F401  (each registers its translations)
    attention,
    choosing,
    conversions,
    cum_sum,
    elementwise,
    indexing,
    normalization,
    pooling,
    rearranging,
    reduce,
    transformer,
    weighted,
)
from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node, constant, int64s
from armnn_py.backends.adapters.onnx_writer.values import Dequantized, Model, Operand, Value
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.binary import ARITHMETIC, Arithmetic, BinaryOperation, ComparisonDescriptor, ComparisonOperation
from armnn_py.layers.blocks import BatchBlocks, BatchToSpaceNdDescriptor, SpaceToBatchNdDescriptor
from armnn_py.layers.fused import FusedDescriptor
from armnn_py.layers.gated_activation import GatedActivationDescriptor, GateFunction, GatePacking
from armnn_py.layers.matmul import BatchMatMulDescriptor
from armnn_py.layers.normalization import L2NormalizationDescriptor
from armnn_py.layers.pooling import Pooling2dDescriptor, Pooling3dDescriptor, PoolingAlgorithm, PoolingDescriptor
from armnn_py.layers.quantize import QuantizeDescriptor
from armnn_py.layers.softmax import LogSoftmaxDescriptor, SoftmaxDescriptor, SoftmaxLike
from armnn_py.layers.unary import ElementwiseUnaryDescriptor, UnaryOperation

_SPELLINGS = Translations()
"""Each takes the model, and then what the adapter's translations take."""
_OPSET_OF_CEIL_MODE = 22  # before it, a last window could start past the input


def spell(model: Model, descriptor: Descriptor, *tensors: Any) -> list[Operand]:
    """The tensors are an `Input` for each input, and then the info of each output."""
    kind = descriptor.layer_type
    if kind in _SPELLINGS and (spelt := _SPELLINGS[kind](model, descriptor, *tensors)) is not None:
        return spelt if isinstance(spelt, list) else [spelt]
    if kind not in TRANSLATIONS or "Lstm" in kind:  # its weights are rearranged as only arrays can be
        raise UnsupportedLayerError("it is not written in ONNX")
    count = sum(isinstance(each, TensorInfo) for each in tensors)
    return _add(model, TRANSLATIONS[kind](descriptor, *tensors), count)


def _add(model: Model, node: Node, count: int) -> list[Operand]:
    if node.domain:
        raise UnsupportedLayerError("no standard operator of ONNX has this form")
    if node.opset != OPSET:
        model.require_opset(node.opset)
    if node.attributes.get("ceil_mode"):
        model.require_opset(_OPSET_OF_CEIL_MODE)
    operands = [each.array if isinstance(each, Input) else each for each in node.operands]
    return list(node.restore(*model.add_several(node.operator, operands, node.attributes, count)))


def _times(model: Model, x: Operand, factor: float, tensor: TensorInfo) -> Operand:
    return x if factor == 1 else model.add("Mul", x, constant(factor, tensor))


@_SPELLINGS.of(ActivationDescriptor)
def activation(model: Model, descriptor: ActivationDescriptor, source: Input, target: TensorInfo) -> Operand | None:
    x, a, b = source.array, descriptor.a, descriptor.b
    match descriptor.function:
        case ActivationFunction.TanH:
            return _times(model, model.add("Tanh", _times(model, x, b, target)), a, target)
        case ActivationFunction.Linear:
            return model.add("Add", _times(model, x, a, target), constant(b, target))
        case ActivationFunction.HardSwish:
            return model.add("HardSwish", x)
    return None


@_SPELLINGS.of(ElementwiseUnaryDescriptor)
def unary(model: Model, descriptor: ElementwiseUnaryDescriptor, source: Input, target: TensorInfo) -> Value | None:
    if descriptor.operation is UnaryOperation.Rsqrt:
        return model.add("Reciprocal", model.add("Sqrt", source.array))
    return None


@_SPELLINGS.of(*ARITHMETIC)
def arithmetic(model: Model, descriptor: Arithmetic, first: Input, second: Input, target: TensorInfo) -> Value | None:
    if descriptor.operation is BinaryOperation.SqDiff:
        difference = model.add("Sub", first.array, second.array)
        return model.add("Mul", difference, difference)
    if descriptor.operation is BinaryOperation.FloorDiv and target.data_type.is_float:
        return model.add("Floor", model.add("Div", first.array, second.array))
    return None


@_SPELLINGS.of(ComparisonDescriptor)
def comparison(model: Model, descriptor: ComparisonDescriptor, first: Input, second: Input, _: Any) -> Value | None:
    if descriptor.operation is ComparisonOperation.NotEqual:
        return model.add("Not", model.add("Equal", first.array, second.array))
    return None


@_SPELLINGS.of(QuantizeDescriptor)
def requantize(model: Model, descriptor: QuantizeDescriptor, source: Input, *others: Any) -> Value | None:
    if not source.info.data_type.is_quantized:
        return None
    (target,), real = others, Dequantized(model, source.array, source.info, source.info.quantization_dim)
    return model.add("QuantizeLinear", real, *quantization(target), axis=target.quantization_dim)


@_SPELLINGS.of(BatchMatMulDescriptor)
def batch_matmul(model: Model, descriptor: BatchMatMulDescriptor, x: Input, y: Input, *others: Any) -> Any:
    if descriptor.is_scaled or not (descriptor.transpose_x or descriptor.transpose_y):
        return None
    factors = [
        each.holding(each.array.swapaxes(*descriptor.matrix_axes)) if transposed else each
        for each, transposed in ((x, descriptor.transpose_x), (y, descriptor.transpose_y))
    ]
    return spell(model, replace(descriptor, transpose_x=False, transpose_y=False), *factors, *others)


@_SPELLINGS.of(SoftmaxDescriptor, LogSoftmaxDescriptor)
def softmax(model: Model, descriptor: SoftmaxLike, source: Input, target: TensorInfo) -> Value:
    scaled = _times(model, source.array, descriptor.beta, target)
    return model.add(str(descriptor.layer_type), scaled, axis=descriptor.axis)


@_SPELLINGS.of(L2NormalizationDescriptor)
def l2(model: Model, descriptor: L2NormalizationDescriptor, source: Input, target: TensorInfo) -> Value:
    x, axis = source.array, descriptor.data_layout.channel_axis - 4 + len(target.shape)
    squares = model.add("Mul", x, x)
    if axis >= 0:  # or the one channel is left implicit
        squares = model.add("ReduceSum", squares, int64s([axis]))
    return model.add("Div", x, model.add("Sqrt", model.add("Max", squares, constant(descriptor.eps, target))))


@_SPELLINGS.of(Pooling2dDescriptor, Pooling3dDescriptor)
def l2_pooling(model: Model, descriptor: PoolingDescriptor, source: Input, target: TensorInfo) -> Value | None:
    if descriptor.pool_type is not PoolingAlgorithm.L2:
        return None
    squares: Any = model.add("Mul", source.array, source.array)
    means = spell(model, replace(descriptor, pool_type=PoolingAlgorithm.Average), source.holding(squares), target)
    return model.add("Sqrt", *means)


@_SPELLINGS.of(SpaceToBatchNdDescriptor)
def space_to_batch(model: Model, descriptor: SpaceToBatchNdDescriptor, source: Input, target: TensorInfo) -> Any:
    channels, blocks = _channel_axis(descriptor), descriptor.block_shape
    x: Any = np.moveaxis(source.array, channels, -1)
    if np.any(descriptor.pad_list):
        x = model.add("Pad", x, int64s([(0, 0), *descriptor.pad_list, (0, 0)]).T.ravel())
    cut = [each for extent, block in zip(x.shape[1:-1], blocks, strict=True) for each in (extent // block, block)]
    moved = x.reshape(x.shape[0], *cut, -1).transpose(_blocks_first(len(blocks)))
    return np.moveaxis(moved.reshape(-1, *cut[::2], x.shape[-1]), -1, channels)


@_SPELLINGS.of(BatchToSpaceNdDescriptor)
def batch_to_space(model: Model, descriptor: BatchToSpaceNdDescriptor, source: Input, target: TensorInfo) -> Any:
    channels, blocks = _channel_axis(descriptor), descriptor.block_shape
    x: Any = np.moveaxis(source.array, channels, -1)
    extents = np.multiply(x.shape[1:-1], blocks)
    moved = x.reshape(*blocks, -1, *x.shape[1:]).transpose(np.argsort(_blocks_first(len(blocks))).tolist())
    y = moved.reshape(-1, *extents, x.shape[-1])
    if np.any(descriptor.crops):
        before, after = int64s(descriptor.crops).T
        y = model.add("Slice", y, before, int64s(extents - after), int64s(range(1, len(blocks) + 1)))
    return np.moveaxis(y, -1, channels)


def _channel_axis(descriptor: BatchBlocks) -> int:
    return 1 if descriptor.data_layout.channel_axis == 1 else -1  # the rank may be 3


def _blocks_first(count: int) -> list[int]:
    """Of the batch, each spatial axis followed by the places in its block, and the channels."""
    return [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2)]


@_SPELLINGS.of(FusedDescriptor)
def add_mul_add(model: Model, descriptor: FusedDescriptor, *tensors: Any) -> list[Value]:
    first, second, multiplier, addend = (each.array for each in tensors[:4])
    total = model.add("Add", first, second)
    return [total, model.add("Add", model.add("Mul", total, multiplier), addend)][-descriptor.num_output_slots :]


@_SPELLINGS.of(GatedActivationDescriptor)
def gated(model: Model, descriptor: GatedActivationDescriptor, *tensors: Any) -> Value:
    *sources, target = tensors
    halves: Sequence[Operand] = [each.array for each in sources]
    if descriptor.packing is not GatePacking.Separate:
        rows = [(each.start, each.stop, -1, each.step) for each in descriptor.packing._places(target.shape[-1])]
        halves = [model.add("Slice", halves[0], *int64s([row]).T) for row in rows]
    gate, value = halves
    if descriptor.limit:
        limit = constant(descriptor.limit, target)
        gate, value = model.add("Min", gate, limit), model.add("Clip", value, -limit, limit)
    if descriptor.beta:
        value = model.add("Add", value, constant(descriptor.beta, target))
    match descriptor.function:
        case GateFunction.Swish:
            gate = model.add("Mul", gate, model.add("Sigmoid", _times(model, gate, descriptor.alpha, target)))
        case GateFunction.GeluTanh:
            gate = model.add("Gelu", gate, approximate="tanh")
        case function:
            gate = model.add(function.capitalize(), gate)
    return model.add("Mul", gate, value)

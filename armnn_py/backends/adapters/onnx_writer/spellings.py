"""Each layer as exporters spell it.

Most are the one node that the ONNX Runtime adapter makes. Here are those that take several, and those for which the
adapter has an operator outside the standard. A spelling returns None to leave a form to the adapter.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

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
        rows = [(each.start, each.stop, -1, each.step) for each in descriptor.packing.places(target.shape[-1])]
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

"""Activation, and the other layers that work element by element."""

from armnn_py.backends.adapters.onnx_model import OPSET
from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node, constant, qlinear
from armnn_py.backends.adapters.refusals import operator_name, refuse_quantized, refuse_requantizing
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.binary import (
    ARITHMETIC,
    REMAINDERS,
    Arithmetic,
    BinaryOperation,
    ComparisonDescriptor,
    ComparisonOperation,
    LogicalBinaryDescriptor,
    PreluDescriptor,
)
from armnn_py.layers.unary import ElementwiseUnaryDescriptor, FloorDescriptor, UnaryOperation

_LAST_EXPERIMENTAL_OPSET = 9
"""ONNX then dropped Affine and ScaledTanh. The runtime keeps their kernels."""
_FLOAT_MOD_OPSET = 28
_LATER_OPSETS = {"Log1p": 29, "Expm1": 29}

_ARITHMETIC = {
    BinaryOperation.Add: "Add",
    BinaryOperation.Sub: "Sub",
    BinaryOperation.Mul: "Mul",
    BinaryOperation.Div: "Div",
    BinaryOperation.Maximum: "Max",
    BinaryOperation.Minimum: "Min",
    BinaryOperation.Power: "Pow",
}


@TRANSLATIONS.of(ActivationDescriptor)
def activation(descriptor: ActivationDescriptor, source: Input, target: TensorInfo) -> Node:
    node = _activation(descriptor, source)
    if target.data_type.is_quantized and node.operator in ("Sigmoid", "LeakyRelu"):
        return qlinear(node.operator, [source], target, **node.attributes)
    refuse_quantized(node.operator, target)
    return node


def _activation(descriptor: ActivationDescriptor, source: Input) -> Node:
    a, b = descriptor.a, descriptor.b
    match descriptor.function:
        case ActivationFunction.Sigmoid | ActivationFunction.Abs | ActivationFunction.Sqrt | ActivationFunction.Gelu:
            return Node(str(descriptor.function), [source])
        case ActivationFunction.TanH if a == b == 1:
            return Node("Tanh", [source])
        case ActivationFunction.TanH:
            return Node("ScaledTanh", [source], {"alpha": a, "beta": b}, opset=_LAST_EXPERIMENTAL_OPSET)
        case ActivationFunction.Linear:
            return Node("Affine", [source], {"alpha": a, "beta": b}, opset=_LAST_EXPERIMENTAL_OPSET)
        case ActivationFunction.ReLu:
            return Node("Relu", [source])
        case ActivationFunction.BoundedReLu:
            refuse_quantized("Clip", source.info)
            return Node("Clip", [source, constant(b, source.info), constant(a, source.info)])
        case ActivationFunction.SoftReLu:
            return Node("Softplus", [source])
        case ActivationFunction.LeakyReLu:
            return Node("LeakyRelu", [source], {"alpha": a})
        case ActivationFunction.Elu:
            return Node("Elu", [source], {"alpha": a})
        case ActivationFunction.Square:
            return Node("Mul", [source, source])
    raise UnsupportedLayerError(f"the runtime has no kernel for {descriptor.function}")


@TRANSLATIONS.of(ElementwiseUnaryDescriptor)
def unary(descriptor: ElementwiseUnaryDescriptor, source: Input, target: TensorInfo) -> Node:
    if descriptor.operation is UnaryOperation.Rsqrt:
        raise UnsupportedLayerError("there is no operator for Rsqrt")
    operator = descriptor.operation.removeprefix("Logical")
    refuse_quantized(operator, target)
    return Node(operator, [source], opset=_LATER_OPSETS.get(operator, OPSET))


@TRANSLATIONS.of(FloorDescriptor)
def floor(descriptor: FloorDescriptor, source: Input, target: TensorInfo) -> Node:
    return Node("Floor", [source])


@TRANSLATIONS.of(*ARITHMETIC)
def arithmetic(descriptor: Arithmetic, first: Input, second: Input, target: TensorInfo) -> Node:
    if descriptor.operation in REMAINDERS:
        is_fmod = descriptor.operation is BinaryOperation.Fmod
        opset = _FLOAT_MOD_OPSET if target.data_type.is_float and not is_fmod else OPSET
        return Node("Mod", [first, second], {"fmod": is_fmod}, opset=opset)
    operator = operator_name(_ARITHMETIC, descriptor.operation)
    if operator in ("Max", "Min"):
        refuse_requantizing(operator, first.info, second.info, target)
    elif operator in ("Add", "Mul") and target.data_type.is_quantized:
        return qlinear(operator, [first, second], target)
    else:
        refuse_quantized(operator, target)
    return Node(operator, [first, second])


@TRANSLATIONS.of(ComparisonDescriptor)
def comparison(descriptor: ComparisonDescriptor, first: Input, second: Input, target: TensorInfo) -> Node:
    if descriptor.operation is ComparisonOperation.NotEqual:
        raise UnsupportedLayerError("there is no operator for NotEqual")
    refuse_requantizing(descriptor.operation, first.info, second.info)
    return Node(str(descriptor.operation), [first, second])


@TRANSLATIONS.of(LogicalBinaryDescriptor)
def logical(descriptor: LogicalBinaryDescriptor, first: Input, second: Input, target: TensorInfo) -> Node:
    return Node(descriptor.operation.removeprefix("Logical"), [first, second])


@TRANSLATIONS.of(PreluDescriptor)
def prelu(descriptor: PreluDescriptor, source: Input, alpha: Input, target: TensorInfo) -> Node:
    refuse_quantized("PRelu", target)
    if source.info.shape != target.shape:
        raise UnsupportedLayerError("PRelu broadcasts only alpha")
    return Node("PRelu", [source, alpha])

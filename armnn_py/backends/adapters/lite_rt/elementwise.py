"""Activation, and the unary and binary layers."""

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.model import Operator
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.backends.adapters.refusals import operator_name, refuse_requantizing
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.binary import (
    ARITHMETIC,
    Arithmetic,
    BinaryOperation,
    ComparisonDescriptor,
    ComparisonOperation,
    LogicalBinaryDescriptor,
    LogicalBinaryOperation,
    PreluDescriptor,
)
from armnn_py.layers.unary import ElementwiseUnaryDescriptor, FloorDescriptor, UnaryOperation

_FUNCTIONS = {
    ActivationFunction.Sigmoid: "LOGISTIC",
    ActivationFunction.ReLu: "RELU",
    ActivationFunction.Abs: "ABS",
    ActivationFunction.Sqrt: "SQRT",
    ActivationFunction.Square: "SQUARE",
    ActivationFunction.HardSwish: "HARD_SWISH",
}
# These operators have no parameters, so each stands for one `a` and `b`.
_FUNCTIONS_AT = {
    (ActivationFunction.TanH, 1.0, 1.0): "TANH",
    (ActivationFunction.BoundedReLu, 6.0, 0.0): "RELU6",
    (ActivationFunction.BoundedReLu, 1.0, -1.0): "RELU_N1_TO_1",
    (ActivationFunction.BoundedReLu, 1.0, 0.0): "RELU_0_TO_1",
}
_UNARY = {
    UnaryOperation(name): name.upper()
    for name in ("Abs", "Ceil", "Cos", "Exp", "Log", "Neg", "Round", "Rsqrt", "Sign", "Sin", "Sqrt")
} | {UnaryOperation.LogicalNot: "LOGICAL_NOT"}
_BINARY = {
    BinaryOperation.Add: "ADD",
    BinaryOperation.Div: "DIV",
    BinaryOperation.Maximum: "MAXIMUM",
    BinaryOperation.Minimum: "MINIMUM",
    BinaryOperation.Mul: "MUL",
    BinaryOperation.Sub: "SUB",
    BinaryOperation.SqDiff: "SQUARED_DIFFERENCE",
    BinaryOperation.Power: "POW",
    BinaryOperation.FloorDiv: "FLOOR_DIV",
    BinaryOperation.Mod: "FLOOR_MOD",
}
_TESTS = {
    ComparisonOperation.Equal: "EQUAL",
    ComparisonOperation.Greater: "GREATER",
    ComparisonOperation.GreaterOrEqual: "GREATER_EQUAL",
    ComparisonOperation.Less: "LESS",
    ComparisonOperation.LessOrEqual: "LESS_EQUAL",
    ComparisonOperation.NotEqual: "NOT_EQUAL",
    LogicalBinaryOperation.LogicalAnd: "LOGICAL_AND",
    LogicalBinaryOperation.LogicalOr: "LOGICAL_OR",
}


@TRANSLATIONS.of(ActivationDescriptor)
def activation(descriptor: ActivationDescriptor, source: Tensor, target: Tensor) -> Operator:
    function, a, b = descriptor.function, descriptor.a, descriptor.b
    if function is ActivationFunction.LeakyReLu:
        return Operator("LEAKY_RELU", [source], [target], "LeakyReluOptions", {"alpha": a})
    if function is ActivationFunction.Gelu:
        return Operator("GELU", [source], [target], "GeluOptions", {"approximate": False})
    if function is ActivationFunction.Elu and a == 1:
        return Operator("ELU", [source], [target])
    if name := _FUNCTIONS.get(function) or _FUNCTIONS_AT.get((function, a, b)):
        return Operator(name, [source], [target])
    raise UnsupportedLayerError(f"no operator is {function} with this a and b")


@TRANSLATIONS.of(ElementwiseUnaryDescriptor)
def unary(descriptor: ElementwiseUnaryDescriptor, source: Tensor, target: Tensor) -> Operator:
    name = operator_name(_UNARY, descriptor.operation)
    if name == "NEG" and source.data_type.is_quantized:
        raise UnsupportedLayerError("NEG takes stored values for plain integers")
    return Operator(name, [source], [target])


@TRANSLATIONS.of(FloorDescriptor)
def floor(descriptor: Descriptor, source: Tensor, target: Tensor) -> Operator:
    return Operator("FLOOR", [source], [target])


@TRANSLATIONS.of(*ARITHMETIC)
def arithmetic(descriptor: Arithmetic, first: Tensor, second: Tensor, target: Tensor) -> Operator:
    name = operator_name(_BINARY, descriptor.operation)
    if name in ("MAXIMUM", "MINIMUM"):
        refuse_requantizing(name, first.info, second.info, target.info)
    if name == "FLOOR_DIV" and target.data_type.is_quantized:
        raise UnsupportedLayerError("FLOOR_DIV takes stored values for plain integers")
    if name in ("ADD", "SUB"):  # by default, 16-bit scales must be powers of two
        return Operator(name, [first, second], [target], f"{name.title()}Options", {"potScaleInt16": False})
    if name in ("MUL", "DIV"):
        return Operator(name, [first, second], [target], f"{name.title()}Options", {"fusedActivationFunction": 0})
    return Operator(name, [first, second], [target])


@TRANSLATIONS.of(ComparisonDescriptor, LogicalBinaryDescriptor)
def predicate(
    descriptor: ComparisonDescriptor | LogicalBinaryDescriptor, first: Tensor, second: Tensor, target: Tensor
) -> Operator:
    name = operator_name(_TESTS, descriptor.operation)
    if first.data_type is DataType.QSymmS16 and name not in ("EQUAL", "NOT_EQUAL"):
        refuse_requantizing(f"{name} of 16-bit values", first.info, second.info)
    return Operator(name, [first, second], [target])


@TRANSLATIONS.of(PreluDescriptor)
def prelu(descriptor: Descriptor, source: Tensor, alpha: Tensor, target: Tensor) -> Operator:
    if alpha.data_type is DataType.QSymmS16:
        raise UnsupportedLayerError("PRELU reads a quantized alpha as 8 bits")
    return Operator("PRELU", [source, alpha.constant()], [target])

"""The layers that work element by element: casts, activations, and the unary and binary ones."""

import jax.numpy as jnp
from jax import lax, nn

from armnn_py.backends.adapters.jax import TRANSLATIONS, Input, Traced
from armnn_py.backends.adapters.refusals import refuse_requantizing
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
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
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.layers.unary import ElementwiseUnaryDescriptor, FloorDescriptor, UnaryOperation

_ACTIVATIONS = {
    ActivationFunction.Abs: lambda x, a, b: jnp.abs(x),
    ActivationFunction.BoundedReLu: lambda x, a, b: jnp.clip(x, b, a),
    ActivationFunction.Elu: lambda x, a, b: nn.elu(x, a),
    ActivationFunction.Gelu: lambda x, a, b: nn.gelu(x, approximate=False),
    ActivationFunction.HardSwish: lambda x, a, b: nn.hard_swish(x),
    ActivationFunction.LeakyReLu: lambda x, a, b: nn.leaky_relu(x, a),
    ActivationFunction.Linear: lambda x, a, b: a * x + b,
    ActivationFunction.ReLu: lambda x, a, b: nn.relu(x),
    ActivationFunction.Sigmoid: lambda x, a, b: nn.sigmoid(x),
    ActivationFunction.SoftReLu: lambda x, a, b: nn.softplus(x),
    ActivationFunction.Sqrt: lambda x, a, b: jnp.sqrt(x),
    ActivationFunction.Square: lambda x, a, b: jnp.square(x),
    ActivationFunction.TanH: lambda x, a, b: a * jnp.tanh(b * x),
}
_UNARY = {
    UnaryOperation.Abs: jnp.abs,
    UnaryOperation.Ceil: jnp.ceil,
    UnaryOperation.Cos: jnp.cos,
    UnaryOperation.Erf: lax.erf,
    UnaryOperation.Exp: jnp.exp,
    UnaryOperation.Expm1: jnp.expm1,
    UnaryOperation.IsInf: jnp.isinf,
    UnaryOperation.IsNaN: jnp.isnan,
    UnaryOperation.Log: jnp.log,
    UnaryOperation.Log1p: jnp.log1p,
    UnaryOperation.LogicalNot: jnp.logical_not,
    UnaryOperation.Neg: jnp.negative,
    UnaryOperation.Reciprocal: jnp.reciprocal,
    UnaryOperation.Round: jnp.rint,
    UnaryOperation.Rsqrt: lax.rsqrt,
    UnaryOperation.Sign: jnp.sign,
    UnaryOperation.Sin: jnp.sin,
    UnaryOperation.Sqrt: jnp.sqrt,
}
_SELECTING = {BinaryOperation.Maximum: jnp.maximum, BinaryOperation.Minimum: jnp.minimum}
_ARITHMETIC = {
    BinaryOperation.Add: jnp.add,
    BinaryOperation.Div: lambda *pair: lax.div(*jnp.broadcast_arrays(*pair)),  # jnp.divide makes floats of integers
    BinaryOperation.FloorDiv: jnp.floor_divide,
    BinaryOperation.Fmod: jnp.fmod,
    BinaryOperation.Mod: jnp.remainder,
    BinaryOperation.Mul: jnp.multiply,
    BinaryOperation.Power: jnp.power,
    BinaryOperation.SqDiff: lambda x, y: jnp.square(x - y),
    BinaryOperation.Sub: jnp.subtract,
}
_TO_BOOLEAN = {
    ComparisonOperation.Equal: jnp.equal,
    ComparisonOperation.Greater: jnp.greater,
    ComparisonOperation.GreaterOrEqual: jnp.greater_equal,
    ComparisonOperation.Less: jnp.less,
    ComparisonOperation.LessOrEqual: jnp.less_equal,
    ComparisonOperation.NotEqual: jnp.not_equal,
    LogicalBinaryOperation.LogicalAnd: jnp.logical_and,
    LogicalBinaryOperation.LogicalOr: jnp.logical_or,
    LogicalBinaryOperation.LogicalXor: jnp.logical_xor,
}


@TRANSLATIONS.of(*CASTS)
def cast(descriptor: Descriptor, source: Input, target: TensorInfo) -> Traced:
    if 6 in (source.info.data_type.bits, target.data_type.bits):
        raise UnsupportedLayerError("XLA does not compile the 6-bit floats")
    if saturates(descriptor) and target.data_type.is_float:
        raise UnsupportedLayerError("astype does not saturate")
    return source.stored.astype(target.data_type.dtype)


@TRANSLATIONS.of(ActivationDescriptor)
def activation(descriptor: ActivationDescriptor, source: Input, target: TensorInfo) -> Traced:
    return _ACTIVATIONS[descriptor.function](source.number, descriptor.a, descriptor.b)


@TRANSLATIONS.of(PreluDescriptor)
def prelu(descriptor: PreluDescriptor, source: Input, alpha: Input, target: TensorInfo) -> Traced:
    return nn.leaky_relu(source.number, alpha.number)


@TRANSLATIONS.of(ElementwiseUnaryDescriptor)
def unary(descriptor: ElementwiseUnaryDescriptor, source: Input, target: TensorInfo) -> Traced:
    return _UNARY[descriptor.operation](source.number)


@TRANSLATIONS.of(FloorDescriptor)
def floor(descriptor: FloorDescriptor, source: Input, target: TensorInfo) -> Traced:
    return jnp.floor(source.number)


@TRANSLATIONS.of(*ARITHMETIC)
def arithmetic(descriptor: Arithmetic, first: Input, second: Input, target: TensorInfo) -> Traced:
    if (operation := descriptor.operation) in _SELECTING:
        refuse_requantizing(operation, first.info, second.info, target)
        return _SELECTING[operation](first.stored, second.stored)
    return _ARITHMETIC[operation](first.number, second.number)


@TRANSLATIONS.of(ComparisonDescriptor, LogicalBinaryDescriptor)
def to_boolean(
    descriptor: ComparisonDescriptor | LogicalBinaryDescriptor, first: Input, second: Input, target: TensorInfo
) -> Traced:
    refuse_requantizing("a comparison", first.info, second.info)
    return _TO_BOOLEAN[descriptor.operation](first.stored, second.stored)

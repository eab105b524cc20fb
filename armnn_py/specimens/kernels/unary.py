"""Activation, ElementwiseUnary, Floor and FakeQuantization. The formulas are ArmNN's, unless those overflow."""

import math
from collections.abc import Callable

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.unary import (
    ElementwiseUnaryDescriptor,
    FakeQuantizationDescriptor,
    FloorDescriptor,
    UnaryOperation,
    codes_of,
)
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for

Formula = Callable[[Array, float, float], Array]


def erf(x: Array) -> Array:
    return np.array(list(map(math.erf, x.ravel().tolist())), x.dtype).reshape(x.shape)


ACTIVATIONS: dict[ActivationFunction, Formula] = {
    ActivationFunction.Sigmoid: lambda x, a, b: 1 / (1 + np.exp(-x)),
    ActivationFunction.TanH: lambda x, a, b: a * np.tanh(b * x),
    ActivationFunction.Linear: lambda x, a, b: a * x + b,
    ActivationFunction.ReLu: lambda x, a, b: np.maximum(x, 0),
    ActivationFunction.BoundedReLu: lambda x, a, b: np.minimum(np.maximum(x, b), a),
    ActivationFunction.SoftReLu: lambda x, a, b: np.where(np.isinf(np.exp(x)), x, np.log(1 + np.exp(x))),
    ActivationFunction.LeakyReLu: lambda x, a, b: np.where(x > 0, x, a * x),
    ActivationFunction.Abs: lambda x, a, b: np.abs(x),
    ActivationFunction.Sqrt: lambda x, a, b: np.sqrt(x),
    ActivationFunction.Square: lambda x, a, b: x * x,
    ActivationFunction.Elu: lambda x, a, b: np.where(x >= 0, x, a * (np.exp(x) - 1)),
    ActivationFunction.HardSwish: lambda x, a, b: np.where(x > 1000, x, x * np.clip(x + 3, 0, 6) / 6),
    ActivationFunction.Gelu: lambda x, a, b: x * (0.5 * (1 + erf(x / math.sqrt(2)))),
}
_OPERATIONS: dict[UnaryOperation, Callable[[Array], Array]] = {
    UnaryOperation.Abs: np.abs,
    UnaryOperation.Exp: np.exp,
    UnaryOperation.Sqrt: np.sqrt,
    UnaryOperation.Rsqrt: lambda x: 1 / np.sqrt(x),
    UnaryOperation.Neg: np.negative,
    UnaryOperation.LogicalNot: np.logical_not,
    UnaryOperation.Log: np.log,
    UnaryOperation.Sin: np.sin,
    UnaryOperation.Ceil: np.ceil,
    UnaryOperation.Erf: erf,
    UnaryOperation.Cos: np.cos,
    UnaryOperation.Log1p: np.log1p,
    UnaryOperation.Expm1: np.expm1,
    UnaryOperation.Reciprocal: np.reciprocal,
    UnaryOperation.Round: np.rint,
    UnaryOperation.Sign: np.sign,
    UnaryOperation.IsNaN: lambda x: x != x,
    UnaryOperation.IsInf: lambda x: np.abs(x) == np.inf,
}


def mapped(steps: Float32Backend, call: Call, stored: Array, function: Callable[[Array], Array]) -> list[Array]:
    if call.source.data_type in (DataType.Signed32, DataType.Boolean):
        return [function(stored)]
    result = function(steps.decode(stored, call.source))
    return [result if call.target.data_type is DataType.Boolean else steps.encode(result, call.target)]


@kernel_for(ActivationDescriptor)
def activation(steps: Float32Backend, call: Call, stored: Array, formula: Formula | None = None) -> list[Array]:
    chosen = formula or ACTIVATIONS[call.descriptor.function]
    return mapped(steps, call, stored, lambda x: chosen(x, call.descriptor.a, call.descriptor.b))


@kernel_for(ElementwiseUnaryDescriptor)
def elementwise_unary(steps: Float32Backend, call: Call, stored: Array) -> list[Array]:
    return mapped(steps, call, stored, _OPERATIONS[call.descriptor.operation])


@kernel_for(FloorDescriptor)
def floor(steps: Float32Backend, call: Call, stored: Array) -> list[Array]:
    return mapped(steps, call, stored, np.floor)


@kernel_for(FakeQuantizationDescriptor)
def fake_quantization(steps: Float32Backend, call: Call, stored: Array) -> list[Array]:
    return [steps.encode(steps.decode(stored, call.source), codes_of(call.descriptor, stored.shape)).astype(np.float32)]

"""The layers that combine two broadcast inputs, and Fused."""

from collections.abc import Callable

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.layers.binary import ARITHMETIC, ComparisonDescriptor, LogicalBinaryDescriptor, PreluDescriptor
from armnn_py.layers.fused import FusedDescriptor
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for

Combine = Callable[[Array, Array], Array]


def _truncated_quotient(x: Array, y: Array) -> Array:
    return np.asarray((x - np.fmod(x, y)) // y)


def _whole_power(x: Array, y: Array) -> Array:
    product = x ** np.abs(y)
    return np.where(y < 0, _truncated_quotient(np.ones_like(x), product), product)


def signed_as(y: Array, rest: Array) -> Array:
    """C's remainder, moved to the divisor's side of 0."""
    return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


# By the operation's name or, where a layer has none, by its own.
OPERATIONS: dict[str, Combine] = {
    "Add": np.add,
    "Div": np.divide,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Mul": np.multiply,
    "Sub": np.subtract,
    "SqDiff": lambda x, y: np.square(x - y),
    "Power": np.power,
    "FloorDiv": lambda x, y: np.floor(x / y),
    "Mod": lambda x, y: signed_as(y, np.fmod(x, y)),
    "Fmod": np.fmod,
    "Equal": lambda x, y: (x <= y) & (y <= x),
    "Greater": lambda x, y: y < x,
    "GreaterOrEqual": lambda x, y: y <= x,
    "Less": lambda x, y: x < y,
    "LessOrEqual": lambda x, y: x <= y,
    "NotEqual": lambda x, y: ~((x <= y) & (y <= x)),
    "LogicalAnd": np.minimum,
    "LogicalOr": np.maximum,
    "LogicalXor": np.not_equal,
    "Prelu": lambda x, alpha: np.where(x < 0, x * alpha, x),
}
_IN_INTEGERS: dict[str, Combine] = {
    **OPERATIONS,
    "Div": _truncated_quotient,
    "FloorDiv": np.floor_divide,
    "Power": _whole_power,
}


def operation_of(call: Call) -> str:
    return str(getattr(call.descriptor, "operation", call.descriptor.layer_type))


def spread(stored: Array, shape: Shape) -> Array:
    """Broadcast by strides, of which a repeating axis has 0."""
    places, stride = np.zeros(shape, np.int64), 1
    for depth, extent in enumerate(reversed(stored.shape)):
        places += np.arange(extent).reshape(-1, *[1] * depth) * stride
        stride *= extent
    return np.asarray(stored.ravel()[places])


@kernel_for(*ARITHMETIC, ComparisonDescriptor, LogicalBinaryDescriptor, PreluDescriptor)
def binary(
    steps: Float32Backend, call: Call, first: Array, second: Array, combine: Combine | None = None
) -> list[Array]:
    x, y, operation = spread(first, call.target.shape), spread(second, call.target.shape), operation_of(call)
    if call.source.data_type in (DataType.Signed32, DataType.Boolean):
        return [np.asarray((combine or _IN_INTEGERS[operation])(x, y), call.target.data_type.dtype)]
    result = (combine or OPERATIONS[operation])(steps.decode(x, call.inputs[0]), steps.decode(y, call.inputs[1]))
    return [result if call.target.data_type is DataType.Boolean else steps.encode(result, call.target)]


@kernel_for(FusedDescriptor)
def add_mul_add(steps: Float32Backend, call: Call, *inputs: Array) -> list[Array]:
    first, second, multiplier, addend = map(steps.decode, inputs, call.inputs)
    total = first + second
    result = steps.encode(total * multiplier + addend, call.outputs[-1])
    return [steps.encode(total, call.target), result] if len(call.outputs) == 2 else [result]

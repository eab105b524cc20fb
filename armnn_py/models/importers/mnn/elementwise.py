"""The operators that work element by element. MNN's truth values are the integers 0 and 1."""

from collections.abc import Callable
from functools import partial, reduce
from math import prod

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.importers.lowering import Lowering
from armnn_py.models.importers.mnn.operator import Operator, Translation, Value, check_count, data_type, refuse_if

_Function = ann.ActivationFunction
_BOOL = 10
_BOOLEAN = TensorInfo((), DataType.Boolean)


def arithmetic(operation: str, op: Lowering, x: Tensor, y: Tensor) -> Tensor:
    return op.layer(ann.ElementwiseBinaryDescriptor(operation=ann.BinaryOperation(operation)), x, y)


def _compare(operation: str, op: Lowering, x: Tensor, y: Tensor) -> Tensor:
    descriptor = ann.ComparisonDescriptor(operation=ann.ComparisonOperation(operation))
    return op.indices(op.layer(descriptor, x, y, like=_BOOLEAN))


def _remainder(of_floats: bool, op: Lowering, x: Tensor, y: Tensor) -> Tensor:
    """With the divisor's sign. MNN gives that only for FLOORMOD of floats and for MOD of integers."""
    refuse_if(x.info.data_type.is_float != of_floats, f"an input of {x.info.data_type}")
    quotient = arithmetic("FloorDiv", op.aside("FloorDiv"), x, y)
    result = arithmetic("Sub", op, x, arithmetic("Mul", op.aside("Mul"), quotient, y))
    exact = ann.ElementwiseBinaryDescriptor(operation=ann.BinaryOperation.Mod)  # MNN's floats round at each step
    return result if of_floats else op.builder.offer(result, (exact, (x, y)))


def _binary(combine: Callable[[Lowering, Tensor, Tensor], Tensor], op: Operator) -> Value:
    result, activation = combine(op, op[0], op[1]), op.options.integer(2)
    refuse_if(activation not in (0, 1), f"fused activation number {activation}")
    if activation:
        result = op.fused_clamp(result)
    return Value(result, op.inputs[len(op[1].shape) > len(op[0].shape)].format)


def _eltwise(op: Operator) -> Tensor:
    *firsts, last = operands = op.operands
    refuse_if(op.options.array(1, "f4").size, "a list of coefficients")
    refuse_if(not firsts or len({each.shape for each in operands}) > 1, "a lone input, or a mix of shapes,")
    operation = ("Mul", "Add", "Maximum", "Sub")[op.options.byte(0)]
    return arithmetic(operation, op, reduce(partial(arithmetic, operation, op.aside(operation)), firsts), last)


def _plain(descriptor: Descriptor) -> Translation:
    return lambda op: op.layer(descriptor, op[0])


def _activation(function: str, a: float = 0.0, b: float = 0.0) -> Translation:
    return _plain(ann.ActivationDescriptor(function=_Function(function), a=a, b=b))


def _relu(op: Operator) -> Tensor:
    slope = op.options.real(0)
    return op.activation(op[0], _Function.LeakyReLu if slope else _Function.ReLu, slope)


def _silu(op: Operator) -> Tensor:
    return arithmetic("Mul", op, op[0], op.aside("Sigmoid").activation(op[0], _Function.Sigmoid))


def _reciprocal(op: Operator) -> Tensor:
    result = arithmetic("Div", op, constant(np.ones((), "f4")), op[0])
    return op.builder.offer(result, (ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation.Reciprocal), (op[0],)))


def _select(op: Operator) -> Value:
    """A weighted sum would spread infinities, so a backend without Select gathers from the two choices end to end."""
    shape = np.broadcast_shapes(*(each.shape for each in op.operands))
    check_count(2 * (count := prod(shape)))
    widen, flatten = ann.BroadcastToDescriptor(broadcast_to_shape=shape), op.aside("Flatten").reshape
    choices = [flatten(each if each.shape == shape else op.extra(widen, each), [count]) for each in (op[1], op[2])]
    is_zero = op.aside("Equal").layer(ann.ComparisonDescriptor(), op[0], constant(np.zeros((), "i4")), like=_BOOLEAN)
    second = op.aside("Equal").indices(is_zero)
    starts = arithmetic("Mul", op.aside("Mul"), second, constant(np.array(count, "i4")))
    places = arithmetic("Add", op.aside("Add"), starts, constant(np.arange(count, dtype="i4").reshape(shape)))
    result = op.layer(ann.GatherDescriptor(), op.aside("Concat").concat(choices, 0), places)
    return Value(op.builder.offer(result, (ann.SelectDescriptor(), (is_zero, op[2], op[1]))), op.inputs[1].format)


def _cast(op: Operator) -> Tensor:
    if (target := op.options.integer(1)) == _BOOL:
        return _compare("NotEqual", op, op[0], constant(np.zeros((), op[0].info.data_type.dtype)))
    return op.cast(op[0], data_type(target))


_BINARY = {
    **{name.upper(): partial(arithmetic, name) for name in ("Add", "Sub", "Mul", "Maximum", "Minimum", "FloorDiv")},
    "POW": partial(arithmetic, "Power"),
    "REALDIV": partial(arithmetic, "Div"),
    "SquaredDifference": partial(arithmetic, "SqDiff"),
    "FLOORMOD": partial(_remainder, True),
    "MOD": partial(_remainder, False),
    **{name.upper(): partial(_compare, name) for name in ("Equal", "NotEqual", "Greater", "Less")},
    **{f"{name.upper()}_EQUAL": partial(_compare, f"{name}OrEqual") for name in ("Greater", "Less")},
}
_UNARY: dict[str, Translation] = {
    **{
        name.upper(): _plain(ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation(name)))
        for name in ("Abs", "Ceil", "Cos", "Erf", "Exp", "Log", "Neg", "Rsqrt", "Sign", "Sin", "Sqrt")
    },
    **{name.upper(): _activation(name) for name in ("HardSwish", "Sigmoid", "Square")},
    "FLOOR": _plain(ann.FloorDescriptor()),
    "GELU": lambda op: op.gelu_by_tanh(op[0]),
    "GELU_STANDARD": _activation("Gelu"),
    "RECIPROCAL": _reciprocal,
    "SILU": _silu,
    "TANH": _activation("TanH", 1, 1),
}
TRANSLATIONS: dict[str, Translation] = {
    **{f"BinaryOp {name}": partial(_binary, combine) for name, combine in _BINARY.items()},
    **{f"UnaryOp {name}": translation for name, translation in _UNARY.items()},
    "Cast": _cast,
    "ELU": lambda op: op.activation(op[0], _Function.Elu, op.options.real(0)),
    "Eltwise": _eltwise,
    "ReLU": _relu,
    "ReLU6": lambda op: op.activation(op[0], _Function.BoundedReLu, op.options.real(1, 6), op.options.real(0)),
    "Select": _select,
    "Sigmoid": _UNARY["SIGMOID"],
    "TanH": _UNARY["TANH"],
}

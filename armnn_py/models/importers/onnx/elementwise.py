"""Arithmetic, comparisons and logic, element by element."""

from collections.abc import Callable
from functools import partial, reduce
from math import inf, nan
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import Array
from armnn_py.core.graph import Tensor
from armnn_py.models.importers.onnx.operator import Operator, Translation, folded
from armnn_py.models.importers.onnx.steps import arithmetic, compared
from armnn_py.models.importers.onnx.values import as_tensor


def _computed(op: Operator, compute: Callable[..., Tensor]) -> Tensor:
    """From all the inputs. Integers other than int32 are taken through it, and wrap on the way back."""
    operands = list(map(op.__getitem__, range(len(op.node.input))))
    if op.dtype().kind not in "iu" or op.dtype() == np.int32:
        return compute(*operands)
    return op.aside("Cast").wrapping_cast(compute(*map(op.in_int32, operands)), op[0].info)


def _chain(operation: str, op: Operator) -> Tensor:
    if operation in ("Maximum", "Minimum") and op.dtype() != np.int64:
        return reduce(partial(arithmetic, op, operation), map(op.__getitem__, range(len(op.node.input))))
    return _computed(op, lambda *operands: reduce(partial(arithmetic, op, operation), operands))


def _binary(operation: str, function: Callable[[Array, Array], Array]) -> Translation:
    return folded(lambda *arrays: reduce(function, arrays), partial(_chain, operation))


def _divide(x: Array, y: Array) -> Any:
    return (x - np.fmod(x, y)) // y if x.dtype.kind in "iu" else x / y


def _power(op: Operator) -> Tensor:
    x, y = op.floats(), op.value(1)
    exponent = op.aside("Cast").cast(y, x.info.data_type) if isinstance(y, Tensor) else y.astype(op.dtype())
    return arithmetic(op, "Power", x, exponent)


def _unary_layer(operation: str) -> ann.ElementwiseUnaryDescriptor:
    return ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation(operation))


def _unary(operation: str, op: Operator) -> Tensor:
    return _computed(op, partial(op.layer, _unary_layer(operation)))


def _is_nan(op: Operator) -> Tensor:
    """Exported attention has it, so a backend with only ArmNN's operations gets it too."""
    return op.offer(compared(op, "NotEqual", op.floats(), op[0]), _unary_layer("IsNaN"), 0)


def _is_infinite(op: Operator) -> Tensor:
    negative, positive = op.attribute("detect_negative"), op.attribute("detect_positive")
    if negative and positive:
        return op.offer(
            compared(op, "Equal", op.extra(_unary_layer("Abs"), op.floats()), inf), _unary_layer("IsInf"), 0
        )
    return compared(op, "Equal", op.floats(), inf if positive else -inf if negative else nan)


def _reciprocal(op: Operator) -> Tensor:
    quotient = arithmetic(op, "Div", as_tensor(np.ones((), op.dtype())), op.floats())
    return op.offer(quotient, _unary_layer("Reciprocal"), 0)


def _comparison(operation: str, op: Operator) -> Tensor:
    x, y = op[0], op[1]
    return compared(op, operation, *(map(op.in_int32, (x, y)) if op.dtype() == np.int64 else (x, y)))


def _xor(op: Operator) -> Tensor:
    whole = ann.LogicalBinaryDescriptor(operation=ann.LogicalBinaryOperation.LogicalXor)
    return op.offer(_comparison("NotEqual", op), whole, 0, 1)


def _logical(operation: str, op: Operator) -> Tensor:
    return op.layer(ann.LogicalBinaryDescriptor(operation=ann.LogicalBinaryOperation(operation)), op[0], op[1])


_COMPARISONS = {
    "Equal": np.equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
}
TRANSLATIONS: dict[str, Translation] = {
    "Add": _binary("Add", np.add),
    "Sum": _binary("Add", np.add),
    "Sub": _binary("Sub", np.subtract),
    "Mul": _binary("Mul", np.multiply),
    "Div": _binary("Div", _divide),
    "Max": _binary("Maximum", np.maximum),
    "Min": _binary("Minimum", np.minimum),
    "Mean": lambda op: arithmetic(op.aside("Div"), "Div", _chain("Add", op), len(op.node.input)),
    "Pow": folded(lambda x, y: np.power(x, y).astype(x.dtype), _power),
    "Mod": lambda op: (_binary("Fmod", np.fmod) if op.attribute("fmod") else _binary("Mod", np.mod))(op),
    **{
        name: folded(getattr(np, name.lower()), partial(_unary, name))
        for name in ("Abs", "Ceil", "Cos", "Exp", "Expm1", "Log", "Log1p", "Sign", "Sin", "Sqrt")
    },
    "Neg": folded(np.negative, partial(_unary, "Neg")),
    "Floor": folded(np.floor, lambda op: op.layer(ann.FloorDescriptor(), op[0])),
    "IsNaN": folded(np.isnan, _is_nan),
    "IsInf": _is_infinite,
    "Reciprocal": folded(np.reciprocal, _reciprocal),
    "Erf": partial(_unary, "Erf"),
    "Round": folded(np.rint, partial(_unary, "Round")),
    **{name: folded(function, partial(_comparison, name)) for name, function in _COMPARISONS.items()},
    "And": folded(np.logical_and, partial(_logical, "LogicalAnd")),
    "Or": folded(np.logical_or, partial(_logical, "LogicalOr")),
    "Xor": folded(np.logical_xor, _xor),
    "Not": folded(np.logical_not, partial(_unary, "LogicalNot")),
}

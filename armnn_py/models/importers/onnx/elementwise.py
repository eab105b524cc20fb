"""Arithmetic, comparisons and logic, element by element."""

from collections.abc import Callable
from functools import partial, reduce
from math import inf, nan
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.graph import Tensor
from armnn_py.models.importers import int64
from armnn_py.models.importers.onnx.operator import Operator, Translation, folded
from armnn_py.models.importers.onnx.steps import arithmetic, compared
from armnn_py.models.importers.onnx.values import as_tensor


def _divide(x: Array, y: Array) -> Any:
    return (x - np.fmod(x, y)) // y if x.dtype.kind in "iu" else x / y


_IN_NUMPY: dict[str, Callable[[Array, Array], Any]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": _divide,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Mod": np.mod,
    "Fmod": np.fmod,
}


def _tensors(op: Operator) -> list[Tensor]:
    return list(map(op.__getitem__, range(len(op.node.input))))


def _computed(op: Operator, compute: Callable[..., Tensor]) -> Tensor:
    """From all the inputs. Integers other than int32 are taken through it, and wrap on the way back."""
    if op.dtype().kind not in "iu" or op.dtype() == np.int32:
        return compute(*_tensors(op))
    return op.aside("Cast").wrapping_cast(compute(*map(op.in_int32, _tensors(op))), op[0].info)


def _in_numpy(operation: str, *arrays: Array) -> Any:
    return reduce(_IN_NUMPY[operation], arrays)


def _chain(operation: str, op: Operator) -> Tensor:
    def plainly(*operands: Tensor) -> Tensor:
        return reduce(partial(arithmetic, op, operation), operands)

    def exactly(op: Operator) -> Tensor:
        return reduce(partial(int64.arithmetic, op, operation), _tensors(op))

    if op.dtype() == np.int64:
        exact_form = exactly if operation in int64.REDUCTIONS else None
        return op.on_int64(partial(_in_numpy, operation), _tensors(op), partial(_computed, op, plainly), exact_form)
    return plainly(*_tensors(op)) if operation in ("Maximum", "Minimum") else _computed(op, plainly)


def _binary(operation: str) -> Translation:
    return folded(partial(_in_numpy, operation), partial(_chain, operation))


def _power(op: Operator) -> Tensor:
    x, y = op.floats(), op.value(1)
    exponent = op.aside("Cast").cast(y, x.info.data_type) if isinstance(y, Tensor) else y.astype(op.dtype())
    return arithmetic(op, "Power", x, exponent)


def _unary_layer(operation: str) -> ann.ElementwiseUnaryDescriptor:
    return ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation(operation))


def _unary(operation: str, op: Operator) -> Tensor:
    def exactly(op: Operator) -> Tensor:
        if operation == "Neg":
            return int64.arithmetic(op, "Mul", op[0], -1)
        return int64.arithmetic(op, "Maximum", op[0], int64.arithmetic(op.aside("Neg"), "Mul", op[0], -1))

    plainly = partial(_computed, op, partial(op.layer, _unary_layer(operation)))
    if op.dtype() == np.int64 and operation in ("Abs", "Neg"):  # Sign survives saturation
        return op.on_int64(np.abs if operation == "Abs" else np.negative, [op[0]], plainly, exactly)
    return plainly()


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
    def plainly() -> Tensor:
        return compared(op, operation, op.in_int32(x), op.in_int32(y))

    def exactly(op: Operator) -> Tensor:
        return compared(op, operation, *int64.by_position(op, x, y))

    x, y = op[0], op[1]
    if op.dtype() != np.int64:
        return compared(op, operation, x, y)
    lowest, highest = DataType.Signed32.limits
    if any(each.data is not None and lowest < each.data.min() <= each.data.max() < highest for each in (x, y)):
        return plainly()  # the other stays on its side of such a constant when it saturates
    return op.on_int64(_COMPARISONS[operation], [x, y], plainly, exactly)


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
    "Add": _binary("Add"),
    "Sum": _binary("Add"),
    "Sub": _binary("Sub"),
    "Mul": _binary("Mul"),
    "Div": _binary("Div"),
    "Max": _binary("Maximum"),
    "Min": _binary("Minimum"),
    "Mean": lambda op: arithmetic(op.aside("Div"), "Div", _chain("Add", op), len(op.node.input)),
    "Pow": folded(lambda x, y: np.power(x, y).astype(x.dtype), _power),
    "Mod": lambda op: (_binary("Fmod") if op.attribute("fmod") else _binary("Mod"))(op),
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

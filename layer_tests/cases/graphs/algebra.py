"""Algebraic identities, common subexpressions, and constants to fold."""

import numpy as np

from armnn_py.core.data_types import DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases.graphs.builder import Builder, Results
from armnn_py.layer_tests.cases.graphs.parts import pooled
from armnn_py.layer_tests.cases.graphs.patterns import FLOATS, pattern
from armnn_py.layer_tests.cases.graphs.values import distinct, fine, given, long, positive
from armnn_py.layers.binary import ComparisonDescriptor, ComparisonOperation
from armnn_py.layers.select import SelectDescriptor
from armnn_py.layers.unary import FloorDescriptor

_NEUTRAL = {"Add": 0.0, "Sub": 0.0, "Mul": 1.0, "Div": 1.0}
_WHOLE = TensorInfo((), DataType.Signed32)


@pattern(FLOATS, operation=_NEUTRAL)
def neutral(g: Builder, operation: str) -> Results:
    """Adding 0 or multiplying by 1 may go, unless it broadcasts."""
    x, value = g.input(2, distinct), _NEUTRAL[operation]
    if shape := g.vary("shape", (), (1, 1, 1), (2, 1, 1)):
        operand = g.constant(shape, given(value))
    else:
        operand = g.number("value", value, value + 2**-12, -1, row=x)
    y = x.unary("Abs")
    if operation == "Div" and g.deviates("upside_down"):
        return -(operand / y)
    return -y.binary(operation, operand)


@pattern(every=3, first=_NEUTRAL, second=_NEUTRAL)
def constant_chain(g: Builder, first: str, second: str) -> Results:
    """Two constants merge into one."""
    x = g.input(3, distinct)
    y = x.binary(first, g.weights(x.shape[-1:], positive))
    shapes = {"row": x.shape[-1:], "column": (x.shape[1], 1), "scalar": ()}
    return y.binary(second, g.weights(shapes[g.vary("second", *shapes)], distinct))


@pattern(order=("DivMul", "MulDiv", "DivDiv"))
def integer_chain(g: Builder, order: str) -> Results:
    """What holds for real numbers does not hold for a division that rounds."""
    x = g.input(2, long, _WHOLE).binary("Maximum", 7)
    if order == "DivMul" and g.deviates("reciprocal"):
        return g.constant((), given(1), _WHOLE) / x * x + x
    return x.binary(order[:3], 7).binary(order[3:], g.vary("second", 7, 3))


@pattern()
def reciprocal_product(g: Builder) -> Results:
    x, y = g.input(3, distinct), g.input(3, distinct)
    one = g.constant((1, 1, 1, 1), given(1)) if g.deviates("deeper") else g.number("numerator", 1, 2, row=x)
    return one / x * y


@pattern(before=("nothing", "Square", "Sqrt", "Exp"))
def power(g: Builder, before: str) -> Results:
    """Some exponents have a layer of their own, and two powers merge unless the first hides a sign."""
    x = g.input(2, {"Square": distinct, "Exp": fine}.get(before, positive))
    y = x if before == "nothing" else x**2 if before == "Square" else x.unary(before)
    return -(y ** g.number("exponent", 2, 0.5, 1, 3, -1, -0.5, *[0, -2, 1.5] * (before == "nothing"), row=x))


@pattern(
    pair=(
        ("Neg", "Neg"),
        ("Neg", "Abs"),
        ("Abs", "Neg"),
        ("Neg", "ReLu"),
        ("ReLu", "Abs"),
        ("ReLu", "ReLu"),
        ("Exp", "Log"),
        ("Square", "Sqrt"),
        ("Leaky", "Leaky"),
        ("Leaky", "ReLu"),
        ("Floor", "Ceil"),
    )
)
def unary_pair(g: Builder, pair: tuple[str, str]) -> Results:
    x = y = g.input(2, fine)
    for name in pair:
        if name == "Leaky":
            y = y.activation("LeakyReLu", g.vary("slope", 0.5, -0.5))
        elif name == "Floor":
            y = y.then(FloorDescriptor())
        else:
            y = y.activation(name) if name in ("ReLu", "Square") else y.unary(name)
    return y * x


@pattern(inner=("Mul", "Div"), outer=("Add", "Sub"), every=3)
def common_factor(g: Builder, inner: str, outer: str) -> Results:
    x, y, factor = (g.input(2, distinct) for _ in range(3))
    other = g.input(2, distinct) if g.deviates("other_factor") else factor
    return x.binary(inner, factor).binary(outer, y.binary(inner, other))


@pattern(layer=("Sub", "Leaky", "Clip", "Softmax", "Sum", "Transpose", "Pad", "Constant", "Pool"))
def twins(g: Builder, layer: str) -> Results:
    """Two layers on the same input are computed once, unless a setting differs."""
    x = g.input((g.batch, *[g.extent] * 3), fine)
    y = g.input(x.shape, fine)
    layers = {
        "Sub": lambda differs: y - x if differs else x - y,
        "Leaky": lambda differs: x.activation("LeakyReLu", 0.25 + differs / 1024),
        "Clip": lambda differs: x.clip(-1 - differs, 2),
        "Softmax": lambda differs: x.softmax(3 - differs),
        "Sum": lambda differs: x.reduce("Sum", 3 - differs, keep=False),
        "Transpose": lambda differs: x.transpose(0, *(3, 1, 2) if differs else (2, 3, 1)),
        "Pad": lambda differs: x.pad({3: (0, 1) if differs else (1, 0)}),
        "Constant": lambda differs: (
            x * g.constant((g.extent, 1)[: 1 + differs], given(np.arange(g.extent).reshape((-1, 1)[: 1 + differs]) + 2))
        ),
        "Pool": lambda differs: pooled(x, "CountingAverage" if differs else "Average", 1),
    }
    return layers[layer](False) * 4 + layers[layer](g.deviates("differs"))


@pattern(comparison=("Greater", "LessOrEqual"))
def choice(g: Builder, comparison: str) -> Results:
    """A negated condition swaps the branches, and a choice between what was compared is a maximum."""
    x, y = g.input(2), g.input(2)
    descriptor = ComparisonDescriptor(operation=ComparisonOperation(comparison))
    condition = x.then(descriptor, y, like=TensorInfo((), DataType.Boolean))
    for _ in range(g.vary("negations", 1, 0, 2)):
        condition = condition.unary("LogicalNot")
    other = g.constant((), given(0)) if g.deviates("or_zero") else y
    return condition.then(SelectDescriptor(), x, other, like=x.tensor.info)


@pattern(
    layer=(
        "Transpose",
        "Sub",
        "Div",
        "Sum",
        "Slice",
        "Concat",
        "Pad",
        "MatMul",
        "Softmax",
        "Floor",
        "Half",
        "Whole",
        "Clip",
    )
)
def folded(g: Builder, layer: str) -> Results:
    """A layer on constants is computed by the optimiser, often with code of its own."""
    size = g.extent
    c = g.constant((size, size), long if layer in ("Half", "Whole") else fine)
    layers = {
        "Transpose": lambda: c.transpose(1, 0),
        "Sub": lambda: c - g.constant((size, 1), distinct),
        "Div": lambda: c / g.constant((size,), distinct),
        "Sum": lambda: c.reduce("Sum", g.vary("axis", 1, 0)),
        "Slice": lambda: c.slice(g.vary("axis", 1, 0), 1, 2),
        "Concat": lambda: c.slice(1, 1).concat(1, c.slice(1, 0, 1)),
        "Pad": lambda: c.slice(0, 1).pad({0: (1, 0)}, 2.0, g.vary("mode", "Constant", "Reflect")),
        "MatMul": lambda: c @ g.constant(c.shape),
        "Softmax": lambda: c.softmax(g.vary("axis", 1, 0)),
        "Floor": lambda: c.then(FloorDescriptor()),
        "Half": lambda: c.cast("Float16").cast("Float32"),
        "Whole": lambda: c.cast("Signed32").cast("Float32"),
        "Clip": lambda: c.clip(-1, 2),
    }
    return g.input(c.shape) * layers[layer]()


@pattern()
def folded_integers(g: Builder) -> Results:
    """The optimiser's own division must round negative quotients toward zero too."""
    quotient = g.constant(g.shape(2), long, _WHOLE) / g.constant((), given(g.vary("divisor", 7, -7)), _WHOLE)
    return g.input(2, like=_WHOLE) + quotient

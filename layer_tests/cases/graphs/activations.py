"""Activations, written out in their steps."""

from math import pi, sqrt

from armnn_py.layer_tests.cases.graphs.builder import Builder, Results, Value
from armnn_py.layer_tests.cases.graphs.parts import (
    activated,
)
from armnn_py.layer_tests.cases.graphs.patterns import FLOATS, pattern
from armnn_py.layer_tests.cases.graphs.values import broad, fine, slight


def _again(x: Value) -> Value:
    """The input where it is used once more. A near miss has another there."""
    return x.builder.input(x.shape, fine) if x.builder.deviates("other_input") else x


def _halved(x: Value, gate: Value, order: str) -> Value:
    half, x = x.builder.number("half", 0.5, 0.75, row=x), _again(x)
    return {"last": lambda: x * gate * half, "input": lambda: x * half * gate, "gate": lambda: x * (gate * half)}[
        order
    ]()


@pattern(FLOATS, every=5, order=("last", "input", "gate"))
def gelu_erf(g: Builder, order: str) -> Results:
    x = g.input(3, fine)
    if g.deviates("biased"):
        x += g.weights(x.shape[-1:], slight)
    scaled = x * sqrt(0.5) if g.deviates("multiplied") else x / g.number("root", sqrt(2), 1.5, row=x)
    return _halved(x, scaled.unary("Erf") + g.number("one", 1, 2, row=x), order)


@pattern(FLOATS, every=5, cube=("Pow", "Mul", "Factored"), order=("input",))
def gelu_tanh(g: Builder, cube: str, order: str) -> Results:
    x = g.input(3, fine)
    weight, gain = g.number("weight", 0.044715, 0.0625), g.number("gain", sqrt(2 / pi), 0.75, row=x)
    if cube == "Factored":
        inner = x * gain * (x * weight * x + 1)
    else:
        inner = (x + (x ** g.number("exponent", 3, 2) if cube == "Pow" else x * (x * x)) * weight) * gain
    return _halved(x, inner.tanh() + g.number("one", 1, 2), g.vary("order", order, "last", "gate"))


@pattern(FLOATS)
def bias_gelu(g: Builder) -> Results:
    x = g.input(3, fine)
    return (x + g.along("bias", x, -1, fine)).activation("Gelu")


@pattern(FLOATS, gain=("scaled", "plain"))
def swish(g: Builder, gain: str) -> Results:
    x = g.input(3, fine)
    inner = x * g.number("gain", 1.702, -1, row=x) if gain == "scaled" else x
    return _again(x) * activated(inner, g.vary("gate", "Sigmoid", "TanH"))


@pattern(FLOATS, every=3, order=("product", "gate", "alone"), sixth=("Div", "Mul"))
def hard_swish(g: Builder, order: str, sixth: str) -> Results:
    """Alone, the gate is HardSigmoid."""
    x = g.input(4, fine)
    gate = (x + g.number("shift", 3, 2, row=x)).clip(g.vary("low", 0, -1), g.vary("high", 6, 5))
    factor = g.number("sixth", *(6, 5) if sixth == "Div" else (1 / 6, 0.2))
    if order == "product":
        return (_again(x) * gate).binary(sixth, factor)
    gate = gate.binary(sixth, factor)
    return gate if order == "alone" else _again(x) * gate


@pattern(softplus=("steps", "layer"))
def mish(g: Builder, softplus: str) -> Results:
    x = g.input(3, fine)
    soft = (
        x.activation("SoftReLu")
        if softplus == "layer"
        else (x.unary("Exp") + g.number("one", 1, 2, row=x)).unary("Log")
    )
    return _again(x) * soft.tanh()


@pattern(form=("Maximum", "Halves", "Minimum"))
def leaky_relu(g: Builder, form: str) -> Results:
    """The maximum of `x` and `slope * x` is a leaky ReLU only for a slope up to 1."""
    x = g.input(4, fine)
    slope = g.number("slope", 0.25, 2, -0.5, row=x)
    if form == "Maximum":
        return _again(x).binary(g.vary("choice", "Maximum", "Minimum"), x * slope)
    if form == "Halves":
        return x.relu() - (-_again(x)).relu() * slope
    return x.binary("Maximum", 0) + _again(x).binary("Minimum", g.number("knee", 0, 1)) * slope


@pattern(every=3, first=("ReLu", "Clip", "Maximum", "Minimum"), second=("Clip", "Minimum", "Maximum"))
def clamp_pair(g: Builder, first: str, second: str) -> Results:
    """Two clamps merge into one, unless their ranges do not meet."""

    def clamped(x: Value, kind: str, low: float, high: float) -> Value:
        if kind in ("ReLu", "Clip"):
            return x.relu() if kind == "ReLu" else x.clip(low, high)
        return x.binary(kind, low if kind == "Maximum" else high)

    x = g.input(3, broad)
    low, high = g.vary("range", (-1, 6), (2, 9), (-9, -5), (9, 11))
    return clamped(clamped(x, first, -3, 7), second, low, high) + g.input(3, fine)


@pattern(FLOATS)
def gated(g: Builder) -> Results:
    """SwiGLU, on the halves of one tensor."""
    x = g.input((g.batch, 2 * g.extent, 2 * g.extent), fine)
    gate, rest = x.split(g.vary("axis", -1, 1), g.extent)[:: g.vary("order", 1, -1)]
    return gate * (rest if g.deviates("crossed") else gate).sigmoid() * rest

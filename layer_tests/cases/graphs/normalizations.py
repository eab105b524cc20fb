"""Normalisations and softmax, written out in their steps."""

from armnn_py.layer_tests.cases.graphs.builder import Builder, Results, Value
from armnn_py.layer_tests.cases.graphs.patterns import FLOATS, pattern
from armnn_py.layer_tests.cases.graphs.values import distinct, fine, slight
from armnn_py.layers.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.layers.layer_normalization import LayerNormalizationDescriptor
from armnn_py.layers.normalization import InstanceNormalizationDescriptor

_LAST: tuple[int, ...] = (-1,)


def _axes(g: Builder, topic: str) -> tuple[int, ...]:
    """A near miss moves one reduction, or all of them."""
    return g.vary(topic, g.vary("axes", _LAST, (1,), (1, 2)), (1,))


def _squared(x: Value, square: str) -> Value:
    if square == "Pow":
        return x ** x.builder.number("exponent", 2, 4, row=x)
    return (x * x) * (x * x) if x.builder.deviates("fourth_power") else x * x


def _over_root(x: Value, variance: Value, root: str) -> Value:
    g = x.builder
    if g.deviates("epsilon_outside"):
        return x / (variance.unary("Sqrt") + 0.5)
    padded = variance + g.number("epsilon", 1e-5, 0.5, row=x)
    if root == "Rsqrt":
        return x * padded.unary("Rsqrt")
    spread = padded.unary("Sqrt")
    if root == "Inverse":
        return x * (g.number("numerator", 1, 2) / spread)
    if g.deviates("upside_down"):
        return spread.then(ElementwiseBinaryDescriptor(operation=BinaryOperation.Div), x)
    return x / spread


@pattern(FLOATS, every=5, square=("Pow", "Mul"), root=("Div", "Rsqrt"))
def layer_norm(g: Builder, square: str, root: str) -> Results:
    x = g.input(3, fine)
    source = g.input(3, fine) if g.deviates("mean_of_other") else x
    mean = source.reduce(g.vary("first", "Mean", "Sum"), *_axes(g, "mean"))
    centred = x - mean
    variance = _squared(centred, square).reduce(g.vary("second", "Mean", "Sum"), *_axes(g, "variance"))
    above = {"centred": lambda: centred, "again": lambda: x - mean, "input": lambda: x}
    y = _over_root(above[g.vary("above", *above)](), variance, root)
    return y if g.deviates("bare") else y * g.along("scale", y, -1) + g.along("bias", y, -1)


@pattern(FLOATS, every=3, square=("Pow", "Mul"), root=("Div", "Inverse", "Rsqrt"))
def rms_norm(g: Builder, square: str, root: str) -> Results:
    x = g.input(3, fine)
    mean = _squared(x, square).reduce(g.vary("reduction", "Mean", "Sum"), *g.vary("axes", _LAST, (1,), (1, 2)))
    y = _over_root(g.input(3, fine) if g.deviates("other_above") else x, mean, root)
    return y * g.along("scale", y, -1)


@pattern()
def moments_norm(g: Builder) -> Results:
    """LayerNorm as Keras writes it."""
    x = g.input(3, fine)
    mean = x.reduce("Mean", *_axes(g, "mean"))
    variance = x.binary("SqDiff", mean).reduce("Mean", *_axes(g, "variance"))
    gain = (variance + 1e-3).unary("Rsqrt") * g.weights(x.shape[-1:], distinct)
    return x * gain + (g.weights(x.shape[-1:], distinct) - mean * gain)


@pattern(FLOATS, added=("skip", "bias"))
def skip_layer_norm(g: Builder, added: str) -> Results:
    x = g.input(3, fine)
    y = x + g.along("bias", x, -1, fine) if added == "bias" else x
    shapes = {"whole": x.shape, "plane": x.shape[1:], "row": (x.shape[0], 1, x.shape[2]), "column": (*x.shape[:2], 1)}
    y += g.input(shapes[g.vary("skip", *shapes)], fine)
    axis, epsilon = g.vary("axis", -1, 1), g.vary("epsilon", 1e-5, 0.5)
    shape = x.shape[1:] if g.deviates("plane_scale") else x.shape[-1:]
    operands = [g.weights(shape, distinct) for _ in range(g.vary("operands", 2, 1))]
    return y.then(LayerNormalizationDescriptor(axis=axis, epsilon=epsilon), *operands)


@pattern(guard=("Maximum", "Add"), every=3)
def l2_norm(g: Builder, guard: str) -> Results:
    x = g.input(g.vary("rank", 2, 4), fine)
    total = _squared(x, "Pow").reduce("Sum", g.vary("axis", 1, 0), keep=not g.deviates("dropped_axis"))
    return x / total.binary(guard, g.number("epsilon", 1e-6, 16)).unary("Sqrt")


@pattern()
def group_norm(g: Builder) -> Results:
    """As PyTorch exports it, through an instance normalisation."""
    x = g.input((g.batch, 4, 4, 4), fine)
    groups = x.reshape(g.batch, g.vary("groups", 2, 8), -1, 1)
    y = groups.then(InstanceNormalizationDescriptor(eps=1e-5, gamma=g.vary("gamma", 1, 2), beta=g.vary("beta", 0, 1)))
    y = y.reshape(*x.shape)
    return y * g.along("scale", y, 1) + g.weights((4, 1, 1), distinct)


@pattern(FLOATS, end=("Div", "Log"), every=3)
def softmax_steps(g: Builder, end: str) -> Results:
    x = g.input(3, fine)
    shifted = x if g.deviates("unshifted") else x - x.reduce(g.vary("shift", "Max", "Min"), *_axes(g, "peak"))
    powers = shifted.unary("Exp")
    total = powers.reduce(g.vary("total", "Sum", "Mean"), *_axes(g, "sum"))
    return powers / total if end == "Div" else shifted - total.unary("Log")


@pattern(before=("Mul", "Add"), every=3)
def softmax_between(g: Builder, before: str) -> Results:
    """A scale may become the softmax's own, an offset that a whole row shares may go, and a logarithm may fuse."""
    x = g.input(3, fine)
    return x.binary(before, g.along("operand", x, 1, slight)).softmax(g.vary("axis", -1, 1)).unary("Log")

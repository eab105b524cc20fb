"""A convolution or a pooling, with what is folded into it from before and after."""

from armnn_py.core.data_types import DataLayout
from armnn_py.layer_tests.cases.graphs.builder import Builder, Results
from armnn_py.layer_tests.cases.graphs.parts import (
    ACTIVATIONS,
    activated,
    batch_normalized,
    convolved,
    layout_of,
    pooled,
)
from armnn_py.layer_tests.cases.graphs.patterns import FLOATS, pattern
from armnn_py.layer_tests.cases.graphs.values import distinct, slight
from armnn_py.layers.blocks import BatchToSpaceNdDescriptor, SpaceToBatchNdDescriptor
from armnn_py.layers.convolution import Convolution2dDescriptor


@pattern(FLOATS, every=3, kind=("Conv", "Depthwise", "Deconv", "ConvNHWC"), operation=("Add", "Mul", "Sub"))
def conv_affine(g: Builder, kind: str, operation: str) -> Results:
    y = convolved(g.input(4), kind, has_bias=not g.deviates("unbiased"))
    return y.binary(operation, g.along("operand", y, layout_of(kind).channel_axis))


@pattern(every=3, operation=("Mul", "Add"), kind=("Conv", "Depthwise", "Deconv"))
def affine_conv(g: Builder, operation: str, kind: str) -> Results:
    """An offset can move into the bias only if there is no padding."""
    x = g.input(4)
    return convolved(x.binary(operation, g.along("operand", x, 1)), kind, g.vary("pad", 1, 0))


@pattern(FLOATS, kind=("Conv", "Depthwise", "Deconv"))
def conv_batch_norm(g: Builder, kind: str) -> Results:
    y = convolved(g.input(4), kind, has_bias=g.deviates("biased"))
    if g.deviates("relu_between"):
        y = y.relu()
    return batch_normalized(y, g.vary("epsilon", 1e-5, 0.75)).relu()


@pattern(every=3, after=("Mul", "Add", "Conv"))
def batch_norm_chain(g: Builder, after: str) -> Results:
    y = batch_normalized(g.input(4))
    return convolved(y, pad=g.vary("pad", 0, 1)) if after == "Conv" else y.binary(after, g.along("operand", y, 1))


@pattern(FLOATS, kind=("Conv", "DepthwiseNHWC", "Deconv"))
def conv_activation(g: Builder, kind: str) -> Results:
    y = activated(convolved(g.input(4), kind, fill=slight), g.vary("function", "ReLu", *ACTIVATIONS))
    return y.clip(-1, 2) if g.deviates("clipped_again") else y


@pattern(FLOATS, kind=("Conv", "Pointwise", "ConvNHWC"))
def conv_residual(g: Builder, kind: str) -> Results:
    x = g.input(4)
    y = convolved(x, kind)
    match g.vary("residual", "input", "other", "conv", "channels", "row"):
        case "input":
            residual = x
        case "other":
            residual = g.input(4).relu()
        case "conv":
            residual = convolved(x, kind)
        case narrow:
            residual = g.input((*x.shape[:2], 1, 1) if narrow == "channels" else x.shape[-1:], distinct)
    if g.deviates("relu_first"):
        return y.relu() + residual
    return y.binary(g.vary("operation", "Add", "Sub"), residual).relu()


@pattern(
    kind=("Conv", "ConvNHWC", "DepthwiseNHWC", "Max", "MaxNHWC", "Average", "CountingAverage", "AverageNHWC"), every=3
)
def pad_window(g: Builder, kind: str) -> Results:
    """A window's own padding is not always zeros: a maximum ignores it, and an average may not count it."""
    layout = layout_of(kind)
    height, width = layout.spatial_axes
    sides = {
        "even": {height: (1, 1), width: (1, 1)},
        "lopsided": {height: (0, 1), width: (2, 0)},
        "channels": {height: (1, 1), width: (1, 1), layout.channel_axis % 4: (1, 0)},
    }
    value, mode = g.vary("value", 0.0, 2.0), g.vary("mode", "Constant", "Reflect")
    x, own = g.input(4).pad(sides[g.vary("sides", *sides)], value, mode), g.vary("pad", 0, 1)
    return convolved(x, kind, own) if kind.startswith(("Conv", "Depthwise")) else pooled(x, kind, own, size=3)


@pattern(kind=("Max", "Average"), before=("ReLu", "Mul", "Add"), every=5)
def pool_after(g: Builder, kind: str, before: str) -> Results:
    """A maximum changes places only with what rises."""
    x = g.input(4)
    x = x.relu() if before == "ReLu" else x.binary(before, g.along("operand", x, 1))
    return pooled(x, kind, g.vary("pad", 0, 1))


@pattern(second=("Pointwise", "Depthwise"))
def conv_pair(g: Builder, second: str) -> Results:
    """In series they may merge. Side by side they may become one wider convolution."""
    x = g.input(4)
    first = convolved(x, "Pointwise")
    match g.vary("joined", "series", "relu", "concat", "rows"):
        case "series":
            return convolved(first, second)
        case "relu":
            return convolved(first.relu(), second)
        case joined:
            return first.relu().concat(1 if joined == "concat" else 2, convolved(x, second))


@pattern()
def dilated_conv(g: Builder) -> Results:
    """As TensorFlow writes it."""
    layout, crop = DataLayout.NHWC, g.vary("crop", (0, 0), (1, 0))
    pads = (g.vary("pad", (2, 2), (1, 3)), (2, 2))
    x = g.input((1, 4, 4, g.extent))
    spread = x.then(SpaceToBatchNdDescriptor(block_shape=(2, 2), pad_list=pads, data_layout=layout))
    y, block = convolved(spread, "ConvNHWC", 0), g.vary("block", (2, 2), (4, 1))
    return y.then(BatchToSpaceNdDescriptor(block_shape=block, crops=(crop, (0, 0)), data_layout=layout))


@pattern(after=("Mul", "BatchNorm"), scaled=("first", "second"), every=3)
def shared_weights(g: Builder, after: str, scaled: str) -> Results:
    """What is folded into one convolution must not reach another that has the same weights."""
    x = g.input(4)
    weights, results = g.constant((x.shape[1], x.shape[1], 1, 1)), []
    for place, source in (("first", x), ("second", g.input(x.shape))):
        y = source.then(Convolution2dDescriptor(), weights)
        if place == scaled:
            y = y * g.constant((x.shape[1], 1, 1), distinct) if after == "Mul" else batch_normalized(y)
        results.append(y)
    return results

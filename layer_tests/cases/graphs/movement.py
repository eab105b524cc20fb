"""Chains of transposes, reshapes, concatenations, slices and reductions."""

from collections.abc import Sequence

from armnn_py.core.data_types import DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases.graphs.builder import Builder, Choices, Results, Value
from armnn_py.layer_tests.cases.graphs.parts import (
    convolved,
    pooled,
)
from armnn_py.layer_tests.cases.graphs.patterns import FLOATS, pattern
from armnn_py.layer_tests.cases.graphs.values import distinct, fine, given, long
from armnn_py.layers.indexing import GatherDescriptor
from armnn_py.layers.reduce import ArgMinMaxDescriptor, ArgMinMaxFunction
from armnn_py.layers.slicing import StridedSliceDescriptor
from armnn_py.layers.tiling import BroadcastToDescriptor, TileDescriptor

_TO_LAST, _TO_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)


def _source(g: Builder, shape: tuple[int, ...] | int = 4) -> Value:
    """Optimisers leave a layer alone if it touches the graph's edge, so these patterns lie between two others."""
    x = g.input(shape, fine)
    return x + x


def _sink(x: Value) -> Value:
    return x.activation("LeakyReLu", 0.5)


@pattern(FLOATS)
def transpose_pair(g: Builder) -> Results:
    y = _source(g).transpose(*_TO_LAST)
    return _sink(y.transpose(*g.vary("second", _TO_FIRST, _TO_LAST, (0, 3, 2, 1), (1, 0, 2, 3))))


@pattern(
    every=3, layer=("Add", "Two", "Sum", "Softmax", "Pad", "Concat", "Slice", "Split", "Tile", "Gather", "Conv", "Max")
)
def transpose_around(g: Builder, layer: str) -> Results:
    """To cancel the two, an optimiser must renumber the axes of the layer between."""
    x = g.input(4, fine).transpose(*_TO_LAST)

    def axis() -> int:
        return g.vary("axis", 3, 1, 2)

    def other() -> Value:
        return g.input((x.shape[0], *[x.shape[index] for index in _TO_FIRST[1:]]), fine).transpose(*_TO_LAST)

    layers: Choices = {
        "Add": lambda: x + g.along("operand", x, 3),
        "Two": lambda: x - (g.input(x.shape, fine).transpose(0, 2, 1, 3) if g.deviates("other_order") else other()),
        "Sum": lambda: x.reduce("Sum", axis()),
        "Softmax": lambda: x.softmax(axis()),
        "Pad": lambda: x.pad({axis(): (1, 2)}, 1.0),
        "Concat": lambda: x.concat(axis(), other()),
        "Slice": lambda: x.slice(axis(), 1),
        "Split": lambda: x.split(axis(), 1)[1],
        "Tile": lambda: x.then(TileDescriptor(multiples=g.vary("multiples", (1, 1, 1, 2), (1, 2, 3, 1)))),
        "Gather": lambda: _gathered(x, axis(), [2, 0]),
        "Conv": lambda: convolved(x, "PointwiseNHWC"),
        "Max": lambda: pooled(x, "MaxNHWC"),
    }
    return layers[layer]().transpose(*g.vary("back", _TO_FIRST, _TO_LAST))


@pattern(operation=("Mean", "Max", "ArgMax"))
def transpose_reduce(g: Builder, operation: str) -> Results:
    """Without the reduced axes, the others are numbered anew."""
    x = g.input(4, long if operation == "ArgMax" else fine).transpose(*g.vary("order", _TO_LAST, (0, 3, 2, 1)))
    if operation == "ArgMax":
        descriptor = ArgMinMaxDescriptor(function=ArgMinMaxFunction.Max, axis=g.vary("axis", 3, 1))
        return x.then(descriptor, like=TensorInfo((), DataType.Signed32))
    return x.reduce(operation, *g.vary("axes", (1, 2), (1,), (3,), (0, 2)), keep=False)


@pattern(between=("nothing", "ReLu", "Add", "Softmax", "Transpose"))
def reshape_pair(g: Builder, between: str) -> Results:
    x = _source(g)
    batch, channels, height, width = x.shape
    y = x.reshape(*{"planes": (batch, channels, -1), "rows": (batch, -1, width)}[g.vary("merged", "planes", "rows")])
    layers: Choices = {
        "nothing": lambda: y,
        "ReLu": y.relu,
        "Add": lambda: y + g.along("operand", y, 1),
        "Softmax": lambda: y.softmax(g.vary("axis", -1, 1)),
        "Transpose": lambda: y.transpose(0, 2, 1),
    }
    return _sink(layers[between]().reshape(*(batch, height, width, channels) if g.deviates("other_shape") else x.shape))


@pattern()
def unit_transpose(g: Builder) -> Results:
    """One that moves only axes of extent 1 is a reshape."""
    x = _source(g, (1, g.extent, 1, g.extent))
    return _sink(x.transpose(*g.vary("order", (0, 2, 1, 3), (2, 1, 3, 0), (0, 3, 2, 1), (3, 0, 1, 2), (0, 1, 2, 3))))


@pattern(kind=("channels", "pixels"))
def shuffle_steps(g: Builder, kind: str) -> Results:
    """ChannelShuffle, and DepthToSpace along one axis."""
    x, groups = g.input((g.batch, 6, 3, 3), fine), g.vary("groups", 2, 3)
    usual = (0, 2, 1, 3, 4) if kind == "channels" else (0, 2, 3, 4, 1)
    y = x.reshape(g.batch, groups, -1, 3, 3).transpose(*g.vary("order", usual, (0, 2, 1, 4, 3), (0, 1, 3, 4, 2)))
    return y.reshape(*x.shape if kind == "channels" else (g.batch, -1, 3, 3 * groups))


@pattern(cut=("Split", "Slice", "Gather"))
def cut_and_join(g: Builder, cut: str) -> Results:
    """All the pieces, joined in order along the same axis, are the input again."""
    x, axis = _source(g, (g.batch, 4, 4, 4)), g.vary("axis", 1, 3)
    if cut == "Split":
        pieces = x.split(axis, 2)
    elif cut == "Slice":
        pieces = [x.slice(axis, 0, 2), x.slice(axis, *g.vary("second", (2, 4), (1, 3)))]
    else:
        pieces = [_gathered(x, axis, [0, 1]), _gathered(x, axis, g.vary("second", (2, 3), (3, 2), (1, 2)))]
    first, *rest = (pieces[index] for index in g.vary("order", (0, 1), (1, 0), (0, 0), (0, 1, 0)))
    return _sink(first.concat(g.vary("joined", axis, 2), *rest))


@pattern(cut=("Slice", "Split"))
def join_and_cut(g: Builder, cut: str) -> Results:
    x, y = _source(g), _source(g)
    joined, axis, seam = x.concat(1, y), g.vary("axis", 1, 2), x.shape[1] - g.vary("short", 0, 1)
    seam = min(seam, joined.shape[axis] - 1)
    pieces = joined.split(axis, seam) if cut == "Split" else [joined.slice(axis, 0, seam), joined.slice(axis, seam)]
    return [_sink(pieces[0]), pieces[1].relu()]


@pattern(layer=("Concat", "Slice", "Strided", "Pad", "Tile", "Gather"))
def twice(g: Builder, layer: str) -> Results:
    """Two of a kind merge into one, if they are along the same axis and otherwise alike."""
    x, axis = _source(g, (g.batch, 6, 6)), g.vary("axis", 1, 2)
    match layer:
        case "Concat":
            y = x.concat(1, x.relu())
            y = y.concat(axis, -y)
        case "Slice":
            y = x.slice(1, 1, 5).slice(axis, 1, 3)
        case "Strided":
            y = _strided(_strided(x, 1, g.vary("first", 2, -1)), axis, g.vary("second", 2, -1, -2))
        case "Pad":
            y = x.pad({1: (1, 2)}, mode=(mode := g.vary("modes", "Constant", "Reflect")))
            y = y.pad({axis: (2, 1)}, g.vary("value", 0.0, 1.0), g.vary("mode", mode, "Reflect"))
        case "Tile":
            y = x.then(TileDescriptor(multiples=(1, 2, 1))).then(TileDescriptor(multiples=(1, 3 - axis, axis)))
        case _:
            y = _gathered(_gathered(x, 1, [4, 0, 3]), axis, [2, 0])
    return _sink(y)


@pattern()
def pad_and_slice(g: Builder) -> Results:
    x = _source(g, 3)
    begin = g.vary("begin", 1, 0, 2)
    return _sink(x.pad({1: (1, 1)}, 3.0).slice(axis := g.vary("axis", 1, 2), begin, begin + x.shape[axis]))


@pattern()
def focus(g: Builder) -> Results:
    """YOLOv5's SpaceToDepth, as four strided slices."""
    x = g.input((g.batch, g.vary("channels", 3, 1), 4, 4), fine)
    corners = g.vary("corners", (0, 2, 1, 3), (0, 1, 2, 3), (3, 1, 2, 0), (0, 2, 1, 1))
    first, *rest = (
        x.then(StridedSliceDescriptor(begin=(0, 0, *divmod(each, 2)), end=x.shape, stride=(1, 1, 2, 2)))
        for each in corners
    )
    return first.concat(g.vary("axis", 1, 2), *rest)


@pattern(first=("Sum", "Mean", "Max"), kept=("kept", "dropped"), every=3)
def reduce_pair(g: Builder, first: str, kept: str) -> Results:
    x = g.input(4, fine).reduce(first, g.vary("first", 2, 1, 3), keep=kept == "kept")
    keep = (kept == "kept") != g.deviates("unlike")
    return x.reduce(g.vary("second", first, "Min", "Sum"), g.vary("axis", -1, 1, 2), keep=keep)


@pattern(after=("Reshape", "Div"))
def reduce_then(g: Builder, after: str) -> Results:
    """A reshape may only restore the reduced axis, and a divisor may make a sum a mean."""
    x = g.input((g.batch, g.extent, g.extent), fine)
    y = x.reduce("Sum", g.vary("axis", 2, 1), keep=False)
    if after == "Div":
        return y / (g.extent + g.vary("extra", 0, 1))
    return x - y.reshape(g.batch, *(1, -1) if g.deviates("other_place") else (-1, 1))


@pattern(layer=("BroadcastTo", "Tile"))
def spread_operand(g: Builder, layer: str) -> Results:
    """The layer may go if the operation would broadcast in the same way by itself."""
    size = g.extent
    x = g.input(
        {"whole": (2, size, size), "column": (size, 1), "row": (size,)}[g.vary("other", "whole", "column", "row")]
    )
    y = g.input((1, size, 1), distinct)
    if layer == "Tile":
        return x * y.then(TileDescriptor(multiples=(2, 1, size)))
    return x * y.then(BroadcastToDescriptor(broadcast_to_shape=(2, size, size)))


def _gathered(x: Value, axis: int, indices: Sequence[int]) -> Value:
    places = x.builder.constant((len(indices),), given(indices), TensorInfo((), DataType.Signed32))
    return x.then(GatherDescriptor(axis=axis), places)


def _strided(x: Value, axis: int, stride: int) -> Value:
    """From the second element, counted in the stride's direction."""
    begin, end, strides = [0] * x.rank, list(x.shape), [1] * x.rank
    begin[axis], strides[axis] = 1 if stride > 0 else x.shape[axis] - 2, stride
    return x.then(StridedSliceDescriptor(begin=(*begin,), end=(*end,), stride=(*strides,), end_mask=1 << axis))

"""Permute, Transpose, Reshape and ChannelShuffle."""

from collections.abc import Iterator
from math import prod

from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.tensor_info import MAX_RANK
from armnn_py.layer_tests.cases import dims, invalid_layers_for
from armnn_py.layer_tests.cases.rearranging import changing_type, digits, picked_extents, rearranged
from armnn_py.layer_tests.data.tensors import VECTOR_EXTENTS, ragged_extent
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layer_tests.sizes import BY_WIDTH, MOVED_TYPES, at_size
from armnn_py.layer_tests.sizes.sizer import Sizer
from armnn_py.layers.rearranging import with_entry
from armnn_py.layers.transpose import (
    AxisOrder,
    ChannelShuffleDescriptor,
    PermuteDescriptor,
    ReshapeDescriptor,
    TransposeDescriptor,
)

# Orders that have kernels of their own, as `np.transpose` takes them. In each, the innermost axis changes.
_MATRIX_ORDERS = (
    (1, 0),
    (0, 2, 1),
    (0, 1, 3, 2),
    (0, 2, 3, 1),
    (0, 3, 1, 2),
    (2, 1, 0),
    (0, 2, 3, 4, 1),
    (0, 4, 1, 2, 3),
)
_THIN, _WHOLE_TILES, _RAGGED = (1, 2, 3, 4, 7), (8, 16, 32, 64), VECTOR_EXTENTS[-1]
_SIDES = (
    (_THIN, _RAGGED),
    (_RAGGED, _THIN),
    (_WHOLE_TILES, _WHOLE_TILES),
    (_WHOLE_TILES, _RAGGED),
    (_RAGGED, _WHOLE_TILES),
    (_RAGGED, _RAGGED),
    (_RAGGED, _RAGGED),
    ((257, 263, 270), (259, 267, 289)),
)


def _reordering(
    pick: Picker, descriptor_class: type[AxisOrder], data_type: DataType, shape: Shape, order: Shape
) -> Sketch:
    mappings = tuple(map(order.index, range(len(order)))) if descriptor_class is PermuteDescriptor else order
    return rearranged(pick, descriptor_class(dim_mappings=mappings), data_type, [shape], [digits("map", mappings)])


@family(PermuteDescriptor, TransposeDescriptor, cases=8)
def tiles(pick: Picker, descriptor_class: type[AxisOrder], data_type: DataType) -> Sketch:
    """The innermost axes of input and output end below, at and past the edge of a tile."""
    order = pick("order", _MATRIX_ORDERS)
    rows, columns = (side[pick.between(0, len(side) - 1)] for side in pick("sides", _SIDES))
    others = iter(pick.shuffled(((2, 3, 2) if rows * columns < 1000 else (2, 1, 1))[: len(order) - 2]))
    sides = {order[-1]: rows, len(order) - 1: columns}
    shape = tuple(sides.get(axis) or next(others) for axis in range(len(order)))
    return _reordering(pick, descriptor_class, data_type, shape, order)


@family(PermuteDescriptor, TransposeDescriptor, cases=7)
def orders(pick: Picker, descriptor_class: type[AxisOrder], data_type: DataType) -> Sketch:
    """Orders that a kernel may turn into a copy or into fewer axes, and ones that only look so."""
    form = pick("form", ("identity", "rows", "cube", "units", "reversed", "any", "highest"))
    rank = {"identity": pick.between(1, MAX_RANK), "highest": MAX_RANK}.get(form) or pick("rank", (3, 4, 4, 4, 5))
    shape, order = picked_extents(pick, rank), tuple(range(rank))
    if form == "reversed":
        order = order[::-1]
    elif form == "rows":
        order = (*_other_order(pick, rank - 1), rank - 1)
    elif form != "identity":
        order = _other_order(pick, rank)
    if form == "cube":
        shape = (pick.between(2, 5),) * rank
    elif form == "units":
        moved = pick.shuffled(axis for axis in order if order[axis] != axis)
        shape = with_entry(shape, moved[0], 1)
    return _reordering(pick, descriptor_class, data_type, shape, order)


def _other_order(pick: Picker, rank: int) -> Shape:
    order = pick.shuffled(range(rank))
    return (*order[1:], 0) if order == tuple(range(rank)) else order


@family(ReshapeDescriptor, cases=6)
def shapes(pick: Picker, descriptor_class: type[ReshapeDescriptor], data_type: DataType) -> Sketch:
    """Axes merge, split and change places. Rank 4 is common, since backends keep it in layouts of their own."""
    form = pick("form", ("flat", "merged", "split", "regrouped", "regrouped", "units"))
    shape = picked_extents(pick, pick("rank", (2, 3, 4, 4, 4, 5)))
    axis = pick.between(0, len(shape) - 2)
    merged = (*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :])
    few = shape[::-1][: pick.between(0, MAX_RANK - 2)]
    source, target = {
        "flat": (shape, (shape[0], prod(shape[1:])) if len(shape) > 2 and axis else (prod(shape),)),
        "merged": (shape, merged),
        "split": (merged, shape),
        "regrouped": (shape, tuple(shape[each] for each in _other_order(pick, len(shape)))),
        "units": pick.shuffled([few, (1, *few, 1)]),
    }[form]
    return rearranged(pick, descriptor_class(target_shape=target), data_type, [source], [f"to{dims(target)}"])


@family(ChannelShuffleDescriptor, cases=8)
def groups(pick: Picker, descriptor_class: type[ChannelShuffleDescriptor], data_type: DataType) -> Sketch:
    """Two, three and four groups have interleaving instructions of their own."""
    unusual = (pick.between(5, 9), -1), (pick.between(4, 9), 1), (pick.between(1, 5), pick.between(0, 4))
    count, axis = pick("groups", ((2, -1), (3, -1), (4, -1), (2, 1), (3, 1), *unusual))
    rank = pick("rank", (1, 2, 3, 4, 4, 4, 4, 5))
    axis %= rank
    shape = picked_extents(pick, rank, pick("long axis", (axis, -1)), count)
    descriptor = descriptor_class(num_groups=count, axis=axis)
    shape = with_entry(shape, axis, max(shape[axis], 2) * count)
    return rearranged(pick, descriptor, data_type, [shape], [f"axis{axis}", f"groups{count}"])


@family(PermuteDescriptor, TransposeDescriptor, cases=4)
def models(pick: Picker, descriptor_class: type[AxisOrder], data_type: DataType) -> Sketch:
    """A matrix with a ragged corner, colour images, attention heads, and the middle of a channel shuffle."""
    long, other = ragged_extent(pick), ragged_extent(pick)
    uses = [
        ((long, other), (1, 0)),
        ((2, 3, long, 3), (0, 3, 1, 2)),
        ((2, 5, 3, long), (0, 2, 1, 3)),
        ((2, 3, 4, 2, 5), (0, 2, 1, 3, 4)),
    ]
    return _reordering(pick, descriptor_class, data_type, *pick("use", uses))


@family(PermuteDescriptor, TransposeDescriptor, cases=3)
def blocked(pick: Picker, descriptor_class: type[AxisOrder], data_type: DataType) -> Sketch:
    """A plain matrix of whole tiles, one past a cache block on both sides, and heads of whole vectors."""
    uses = [((32, 48), (1, 0)), ((67, 131), (1, 0)), ((2, 5, 3, 64), (0, 2, 1, 3))]
    return _reordering(pick, descriptor_class, data_type, *pick("use", uses))


_UNIT_ORDERS = ((1, 0), (0, 2, 1), (0, 2, 3, 1), (0, 3, 1, 2))
_VECTORS = [(order, axis) for order in _UNIT_ORDERS for axis in (order[-1], len(order) - 1)]


@family(PermuteDescriptor, TransposeDescriptor, cases=len(_VECTORS), suite=2)
def vectors(pick: Picker, descriptor_class: type[AxisOrder], data_type: DataType) -> Sketch:
    """Only the innermost axis of the input, or of the output, is longer than 1. So no element moves."""
    order, axis = pick("vector", _VECTORS)
    shape = with_entry((1,) * len(order), axis, pick.among("length", (_WHOLE_TILES, _RAGGED)))
    return _reordering(pick, descriptor_class, data_type, shape, order)


_USUAL_ORDERS: dict[int, list[Shape]] = {
    2: [(1, 0)],
    3: [(0, 2, 1), (1, 0, 2), (2, 0, 1), (0, 2, 1), (1, 2, 0), (2, 1, 0)],
    4: [(0, 2, 3, 1), (0, 3, 1, 2), (0, 2, 1, 3), (0, 1, 3, 2), (0, 2, 1, 3), (1, 0, 2, 3), (2, 0, 1, 3), (3, 2, 1, 0)],
    5: [(0, 2, 1, 3, 4), (2, 0, 3, 1, 4), (0, 1, 3, 4, 2), (0, 4, 1, 2, 3)],
}


@at_size(TransposeDescriptor, strength=3, foremost=BY_WIDTH[:2], data_type=MOVED_TYPES)
@at_size(PermuteDescriptor, strength=2, foremost=BY_WIDTH[:1], data_type=BY_WIDTH)
def any_size(pick: Sizer, descriptor_class: type[AxisOrder], data_type: DataType) -> Sketch:
    shape = pick.shape((4, 3, 4, 3, 4, 2, 5))
    return _reordering(pick, descriptor_class, data_type, shape, pick("order", _USUAL_ORDERS[len(shape)]))


@at_size(ReshapeDescriptor, strength=3, foremost=BY_WIDTH[:3], data_type=[*MOVED_TYPES, DataType.Signed32])
def any_target(pick: Sizer, descriptor_class: type[ReshapeDescriptor], data_type: DataType) -> Sketch:
    shape = pick.shape((4, 3, 3, 2, 4, 3, 4, 3, 2, 5, 1))
    factor = next((each for each in (64, 16, 4, 3, 2) if shape[-1] % each == 0), 1)
    targets = {
        "flat": (shape[0], prod(shape[1:])),
        "last two": (*shape[:-2], prod(shape[-2:])),
        "split": (*shape[:-1], shape[-1] // factor, factor),
        "middle": (shape[0], prod(shape[1:-1]), shape[-1]) if len(shape) > 1 else (1, 1, *shape),
        "first two": (prod(shape[:2]), *shape[2:]),
        "unit": (shape[0], 1, *shape[1:]),
        "heads": (*shape[:-1], factor, shape[-1] // factor),
        "sample": (1, *shape),
    }
    target = targets[pick("form", [name for name, each in targets.items() if len(each) <= MAX_RANK])]
    return rearranged(pick, descriptor_class(target_shape=target), data_type, [shape], [f"to{dims(target)}"])


@at_size(ChannelShuffleDescriptor, strength=1, data_type=BY_WIDTH)
def any_groups(pick: Sizer, descriptor_class: type[ChannelShuffleDescriptor], data_type: DataType) -> Sketch:
    shape, count = pick.shape((4,)), pick("groups", (2, 3, 4, 8))
    axis = pick("axis", (3, 1))
    shape = with_entry(shape, axis, max(-(-shape[axis] // count), 2) * count)
    descriptor = descriptor_class(num_groups=count, axis=axis)
    return rearranged(pick, descriptor, data_type, [shape], [f"axis{axis}", f"groups{count}"])


@invalid_layers_for(PermuteDescriptor, TransposeDescriptor)
def invalid_orders(descriptor_class: type[AxisOrder]) -> Iterator[InvalidLayer]:
    for mappings in ((0,), (0, 1, 2), (1, 1), (0, 2), (-1, 0)):
        yield invalid("dim_mappings", descriptor_class(dim_mappings=mappings), [(2, 2)], [(2, 2)])
    yield from changing_type(descriptor_class(dim_mappings=(1, 0)), (2, 3))


@invalid_layers_for(ReshapeDescriptor)
def invalid_reshape(descriptor_class: type[ReshapeDescriptor]) -> Iterator[InvalidLayer]:
    for shape in ((5,), (-1,), (-2, -3), (1, 1, 1, 1, 2, 3)):
        yield invalid("target_shape", descriptor_class(target_shape=shape), [(2, 3)], [(6,)])
    yield from changing_type(descriptor_class(target_shape=(6,)), (2, 3))


@invalid_layers_for(ChannelShuffleDescriptor)
def invalid_channel_shuffle(descriptor_class: type[ChannelShuffleDescriptor]) -> Iterator[InvalidLayer]:
    for culprit, count, axis in (("num_groups", 0, 1), ("num_groups", 4, 1), ("axis", 2, 2), ("axis", 2, -1)):
        yield invalid(culprit, descriptor_class(num_groups=count, axis=axis), [(2, 6)], [(2, 6)])
    yield from changing_type(descriptor_class(num_groups=2, axis=1), (2, 6))

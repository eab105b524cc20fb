"""Pad, and the kernel that extends a tensor past its borders."""

from collections.abc import Iterator
from enum import IntEnum
from math import prod

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View, copy
from armnn_py.backends.opencl.tuned.gpu import mapping
from armnn_py.core.data_types import Shape
from armnn_py.layers.padding import PadDescriptor


class Border(IntEnum):
    """ArmNN's padding modes, and Tile's repetition, which has nothing before the input."""

    Constant = 0
    Reflect = 1
    Symmetric = 2
    Periodic = 3


def extend(plan: Plan, source: View, target: View, border: Border, before: Shape = (), filler: float = 0.0) -> None:
    """Both views are whole buffers. `filler` is a stored value."""
    if plan.uses_cpu_kernel(prod(target.shape)):
        _extend_by_copies(plan, source, target, border, before or (0,) * len(source.shape), filler)
        return
    if mapping.launch_padding(plan, source, target, border, before, filler):
        return
    count, item_size = prod(target.shape), source.item_size
    views = *source.tensor, source.shape[::-1], *target.tensor, target.shape[::-1]
    plan.launch("padding", "extend", count, *views, before[::-1], border.value, filler, count, item_size)


@launches(PadDescriptor)
def pad(plan: Plan, descriptor: PadDescriptor, inputs: Handles, outputs: Handles) -> None:
    before = tuple(first for first, _ in descriptor.pad_list)
    extend(plan, View.of(inputs[0]), View.of(outputs[0]), Border[descriptor.padding_mode], before, descriptor.pad_value)


def _extend_by_copies(plan: Plan, source: View, target: View, border: Border, before: Shape, filler: float) -> None:
    """The source goes in first, and the filled part then grows along one axis after another."""
    filled = [range(first, first + extent) for first, extent in zip(before, source.shape, strict=True)]
    copy(plan, source, target.sliced(filled))
    constant = View(plan.device.upload(source.element(filler)), source.info, (), ())
    for axis in reversed(range(len(filled))):
        for gap, taken in _gaps(filled[axis], target.shape[axis], border):
            part, origin = (target.sliced([*filled[:axis], each, *filled[axis + 1 :]]) for each in (gap, taken))
            copy(plan, constant.broadcast(part.shape) if border is Border.Constant else origin, part)
        filled[axis] = range(target.shape[axis])


def _gaps(filled: range, extent: int, border: Border) -> Iterator[tuple[range, range]]:
    """The parts of an axis that are left to fill, each with the part that it repeats."""
    start, stop, skipped = filled.start, filled.stop, border is Border.Reflect
    if start:
        yield range(start), range(2 * start - 1 + skipped, start - 1 + skipped, -1)
    while stop < extent and border is Border.Periodic:
        yield range(stop, min(2 * stop, extent)), range(min(stop, extent - stop))
        stop *= 2
    if stop < extent:
        yield range(stop, extent), range(stop - 1 - skipped, 2 * stop - extent - 1 - skipped, -1)

"""Copies between strided views on a CPU, in any type."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.strides import dense_strides, merged_axes
from armnn_py.core.data_types import Shape

if TYPE_CHECKING:
    from armnn_py.backends.opencl.strided import View

_TILE = 4096  # elements
_SHORT, _CROSSING = 8, 64  # rows: too short to repay a loop; and as long as may cross the source's and stay cached
_NO_AXIS = 1, 0, 0


def launch(plan: Plan, source: View, target: View) -> bool:
    """False if the copy is not worth a build, or if the views have no axes in common."""
    if not (
        plan.uses_cpu_kernel(max(source.info.num_elements, target.info.num_elements))
        and (axes := _common_axes(source, target))
    ):
        return False
    along = min(axes, key=lambda axis: abs(axis[2]))
    if along[0] < _SHORT and along[1:] != (1, 1):
        along = max(axes)
    axes.remove(along)
    crosses = abs(along[1]) > 1 or abs(along[2]) > 1
    across, *others = sorted(axes, key=lambda axis: abs(axis[1 if abs(along[1]) > 1 else 2])) or [_NO_AXIS]
    length = min(along[0], max(_CROSSING, _TILE // across[0]) if crosses else _TILE)
    rows = _TILE // length

    items = -(-along[0] // length) * -(-across[0] // rows) * prod(axis[0] for axis in others)
    tiles = (along[0], length, *along[1:]), (across[0], rows, *across[1:])
    arguments = (
        source.buffer,
        source.start,
        target.buffer,
        target.start,
        *tiles,
        *zip(*others or [_NO_AXIS], strict=True),
    )
    plan.launch("tuned/moving", "copy_tiles", items, *arguments, source.item_size, group_size=1)
    return True


def _common_axes(source: View, target: View) -> list[Shape]:
    """For each, the extent and both strides. A view that is one run takes the other's shape."""
    sides = [[each.shape[::-1], each.strides[::-1]] for each in (source, target)]
    if source.shape != target.shape:
        sides = [source.axes, target.axes]
    shape = max((extents for extents, _ in sides), key=len)
    if any(extents != shape and len(extents) > 1 for extents, _ in sides):
        return []
    dense = dense_strides(shape[::-1])[::-1]
    strides = (steps if extents == shape else tuple(steps[0] * each for each in dense) for extents, steps in sides)
    return list(zip(*merged_axes(shape, *strides), strict=True))

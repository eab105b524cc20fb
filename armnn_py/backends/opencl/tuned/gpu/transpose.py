"""A copy into a dense tensor, from a view whose neighbouring elements lie along another axis than the last."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.tuned.gpu.vectors import (
    LOADS_FOR_AN_ELEMENT,
    Constants,
    lanes_in,
    launch_groups,
    power_of_two_within,
    takes,
)
from armnn_py.backends.strides import dense_strides

if TYPE_CHECKING:
    from armnn_py.backends.opencl.strided import View

_SIDE, _TILE_BYTES = 64, 16384
_GROUP_SIZE = 256
_LONGEST_WHOLE = 256
_SHORT_VECTOR = 8  # bytes
_SECTOR = 32  # bytes that a memory writes together


def launch(plan: Plan, source: View, target: View) -> bool:
    (shape, strides), count = source.axes, prod(source.shape)
    if not (strides[0] > 1 and 1 in strides and not target.start and target.axes[1] == (1,)):
        return False
    if shape[0] * shape[strides.index(1)] < _GROUP_SIZE:  # most of a group would idle
        return False
    if not takes(plan, [source, target], LOADS_FOR_AN_ELEMENT * count):
        return False
    axes = list(zip(shape, strides, dense_strides(shape[::-1])[::-1], strict=True))
    (width, _, target_pitch), (height, source_pitch, _) = axes.pop(strides.index(1)), axes.pop(0)
    outer_shape, source_strides, target_strides = zip(*axes or [(1, 0, 0)], strict=True)

    # Where one side is short, the other makes up the tile's area.
    area = _TILE_BYTES // source.item_size
    tile_width, tile_height = (
        min(side, power_of_two_within(area // other) if other < _SIDE else _SIDE)
        for side, other in ((width, height), (height, width))
    )
    # Ragged rows of the target stay whole where they can, so that no two groups share a sector of it.
    if height * source.item_size % _SECTOR and tile_height < height <= _LONGEST_WHOLE:
        tile_width, tile_height = min(width, power_of_two_within(area // height)), height
    source_runs = _runs((height, tile_height, source_pitch), (width, tile_width))
    target_runs = _runs((width, tile_width, target_pitch), (height, tile_height))
    if width < _SIDE:  # with a short pitch, long vectors would meet in the local memory's banks
        target_runs += (_SHORT_VECTOR // source.item_size,)
    constants: Constants = {
        "GROUP": min(_GROUP_SIZE, power_of_two_within(plan.device.group_limit)),
        "SIZE": source.item_size,
        "WIDTH": width,
        "HEIGHT": height,
        "TILE_WIDTH": tile_width,
        "TILE_HEIGHT": tile_height,
        "SOURCE_PITCH": source_pitch,
        "TARGET_PITCH": target_pitch,
        "SOURCE_LANES": lanes_in(source, source.start, *source_runs, *source_strides),
        "TARGET_LANES": lanes_in(target, *target_runs, *target_strides),
        "OUTER_SHAPE": outer_shape,
        "SOURCE_STRIDES": source_strides,
        "TARGET_STRIDES": target_strides,
    }
    tiles = prod(outer_shape) * -(-width // tile_width) * -(-height // tile_height)
    local_bytes = tile_height * (tile_width | 1) * source.item_size
    return launch_groups(plan, "transpose", tiles, local_bytes, constants, source.buffer, source.start, target.buffer)


def _runs(lines: tuple[int, int, int], length: tuple[int, int]) -> tuple[int, ...]:
    """What a vector's length must divide. Each argument has the matrix's and the tile's, and the first also a pitch."""
    *counts, pitch = lines
    return tuple(count * pitch for count in counts) if length == (pitch, pitch) else (*length, pitch)

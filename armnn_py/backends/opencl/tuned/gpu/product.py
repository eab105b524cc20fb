"""FullyConnected and BatchMatMul on floats, in tiles that pass through local memory."""

from collections.abc import Sequence
from math import gcd

import numpy as np

from armnn_py.backends.geometry import Geometry
from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned.gpu.vectors import launch_groups, takes
from armnn_py.core.data_types import FLOAT_TYPES, Array

_SIDES = 16, 8, 4, 2, 1  # of a group; the first that the device can run
_FEWEST_OUTPUTS = 32  # of one product; with fewer, a tile is so empty that it wastes more than it saves


def launch(plan: Plan, geometry: Geometry, tensors: Sequence[View], starts: Array) -> bool:
    """`tensors` are the source, the weights, any bias, and the target.

    Each row of `starts` is one product: where its source, its weights and its target start.
    """
    x, y, *biases, target = tensors
    terms, columns, count = geometry.group_inputs, geometry.outputs, target.info.num_elements
    if geometry.axes or any(each.info.data_type not in FLOAT_TYPES for each in tensors):
        return False
    if count < _FEWEST_OUTPUTS * len(starts) or not takes(plan, tensors, 2 * terms * count):
        return False

    rows, bias = count // len(starts) // columns, (biases or [y])[0]
    x_start, y_start, target_start = map(int, np.gcd.reduce(starts))
    constants = {
        "ROWS": rows,
        "COLUMNS": columns,
        "TERMS": terms,
        **_operand("X", x, x_start, (rows, geometry.sample_size), (terms, geometry.source_step)),
        **_operand("Y", y, y_start, (columns, geometry.output_step), (terms, geometry.input_step)),
        "HAS_BIAS": bool(biases),
        "BIAS_TYPE": bias.info.data_type.number,
        "TARGET_TYPE": target.info.data_type.number,
        "TARGET_STEP": geometry.target_step,
        "TARGET_LANES": gcd(4, columns, target_start) if geometry.target_step == 1 else 1,
    }
    buffers = x.buffer, y.buffer, bias.buffer, target.buffer, plan.device.upload(starts.astype(np.uint32))

    def tiles(tile: int) -> int:
        return len(starts) * -(-rows // tile) * -(-columns // tile)

    for side in _SIDES:
        # Large tiles load less, but they must keep every compute unit busy, and not be mostly empty.
        blocks = 2 if tiles(8 * side) >= plan.device.info.max_compute_units and min(rows, columns) > 4 * side else 1
        tile, depth = 4 * blocks * side, 16 // blocks
        sizes = {"GROUP": side * side, "SIDE": side, "BLOCKS": blocks, "DEPTH": depth}
        if launch_groups(plan, "product", tiles(tile), 16 * depth * (tile + 4), constants | sizes, *buffers):
            return True
    return False


def _operand(name: str, view: View, start: int, lines: tuple[int, int], terms: tuple[int, int]) -> dict[str, int]:
    """`start` divides that of each matrix. The lines and the terms each have a count and a step."""
    (length, step), (_, pitch) = (terms, lines) if terms[1] == 1 else (lines, terms)
    return {
        f"{name}_TYPE": view.info.data_type.number,
        f"{name}_LINE_STEP": lines[1],
        f"{name}_TERM_STEP": terms[1],
        f"{name}_IS_ALIGNED": step == 1 and gcd(start, length, pitch) % 4 == 0,
    }

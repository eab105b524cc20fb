"""One pass of a pooling, by a kernel that is built for its shape and types."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from armnn_py.backends.opencl.plan import GROUP_SIZE, Plan
from armnn_py.core.data_types import Array, Shape
from armnn_py.layers.window import Window

_NO_AXIS = Window(0, 1, 1, 1, 0, 0, 1)
_MOST_UNROLLED = 32
_MOST_CHUNKS = 8
_MOST_DEPTHS = 2
_GPU_GROUP_SIZE = 128
SPARE_DIVISORS = 2 + 16  # at most: for the axes that are not pooled, and for the last vector


def launch(
    plan: Plan,
    source: tuple[Any, ...],
    target: tuple[Any, ...],
    shape: Shape,
    windows: Sequence[Window],
    divisors: Sequence[Array],
    operation: int,
    finish: int,
) -> None:
    """`shape` is the output's. Each window has a divisor for every position, and 0 where it meets no element."""
    outer, inner = prod(shape[: windows[0].axis]), prod(shape[windows[-1].axis + 1 :])
    z, y, x = axes = [_NO_AXIS, _NO_AXIS, *windows][-3:]
    is_unrolled = z.size * y.size * x.size <= _MOST_UNROLLED

    # A vector runs along the row if its windows lie in a few vectors of input, and else across the channels.
    widest = 16 if plan.uses_cpu_kernels else 4
    lanes = _lanes(x.positions, widest)
    chunks = range(-x.pad_before // lanes, ((lanes - 1) * x.stride + x.size - 1 - x.pad_before) // lanes + 1)
    if not (along_rows := inner == 1 and len(chunks) <= _MOST_CHUNKS):
        lanes, chunks = _lanes(inner, widest), range(1)
    # Windows that overlap in depth share their slices.
    depths = min(z.positions, _MOST_DEPTHS) if is_unrolled and z.size > z.stride else 1
    vectors = -(-x.positions // lanes) if along_rows else x.positions * -(-inner // lanes)
    items = outer * -(-z.positions // depths) * y.positions * vectors

    elements = outer * z.extent * y.extent * x.extent * inner
    reach = max(each.pad_before + (each.positions + lanes) * each.stride + each.size for each in axes)
    constants = {
        "SOURCE_TYPE": source[1].number,
        "TARGET_TYPE": target[1].number,
        "OPERATION": operation,
        "FINISH": finish,
        "HAS_EMPTY": not all(each.all() for each in divisors),
        "ELEMENTS": elements,
        "INNER": inner,
        "ITEMS": items,
        "LANES": lanes,
        "DEPTHS": depths,
        "SHARED_SLICES": z.size - z.stride if depths > 1 and not plan.uses_cpu_kernels else 0,
        "ALONG_ROWS": along_rows,
        "FIRST_CHUNK": chunks.start,
        "CHUNKS": len(chunks),
        "IS_UNROLLED": is_unrolled,
        "IS_HUGE": max(elements, prod(shape), reach) >= 2**30,
    }
    for name, window in zip("ZYX", axes, strict=True):
        fields = ("extent", "size", "stride", "pad_before", "positions")
        constants |= {f"{name}_{field.upper()}": getattr(window, field) for field in fields}

    table = np.concatenate([np.ones(3 - len(divisors)), *divisors, np.ones(lanes)], dtype=np.float32)
    arguments = (*source, *target, plan.device.upload(table))
    size = GROUP_SIZE if plan.uses_cpu_kernels else _GPU_GROUP_SIZE
    plan.launch("tuned/pooling", "pool", items, *arguments, constants=constants, group_size=size)


def _lanes(extent: int, widest: int) -> int:
    return min(max(1 << (extent - 1).bit_length(), 2), widest)

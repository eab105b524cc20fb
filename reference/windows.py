"""Reductions over sliding windows, one axis at a time, so that a window costs its edges and not its volume."""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.window import Window


def reduce_windows(values: Array, windows: Sequence[Window], operation: np.ufunc, empty: float) -> Array:
    """Combine the real elements of each window in float64, starting from `empty`."""
    for window in sorted(windows, key=lambda window: window.grows):
        values = _reduce_axis(values, window, operation, empty)
    return values


def _reduce_axis(values: Array, window: Window, operation: np.ufunc, empty: float) -> Array:
    axis, extent, size, stride, pad_before, _, positions, _ = window
    result: Array = np.full((*values.shape[:axis], positions, *values.shape[axis + 1 :]), empty, np.float64)
    leading: tuple[Any, ...] = (slice(None),) * axis
    if size > max(positions, 3):
        for position, (begin, end) in enumerate(zip(*window.spans(), strict=True)):
            under = values[(*leading, slice(begin, end))]
            result[(*leading, position)] = operation.reduce(under, axis, np.float64, initial=empty)
        return result
    for offset in range(-pad_before, size - pad_before):
        # The positions for which this tap of the window falls on a real element.
        first, stop = max(0, -(offset // stride)), min(positions, (extent - 1 - offset) // stride + 1)
        if first < stop:
            taps = slice(first * stride + offset, (stop - 1) * stride + offset + 1, stride)
            part = result[(*leading, slice(first, stop))]
            operation(part, values[(*leading, taps)], out=part)
    return result


@lru_cache(maxsize=4)  # each case asks several times
def volumes(windows: tuple[Window, ...], rank: int, spans: Callable[[Window], tuple[Array, Array]]) -> Array:
    """The number of elements in each window, shaped to broadcast against the output."""
    lengths = []
    for window in windows:
        begin, end = spans(window)
        shape = [-1 if axis == window.axis else 1 for axis in range(rank)]
        lengths.append((end - begin).astype(np.float64).reshape(shape))
    return reduce(np.multiply, lengths)

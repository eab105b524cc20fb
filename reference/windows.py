"""Reductions over sliding windows, one axis at a time, so that a window costs its edges and not its volume."""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.window import Window
from armnn_py.reference.pieces import Index, assemble, pieces


def reduce_windows(values: Array, windows: Sequence[Window], operation: np.ufunc, empty: float) -> Array:
    """Combine the real elements of each window, starting from `empty`. Sums are taken in float64."""
    first, *others = sorted(windows, key=lambda window: window.grows)
    shape = list(values.shape)
    for window in windows:
        shape[window.axis] = window.positions

    def reduced(box: Index) -> list[Array]:
        begin, end, _ = box[first.axis].indices(first.positions)
        shifted = first._replace(pad_before=first.pad_before - begin * first.stride, positions=end - begin)
        part = values[(*box[: first.axis], slice(None), *box[first.axis + 1 :])]
        for window in (shifted, *others):
            part = _reduce_axis(part, window, operation, empty)
        return [part]

    # An axis that is reduced later cannot be cut, and one after it would be cut into slivers.
    whole_axes = [axis for axis in range(len(shape)) if any(axis >= each.axis for each in others)]
    boxes = pieces(tuple(shape), whole_axes)
    if len(boxes) == 1:
        return reduced(boxes[0])[0]
    return assemble(tuple(shape), ((box, reduced(box)) for box in boxes))[0]


def _reduce_axis(values: Array, window: Window, operation: np.ufunc, empty: float) -> Array:
    axis, extent, size, stride, pad_before, _, positions, _ = window
    kind = np.float64 if operation is np.add else values.dtype
    result: Array = np.full((*values.shape[:axis], positions, *values.shape[axis + 1 :]), empty, kind)
    leading: tuple[Any, ...] = (slice(None),) * axis
    if size > max(positions, 3):
        for position, (begin, end) in enumerate(zip(*window.spans(), strict=True)):
            under = values[(*leading, slice(begin, end))]
            result[(*leading, position)] = operation.reduce(under, axis, kind, initial=empty)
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

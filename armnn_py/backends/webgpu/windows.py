"""Sliding windows, as windows.wgsl takes them."""

from collections.abc import Sequence
from math import prod

from armnn_py.backends.strides import dense_strides
from armnn_py.core.data_types import Shape
from armnn_py.layers.window import Window

_NO_AXIS = (1, 1, 1, 0, 1, 1, 1, 0)


def window_fields(windows: Sequence[Window], source: Shape) -> list[int]:
    """Three of `struct Window`: width, height and depth."""
    steps, fields = dense_strides(source), []
    for axis, extent, size, stride, before, after, positions, dilation in reversed(windows):
        padded = before + extent + after
        fields += [extent, min(size, padded), min(stride, padded), before, padded, positions, min(dilation, padded)]
        fields.append(steps[axis])
    return [*fields, *_NO_AXIS * (3 - len(windows))]


def most_taps(windows: Sequence[Window]) -> int:
    """That meet real elements at any one position."""
    return prod(min(window.size, window.extent) for window in windows)

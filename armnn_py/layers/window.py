"""The geometry of a window that slides along one axis."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from armnn_py.core.data_types import Array

__all__: list[str] = []


class Window(NamedTuple):
    axis: int
    extent: int
    """Of the input."""
    size: int
    stride: int
    pad_before: int
    pad_after: int
    positions: int
    """The extent of the output."""
    dilation: int = 1
    """The distance between taps."""

    def tap(self, index: int) -> tuple[slice, slice]:
        """The positions at which this tap lies on a real element, and those elements."""
        start = index * self.dilation - self.pad_before
        first = max(-(start // self.stride), 0)
        stop = max(min(-((start - self.extent) // self.stride), self.positions), first)
        return slice(first, stop), slice(start + first * self.stride, start + stop * self.stride, self.stride)

    def padded_spans(self) -> tuple[Array, Array]:
        """Where each position begins and ends, in input indices: padding included, any overhang not."""
        begin = np.arange(self.positions) * self.stride - self.pad_before
        return begin, np.minimum(begin + (self.size - 1) * self.dilation + 1, self.extent + self.pad_after)

    def spans(self) -> tuple[Array, Array]:
        """Where the real elements under each position begin and end."""
        begin, end = self.padded_spans()
        return np.minimum(np.maximum(begin, 0), self.extent), np.minimum(np.maximum(end, 0), self.extent)

    @property
    def grows(self) -> bool:
        """Reducing such axes last keeps every intermediate no larger than the input or the output."""
        return self.positions > self.extent


def most_taps(windows: Sequence[Window]) -> int:
    """That meet real elements at any one position."""
    return prod(min(window.size, window.extent) for window in windows)

"""Data for layers that combine the elements along some axes. It is made as rows, one for each such group."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from armnn_py.core.data_types import Array, Shape
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.tensors import VECTOR_EXTENTS, picked_shape, storing
from armnn_py.layer_tests.families import Picker
from armnn_py.layer_tests.sizes.sizer import Sizer


class Rows(NamedTuple):
    shape: Shape
    axes: Sequence[int]

    @property
    def length(self) -> int:
        return prod(self.shape[axis] for axis in self.axes)

    @property
    def size(self) -> tuple[int, int]:
        """How many rows there are, and their length."""
        return prod(self.shape) // self.length, self.length

    def noise(self, entropy: Entropy, low: float, high: float) -> Array:
        return low + (high - low) * entropy.uniform(self.size)

    def levels(self, entropy: Entropy, low: float, high: float) -> Array:
        """One value for each row, so that no row can stand in for another."""
        return low + (high - low) * entropy.uniform((self.size[0], 1))

    def spots(self, entropy: Entropy, first: int = 0) -> Array:
        """Marks one element of each row from `first` on, often at an end or in a vector loop's tail."""
        column, last = (self.size[0], 1), self.length - 1
        anywhere, tail = entropy.integers(first, last, column), last - entropy.integers(0, min(last - first, 7), column)
        place = np.choose(entropy.integers(0, 5, column), [first, last, tail, anywhere, anywhere, anywhere])
        return np.asarray(np.arange(self.length) == place)

    def laid_out(self, rows: Array) -> Array:
        axes = [axis % len(self.shape) for axis in self.axes]
        order = [axis for axis in range(len(self.shape)) if axis not in axes] + axes
        return np.ascontiguousarray(rows.reshape([self.shape[axis] for axis in order]).transpose(np.argsort(order)))

    def stored(self, real: Array, info: TensorInfo) -> Array:
        return storing(self.laid_out(real), info)

    def spoilt(self, entropy: Entropy, real: Array, kinds: Sequence[float]) -> Array:
        """Half of the rows, but never the first, get one or two of these values."""
        column = (self.size[0], 1)
        chosen = np.arange(self.size[0]).reshape(column) % 2 == 1
        for among in (chosen, chosen & (entropy.uniform(column) < 0.4)):
            values = np.array(kinds)[entropy.integers(0, len(kinds) - 1, column)]
            real = np.where(among & self.spots(entropy), values, real)
        return real


def picked_rows(pick: Picker, length: int = 0) -> Rows:
    """Contiguous rows, or strided ones, where a kernel's vectors run across rows."""
    is_last = pick.flag("is last")
    rank = pick("rank", (1, 2, 3, 4, 5) if is_last and not length else (2, 3, 4, 5))
    axis = (rank - 1 if is_last else pick.between(0, rank - 2)) - rank * pick.flag("negative")
    shape = list(picked_shape(pick, rank))
    shape[axis] = length or (pick.among("length", VECTOR_EXTENTS[1:]) if is_last else pick.between(2, 9))
    return Rows(tuple(shape), (axis,))


def sized_rows(pick: Sizer, least: int = 1) -> Rows:
    """Along one axis, which is mostly the last."""
    shape = list(pick.shape())
    axis = pick("axis", (-1, -1, 1, -1, -1, -1, -2, 0)) if len(shape) > 1 else -1
    shape[axis] = max(shape[axis], least)
    return Rows(tuple(shape), (axis,))


BOTH_WAYS = [{"rank": 3, "axis": axis} for axis in (-1, 1)]
"""Answers for rows that are contiguous, and for rows that are not."""
HARD_VALUES = {"nan": (np.nan,), "inf": (np.inf, -np.inf)}


PADDED_ROWS = Rows((3, 9001), (1,))


def padded_logits(entropy: Entropy, rows: Rows) -> Array:
    """-inf covers whole blocks of a kernel: at the first row's start, at the second's end, and at both of the third."""
    return np.where(np.arange(rows.length) // 300 == [[29], [0], [14]], rows.noise(entropy, -4, 4), -np.inf)

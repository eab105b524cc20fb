"""What the reference says of one output: a value, and the range that passes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from armnn_py.core.data_types import Array, bits_of
from armnn_py.reference.float_mode import ieee_arithmetic
from armnn_py.reference.pieces import piecewise

Mask = Array | np.bool_
NOWHERE = np.False_


def is_float(stored: Array) -> bool:
    return stored.dtype.kind not in "iub"


def is_nan(stored: Array) -> Mask:
    if not is_float(stored):
        return NOWHERE
    infinity = bits_of(np.array(np.inf, stored.dtype))
    return np.asarray(bits_of(stored) << 1 > infinity << 1)


def ordinal(stored: Array) -> Array:
    """Integers in the order of the values, one apart for neighbours, with -0 just below +0."""
    if stored.dtype == np.bool_:
        return np.asarray(bits_of(stored) != 0).view(np.int8)  # any non-zero byte is true
    if not is_float(stored):
        return stored
    signed, sign_bit = stored.view(f"i{stored.itemsize}"), 8 * stored.itemsize - 1
    return np.asarray(signed ^ (signed >> sign_bit & (1 << sign_bit) - 1))


@dataclass(frozen=True)
class AcceptedRange:
    """An element passes if it lies from `low` to `high`, in the order of `ordinal`.

    Where only NaN passes, both are NaN. The masks broadcast against the tensor.
    """

    low: Array
    high: Array
    nan_passes: Mask = NOWHERE
    unspecified: Mask = NOWHERE

    def contains(self, actual: Array) -> Array:
        return piecewise(_lies_in, actual, self.low, self.high, self.nan_passes, self.unspecified)

    @property
    def contains_zeros(self) -> bool:
        """Whether an output of nothing but zeros would pass."""
        corner = (0,) * self.low.ndim  # nearly always settles it, without another pass over the tensor
        if not (self.unspecified.any() or self.low[corner] <= 0 <= self.high[corner]):
            return False
        return bool(self.contains(np.zeros_like(self.low)).all())


def _lies_in(actual: Array, low: Array, high: Array, nan_passes: Mask, unspecified: Mask) -> Array:
    position = ordinal(actual)
    inside = (ordinal(low) <= position) & (position <= ordinal(high))
    return np.asarray(inside | (is_nan(actual) & nan_passes) | unspecified)


class Expectation:
    """The range is worked out only when asked for, since running a layer needs just the value."""

    def __init__(self, value: Array, find_range: Callable[[], AcceptedRange], real: Array | None = None) -> None:
        self.value = np.asarray(value)
        self.real = real
        """The result in float64 before it was stored, where it had to be rounded."""
        self._find_range = find_range

    @cached_property
    def accepted(self) -> AcceptedRange:
        with ieee_arithmetic():
            return self._find_range()


def exactly(value: Array, unspecified: Mask = NOWHERE) -> Expectation:
    """These very bits, the sign of zero included. Any NaN meets a NaN."""
    value = np.asarray(value)
    return Expectation(value, lambda: AcceptedRange(value, value, is_nan(value), unspecified))

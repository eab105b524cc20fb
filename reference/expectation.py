"""What the reference says of one output: a value, and the range that passes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from armnn_py.core.data_types import FLOAT_FORMATS, INT4_TYPES, Array, bits_of, same_bits
from armnn_py.core.formats import Specials
from armnn_py.reference.float_mode import ieee_arithmetic
from armnn_py.reference.pieces import LARGEST_WHOLE, parts, pieces, piecewise

Mask = Array | np.bool_
NOWHERE = np.False_
_INT4_DTYPES = frozenset(each.dtype for each in INT4_TYPES)


def is_float(stored: Array) -> bool:
    return stored.dtype in FLOAT_FORMATS


def is_nan(stored: Array) -> Mask:
    form = FLOAT_FORMATS.get(stored.dtype)
    if form is None or not form.has_nan:
        return NOWHERE
    if form.specials is Specials.NanAtNegativeZero:
        return np.asarray(bits_of(stored) == form.sign_bit)
    return np.asarray(bits_of(stored) & form.sign_bit - 1 > form.largest_code + form.has_infinity)


def ordinal(stored: Array) -> Array:
    """Integers in the order of the values, one apart for neighbours, with -0 just below +0."""
    if stored.dtype == np.bool_:
        return np.asarray(bits_of(stored) != 0).view(np.int8)  # any non-zero byte is true
    if (form := FLOAT_FORMATS.get(stored.dtype)) is None:
        return stored.astype(np.int8) if stored.dtype in _INT4_DTYPES else stored
    if stored.itemsize > 1:
        signed = stored.view(f"i{stored.itemsize}")
        return np.asarray(signed ^ (signed >> form.bits - 1 & form.sign_bit - 1))
    # A byte may have NaN for -0, which goes above every number, or stray bits over its sign, which go below.
    codes = bits_of(stored).astype(np.int16)
    position = np.where(codes < form.sign_bit, codes, form.sign_bit - form.has_negative_zero - codes)
    return np.where(is_nan(stored), form.sign_bit, position)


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
        if self.low is self.high and actual.dtype == self.low.dtype and same_bits(actual, self.low):
            return np.ones(actual.shape, bool)
        return piecewise(_lies_in, actual, self.low, self.high, self.nan_passes, self.unspecified)

    @property
    def contains_zeros(self) -> bool:
        """Whether an output of nothing but zeros would pass."""
        corner = (0,) * self.low.ndim  # nearly always settles it, without another pass over the tensor
        if not (self.unspecified.any() or self.low[corner] <= 0 <= self.high[corner]):
            return False
        if self.low.size > LARGEST_WHOLE:  # and if not, the first piece does
            low, *rest = parts((self.low, self.high, self.nan_passes, self.unspecified), pieces(self.low.shape)[0])
            if not _lies_in(np.zeros_like(low), low, *rest).all():
                return False
        return bool(self.contains(np.zeros_like(self.low)).all())


def _lies_in(actual: Array, low: Array, high: Array, nan_passes: Mask, unspecified: Mask) -> Array:
    position = ordinal(actual)
    inside = (ordinal(low) <= position) & (position <= ordinal(high))
    return np.asarray(inside | (is_nan(actual) & nan_passes) | unspecified)


class Expectation:
    """The range is worked out only when asked for, since running a layer needs just the value."""

    lacks_rule = ""
    """Why this is the real-valued bound, although integer rules were declared."""
    nearest_answer: "Callable[[Sequence[Array]], Sequence[Expectation]] | None" = None
    """The first output has it, if the layer has several right answers that no ranges can describe. See `facing`."""

    def __init__(self, value: Array, find_range: Callable[[], AcceptedRange], real: Array | None = None) -> None:
        self.value = np.asarray(value)
        self.real = real
        """The result in float64 before it was stored, where it had to be rounded."""
        self._find_range = find_range

    @cached_property
    def accepted(self) -> AcceptedRange:
        with ieee_arithmetic():
            return self._find_range()


def facing(outputs: Sequence[Array], expectations: Sequence[Expectation]) -> Sequence[Expectation]:
    """Those to hold a backend's outputs to: of several right answers, the one that is nearest to them."""
    nearest = expectations[0].nearest_answer
    return nearest(outputs) if nearest else expectations


def exactly(value: Array, unspecified: Mask = NOWHERE) -> Expectation:
    """These very bits, the sign of zero included. Any NaN meets a NaN."""
    value = np.asarray(value)
    return Expectation(value, lambda: AcceptedRange(value, value, is_nan(value), unspecified))

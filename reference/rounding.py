"""Rounding, done here so that the truth does not depend on any library's casts."""

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.formats import FLOAT64_EXPONENT, Format

FLOAT32 = DataType.Float32.format
_JUST_BELOW_HALF = np.nextafter(np.float64(0.5), 0)  # with a whole half, this very number would be rounded up


def round_half_away(real: Array) -> Array:
    return np.asarray(np.trunc(real + np.copysign(_JUST_BELOW_HALF, real)))


def to_precision(real: Array, form: Format) -> Array:
    """Round float64 to nearest with ties to even. The result is float64 too, and may lie beyond the format's range."""
    ulp = form.ulp(real)
    return np.asarray(np.rint(real / ulp) * ulp)


@np.errstate(all="ignore")
def to_float(real: Array, data_type: DataType) -> Array:
    """Round float64 once. What is too large becomes the format's `overflow`, and NaN becomes 0 if it has none.

    A format without a sign makes NaN of zero and of what is negative.
    """
    if data_type is DataType.Float32:  # one IEEE instruction, with no library in between
        return np.asarray(real).astype(np.float32)
    form = data_type.format
    rounded = to_precision(real, form)
    if not form.has_sign:
        rounded = np.where(real > 0, np.maximum(rounded, form.smallest_normal), np.nan)
    if not form.has_infinity:
        rounded = np.where(np.abs(rounded) > form.largest, np.copysign(form.overflow, rounded), rounded)
    if not form.has_nan:
        rounded = np.nan_to_num(rounded)
    # Each value is now representable or on its way to infinity, so the casts below have nothing left to round.
    return rounded.astype(np.float32).astype(data_type.dtype, copy=False)


def to_integer(whole: Array, data_type: DataType) -> Array:
    """Store whole float64 values, saturating. NaN becomes 0."""
    lowest, highest = data_type.limits
    if data_type.bits < 64:
        inside = np.asarray(np.clip(whole, np.float64(lowest), np.float64(highest)))
        np.copyto(inside, 0.0, where=np.isnan(inside))
        return inside.astype(data_type.dtype)
    too_high = whole >= float(highest)  # float64 cannot hold the highest Signed64, so it is put in afterwards
    inside = np.where(too_high | np.isnan(whole), 0.0, np.maximum(whole, float(lowest)))
    return np.where(too_high, data_type.dtype.type(highest), inside.astype(data_type.dtype))


@np.errstate(invalid="ignore")  # widening a signalling NaN
def to_float64(stored: Array) -> Array:
    """Exact, except for Signed64 beyond 2**53, which is rounded to odd so that it can be rounded again."""
    if stored.dtype == np.int64:
        odd = (stored & ~0x7FF) | np.where(stored & 0x7FF, 0x800, 0)
        stored = np.where((stored > 2**53) | (stored < -(2**53)), odd, stored)
    return stored.astype(np.float64)


def is_power_of_two(real: Array | float) -> Array:
    return np.asarray(np.frexp(real)[0] == 0.5)


def lowest_digits(sizes: Array) -> Array:
    """The largest power of two of which each of these finite, positive float64 is a multiple."""
    bits = sizes.view(np.uint64)
    digits = sizes - (bits & (bits - 1 | FLOAT64_EXPONENT)).view(np.float64)
    np.copyto(digits, sizes, where=digits == 0)  # a power of two has only the digit that is not stored
    return np.asarray(digits)


def common_power_of_two(sizes: Array) -> float:
    """The largest of which all these finite, non-negative float64 are multiples."""
    sizes = np.atleast_1d(sizes)
    return float(lowest_digits(sizes).min(initial=2.0**500, where=sizes > 0))


def finite_or_zero(real: Array) -> Array:
    return np.asarray(real) if (finite := np.isfinite(real)).all() else np.where(finite, real, 0.0)

"""From stored values to real numbers, and from a real result with an error bound back to stored values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from armnn_py.core.conventions import Conventions, QuantizeTies
from armnn_py.core.data_types import Array, bits_of
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.reference.expectation import NOWHERE, AcceptedRange, Expectation, Mask, is_nan
from armnn_py.reference.pieces import piecewise
from armnn_py.reference.rounding import FLOAT32, is_power_of_two, round_half_away, to_float, to_float64, to_integer


@dataclass(frozen=True)
class Bound:
    """How far a correct backend's result may be from the real one, before it is stored."""

    error: Array | float = 0.0
    exact: Mask = NOWHERE
    """No step so far can round, so a quantized output must follow the declared tie rule."""
    unspecified: Mask = NOWHERE
    nan_passes: Mask = NOWHERE
    """NaN passes as well as the value."""
    integer_step: Array | float | None = None
    """What one unit of an integer kernel's accumulator is worth, where such a kernel could exist."""


class Unrounded(TensorInfo):
    """A float output inside a graph. Its value and its range stay in float64, as they are before it is stored."""


def decode(stored: Array, info: TensorInfo) -> Array:
    """The real numbers that a tensor stands for, in float64."""
    values = to_float64(stored)
    if info.data_type.is_quantized:
        values -= info.offset
        values *= info.scale_array
    return values


def decoding_bound(info: TensorInfo) -> Bound:
    """The bound of a result that is one of this input's own values."""
    if not info.data_type.is_quantized:
        return Bound(exact=np.True_)
    scale = info.scale_array.astype(np.float64)
    # Kernels often fold the input offset into one constant, which takes three more roundings.
    error = 3 * FLOAT32.unit_roundoff * abs(info.offset) * scale
    return Bound(error, exact=is_power_of_two(scale), integer_step=scale)


def encode(real: Array, info: TensorInfo, conventions: Conventions, bound: Callable[[], Bound]) -> Expectation:
    """Store a layer's real result in a float or quantized output."""
    if isinstance(info, Unrounded):
        return Expectation(real, lambda: _float_range(real, info, conventions, bound()), real)
    if not info.data_type.is_quantized:
        value = piecewise(lambda piece: to_float(piece, info.data_type), real)
        return Expectation(value, lambda: _float_range(real, info, conventions, bound()), real)

    def quantized(real: Array, scale: Array) -> Array:
        # The division is ArmNN's, in float32. The range allows for any other.
        steps = (real / scale).astype(np.float32).astype(np.float64)
        return to_integer(_round_ties(steps, conventions) + info.offset, info.data_type)

    value = piecewise(quantized, real, info.scale_array)
    return Expectation(value, lambda: _quantized_range(real, info, conventions, bound()), real)


def _round_ties(steps: Array, conventions: Conventions) -> Array:
    return np.rint(steps) if conventions.quantize_ties is QuantizeTies.HalfEven else round_half_away(steps)


def _float_range(real: Array, info: TensorInfo, conventions: Conventions, bound: Bound) -> AcceptedRange:
    form, smallest = info.data_type.format, info.data_type.format.smallest_normal

    def ends(real: Array, error: Array) -> tuple[Array, Array]:
        if not (finite := np.isfinite(real)).all():
            error = np.where(finite, error, 0.0)
        low, high = real - error, real + error
        if conventions.flush_subnormals:
            low = np.where((low > 0) & (low < smallest), 0.0, low)
            high = np.where((high < 0) & (high > -smallest), 0.0, high)
        if isinstance(info, Unrounded):
            return np.asarray(low), np.asarray(high)
        low, high = to_float(low, info.data_type), to_float(high, info.data_type)
        if form.has_negative_zero:  # arithmetic may give a zero either sign
            bits_of(low)[bits_of(low) == 0] = form.sign_bit
            bits_of(high)[bits_of(high) == form.sign_bit] = 0
        return low, high

    (low, high), nan = piecewise(ends, real, bound.error), np.isnan(real)
    if not form.has_nan:
        return AcceptedRange(low, high, NOWHERE, nan | bound.unspecified)
    if form.overflows_to_nan:
        # NaN passes if an end overflows, and alone if both do so on one side. Else the numbers stop at the limit.
        nan = np.asarray(is_nan(low) | is_nan(high))
        only_nan = is_nan(low) & is_nan(high) & ~(np.abs(real) < bound.error)
        lowest, highest = to_float(np.array(form.limits), info.data_type)
        low, high = np.where(is_nan(low) & ~only_nan, lowest, low), np.where(is_nan(high) & ~only_nan, highest, high)
    return AcceptedRange(low, high, nan | bound.nan_passes, bound.unspecified)


def _quantized_range(real: Array, info: TensorInfo, conventions: Conventions, bound: Bound) -> AcceptedRange:
    def ends(real: Array, scale: Array, error: Array, is_exact: Mask, unit: Array | None) -> tuple[Array, Array]:
        steps = np.clip(real / scale, -(2.0**40), 2.0**40)  # far past saturation, but finite
        target = steps + info.offset
        exact = is_exact & is_power_of_two(scale) & (target.astype(np.float32) == target)
        if conventions.flush_subnormals:
            exact = exact & ((real == 0) | (np.abs(real) >= FLOAT32.smallest_normal))
            error = error + FLOAT32.smallest_normal
        slack = np.where(exact, 0.0, error / scale + (3 * np.abs(steps) + np.abs(target)) * FLOAT32.unit_roundoff)

        follows_tie_rule = exact & (conventions.quantize_ties is not QuantizeTies.Either)
        if conventions.fixed_point_requantization and unit is not None:
            right_shift = -np.frexp(unit / scale)[1]
            slack = slack + np.where(right_shift >= 1, 2.0 ** -(right_shift + 1), 0.0)
            follows_tie_rule = NOWHERE

        low, high = np.ceil(target - 0.5 - slack), np.floor(target + 0.5 + slack)
        if follows_tie_rule.any():
            by_rule = _round_ties(steps, conventions) + info.offset
            low, high = np.where(follows_tie_rule, by_rule, low), np.where(follows_tie_rule, by_rule, high)
        return to_integer(low, info.data_type), to_integer(high, info.data_type)

    low, high = piecewise(ends, real, info.scale_array.astype(np.float64), bound.error, bound.exact, bound.integer_step)
    return AcceptedRange(low, high, NOWHERE, np.isnan(real) | bound.unspecified)

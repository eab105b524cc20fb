"""The error of a sum that is taken in any order, with or without fused multiply-add."""

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.reference.pieces import piecewise
from armnn_py.reference.precision import underflow_in

# OpenCL's allowances in ulps. Multiplying by a reciprocal stays within the first.
DIVIDE_ULPS = 2.5
SQRT_ULPS = 3.0


def rounding_error(magnitude: Array, terms: Array, conventions: Conventions) -> Array:
    """For `terms` terms whose absolute values add up to `magnitude`."""
    roundoff = conventions.accumulator.format.unit_roundoff
    growth = np.expm1(np.minimum((terms + 1) * np.log1p(roundoff), 500))  # finite, so that 0 times it is 0
    return np.asarray(growth * magnitude)


def underflow_error(terms: Array, conventions: Conventions) -> Array:
    return np.asarray((terms + 1) * underflow_in(conventions.accumulator.format, conventions))


def terms_that_round(nonzero: Array, terms: Array | int) -> Array:
    """How many to allow for, if only so many of a plain sum's terms can be other than 0.

    Adding a zero never rounds. But a matrix unit truncates, so each of the others may cost two half ulps.
    """
    return np.asarray(np.minimum(np.maximum(2 * nonzero.astype(np.float64) - 1, 0), terms))


def truncation_error(magnitude: Array, inherited: Array, terms: Array, quantum: float, bits: int) -> Array:
    """What a matrix unit loses that aligns its addends to the largest, and keeps `bits` of that one's fraction.

    Each of the `terms` that are not 0 loses less than the last of those bits, at most so much of the whole sum.
    """
    is_exact = (inherited == 0) & (magnitude / quantum <= 2.0 ** (bits + 1))
    return np.where(is_exact, 0.0, terms * 2.0**-bits * (magnitude + inherited))


def holds_exactly(magnitude: Array, conventions: Conventions) -> Array:
    """Whether every partial sum of whole numbers fits the accumulator."""
    return magnitude <= 1 / conventions.accumulator.format.unit_roundoff


def may_overflow(magnitude: Array, conventions: Conventions) -> Array:
    return magnitude > conventions.accumulator.format.largest


def error_of_sum(
    magnitude: Array, inherited: Array, terms: Array | int, quantum: float, conventions: Conventions
) -> Array:
    """For terms that are multiples of `quantum`, and whose own errors add up to `inherited`.

    It is 0 where no partial sum can round, and infinite where one may overflow.
    """
    is_normal = quantum >= conventions.accumulator.format.smallest_normal

    def error_of(magnitude: Array, inherited: Array, count: Array) -> Array:
        reach = magnitude + inherited
        error = np.asarray(inherited + rounding_error(reach, count, conventions))
        np.add(error, underflow_error(count, conventions), out=error, where=reach > 0)
        if is_normal:
            np.copyto(error, 0.0, where=(inherited == 0) & holds_exactly(magnitude / quantum, conventions))
        np.copyto(error, np.inf, where=may_overflow(magnitude + error, conventions))
        return error

    return piecewise(error_of, magnitude, inherited, np.asarray(terms))

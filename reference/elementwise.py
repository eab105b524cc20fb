"""The results of elementwise layers that a real number and a bound cannot describe."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import AcceptedRange, Expectation, Mask, exactly, is_nan, ordinal
from armnn_py.reference.rounding import to_float64


def or_nan(expectation: Expectation, where: Mask) -> Expectation:
    """NaN passes there as well."""

    def accepted() -> AcceptedRange:
        return replace(expectation.accepted, nan_passes=expectation.accepted.nan_passes | where)

    return Expectation(expectation.value, accepted, expectation.real)


def or_value(expectation: Expectation, other: Array, where: Mask) -> Expectation:
    """This stored value passes there as well, and so does what lies between it and the range."""
    if not where.any():
        return expectation

    def accepted() -> AcceptedRange:
        found, position = expectation.accepted, ordinal(np.asarray(other))
        only_nan = is_nan(found.low)
        low = np.where(where & (only_nan | (position < ordinal(found.low))), other, found.low)
        high = np.where(where & (only_nan | (position > ordinal(found.high))), other, found.high)
        return replace(found, low=low, high=high)

    return Expectation(expectation.value, accepted, expectation.real)


def or_passed_through(
    expectation: Expectation, stored: Array, info: TensorInfo, conventions: Conventions
) -> Expectation:
    """For a layer that returns x unless x < 0. A negative subnormal that is taken as zero is not below zero."""
    if not (conventions.flush_subnormals and info.data_type.is_float):
        return expectation
    real = to_float64(stored)
    return or_value(expectation, stored, np.asarray((real < 0) & (real > -info.data_type.format.smallest_normal)))


def rounded_to_whole(x: Estimate, rounding: Callable[[Array], Array], target: TensorInfo) -> Expectation:
    """A floor or the like. Where the error of `x` reaches past one of its jumps, either side passes, except at 0."""

    def stored(real: Array) -> Expectation:
        return Estimate(rounding(real), x.conventions).stored_in(target, integer_step=1.0)

    def accepted() -> AcceptedRange:
        low = np.maximum(x.value - x.error, np.where(x.value >= 0, 0.0, -np.inf))
        high = np.minimum(x.value + x.error, np.where(x.value <= 0, 0.0, np.inf))
        unspecified = np.isinf(x.error) | (np.isnan(x.value) & target.data_type.is_quantized)
        return AcceptedRange(stored(low).accepted.low, stored(high).accepted.high, np.isnan(x.value), unspecified)

    nearest = stored(x.value.astype(np.float32).astype(np.float64))  # ArmNN's choice
    return Expectation(nearest.value, accepted, nearest.real)


def signed32(whole: Array, undefined: Mask = np.False_) -> Expectation:
    """An int64 result, which is unspecified where it does not fit."""
    stored = np.asarray(whole).astype(DataType.Signed32.dtype)
    return exactly(stored, np.asarray(undefined | (stored != whole)))

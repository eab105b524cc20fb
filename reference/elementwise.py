"""The results of elementwise layers that a real number and a bound cannot describe."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import AcceptedRange, Expectation, Mask, exactly


def or_nan(expectation: Expectation, where: Mask) -> Expectation:
    """NaN passes there as well."""

    def accepted() -> AcceptedRange:
        return replace(expectation.accepted, nan_passes=expectation.accepted.nan_passes | where)

    return Expectation(expectation.value, accepted, expectation.real)


def rounded_to_whole(x: Estimate, rounding: Callable[[Array], Array], target: TensorInfo) -> Expectation:
    """A floor or a ceiling. Where the error of `x` reaches past a whole number other than 0, either side passes."""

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

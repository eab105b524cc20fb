"""Inputs aimed at the steps of a quantized output."""

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import aimed, nearest, stepped
from armnn_py.reference.expectation import is_nan

STEP_AIMS = ("ordinary", "ties", "near_ties", "overflowing")


def without_nan(stored: Array) -> Array:
    """A backend may well refuse to quantize NaN, as ArmNN does, and that must not cost it the other cases."""
    return np.where(is_nan(stored), np.zeros_like(stored), stored)


def values_in_steps(entropy: Entropy, source: TensorInfo, target: TensorInfo, aim: str) -> Array:
    """By one of STEP_AIMS, "mixed" or "nan". Only a float can be aimed; a quantized source gives any of its values."""
    shape, data_type = source.shape, source.data_type
    anything = aimed(data_type, target.data_type, entropy.words(source.num_elements)).reshape(shape)
    if data_type.is_float and target.data_type.is_quantized:
        lowest, highest = target.data_type.limits
        # Spread over every length of number, since a 16-bit float holds only the short ones exactly.
        whole = (entropy.integers(lowest - 3, highest + 3, shape) - target.offset) >> entropy.integers(0, 2, shape) ** 3
        tie = nearest((whole + 0.5) * target.scale_array, data_type)
        beyond = np.ldexp(np.where(whole < 0, -1.0, 1.0) * (highest - lowest), entropy.integers(0, 10, shape) ** 2)
        options = {
            "ordinary": nearest((whole + entropy.uniform(shape)) * target.scale_array, data_type),
            "ties": tie,
            "near_ties": stepped(tie, 2 * entropy.integers(0, 1, shape) - 1, data_type),
            "overflowing": nearest(beyond * target.scale_array, data_type),
        }
        picks = entropy.integers(0, len(options), shape)
        values = without_nan(options.get(aim, np.choose(picks, [*options.values(), anything])))
        if aim == "nan":
            values = np.where(picks == len(options), np.array(np.nan, data_type.dtype), values)
        anchor = nearest(37.3 * target.scale_array.ravel()[:1].astype(np.float64), data_type)
    else:
        values = anything
        anchor = nearest(np.array([source.offset + (3.0 if source.offset < 100 else -3.0)]), data_type)
    values = np.array(values)
    values.flat[0] = anchor[0]  # so that zeros never pass
    return values

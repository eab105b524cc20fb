"""Transcendental functions, with the allowances of the TOSA 1.1 draft: `epsilon * max(c(x) * |result|, floor)`."""

from collections.abc import Callable

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.reference.estimate import Estimate

# ONNX Runtime's sigmoid is within 1.4 epsilons of the truth, but not within any share of a small result.
_APPROXIMATE_FLOOR = 2.0
# Beyond this tanh is 1 in every format, so its allowance need not go on growing with x.
_SATURATED = 10.0


def allowing(
    x: Estimate,
    function: Callable[[Array], Array],
    relative: Callable[[Array], Array | float],
    floor: float = 0.0,
    lowest: float = -np.inf,
) -> Estimate:
    """A monotonic function. `relative(|x|)` and `floor` are in epsilons. A subnormal result may be lost."""
    floor = max(floor, _APPROXIMATE_FLOOR * x.conventions.approximate_activations)

    def allowance(size: Array, result: Array) -> Array:
        return np.asarray(x.format.epsilon * np.maximum(relative(size) * result, floor) + x.format.smallest_normal)

    return x.through(function, allowance, lowest)


def exp(x: Estimate) -> Estimate:
    return allowing(x, np.exp, lambda size: 3 + 2 * size)


def log(x: Estimate) -> Estimate:
    return allowing(x, np.log, lambda size: 5, floor=0.5, lowest=0.0)


def tanh(x: Estimate) -> Estimate:
    return allowing(x, np.tanh, lambda size: 4 * (3 + 2 * np.minimum(size, _SATURATED)), floor=0.5)


def sigmoid(x: Estimate) -> Estimate:
    def relative(size: Array) -> Array:
        return np.asarray(2 * (1 + np.where(x.value > 0, np.minimum(size, _SATURATED), size)))

    return allowing(x, lambda real: 1 / (1 + np.exp(-real)), relative)

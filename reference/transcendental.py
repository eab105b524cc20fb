"""Transcendental functions, with the allowances of the TOSA 1.1 draft: `epsilon * max(c(x) * |result|, floor)`."""

import math
from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.reference.estimate import Estimate

# With `approximate_activations`. Polynomials are not within any share of a small result, but within some epsilons:
# 1.4 for ONNX Runtime's sigmoid, 1.1 and 2.3 for XNNPACK's log and sin, and 5.2 for the erf in PyTorch's Gelu.
_APPROXIMATE_SIGMOID, _APPROXIMATE_LOG, _APPROXIMATE_SIN, _APPROXIMATE_ERF = 2.0, 1.5, 3.0, 6.0
# Beyond this tanh is 1 in every format, so its allowance need not go on growing with x.
_SATURATED = 10.0
# Nearer to 0, `log(1 + x)` and `exp(x) - 1` cancel. From here on a log1p or an expm1 may be computed so.
_CANCELS_BELOW = 0.5
# A kernel may halve a tiny x, or keep it in two parts. When they flush, PoCL's erf and log1p lose 2.1 smallest normals.
_FLUSHES_NEAR_ZERO = 3
# In float64 erf is 1 from 6 on. Up to there, a short series around the nearest node reaches every bit.
_ERF_REACH, _ERF_NODES_PER_UNIT, _ERF_DEGREE = 6, 128, 6


def allowing(
    x: Estimate,
    function: Callable[[Array], Array],
    relative: Callable[[Array], Array | float],
    floor: float = 0.0,
    lowest: float = -np.inf,
    flushes: int = 1,
) -> Estimate:
    """A monotonic function. `relative(|x|)` and `floor` are in epsilons. A subnormal result may be lost.

    Under `flush_subnormals`, as many subnormals may be lost as its kernels have steps that can flush.
    """
    underflow = x.format.smallest_normal * (flushes if x.conventions.flush_subnormals else 1)

    def allowance(size: Array, result: Array) -> Array:
        return np.asarray(x.format.epsilon * np.maximum(relative(size) * result, floor) + underflow)

    return x.through(function, allowance, lowest)


def exp(x: Estimate) -> Estimate:
    return allowing(x, np.exp, lambda size: 3 + 2 * size)


def log(x: Estimate) -> Estimate:
    floor = _APPROXIMATE_LOG if x.conventions.approximate_activations else 0.5
    return allowing(x, np.log, lambda size: 5, floor, lowest=0.0)


def tanh(x: Estimate) -> Estimate:
    return allowing(x, np.tanh, lambda size: 4 * (3 + 2 * np.minimum(size, _SATURATED)), floor=0.5)


def sigmoid(x: Estimate) -> Estimate:
    def relative(size: Array) -> Array:
        return np.asarray(2 * (1 + np.where(x.value > 0, np.minimum(size, _SATURATED), size)))

    floor = _APPROXIMATE_SIGMOID if x.conventions.approximate_activations else 0.0
    result = allowing(x, lambda real: 1 / (1 + np.exp(-real)), relative, floor)
    if not (form := x.step_format):
        return result

    def earlier_steps() -> Array:
        """The exponential and the sum are rounded too, and the exponential may overflow, which gives 0."""
        size = result.size + result.error
        return np.where(result.size - result.error < 1 / form.largest, size, form.epsilon * size)

    return result.before_rounding(earlier_steps)


def expm1(x: Estimate) -> Estimate:
    """A kernel may subtract 1 from the exponential, which near 0 leaves little of the result."""
    return x.derive(np.expm1(x.value), lambda: (exp(x) - 1).error)


def accurate_expm1(x: Estimate) -> Estimate:
    """Everywhere as accurate, for its size, as `exp(x) - 1` is where that has ceased to cancel."""

    def relative(size: Array) -> Array:
        beyond = np.where(x.value > _CANCELS_BELOW, size, _CANCELS_BELOW)
        return np.asarray((3 + 2 * beyond) / -np.expm1(-beyond))

    return _after_steps(allowing(x, np.expm1, relative, flushes=_FLUSHES_NEAR_ZERO))


def log1p(x: Estimate) -> Estimate:
    """As accurate as log, and the rounding of `1 + x` where that has ceased to cancel. It has no floor."""
    relative = 5 + 0.5 / math.log1p(_CANCELS_BELOW)
    return _after_steps(allowing(x, np.log1p, lambda size: relative, lowest=-1.0, flushes=_FLUSHES_NEAR_ZERO))


def _after_steps(result: Estimate) -> Estimate:
    """Three earlier roundings to the step's format, as in `tanh(x / 2) * (exp(x) + 1)`, where the half may underflow.

    That also covers the one rounding in `exp(x) - 1` or `log(1 + x)`, which the cancellation magnifies up to 2.6 times.
    """
    if not (form := result.step_format):
        return result
    return result.before_rounding(lambda: 3 * form.unit_roundoff * (result.size + result.error + form.smallest_normal))


def softplus(x: Estimate) -> Estimate:
    """A kernel may take `log(1 + exp(x))`, but only until the result is x: later the exponential overflows."""

    def carried() -> Array:
        error = log(1 + exp(x.clip(-np.inf, _SATURATED))).error
        return np.where(x.value > _SATURATED, error * x.size / _SATURATED + x.error, error)

    return x.derive(np.logaddexp(0.0, x.value), carried)


def erf(x: Estimate) -> Estimate:
    floor = _APPROXIMATE_ERF if x.conventions.approximate_activations else 0.0
    return allowing(x, _erf, lambda size: 5, floor, flushes=_FLUSHES_NEAR_ZERO)


def sin(x: Estimate) -> Estimate:
    return _wave(x, np.sin(x.value))


def cos(x: Estimate) -> Estimate:
    return _wave(x, np.cos(x.value))


def _wave(x: Estimate, result: Array) -> Estimate:
    """OpenCL's 4 ulps. The floor, as in tanh, is for the digits that reducing x by a multiple of pi loses."""

    def carried() -> Array:
        floor = (_APPROXIMATE_SIN if x.conventions.approximate_activations else 0.5) * np.minimum(x.size, 1)
        own = x.format.epsilon * np.fmax(4 * (np.abs(result) + x.error), floor)
        return np.asarray(x.error + own + x.format.smallest_normal)

    return x.step(result, carried)


def power(base: Estimate, exponent: Estimate) -> Estimate:
    """As C's `pow`. It gets OpenCL's 16 ulps or, if that is more, what `exp(exponent * log(base))` would lose."""
    result = np.asarray(np.power(base.value, exponent.value))

    def carried() -> Array:
        size = np.abs(result)
        logarithm = np.where(size > 0, np.abs(np.log(size)), 0.0)
        error = base.format.epsilon * np.maximum(16, 3 + 7.5 * logarithm) * size + base.format.smallest_normal
        error = np.where(np.isfinite(result), error, 0.0)
        if not (base.error.any() or exponent.error.any()):
            return error
        corners = product((-base.error, base.error), (-exponent.error, exponent.error))
        ends = (np.maximum(np.abs(base.value) + down, 0) ** (exponent.value + across) for down, across in corners)
        spread = np.fmax.reduce([np.where(end == size, 0.0, np.abs(end - size)) for end in ends], initial=0.0)
        may_be_nan = (base.value < 0) & ((exponent.error > 0) | (base.error >= -base.value))
        return np.where(may_be_nan, np.inf, error + spread)

    return base.step(result, carried)


def _erf(real: Array) -> Array:
    size = np.fmin(np.abs(real), _ERF_REACH)
    node = np.rint(size * _ERF_NODES_PER_UNIT).astype(np.intp)
    series = np.polynomial.polynomial.polyval(size - node / _ERF_NODES_PER_UNIT, _erf_series()[:, node], tensor=False)
    return np.asarray(np.sign(real) * series)


@cache
def _erf_series() -> Array:
    """Taylor's coefficients at each node, lowest first. They follow from `erf'' = -2 x erf'`."""
    nodes = np.arange(_ERF_REACH * _ERF_NODES_PER_UNIT + 1) / _ERF_NODES_PER_UNIT
    rows = [np.array([math.erf(node) for node in nodes]), 2 / math.sqrt(math.pi) * np.exp(-(nodes**2))]
    for n in range(2, _ERF_DEGREE + 1):
        rows.append(-2 * ((n - 1) * nodes * rows[-1] + (n - 2) * rows[-2]) / (n * (n - 1)))
    return np.array(rows)

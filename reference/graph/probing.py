"""Layers whose extremes lie at known inputs. Their own reference is run there, and the span encloses its ranges."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import product

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.reference.graph.layer import Layer
from armnn_py.reference.graph.span import Span
from armnn_py.reference.rounding import to_integer


def rising(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    """No result falls when an input rises."""
    return _enclosing(layer, inputs, zip(*(each.ends for each in inputs), strict=True))


def outward(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    """No result falls when an input moves away from 0."""
    (x,) = inputs
    real_low, real_high = x.real_ends
    return _enclosing(layer, inputs, [[next(_nearest(x, 0.0))], [np.where(-real_low > real_high, *x.ends)]])


def at_corners(layer: Layer, inputs: Sequence[Span], turn: float | None = None) -> list[Span]:
    """Elementwise, and monotonic in each input. In the first it may change direction at `turn`."""
    points = [[each.ends[0]] if each.is_certain else list(each.ends) for each in inputs]
    if turn is not None and not inputs[0].is_certain:
        low, high = inputs[0].real_ends
        if ((low < turn) & (turn < high)).any():
            points[0] += _nearest(inputs[0], turn)
    return _enclosing(layer, inputs, product(*points))


def meeting(layer: Layer, inputs: Sequence[Span], if_equal: int) -> list[Span]:
    """Monotonic in the difference of its two inputs, on either side of where they are equal."""
    (found,), (x, y), target = at_corners(layer, inputs), (each.real_ends for each in inputs), layer.target
    may_meet = (x[0] <= y[1]) & (y[0] <= x[1]) & ((x[0] < x[1]) | (y[0] < y[1]))
    stored = np.array(float(if_equal + target.offset * target.data_type.is_quantized))
    stored = stored if found.is_float else to_integer(stored, target.data_type)
    low, high = (np.where(may_meet, stored, end) for end in found.ends)
    return [found.or_as(Span(target, low, high))]


def dividing(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    """By its last input."""
    return [at_corners(layer, inputs)[0].or_anything(_may_be_a_pole(inputs[-1]))]


def power(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    base, exponent = inputs
    lowest, highest = exponent.real_ends
    is_wild = (_may_be_a_pole(base) & (lowest < 0)) | ((base.real_ends[0] < 0) & (lowest < highest))
    return [at_corners(layer, inputs, 0.0)[0].or_anything(np.asarray(is_wild))]


def _enclosing(layer: Layer, inputs: Sequence[Span], probes: Iterable[Sequence[Array]]) -> list[Span]:
    probes = list(probes)[: 1 if all(each.is_certain for each in inputs) else None]
    if any(each.is_float and each.unknown.any() for each in inputs):
        probes += [
            [
                np.where(each.unknown, np.nan, end) if each.is_float else end
                for each, end in zip(inputs, probe, strict=True)
            ]
            for probe in (probes[0], probes[-1])
        ]
    return [reduce(Span.or_as, (layer.spans(probe)[0] for probe in probes))]


def _nearest(x: Span, real: float) -> Iterator[Array]:
    """What it may hold that is nearest to a real number, from either side."""
    steps = np.asarray(real / x.info.scale + x.info.offset if x.info.data_type.is_quantized else real)
    points = (
        [steps]
        if x.is_float
        else [to_integer(np.array(n), x.info.data_type) for n in {np.floor(steps), np.ceil(steps)}]
    )
    low, high = x.ends
    return (np.asarray(np.minimum(np.maximum(point, low), high)) for point in points)


def _may_be_a_pole(divisor: Span) -> Array:
    """A computed zero may have either sign, and so the quotient may be either infinity."""
    low, high = divisor.real_ends
    return np.asarray((low <= 0) & (high >= 0) & (not divisor.is_given))

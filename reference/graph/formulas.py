"""Layers whose reference is a formula on Estimates, which carries the inputs' doubt along with its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armnn_py.core.conventions import IntegerRules, QuantizeTies
from armnn_py.reference.estimate import uncertain
from armnn_py.reference.graph.layer import Layer
from armnn_py.reference.graph.span import Span
from armnn_py.reference.rounding import to_float64, to_integer

# So far below a row's maximum, an exponential is 0 even in float64.
_VANISHES = 1000.0


def by_formula(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    if not all(each.is_certain or each.is_float or each.info.data_type.is_quantized for each in inputs):
        return layer.anything()
    layer.descriptor.validate_values([each.low for each in inputs], layer.info)
    if layer.has_integer_rules and not all(each.is_certain for each in inputs):
        if any(each.is_float for each in inputs):  # no definition has a rule for a hybrid layer
            return by_formula(_in_real_numbers(layer), inputs)
        if not (sample := layer.expect([each.low for each in inputs]))[0].lacks_rule:
            return [_near_the_rule(layer, inputs, Span.of(layer.target, sample[0].accepted))]
        layer = _in_real_numbers(layer)
    return layer.spans([each.for_formula() for each in inputs])


def softmax(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    """A masked logit is huge, and so is its doubt. But its exponential is 0 wherever it lies."""
    (x,), descriptor = inputs, layer.descriptor
    if x.is_float and not x.is_certain and descriptor.beta > 0:
        is_masked = (x.high - x.low.max(descriptor.axis, keepdims=True)) * descriptor.beta < -_VANISHES
        x = Span(x.info, np.where(is_masked, -np.inf, x.low), np.where(is_masked, -np.inf, x.high))
    return by_formula(layer, [x])


def attention(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    return by_formula(layer, inputs) if all(mask.is_certain for mask in inputs[3:]) else layer.anything()


def _in_real_numbers(layer: Layer) -> Layer:
    return replace(layer, conventions=replace(layer.conventions, integer_rules=IntegerRules.Real))


def _near_the_rule(layer: Layer, inputs: Sequence[Span], by_rule: Span) -> Span:
    """Integer rules give one answer where no doubt arrives, and `by_rule` is that for the low ends.

    Elsewhere they get the real range, and a step more than they are seen to stray from it.
    """
    real = _in_real_numbers(layer)
    real = replace(
        real, conventions=replace(real.conventions, fixed_point_requantization=True, quantize_ties=QuantizeTies.Either)
    )
    marked = [x.low if x.is_certain else uncertain(x.low, np.where(x.low < x.high, np.inf, 0.0)) for x in inputs]
    is_reached = real.expect(marked)[0].accepted.unspecified
    at_low, found = (real.spans(each)[0] for each in ([x.low for x in inputs], [x.for_formula() for x in inputs]))
    answer, data_type = to_float64(by_rule.low), layer.target.data_type
    margin = 1 + np.maximum(at_low.low - answer, answer - at_low.high).max(initial=0.0)
    low, high = to_integer(found.low - margin, data_type), to_integer(found.high + margin, data_type)
    return Span(layer.target, np.where(is_reached, low, by_rule.low), np.where(is_reached, high, by_rule.high))

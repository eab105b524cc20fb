"""How each linear layer on floats extends the terms of its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.layers.activation import ActivationDescriptor
from armnn_py.layers.convolution import ConvolutionDescriptor
from armnn_py.layers.cum_sum import CumSumDescriptor
from armnn_py.layers.matmul import BatchMatMulDescriptor
from armnn_py.layers.pooling import PaddingMethod, PoolingDescriptor
from armnn_py.layers.reduce import ReduceOperation
from armnn_py.layers.resize import ResizeDescriptor, samplings
from armnn_py.layers.window import Window
from armnn_py.reference.graph.layer import Layer
from armnn_py.reference.graph.span import Span
from armnn_py.reference.graph.terms import TOO_FINE, Terms, fineness_of
from armnn_py.reference.precision import narrowest, operand_format, products_per_term, truncated_bits, underflow_in
from armnn_py.reference.rounding import finite_or_zero
from armnn_py.reference.windows import volumes

Extension = Callable[[Layer, Sequence[Span]], Terms]

# In roundings. A division may be 2.5 ulps off, and a square root 3. A fused kernel such as `x / (1 + exp(-x))`, or a
# normalization's `x * scale - mean * scale`, costs no more than a product's count, or a mean's.
_PRODUCT, _QUOTIENT, _ROOT, _MEAN = 8, 8, 8, 16
# For each term of an online softmax's sum, which it rescales at each new maximum.
_RESCALING = 4
# What Attention's own range allows beyond a Softmax's and a product's: rescaling, and storing partial results.
_FUSED_ATTENTION, _FUSED_ATTENTION_STORES = 160, 2
_GATE_SHIFT = 3.0


def side_by_side(parts: Sequence[Terms], magnitude: Array, fineness: Array) -> Terms:
    """Each term comes from one of the parts."""
    return Terms(
        np.asarray(magnitude),
        np.asarray(np.minimum(fineness, TOO_FINE)),
        max(each.length for each in parts),
        max(each.storing for each in parts),
        max(each.computing for each in parts),
        narrowest(*(each.form for each in parts)),
        max(each.reach for each in parts),
        any(each.is_approximate for each in parts),
        frozenset().union(*(each.through for each in parts)),
    )


def begun(layer: Layer, name: str, result: Span, hidden_term: Array | float) -> Terms:
    """For a layer that is not linear, but whose last steps a backend may merge with those that follow."""
    terms = replace(result.own_terms(), through=frozenset([name]))
    return _after(layer, replace(terms, magnitude=np.asarray(terms.magnitude + hidden_term)), _QUOTIENT)


def clipped(layer: Layer, x: Span, limits: tuple[float, float], result: Span) -> Span:
    """`clip(x + 3, 0, 6)` is a hard sigmoid's gate, which a fused kernel computes as `clip(x / 6 + 0.5, 0, 1)`."""
    if not (x.terms and "Gate" in x.terms.through and limits == (0, 2 * _GATE_SHIFT)):
        return result
    may_open = x.high > -_GATE_SHIFT * layer.target.data_type.format.epsilon
    return replace(result, terms=replace(begun(layer, "Clip", result, _GATE_SHIFT * may_open), is_approximate=True))


def negation(layer: Layer, inputs: Sequence[Span]) -> Terms:
    return inputs[0].own_terms()


def addition(layer: Layer, inputs: Sequence[Span]) -> Terms:
    found = _after(layer, _plus(*(each.own_terms() for each in inputs)), 1)
    adds_three = any(each.is_given and (each.low == _GATE_SHIFT).all() for each in inputs)
    return replace(found, through=found.through - {"Gate"} | ({"Gate"} if adds_three else set()))


def subtraction(layer: Layer, inputs: Sequence[Span]) -> Terms:
    """To take off a mean may be the start of a normalization, whose fused kernel keeps a running mean."""
    found = addition(layer, inputs)
    return replace(found, is_approximate=found.is_approximate or "Mean" in found.through)


def multiplication(layer: Layer, inputs: Sequence[Span]) -> Terms:
    return _scaled(layer, _times(*(each.own_terms() for each in inputs)), _PRODUCT)


def division(layer: Layer, inputs: Sequence[Span]) -> Terms:
    low, high = inputs[1].ends
    size = finite_or_zero(1 / np.minimum(np.abs(low), np.abs(high)))
    reciprocal = Terms(size, np.where(low < high, TOO_FINE, fineness_of(size)))
    return _scaled(layer, _times(inputs[0].own_terms(), reciprocal), _QUOTIENT)


def affine(layer: Layer, inputs: Sequence[Span]) -> Terms:
    descriptor: ActivationDescriptor = layer.descriptor
    return _scaled(layer, _plus(_times(inputs[0].own_terms(), _exact(descriptor.a)), _exact(descriptor.b)), _PRODUCT)


def standardization(layer: Layer, inputs: Sequence[Span]) -> Terms:
    shape = layer.descriptor.data_layout.shape(1, -1, (1, 1))
    mean, _, beta, gamma = (
        replace(each, magnitude=each.magnitude.reshape(shape), fineness=each.fineness.reshape(shape))
        for each in map(Span.own_terms, inputs[1:])
    )
    reciprocal = _exact(1 / np.sqrt(inputs[2].ends[0].reshape(shape) + layer.descriptor.eps))
    found = _plus(_times(_plus(inputs[0].own_terms(), mean), _times(gamma, reciprocal)), beta)
    # Its scale and its shift are folded constants, even if it stands alone.
    found = replace(found, storing=found.storing + layer.target.data_type.format.unit_roundoff, is_approximate=True)
    return _scaled(layer, found, _ROOT + _QUOTIENT + _PRODUCT)


def sum_of_products(layer: Layer, inputs: Sequence[Span]) -> Terms:
    x, w, *biases = parts = [each.own_terms() for each in inputs]
    descriptor, conventions, (first, second, *_) = layer.descriptor, layer.conventions, layer.info.input_infos
    if isinstance(descriptor, ConvolutionDescriptor):
        count = second.num_elements // second.shape[descriptor.weights_layout.index("O")]
    elif isinstance(descriptor, BatchMatMulDescriptor):
        count = first.shape[descriptor.matrix_axes[not descriptor.transpose_x]]
    else:
        count = prod(first.shape[1:])
    found = _times(_at_most(x, count), _at_most(w))
    for bias in biases:
        found = _plus(found, _at_most(bias))
    found = replace(found, magnitude=_on_magnitudes(layer, parts))
    if "Softmax" in found.through:
        storing = found.storing + _FUSED_ATTENTION_STORES * layer.target.data_type.format.unit_roundoff
        computing = found.computing + _FUSED_ATTENTION * conventions.accumulator.format.unit_roundoff
        found = replace(found, storing=storing, computing=computing, is_approximate=True, through=frozenset())
    if form := operand_format(conventions):
        found = replace(found, computing=found.computing + 2 * form.epsilon, form=narrowest(found.form, form))
    if bits := truncated_bits(conventions):
        found = replace(found, computing=found.computing + (count + 1) * 2.0**-bits, is_approximate=True)
    return _after(layer, found, count * products_per_term(conventions) + 1, found.reach)


def sum_of_elements(layer: Layer, inputs: Sequence[Span]) -> Terms:
    """A sum, a mean or an interpolation."""
    x, descriptor, shape = inputs[0].own_terms(), layer.descriptor, inputs[0].info.shape
    weights: Array | float = 1.0
    if isinstance(descriptor, PoolingDescriptor):
        spans = Window.padded_spans if descriptor.padding_method is PaddingMethod.IgnoreValue else Window.spans
        divisors = volumes(descriptor.windows(shape), len(shape), spans)
        x, count, weights = replace(x, is_approximate=True), int(divisors.max()) + _QUOTIENT, 1 / divisors
    elif isinstance(descriptor, ResizeDescriptor):
        parts = (fineness_of(np.divide(*each.coordinates())).max(initial=1) for each in samplings(descriptor, shape))
        count, weights = 2 * _PRODUCT, 1 / prod(parts)
    elif isinstance(descriptor, CumSumDescriptor):
        count = shape[descriptor.axis]
    else:
        count = prod(shape) // layer.target.num_elements
        if "Exp" in x.through:
            x = replace(
                x, computing=x.computing + _RESCALING * count * layer.conventions.accumulator.format.unit_roundoff
            )
        if descriptor.reduce_operation is ReduceOperation.Mean:
            x, count, weights = replace(x, through=x.through | {"Mean"}), count + _MEAN, 1 / count
    fineness = np.minimum(x.fineness.max() * fineness_of(weights), TOO_FINE)
    return _after(layer, replace(x, magnitude=_on_magnitudes(layer, [x]), fineness=np.asarray(fineness)), count)


def _on_magnitudes(layer: Layer, parts: Sequence[Terms]) -> Array:
    return replace(layer, conventions=Conventions()).expect([each.magnitude for each in parts])[0].value


def _exact(real: Array | float) -> Terms:
    return Terms(finite_or_zero(np.abs(real)), fineness_of(real))


def _at_most(terms: Terms, count: int = 1) -> Terms:
    """One element that stands for any sum of so many of these."""
    return replace(
        terms, magnitude=np.asarray(count * terms.magnitude.max()), fineness=np.asarray(terms.fineness.max())
    )


def _plus(x: Terms, y: Terms) -> Terms:
    return side_by_side([x, y], x.magnitude + y.magnitude, np.maximum(x.fineness, y.fineness))


def _times(x: Terms, y: Terms) -> Terms:
    found = side_by_side([x, y], x.magnitude * y.magnitude, x.fineness * y.fineness)
    reach = max(found.reach, x.magnitude.max(), y.magnitude.max())
    return replace(found, storing=x.storing + y.storing, computing=x.computing + y.computing, reach=reach)


def _scaled(layer: Layer, terms: Terms, roundings: int) -> Terms:
    """Even alone it may be rewritten: with a rounded reciprocal, or with the constant that a fused Gelu has."""
    return _after(layer, replace(terms, length=terms.length + 1), roundings, terms.reach)


def _after(layer: Layer, terms: Terms, roundings: int, reach: float = 0.0) -> Terms:
    """One layer longer. It rounds so many times in its accumulator, and once in its type."""
    own, accumulator = layer.target.data_type.format, layer.conventions.accumulator.format
    terms = replace(
        terms,
        length=terms.length + 1,
        storing=terms.storing + own.unit_roundoff,
        computing=terms.computing + (roundings + 1) * accumulator.unit_roundoff,
        form=narrowest(terms.form, own, accumulator),
    )
    # A folded constant that underflows loses more than its share, and so counts as a larger one.
    floor = (reach + 1) * underflow_in(terms.form, layer.conventions) / terms.form.unit_roundoff
    return replace(terms, magnitude=np.where(terms.fit(), terms.magnitude, terms.magnitude + floor))

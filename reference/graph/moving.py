"""Layers that only move data. They move the ends, and a chain of linear layers goes on through them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.reference.graph.layer import Layer
from armnn_py.reference.graph.linear import side_by_side
from armnn_py.reference.graph.span import Span
from armnn_py.reference.graph.terms import fineness_of
from armnn_py.reference.rounding import finite_or_zero


def moved(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    """An input of another type than the output's, or one that holds indices, steers the others."""
    descriptor, infos = layer.descriptor, layer.info.output_infos
    steering = {
        index: each
        for index, each in enumerate(inputs)
        if index in descriptor._index_inputs or each.info.data_type is not layer.target.data_type
    }
    if not all(each.is_certain for each in steering.values()):
        return layer.anything()
    data = [each for index, each in enumerate(inputs) if index not in steering]

    def with_steering(arrays: Sequence[Array]) -> list[Array]:
        rest = iter(arrays)
        return [steering[index].stored if index in steering else next(rest) for index in range(len(inputs))]

    def move(arrays: Sequence[Array]) -> list[Array]:
        return [each.value for each in layer.expect(with_steering(arrays))]

    descriptor.validate_values(with_steering([each.low for each in data]), layer.info)
    if all(each.is_given for each in data):
        return list(map(Span.given, infos, move([each.low for each in data])))
    lows, highs = zip(*(each.ends for each in data), strict=True)
    found = list(map(Span, infos, move(lows), move(highs)))
    if not any(each.terms for each in data):
        return found

    terms = [each.own_terms() for each in data]
    magnitudes = move([each.magnitude for each in terms])
    finenesses = move([np.broadcast_to(each.fineness, each.magnitude.shape) for each in terms])

    def with_terms(span: Span, magnitude: Array, fineness: Array) -> Span:
        if pad_value := getattr(descriptor, "pad_value", 0.0):  # it has been written into these as well
            magnitude, fineness = (finite_or_zero(np.abs(each)) for each in (magnitude, fineness))
            fineness = np.maximum(fineness, fineness_of(pad_value))
        return replace(span, terms=side_by_side(terms, magnitude, fineness))

    return list(map(with_terms, found, magnitudes, finenesses))

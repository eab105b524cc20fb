"""ArgMinMax and TopK, whose indices are in doubt wherever two elements may change places."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.reduce import ArgMinMaxFunction
from armnn_py.reference.graph.layer import Layer
from armnn_py.reference.graph.probing import rising
from armnn_py.reference.graph.span import Span


def positions(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    """Any index passes, from the first element that may win to the last."""
    (x,), target = inputs, layer.target
    if x.is_certain:
        return layer.spans([x.stored])
    low, high, has_order = _rows(layer, x, layer.descriptor.function is ArgMinMaxFunction.Max)
    best, places = low.max(-1, keepdims=True), np.arange(low.shape[-1])
    # After an element that is sure to reach the best of the low ends, a tie with that cannot win.
    may_win = (high > best) | ((high == best) & (places <= low.argmax(-1, keepdims=True)))
    ends = may_win.argmax(-1), places[-1] - may_win[..., ::-1].argmax(-1)
    first, last = (np.asarray(each, target.data_type.dtype).reshape(target.shape) for each in ends)
    return [Span(target, first, last).or_anything(np.reshape(~has_order, target.shape))]


def top_k(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    """An index is known if its element stands clear of all the others."""
    (x,), descriptor, indices = inputs, layer.descriptor, layer.info.output_infos[1]
    if not descriptor.sorted:
        return layer.anything()
    if x.is_certain and descriptor.stable:
        return layer.spans([x.stored])
    low, high, has_order = _rows(layer, x, descriptor.largest)
    order = np.argsort(-low, -1)
    low, high = (np.take_along_axis(each, order, -1) for each in (low, high))
    is_clear = np.broadcast_to(has_order, low.shape).copy()
    is_clear[..., 1:] &= high[..., 1:] < low[..., :-1]
    is_clear[..., :-1] &= low[..., :-1] > np.maximum.accumulate(high[..., :0:-1], -1)[..., ::-1]
    order, is_clear = (np.moveaxis(each[..., : descriptor.k], -1, descriptor.axis) for each in (order, is_clear))
    order = order.astype(indices.data_type.dtype)
    return [*rising(layer, inputs), Span(indices, order, order).or_anything(~is_clear)]


def _rows(layer: Layer, x: Span, greatest: bool) -> tuple[Array, Array, Array]:
    """The ends along the last axis, signed so that the greater wins; and which rows are sure to have no NaN."""
    low, high = (np.moveaxis(end, layer.descriptor.axis, -1) for end in x.real_ends)
    has_order = np.asarray(((low > -np.inf) | (high < np.inf)).all(-1, keepdims=True))
    if layer.conventions.flush_subnormals and x.is_float:
        smallest = x.info.data_type.format.smallest_normal
        low, high = np.where(abs(low) < smallest, -smallest, low), np.where(abs(high) < smallest, smallest, high)
    return (low, high, has_order) if greatest else (-high, -low, has_order)

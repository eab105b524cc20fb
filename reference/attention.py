"""Attention. docs/layers/attention.md derives the bound."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.attention import AttentionDescriptor, band, scale_of
from armnn_py.reference import reference_for, sums
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.pieces import BLOCK, Index, parts, pieces
from armnn_py.reference.precision import underflow_in
from armnn_py.reference.rounding import finite_or_zero, to_float64
from armnn_py.reference.separable import joined
from armnn_py.reference.transcendental import tanh

# A probability below this may be lost whole, and so need not count as a term that rounds.
_NEGLIGIBLE = 2.0**-40
# What rescaling a running sum costs, in epsilons: an exponential, and a product.
_RESCALING = 3.5
# A kernel rescales at each of its first keys, and then once for every tile of so many.
_SINGLE_KEYS, _TILE = 16, 8


@reference_for(AttentionDescriptor)
def attention(
    descriptor: AttentionDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (q, k, v, *masks), (target,) = inputs, info.output_infos
    (_, heads, queries, _), (_, key_heads, keys, _) = q.shape, k.shape
    lowest, highest = band(descriptor, queries, keys)
    key_head_of = np.arange(heads) // (heads // key_heads)
    # A kernel may or may not read a key that is masked, and 0 times an infinity or a NaN is NaN.
    is_spoilt = np.asarray(~np.isfinite(k).all((2, 3), keepdims=True) | ~np.isfinite(v).all(2, keepdims=True))

    def expect(box: Index) -> Expectation:
        rows = np.arange(queries)[box[2], np.newaxis]
        first = min(max(rows[0, 0] + lowest, 0), keys - 1)
        columns = slice(first, max(rows[-1, 0] + highest, first) + 1)
        distance = np.arange(keys)[columns] - rows
        seen, bias = (lowest <= distance) & (distance <= highest), None
        for mask in parts(masks, (*box[:3], columns)):
            if mask.dtype == np.bool_:
                seen = seen & mask
            else:
                seen, bias = seen & (mask != -np.inf), to_float64(mask)
        own = box[0], key_head_of[box[1]]
        found = _Rows(descriptor, q[box], k[*own, columns], v[*own, columns], seen, bias, target, conventions)
        return found.result(is_spoilt[own]).stored_in(target)

    # A single query still decodes all its head's keys.
    width = keys * max(max(q.shape[-1], v.shape[-1]) // queries, 1)
    boxes = pieces((*target.shape[:3], width), whole_axes=[-1], size=BLOCK)
    return [joined(expect, boxes, target.shape)]


class _Rows:
    """Some queries, with the keys that any of them may see."""

    def __init__(
        self,
        descriptor: AttentionDescriptor,
        q: Array,
        k: Array,
        v: Array,
        seen: Array,
        bias: Array | None,
        info: TensorInfo,
        conventions: Conventions,
    ) -> None:
        self.info, self.conventions = info, conventions
        self.v = Estimate.of(v, info, conventions)
        self.steps = self.v.step_format or self.v.format
        """The format in which a step's result may be kept."""
        self.scores = self._scores(descriptor, q, k)
        self.logits = np.where(seen, self.scores.value if bias is None else self.scores.value + bias, -np.inf)
        self.seen, self.is_empty = seen, ~seen.any(-1, keepdims=True)
        self.largest = np.where(self.is_empty, 0.0, self.logits.max(-1, keepdims=True))
        weights = np.exp(self.logits - self.largest)
        self.total = np.where(self.is_empty, 1.0, weights.sum(-1, keepdims=True))
        self.p = weights / self.total

    def _scores(self, descriptor: AttentionDescriptor, q: Array, k: Array) -> Estimate:
        scale, roundoff = scale_of(descriptor, q.shape[-1]), self.steps.unit_roundoff

        def factor(stored: Array) -> Estimate:
            """The scale, or its root, may go into a factor. That rounds the constant and the product."""
            x = Estimate.of(stored, self.info, self.conventions)
            lost = underflow_in(self.steps, self.conventions) / min(abs(scale) or 1, 1)
            return x.widened(lambda: 2 * roundoff * x.size + lost * (x.size > 0))

        dot = factor(q).dot(factor(k.swapaxes(-2, -1)), np.matmul, q.shape[-1])
        scores = dot.derive(dot.value * scale, lambda: dot.error * abs(scale))
        return tanh(scores / descriptor.softcap) * descriptor.softcap if descriptor.softcap else scores

    def result(self, is_spoilt: Array) -> Estimate:
        value = np.where(self.is_empty, 0.0, self.p @ finite_or_zero(self.v.value))
        if is_spoilt.any():
            value = np.where((self.p > _NEGLIGIBLE) @ np.isnan(self.v.value), np.nan, value)

        def carried() -> Array:
            size = finite_or_zero(np.abs(value))
            error = self._from_logits(value) + self._from_sums(size)
            error = np.where(self.is_empty, 0.0 if self.conventions.zeros_in_masked_rows else np.inf, error)
            must_be_nan = np.isnan(value) & (self.largest != np.inf)
            return np.where(must_be_nan, 0.0, np.where(is_spoilt | np.isnan(value), np.inf, error))

        return self.v.derive(value, carried, rounds=True)

    @cached_property
    def _terms(self) -> Array:
        return np.asarray(np.count_nonzero(self.p > _NEGLIGIBLE, -1, keepdims=True))

    def _from_logits(self, value: Array) -> Array:
        """An error in a key's weight reaches the sum and its divisor alike, and draws the result toward that key."""
        epsilon, roundoff = self.v.format.epsilon, self.steps.unit_roundoff
        logits = finite_or_zero(self.logits)
        below = self.largest - logits
        rescalings = np.minimum(self._terms, _SINGLE_KEYS + self._terms / _TILE)
        # Adding the mask, changing the base to 2 and subtracting the maximum each round. Then comes exp's allowance.
        slip = self.scores.error + 3 * roundoff * np.abs(logits) + (2 * epsilon + 2 * roundoff) * below
        slip += 2 * roundoff * np.abs(self.largest) + 3 * epsilon + roundoff + _RESCALING * epsilon * rescalings
        gained = np.where(self.seen, np.exp(slip - below) / self.total - self.p, 0.0)
        least = (self.p * np.exp(-slip)).sum(-1, keepdims=True)
        # The likeliest key is often the result itself, so its true distance counts.
        top = self.p.argmax(-1, keepdims=True)
        error = np.take_along_axis(gained, top, -1) * np.abs(np.take_along_axis(self.v.value, top, -2) - value)
        if self.v.error.any():
            error += (gained + (1 - least) * self.p) @ self.v.error
        np.put_along_axis(gained, top, 0.0, -1)
        error += gained @ self.v.size + gained.sum(-1, keepdims=True) * np.abs(value)
        return np.where(least > 0.25, error / least, np.inf)

    def _from_sums(self, size: Array) -> Array:
        """The roundings of the probabilities, of the two sums, of partial results and of the division."""
        form, conventions = self.info.data_type.format, self.conventions
        kept = np.where(self.p > _NEGLIGIBLE, self.p, 0.0)
        underflow = max(underflow_in(each, conventions) for each in (form, self.steps))
        roundoff = max(form.unit_roundoff, self.steps.unit_roundoff)
        lost = roundoff * kept + np.minimum(kept, underflow)
        product = self.v.derive(kept, lambda: lost).dot(self.v, np.matmul, kept.shape[-1])
        magnitude = kept @ self.v.size
        # Split keys leave partial results, which may be kept in the tensor's type.
        error = product.error + (roundoff + self.steps.unit_roundoff) * magnitude + underflow
        error += 2 * _NEGLIGIBLE * (self.seen & (self.p <= _NEGLIGIBLE) & (self.p > 0)) @ self.v.size
        of_divisor = lost.sum(-1, keepdims=True) + sums.rounding_error(np.ones(1), self._terms, conventions)
        of_divisor += sums.DIVIDE_ULPS * self.v.format.epsilon + 2 * self.steps.unit_roundoff
        error += (size + error) * of_divisor / (1 - of_divisor)
        return np.where((of_divisor >= 1) | sums.may_overflow(self.total * magnitude, conventions), np.inf, error)

"""Attention, a tile of keys at a time, as FlashAttention computes it."""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.attention import AttentionAlignment, AttentionDescriptor
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for
from armnn_py.specimens.variant import Variant


class Partial(NamedTuple):
    """What some keys give to each query. The sums are in units of `exp(largest)`."""

    largest: Array
    total: Array
    weighted: Array


class Tiled:
    """In steps small enough for a variant to replace just one."""

    tile = 64
    start = np.finfo(np.float32).min

    def __init__(self, call: Call, q: Array, k: Array, v: Array, mask: Array | None = None) -> None:
        self.descriptor, self.dtype = call.descriptor, q.dtype
        self.heads, self.queries, self.keys = q.shape[1], q.shape[2], k.shape[2]
        self.q = q.astype(np.float32)
        self.k, self.v = (each[:, self.key_heads(k.shape[1])].astype(np.float32) for each in (k, v))
        self.mask = mask if mask is None else np.broadcast_to(mask, (*q.shape[:3], self.keys))

    def key_heads(self, count: int) -> Array:
        return np.arange(count).repeat(self.heads // count)

    def narrowed(self, values: Array) -> Array:
        return values.astype(self.dtype).astype(np.float32)

    def scale(self) -> np.float32:
        return np.float32(self.q.shape[-1] ** -0.5 if self.descriptor.scale is None else self.descriptor.scale)

    def scores(self, keys: Array) -> Array:
        return np.asarray(self.q @ self.k[:, :, keys].swapaxes(2, 3) * self.scale())

    def capped(self, scores: Array) -> Array:
        cap = self.descriptor.softcap
        return np.asarray(cap * np.tanh(scores / cap)) if cap else scores

    def positions(self) -> Array:
        has_cache = self.descriptor.alignment is AttentionAlignment.BottomRight
        return np.asarray(np.arange(self.queries)[:, np.newaxis] + has_cache * (self.keys - self.queries))

    def is_hidden(self, keys: Array) -> Array:
        ahead, left = keys - self.positions(), self.descriptor.left_window_size
        right = 0 if self.descriptor.is_causal else self.descriptor.right_window_size
        return np.asarray((left >= 0) & (-ahead > left) | (right >= 0) & (ahead > right))

    def bias(self, keys: Array) -> Array:
        if self.mask is None:
            return np.zeros(1, np.float32)
        part = self.mask[..., keys]
        return (np.where(part, 0, -np.inf) if part.dtype == np.bool_ else part).astype(np.float32)

    def logits(self, keys: Array) -> Array:
        return np.where(self.is_hidden(keys), np.float32(-np.inf), self.capped(self.scores(keys)) + self.bias(keys))

    def partial(self, keys: Array) -> Partial:
        logits = self.logits(keys)
        weights = np.exp(logits - (largest := logits.max(-1, keepdims=True, initial=self.start)))
        return Partial(largest, weights.sum(-1, keepdims=True), self.narrowed(weights) @ self.v[:, :, keys])

    def merged(self, old: Partial, new: Partial) -> Partial:
        largest = np.maximum(old.largest, new.largest)
        kept, added = np.exp(old.largest - largest), np.exp(new.largest - largest)
        return Partial(largest, old.total * kept + new.total * added, old.weighted * kept + new.weighted * added)

    def tiles(self) -> Iterable[Array]:
        return np.split(np.arange(self.keys), range(self.tile, self.keys, self.tile))

    def divided(self, found: Partial) -> Array:
        return np.asarray(found.weighted / np.where(found.total == 0, 1, found.total))

    def result(self) -> Array:
        found, *others = map(self.partial, self.tiles())
        for other in others:
            found = self.merged(found, other)
        return self.divided(found)


@kernel_for(AttentionDescriptor)
def attention(steps: Float32Backend, call: Call, *inputs: Array, kernel: type[Tiled] = Tiled) -> list[Array]:
    return [steps.encode(kernel(call, *inputs).result(), call.target)]


class OtherAttention(Variant):
    Kernel: ClassVar[type[Tiled]]

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return attention(self, call, *inputs, kernel=self.Kernel)


def attends(call: Call) -> bool:
    return isinstance(call.descriptor, AttentionDescriptor)


def key_count(call: Call) -> int:
    """0 for another layer."""
    return call.inputs[1].shape[2] if attends(call) else 0

"""Faults in Attention."""

from collections.abc import Iterable

import numpy as np

from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.attention import OtherAttention, Partial, Tiled, attends, key_count
from armnn_py.specimens.variant import Condition, Fault


class _Attending(OtherAttention, Fault):
    pass


def _in(data_type: DataType) -> Condition:
    return lambda call: attends(call) and call.source.data_type is data_type


def _is_causal(call: Call) -> bool:
    return attends(call) and bool(call.descriptor.is_causal)


def _has_mask(call: Call) -> bool:
    return attends(call) and len(call.inputs) == 4


def _decodes(call: Call) -> bool:
    return key_count(call) > 512 and call.source.shape[2] == 1


class AttentionSeesAheadInLastTile(_Attending, when=_is_causal):
    """In the last tile of queries, the causal mask is off by one."""

    class Kernel(Tiled):
        def positions(self) -> Array:
            return np.asarray(super().positions() + (np.arange(self.queries) >= self.queries // 64 * 64)[:, np.newaxis])


class AttentionSeesAheadInLongPrompts(_Attending, when=lambda call: _is_causal(call) and key_count(call) > 2048):
    """Positions pass through Float16, which holds only even numbers from 2,048 on."""

    class Kernel(Tiled):
        def positions(self) -> Array:
            return super().positions().astype(np.float16).astype(np.int64)


class AttentionIgnoresCache(
    _Attending, when=lambda call: _is_causal(call) and 1 < call.source.shape[2] < key_count(call)
):
    """Always aligns the causal mask to the top left."""

    class Kernel(Tiled):
        def positions(self) -> Array:
            return np.arange(self.queries)[:, np.newaxis]


class AttentionWindowIsOneShort(_Attending, when=lambda call: attends(call) and call.descriptor.left_window_size > 0):
    """Counts the query's own position as part of the window."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_settings(left_window_size=call.descriptor.left_window_size - 1), *inputs)

    Kernel = Tiled


class AttentionSeesPaddingOfLastTile(_Attending, when=lambda call: key_count(call) % 64 > 0 and not _is_causal(call)):
    """The keys that fill the last tile are loaded as zeros, and not masked."""

    class Kernel(Tiled):
        def divided(self, found: Partial) -> Array:
            padding = Partial(np.zeros(1, np.float32), np.full(1, -self.keys % self.tile, np.float32), 0 * found.total)
            return super().divided(self.merged(found, padding))


class AttentionMissesLateRescale(_Attending, when=lambda call: key_count(call) > 128):
    """The last tile leaves the earlier weighted sum as it is, even if the maximum rises."""

    class Kernel(Tiled):
        def result(self) -> Array:
            found, *others, last = map(self.partial, self.tiles())
            for other in others:
                found = self.merged(found, other)
            whole = self.merged(found._replace(weighted=0 * found.weighted), last)
            return self.divided(whole._replace(weighted=whole.weighted + found.weighted))


class AttentionKeepsFirstMaximum(_Attending, when=lambda call: key_count(call) > 64 and not _has_mask(call)):
    """Subtracts the first tile's maximum throughout, which is harmless unless a later one is far greater."""

    class Kernel(Tiled):
        def merged(self, old: Partial, new: Partial) -> Partial:
            added = np.exp(new.largest - (largest := np.where(old.total == 0, new.largest, old.largest)))
            return Partial(largest, old.total + new.total * added, old.weighted + new.weighted * added)


class AttentionMaximumStartsAtZero(_Attending, when=attends):
    """A row of very negative scores underflows."""

    class Kernel(Tiled):
        start = np.float32(0)


class AttentionMaximumStartsAtInfinity(_Attending, when=_has_mask):
    """A tile that is wholly masked subtracts -inf from -inf, and its row becomes NaN."""

    class Kernel(Tiled):
        start = np.float32(-np.inf)


class AttentionDealsKeyHeads(
    _Attending, when=lambda call: attends(call) and 1 < call.inputs[1].shape[1] < call.source.shape[1]
):
    """Takes the remainder of the head's number, and not the quotient."""

    class Kernel(Tiled):
        def key_heads(self, count: int) -> Array:
            return np.arange(self.heads) % count


class AttentionSharesFirstMask(_Attending, when=_has_mask):
    """Every sample of the batch gets the first one's mask."""

    class Kernel(Tiled):
        def bias(self, keys: Array) -> Array:
            return super().bias(keys)[:1]


class AttentionCapsAfterMask(_Attending, when=lambda call: _has_mask(call) and call.descriptor.softcap > 0):
    """A masked key then has the score -softcap, and still counts a little."""

    class Kernel(Tiled):
        def logits(self, keys: Array) -> Array:
            return np.where(self.is_hidden(keys), np.float32(-np.inf), self.capped(self.scores(keys) + self.bias(keys)))


class AttentionScalesByValueSize(_Attending, when=lambda call: attends(call) and call.descriptor.scale is None):
    """Takes the default scale from the size of the values' heads."""

    class Kernel(Tiled):
        def scale(self) -> np.float32:
            return np.float32(self.v.shape[-1] ** -0.5)


class DecodingLosesKeyBetweenSplits(_Attending, when=_decodes):
    """The second split of the keys starts one too late."""

    class Kernel(Tiled):
        def tiles(self) -> Iterable[Array]:
            return np.split(np.delete(np.arange(self.keys), 512), [512] * (self.keys > 513))


class DecodingAveragesSplits(_Attending, when=_decodes):
    """Weights the splits' results by their maxima, and leaves their sums out."""

    class Kernel(Tiled):
        tile = 256

        def partial(self, keys: Array) -> Partial:
            found = super().partial(keys)
            return Partial(found.largest, np.sign(found.total), self.divided(found))


class AttentionScoresInHalf(_Attending, when=_in(DataType.Float16)):
    """Stores `q @ k.T` in Float16 before it scales, which overflows."""

    class Kernel(Tiled):
        def scores(self, keys: Array) -> Array:
            return np.asarray(self.narrowed(self.q @ self.k[:, :, keys].swapaxes(2, 3)) * self.scale())


class AttentionAccumulatesInBf16(_Attending, when=_in(DataType.BFloat16)):
    """Rounds its running sums to BFloat16 after every 16 keys."""

    class Kernel(Tiled):
        tile = 16

        def merged(self, old: Partial, new: Partial) -> Partial:
            largest, *sums = super().merged(old, new)
            return Partial(largest, *map(self.narrowed, sums))


class AttentionInTensorFloat(_Attending, when=_in(DataType.Float32)):
    """Multiplies the weights in TFloat32, and does not say so."""

    class Kernel(Tiled):
        def narrowed(self, values: Array) -> Array:
            return np.asarray(bits_of(values) & 0xFFFFE000).view(np.float32)

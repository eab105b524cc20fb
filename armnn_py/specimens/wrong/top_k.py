"""Faults in TopK."""

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.top_k import Ranker
from armnn_py.specimens.right.top_k import TopKInIndexOrder, TopKPrefersLast
from armnn_py.specimens.variant import Fault

_LAYER = LayerType.TopK


def _is_longer(call: Call, length: int) -> bool:
    return call.is_layer(_LAYER) and call.source.shape[call.descriptor.axis] > length


def _is_small(call: Call) -> bool:
    return call.is_layer(_LAYER, stable=False) and 1 < call.descriptor.k <= 8


class TopKLooksUpValues(Fault, Ranker, when=_is_small):
    """Finds the values first and then searches for each, so that equal ones get the same index."""

    def best(self, scores: Array, k: int) -> Array:
        return np.asarray((np.sort(scores)[..., :k, np.newaxis] == scores[..., np.newaxis, :]).argmax(-1))


class TopKMasksWinners(Fault, Ranker, when=lambda call: _is_small(call) and call.source.data_type in FLOAT_TYPES):
    """Takes the best k times and overwrites it with an infinity, which wins again when only infinities are left."""

    def best(self, scores: Array, k: int) -> Array:
        scores, found = scores.copy(), []
        for _ in range(k):
            found.append(scores.argmin(-1, keepdims=True))
            np.put_along_axis(scores, found[-1], np.inf, -1)
        return np.concatenate(found, -1)


class TopKKeepsFewOfEachBlock(Fault, Ranker, when=lambda call: _is_longer(call, 2048) and call.descriptor.k <= 32):
    """Each block of a long row passes on only its best eight."""

    def best(self, scores: Array, k: int) -> Array:
        starts = range(0, scores.shape[-1], 256)
        rivals = np.concatenate([start + Ranker().best(scores[..., start : start + 256], 8) for start in starts], -1)
        return np.take_along_axis(rivals, super().best(np.take_along_axis(scores, rivals, -1), k), -1)


class TopKComparesInBf16(Fault, Ranker, when=lambda call: call.is_layer(_LAYER, types=(DataType.Float32,))):
    """Packs the upper half of each value into one word with its index."""

    def scores(self, call: Call, rows: Array) -> Array:
        return np.asarray(super().scores(call, rows).view(np.int32) & -(2**16)).view(np.float32)


class TopKIndexInHalf(
    Fault, Ranker, when=lambda call: _is_longer(call, 2048) and call.source.data_type is DataType.Float16
):
    """Keeps each index beside its value, in Float16."""

    def results(self, rows: Array, indices: Array) -> tuple[Array, Array]:
        return super().results(rows, indices)[0], indices.astype(np.float16)


class TopKUnpairsIndices(Fault, Ranker, when=lambda call: call.is_layer(_LAYER, sorted=False)):
    """Has the right values and the right indices, but not in the same order."""

    def results(self, rows: Array, indices: Array) -> tuple[Array, Array]:
        return super().results(rows, indices)[0], np.sort(indices)


class TopKNeverSorts(Fault, TopKInIndexOrder, when=lambda call: call.is_layer(_LAYER, sorted=True)):
    """Ignores `sorted`."""


class TopKIsUnstable(Fault, TopKPrefersLast, when=lambda call: call.is_layer(_LAYER, stable=True)):
    """Ignores `stable`."""

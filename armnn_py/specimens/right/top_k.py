"""Other choices among ties, and other orders."""

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.top_k import Ranker
from armnn_py.specimens.variant import Variant

_LAYER = LayerType.TopK


class TopKPrefersLast(Variant, Ranker, when=lambda call: call.is_layer(_LAYER, stable=False)):
    """Of equal elements, the one with the higher index wins."""

    def best(self, scores: Array, k: int) -> Array:
        return np.asarray(scores.shape[-1] - 1 - super().best(scores[..., ::-1], k))


class TopKByRadix(Variant, Ranker, when=lambda call: call.is_layer(_LAYER, stable=False)):
    """Orders floats by their bits, so that -0 comes below +0."""

    def scores(self, call: Call, rows: Array) -> Array:
        scores = super().scores(call, rows)
        if not call.source.data_type.is_float:
            return scores
        return np.asarray((bits := scores.view(np.int32)) ^ (bits >> 31 & 0x7FFFFFFF))


class TopKByPartition(Variant, Ranker, when=lambda call: call.is_layer(_LAYER, sorted=False, stable=False)):
    """Quickselect, which leaves the best in no order."""

    def best(self, scores: Array, k: int) -> Array:
        return np.argpartition(scores, k - 1)[..., :k]


class TopKInIndexOrder(Variant, Ranker, when=lambda call: call.is_layer(_LAYER, sorted=False)):
    """Finds the last place's value, and then collects the best as it meets them."""

    def best(self, scores: Array, k: int) -> Array:
        return np.sort(super().best(scores, k))

"""TopK."""

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.top_k import TopKDescriptor
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for


class Ranker:
    """The steps of this layer, which a variant or a fault inherits to replace one. They work along the last axis."""

    def scores(self, call: Call, rows: Array) -> Array:
        """The better element has the lower one."""
        if call.source.data_type.is_float:
            return rows.astype(np.float32) * (-1 if call.descriptor.largest else 1)
        return -1 - rows.astype(np.int64) if call.descriptor.largest else rows.astype(np.int64)

    def best(self, scores: Array, k: int) -> Array:
        return np.argsort(scores, kind="stable")[..., :k]

    def results(self, rows: Array, indices: Array) -> tuple[Array, Array]:
        return np.take_along_axis(rows, indices, -1), indices


@kernel_for(TopKDescriptor)
def top_k(steps: Float32Backend, call: Call, stored: Array) -> list[Array]:
    own, rows = steps if isinstance(steps, Ranker) else Ranker(), stored.swapaxes(call.descriptor.axis, -1)
    found = own.results(rows, own.best(own.scores(call, rows), call.descriptor.k))
    pairs = zip(found, call.outputs, strict=True)
    return [each.swapaxes(call.descriptor.axis, -1).astype(info.data_type.dtype, order="C") for each, info in pairs]

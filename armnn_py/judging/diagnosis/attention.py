"""What diagnosis knows about Attention."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.judging.case import Case
from armnn_py.judging.diagnosis.hints import Hints
from armnn_py.layers.attention import AttentionDescriptor, band

_MOST_SCORES = 2**25


class AttentionHints(Hints):
    has_tiled_faults = True

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        assert isinstance(case.descriptor, AttentionDescriptor)
        self.descriptor = case.descriptor
        (_, self.heads, self.queries, _), (_, self.key_heads, self.keys, _) = (each.shape for each in case.inputs[:2])
        self.lowest, self.highest = band(self.descriptor, self.queries, self.keys)
        self.is_large = self.source.shape[0] * self.heads * self.queries * self.keys > _MOST_SCORES

    def axis_names(self) -> list[str]:
        return ["batch", "head", "row", "column"]

    def lookalikes(self) -> Iterator[tuple[str, Case]]:
        if self.is_large:
            return
        if self.highest < self.keys:
            yield "sees one key too many at the end of its window", self._seeing(0, 1)
            yield "misses the last key of its window", self._seeing(0, -1)
        if self.lowest > -self.queries:
            yield "sees one key too many at the start of its window", self._seeing(-1, 0)
            yield "misses the first key of its window", self._seeing(1, 0)
        if 1 < self.key_heads < self.heads:
            q, k, v, *masks = self.case.inputs
            dealt = np.arange(self.heads) % self.key_heads
            yield "gives query head h the key head h % key_heads", self._on([q, k[:, dealt], v[:, dealt], *masks])
        yield from self.with_settings("does not scale the scores", scale=1.0)
        yield from super().lookalikes()

    def regions(self) -> dict[str, Array]:
        if self.is_large:
            return {}
        mask = self._seeing(0, 0).inputs[3]
        hidden = ~mask if mask.dtype == np.bool_ else mask == -np.inf
        return {"in rows that see no key": np.asarray(hidden.all(-1, keepdims=True))}

    def _seeing(self, first: int, last: int) -> Case:
        """With the ends of each query's window moved, by way of the mask."""
        distance = np.arange(self.keys) - np.arange(self.queries)[:, np.newaxis]
        seen = (self.lowest + first <= distance) & (distance <= self.highest + last)
        for mask in self.case.inputs[3:]:
            seen = seen & mask if mask.dtype == np.bool_ else np.where(seen, mask, mask.dtype.type(-np.inf))
        unbounded = replace(self.descriptor, is_causal=False, left_window_size=-1, right_window_size=-1)
        return replace(self._on([*self.case.inputs[:3], seen]), descriptor=unbounded)

    def _on(self, arrays: list[Array]) -> Case:
        own = self.source.data_type
        infos = tuple(TensorInfo(each.shape, DataType.Boolean if each.dtype == np.bool_ else own) for each in arrays)
        return replace(self.case, info=WorkloadInfo(infos, (self.target,)), data=arrays)

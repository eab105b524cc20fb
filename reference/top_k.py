"""TopK. Ties and `sorted=False` leave several right answers, so a backend is held to the one nearest to its own."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, bits_of
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.top_k import TopKDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import NOWHERE, AcceptedRange, Expectation, Mask, exactly, is_nan, ordinal


@reference_for(TopKDescriptor)
def top_k(
    descriptor: TopKDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    ranking = _Ranking(descriptor, inputs[0], info, conventions)
    found = ranking.expectations(ranking.best)
    found[0].nearest_answer = lambda outputs: ranking.expectations(ranking.nearest(ranking.as_rows(outputs[1])))
    return found


class _Ranking:
    """It works on rows, each of which runs along the axis."""

    def __init__(self, descriptor: TopKDescriptor, stored: Array, info: WorkloadInfo, conventions: Conventions) -> None:
        self._descriptor, self._conventions = descriptor, conventions
        self._data_type, self._indices = info.input_infos[0].data_type, info.output_infos[1]
        self._rows = self.as_rows(stored)
        keys = ordinal(self._rows)
        if self._data_type.is_float:
            keys = keys + (keys < 0)  # the two zeros tie
        self._keys = ~keys if descriptor.largest else keys
        """The better element has the lower one."""
        self.best = np.argsort(self._keys, axis=1, kind="stable")[:, : descriptor.k].copy()

    def as_rows(self, tensor: Array) -> Array:
        return np.moveaxis(tensor, self._descriptor.axis, -1).reshape(-1, tensor.shape[self._descriptor.axis])

    def _as_output(self, rows: Array) -> Array:
        output = np.empty(self._indices.shape, rows.dtype)
        along_last = np.moveaxis(output, self._descriptor.axis, -1)
        along_last[...] = rows.reshape(*along_last.shape[:-1], -1)
        return output

    def expectations(self, chosen: Array) -> list[Expectation]:
        values = self._as_output(np.take_along_axis(self._rows, chosen, 1))
        low, high = values.copy(), values.copy()
        if self._data_type.is_float:  # a kernel may take the value from a maximum, and so from the other zero
            is_zero = bits_of(values) << 1 == 0
            low[is_zero], high[is_zero] = -0.0, 0.0
        indices = self._as_output(chosen.astype(self._indices.data_type.dtype))
        accepted = AcceptedRange(low, high, unspecified=self._unspecified)
        return [Expectation(values, lambda: accepted), exactly(indices, self._unspecified)]

    @cached_property
    def _unspecified(self) -> Mask:
        """The rows that have no order: NaN has no place in one, and subnormals that are flushed tie with 0."""
        if not self._data_type.is_float:
            return NOWHERE
        in_doubt = np.asarray(np.any(is_nan(self._rows), axis=1))
        if self._conventions.flush_subnormals:
            size = np.abs(self._rows.astype(np.float64))
            tiny = size < self._data_type.format.smallest_normal
            in_doubt |= (tiny & (size > 0)).any(1) & np.take_along_axis(tiny, self.best, 1).any(1)
        return self._as_output(in_doubt)

    def nearest(self, given: Array) -> Array:
        """A right answer, which keeps as many of the given indices in their slots as it can."""
        index = np.clip(given, 0, self._rows.shape[1] - 1).astype(np.int64)
        kept = self._can_stay(index, index == given)
        is_taken = np.zeros(self._rows.shape, bool)
        is_taken[np.nonzero(kept)[0], index[kept]] = True

        # Within a run of slots that can trade places, the open ones get the best of the indices that are left.
        starts = np.zeros(kept.shape, bool)
        starts[:, 0] = True
        if self._descriptor.sorted:
            wanted = np.take_along_axis(self._keys, self.best, 1)
            starts[:, 1:] = (wanted[:, 1:] != wanted[:, :-1]) | self._descriptor.stable
        slots, runs = np.flatnonzero(~kept), np.flatnonzero(starts)
        left = np.flatnonzero(~np.take_along_axis(is_taken, self.best, 1))
        start = runs[np.searchsorted(runs, slots, "right") - 1]
        turn = np.arange(len(slots)) - np.searchsorted(slots, start)
        index.flat[slots] = self.best.flat[left[np.searchsorted(left, start) + turn]]
        return index

    def _can_stay(self, index: Array, is_inside: Array) -> Array:
        keys, wanted = (np.take_along_axis(self._keys, each, 1) for each in (index, self.best))
        if self._descriptor.sorted:
            return _once(index, is_inside & (index == self.best if self._descriptor.stable else keys == wanted))
        kept, worst = _once(index, is_inside), wanted[:, -1:]
        ties = kept & (keys == worst)
        has_room = ties.cumsum(1) <= (wanted == worst).sum(1, keepdims=True)
        return np.asarray(
            kept & (keys < worst) | ties & (index <= self.best[:, -1:] if self._descriptor.stable else has_room)
        )


def _once(index: Array, among: Array) -> Array:
    """`among`, without the slots that repeat an earlier index of their row."""
    marked = np.where(among, index, -1)
    order = np.argsort(marked, axis=1, kind="stable")
    is_first = np.empty(index.shape, bool)
    np.put_along_axis(is_first, order, np.diff(np.take_along_axis(marked, order, 1), prepend=-1) != 0, 1)
    return is_first

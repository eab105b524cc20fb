"""Over consecutive bit patterns, a conversion's right answer stays the same for long runs."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from armnn_py.core.data_types import Array, bits_of

_SHORTEST_RUNS = 64
_CUTS = 16  # of an interval in which the answer changes


class Runs(NamedTuple):
    """Where each run of equal answers starts, and the bits of its answer."""

    starts: Array
    values: Array

    def within(self, first: int, count: int) -> "Runs":
        """Counted from `first`."""
        low, high = np.searchsorted(self.starts, [first, first + count - 1], side="right")
        return Runs(np.maximum(self.starts[low - 1 : high] - first, 0), self.values[low - 1 : high])

    def doubtful(self, results: Sequence[Array], passes: Callable[[Array], Array]) -> Array:
        """The places where one of these may be wrong. `passes` asks the reference about some places.

        Within a run, the inputs for which any one answer passes lie side by side. So where the results hold other
        bits, such as another NaN, a stretch of equal ones passes if its two ends do.
        """
        given = list(map(bits_of, results))
        ends = (end.reduceat(each, self.starts) for each in given for end in (np.minimum, np.maximum))
        if all(np.array_equal(end, self.values) for end in ends):
            return np.empty(0, np.intp)

        changes = reduce(np.logical_or, (each[1:] != each[:-1] for each in given))
        changes[self.starts[1:] - 1] = True
        firsts = np.append(0, np.flatnonzero(changes) + 1)
        lengths = np.diff(firsts, append=len(given[0]))
        right = self.values[np.searchsorted(self.starts, firsts, side="right") - 1]
        is_doubtful = reduce(np.logical_or, (each[firsts] != right for each in given))
        if len(long := np.flatnonzero(is_doubtful & (lengths > 2))):
            is_doubtful[long] = ~(passes(firsts[long]) & passes(firsts[long] + lengths[long] - 1))
        return np.flatnonzero(np.repeat(is_doubtful, lengths))


def find_runs(right_bits: Callable[[Array], Array], start: int, count: int) -> Runs | None:
    """None if the runs are too short to pay.

    Within one sign a conversion is monotonic in the bit pattern, so an interval whose ends agree is one run.
    """
    low, high = np.array([start]), np.array([start + count - 1])
    starts, values = [low], [right_bits(low)]
    while len(low):
        if len(low) > count // _SHORTEST_RUNS:
            return None
        points = low[:, np.newaxis] + np.outer(high - low, np.arange(_CUTS + 1)) // _CUTS
        answers = right_bits(points.ravel()).reshape(points.shape)
        changes = answers[:, :-1] != answers[:, 1:]
        low, high, at_high = points[:, :-1][changes], points[:, 1:][changes], answers[:, 1:][changes]
        settled = high - low == 1
        starts.append(high[settled])
        values.append(at_high[settled])
        low, high = low[~settled], high[~settled]
    order = np.argsort(np.concatenate(starts))
    return Runs(np.concatenate(starts)[order], np.concatenate(values)[order])

"""Checks a conversion on every bit pattern of its source."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from armnn_py.conformance.case import Case
from armnn_py.conformance.diagnosis.input_classes import input_classes
from armnn_py.conformance.execution import JUNK_BYTES, junk, prepare
from armnn_py.conformance.isolation import call_on
from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.factory import WorkloadFactory, checked_outputs
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.reference import evaluate
from armnn_py.reference.expectation import Expectation

_BLOCK = 2**24  # one request to the worker; never spans both signs
_CHUNK = 2**20  # one execution; stays in the processor's cache
_PIECE = 2**15  # one call of the reference; its float64 temporaries stay in the cache too
_SHORTEST_RUNS = 64
_EXAMPLES = 32


@dataclass
class Tally:
    checked: int = 0
    wrong: Counter[str] = field(default_factory=Counter)
    """By class of input."""
    examples: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """The first wrong inputs of each class with what the backend gave, as bits."""

    def add(self, other: "Tally") -> None:
        self.checked += other.checked
        self.wrong.update(other.wrong)
        for name, pairs in other.examples.items():
            self.examples[name] = (self.examples.get(name, []) + pairs)[:_EXAMPLES]


@dataclass(frozen=True)
class Sweep:
    descriptor: Descriptor
    source: DataType
    target: DataType

    def __post_init__(self) -> None:
        if self.source.bits > 32:
            raise InvalidArgumentError(f"{self.source} has too many values to sweep; `armnn-py fuzz` samples them")
        self.descriptor.validate(self.info(1))

    @property
    def size(self) -> int:
        return 2 if self.source is DataType.Boolean else int(2**self.source.bits)

    def info(self, count: int) -> WorkloadInfo:
        return WorkloadInfo((TensorInfo((count,), self.source),), (TensorInfo((count,), self.target),))

    def inputs(self, patterns: Array) -> Array:
        return patterns.astype(f"u{self.source.dtype.itemsize}", copy=False).view(self.source.dtype)

    def case(self, patterns: Array) -> Case:
        name = f"{self.descriptor.layer_type}-{self.source}-to-{self.target}-sweep"
        return Case(name, self.descriptor, self.info(len(patterns)), [self.inputs(patterns)])

    def expected(self, patterns: Array, conventions: Conventions) -> Expectation:
        return evaluate(self.descriptor, [self.inputs(patterns)], self.info(len(patterns)), conventions)[0]

    def blocks(self, factory: WorkloadFactory) -> Iterator[Tally]:
        for start in range(0, self.size, _BLOCK):
            yield call_on(factory, check_block, self, start, min(_BLOCK, self.size))


def check_block(factory: WorkloadFactory, sweep: Sweep, start: int, count: int) -> Tally:
    def right_bits(patterns: Array) -> Array:
        return bits_of(sweep.expected(patterns, factory.conventions).value)

    chunk = min(count, _CHUNK)
    info = sweep.info(chunk)
    workload, queue = prepare(factory, sweep.descriptor, info)
    (source,), (target,) = queue.inputs, queue.outputs
    fillers = [junk(target.info, index) for index in range(len(JUNK_BYTES))]
    runs = find_runs(right_bits, start, count) if sweep.source.bits == 32 else None

    tally, offsets = Tally(count), np.arange(chunk, dtype=np.uint32)
    patterns = offsets + np.uint32(start)
    for index, first in enumerate(range(start, start + count, chunk)):
        source.write(sweep.inputs(patterns))
        target.write(fillers[index % len(fillers)])
        workload.execute()
        (actual,) = checked_outputs([target.read()], info)
        patterns += np.uint32(chunk)

        # Whatever equals the right bits is settled. The rest, such as another NaN, goes to the reference.
        doubtful = offsets
        if runs is not None:
            starts, values = runs
            right = np.repeat(values, np.diff(np.clip(starts - first, 0, chunk), append=chunk))
            agrees = np.array_equal(np.ascontiguousarray(actual).view(np.uint64), right.view(np.uint64))  # quicker
            doubtful = offsets[:0] if agrees else offsets[bits_of(actual) != right]
        for at in range(0, len(doubtful), _PIECE):
            piece = doubtful[at : at + _PIECE]
            tally.add(_judge(sweep, piece + np.uint32(first), actual[piece], factory.conventions))
    return tally


def find_runs(right_bits: Callable[[Array], Array], start: int, count: int) -> tuple[Array, Array] | None:
    """Where each run of equal answers starts, and its answer. None if the runs are too short to pay.

    Within one sign a conversion is monotonic in the bit pattern, so an interval whose ends agree is one run.
    """
    low, high = np.array([start]), np.array([start + count - 1])
    at_low, at_high = right_bits(low), right_bits(high)
    starts, values = [low], [at_low]
    while True:
        changes = at_low != at_high
        settled = changes & (high - low == 1)
        starts.append(high[settled])
        values.append(at_high[settled])
        low, high, at_low, at_high = (each[changes & ~settled] for each in (low, high, at_low, at_high))
        if not len(low):
            order = np.argsort(np.concatenate(starts))
            return np.concatenate(starts)[order], np.concatenate(values)[order]
        if len(low) > count // _SHORTEST_RUNS:
            return None
        middle = (low + high) // 2
        at_middle = right_bits(middle)
        low, high = np.concatenate([low, middle]), np.concatenate([middle, high])
        at_low, at_high = np.concatenate([at_low, at_middle]), np.concatenate([at_middle, at_high])


def _judge(sweep: Sweep, patterns: Array, actual: Array, conventions: Conventions) -> Tally:
    wrong = ~sweep.expected(patterns, conventions).accepted.contains(actual)
    tally = Tally()
    if wrong.any():
        patterns, given = patterns[wrong], bits_of(actual)[wrong]
        for name, mask in input_classes(sweep.inputs(patterns), sweep.source, sweep.target).items():
            if len(members := np.flatnonzero(mask)):
                first = members[:_EXAMPLES]
                tally.wrong[name] = len(members)
                tally.examples[name] = list(zip(patterns[first].tolist(), given[first].tolist(), strict=True))
    return tally

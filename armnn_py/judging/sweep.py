"""Checks a conversion on every bit pattern of its source."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from math import gcd

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.factory import WorkloadFactory, checked_outputs
from armnn_py.core.handles import mapped
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.executing.execution import JUNK_BYTES, junk, prepare
from armnn_py.executing.isolation import call_on
from armnn_py.judging.case import Case
from armnn_py.judging.diagnosis.input_classes import input_classes
from armnn_py.judging.sweep_runs import Runs, find_runs
from armnn_py.reference import evaluate
from armnn_py.reference.expectation import Expectation

_BLOCK = 2**24  # one request to the worker; never spans both signs
_CHUNK = 2**21  # one execution; stays in the processor's cache
_PIECE = 2**15  # one call of the reference; its float64 temporaries stay in the cache too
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
        return self.source.format.code_count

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

    chunk, tally = min(count, _CHUNK), Tally(count)
    info = sweep.info(chunk)
    workload, queue = prepare(factory, sweep.descriptor, info)
    (source,), (target,) = queue.inputs, queue.outputs
    fillers = [bits_of(junk(sweep.info(1).output_infos[0], index)) for index in range(len(JUNK_BYTES))]
    runs = find_runs(right_bits, start, count) if sweep.source.bits == 32 else None

    def execute_into(filler: Array) -> None:
        with mapped(target, to_write=True) as output:
            output.view(np.uint8).fill(filler.view(np.uint8)[0])
        workload.execute()

    for first in range(start, start + count, chunk):
        with mapped(source, to_write=True) as inputs:  # all anew, since the backend may have changed them
            _count_up(bits_of(inputs), first)
        right = runs and runs.within(first, chunk)
        # An element that is left unwritten must show. So the junk is no element's answer, or else each kind is used.
        fillers.reverse()
        *others, last = [each for each in fillers if right and each[0] not in right.values][:1] or fillers
        results = []
        for filler in others:
            execute_into(filler)
            results.append(np.array(target.read()))
        execute_into(last)
        with mapped(target) as output:
            results = [checked_outputs([each], info)[0] for each in (*results, output)]
            tally.add(_judge_chunk(sweep, first, right, results, factory.conventions))
    for handle in source, target:
        handle.release()  # the next block gets this memory, which is still in the cache
    return tally


def _count_up(patterns: Array, first: int) -> None:
    """As a sum of rows and columns, which reads nothing that is not in the cache."""
    width = gcd(len(patterns), _PIECE)
    rows = np.arange(first, first + len(patterns), width).astype(patterns.dtype)
    np.add(rows[:, np.newaxis], np.arange(width, dtype=patterns.dtype), out=patterns.reshape(-1, width))


def _judge_chunk(
    sweep: Sweep, first: int, right: Runs | None, results: Sequence[Array], conventions: Conventions
) -> Tally:
    def passes(places: Array) -> Array:
        accepted = sweep.expected(places + first, conventions).accepted
        return reduce(np.logical_and, (accepted.contains(each[places]) for each in results))

    tally, doubtful = Tally(), right.doubtful(results, passes) if right else np.arange(len(results[0]))
    for at in range(0, len(doubtful), _PIECE):
        piece = doubtful[at : at + _PIECE]
        tally.add(_judge(sweep, piece + first, [each[piece] for each in results], conventions))
    return tally


def _judge(sweep: Sweep, patterns: Array, results: Sequence[Array], conventions: Conventions) -> Tally:
    accepted, (actual, *others) = sweep.expected(patterns, conventions).accepted, results
    for other in others:  # keep the first that is wrong
        actual = np.where(accepted.contains(actual), other, actual)
    wrong = ~accepted.contains(actual)
    tally = Tally()
    if wrong.any():
        patterns, given = patterns[wrong], bits_of(actual)[wrong]
        for name, mask in input_classes(sweep.inputs(patterns), sweep.source, sweep.target).items():
            if len(members := np.flatnonzero(mask)):
                first = members[:_EXAMPLES]
                tally.wrong[name] = len(members)
                tally.examples[name] = list(zip(patterns[first].tolist(), given[first].tolist(), strict=True))
    return tally

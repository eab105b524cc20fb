"""A sweep as checks of their own, and its wrong inputs in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.layer_type import LayerType
from armnn_py.executing.isolation import call_on
from armnn_py.judging.description import hexadecimal, indented, number, table
from armnn_py.judging.diagnosis.evidence import EXPLAINS, Finding
from armnn_py.judging.record import Mismatch
from armnn_py.judging.runner import run_case
from armnn_py.judging.sweep import Sweep, Tally, check_block
from armnn_py.layers.cast import CASTS, CastDescriptor, armnn_pairs, low_bit_pairs

_INPUTS_PER_BLOCK = 2**24  # the ids depend on it
_EXAMPLES_SHOWN = 3


@cache
def named_sweeps() -> dict[str, Sweep]:
    """Every conversion that can be swept."""
    found = {}
    for conversion in CASTS:
        for source, target in armnn_pairs(conversion) + (low_bit_pairs() if conversion is CastDescriptor else []):
            if source.bits <= 32:
                found[name := f"{conversion.layer_type}-{source}-to-{target}"] = Sweep(conversion(), source, target)
                if conversion is CastDescriptor and target.is_float:
                    found[f"{name}-saturate"] = Sweep(CastDescriptor(saturate=True), source, target)
    return found


@dataclass(frozen=True)
class Block:
    sweep_name: str
    start: int

    @property
    def sweep(self) -> Sweep:
        return named_sweeps()[self.sweep_name]

    @property
    def name(self) -> str:
        return f"{self.sweep_name}-sweep-{self.start:08x}"

    @property
    def layer_type(self) -> LayerType:
        return self.sweep.descriptor.layer_type

    @property
    def features(self) -> set[str]:
        return self.sweep.descriptor._features(self.sweep.info(1))

    @property
    def opt_in(self) -> tuple[str, ...]:
        return "--sweep", self.sweep_name

    def check(self, factory: WorkloadFactory) -> Mismatch | None:
        sweep = self.sweep
        tally = call_on(factory, check_block, sweep, self.start, min(_INPUTS_PER_BLOCK, sweep.size))
        if not tally.wrong:
            return None
        findings = diagnosis(sweep, tally, factory)
        headline = f"{tally.wrong.total():,} of {tally.checked:,} inputs are wrong"
        details = indented([self.name, *describe(sweep, tally, factory, findings)])
        # A diagnosis rests on a few inputs, and these may even pass when they come alone. The classes always hold.
        causes = [(each.cause, each.weight) for each in findings]
        causes.append((f"{self.sweep_name} is wrong for inputs that are {' or '.join(sorted(tally.wrong))}", 0.5))
        return Mismatch(headline, "\n".join([f"{factory.backend_id}: {headline}", *details]), causes)


def blocks_of(sweep_name: str) -> Iterator[Block]:
    return (Block(sweep_name, start) for start in range(0, named_sweeps()[sweep_name].size, _INPUTS_PER_BLOCK))


def diagnosis(sweep: Sweep, tally: Tally, factory: WorkloadFactory) -> list[Finding]:
    examples = np.array([pattern for pairs in tally.examples.values() for pattern, _ in pairs])
    return [each for each in run_case(factory, sweep.case(examples)).findings if each.weight >= EXPLAINS]


def describe(sweep: Sweep, tally: Tally, factory: WorkloadFactory, findings: list[Finding]) -> list[str]:
    rows = []
    for name, count in tally.wrong.most_common():
        patterns, given = np.array(tally.examples[name][:_EXAMPLES_SHOWN], np.uint64).T
        actual = given.astype(f"u{sweep.target.dtype.itemsize}").view(sweep.target.dtype)
        columns = sweep.inputs(patterns), actual, sweep.expected(patterns, factory.conventions).value
        for index, values in enumerate(zip(*columns, strict=True)):
            heading = ("", "") if index else (name, f"{count:,}")
            rows.append((*heading, *(f"{number(value)} ({hexadecimal(value)})" for value in values)))
    diagnoses = [f"diagnosis of the first wrong inputs: {each.text}" for each in findings]
    return [*table(rows, ("inputs", "wrong", "the first", "actual", "expected")), *[""] * bool(diagnoses), *diagnoses]

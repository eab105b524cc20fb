"""Sorts many failures into a few faults: by what their cases share, and by their diagnoses."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.judging.diagnosis.evidence import EXPLAINS, FITS
from armnn_py.judging.diagnosis.habits import consistent_with
from armnn_py.judging.record import Outcome, Record
from armnn_py.reports.advice import habits_in
from armnn_py.reports.rules import FEWEST_FAILURES, Conjunction, gap_of, induce
from armnn_py.reports.traits import Table

NO_DIAGNOSIS = "no diagnosis in common"
_MOST_CAUSES = 8
_MOST_LAYERS_NAMED = 4
_LEAST_SHARE_DIAGNOSED = 1 / 3


@dataclass(frozen=True)
class Rule:
    layers: list[str]
    conditions: list[str]
    cases: int
    """How many of those layers' checked cases meet the conditions."""
    failing: int
    other_cases: int
    other_failing: int
    limits: list[str]
    """For each threshold, the nearest values that were tried, unless they are neighbours."""

    @property
    def where(self) -> str:
        """What follows the word `cases`."""
        named = self.layers if len(self.layers) <= _MOST_LAYERS_NAMED else self.layers[: _MOST_LAYERS_NAMED - 1]
        more = [f"{len(self.layers) - len(named)} more layers"] * (named != self.layers)
        return f"of {_listed([*named, *more])}" + f" with {_listed(self.conditions)}" * bool(self.conditions)

    def __str__(self) -> str:
        share = f"all {self.cases}" if self.failing == self.cases else f"{self.failing} of the {self.cases}"
        if self.other_failing:
            rest = f"; {self.other_cases - self.other_failing} of the other {self.other_cases} pass"
        else:
            rest = {0: "", 1: "; the other one passes"}.get(self.other_cases, f"; the other {self.other_cases} pass")
        return f"fails in {share} cases {self.where}{rest}"


@dataclass
class Group:
    backend: str
    cause: str
    records: list[Record]
    """The first is the best example: the smallest of those that have the cause."""
    rules: list[Rule] = field(default_factory=list)
    """The one with the most failures comes first. There are several only if one diagnosis explains them all."""
    is_habit: bool = False
    """Whether the cause is a convention, which the run as a whole shows and not each case."""

    @property
    def devices(self) -> list[str]:
        return sorted({record.device for record in self.records} - {""})

    @property
    def diagnosis(self) -> str:
        """The cause, and how far it holds."""
        count = sum(_weight(record, self.cause) > 0 for record in self.records)
        return self.cause + f", in {count} of {len(self.records)}" * (
            0 < count < len(self.records) and not self.is_habit
        )

    @property
    def reason(self) -> str:
        """For a file of known failures, so it holds no count."""
        where = [f"in cases {rule.where}" for rule in self.rules if rule.conditions and len(self.rules) == 1]
        return " ".join(["wrong" if where and self.cause == NO_DIAGNOSIS else self.cause + "," * bool(where), *where])


def group_failures(records: Sequence[Record], *, known: bool = False) -> list[Group]:
    """The new failures, or else the known ones."""
    by_backend = defaultdict(list)
    # In order, so that the result does not depend on the order in which workers finished.
    for record in sorted(records, key=lambda record: (record.backend, record.case, record.device)):
        if record.checked:
            by_backend[record.backend].append(record)
    return [group for checked in by_backend.values() for group in _groups(checked, known)]


class _Layer:
    def __init__(self, name: str, records: list[Record]) -> None:
        self.name, self.records = name, records
        self.passing = np.array([record.outcome == Outcome.passed for record in records])

    @cached_property
    def table(self) -> Table:
        return Table(self.records)

    def chosen(self, mask: Array) -> list[Record]:
        return [self.records[row] for row in np.flatnonzero(mask)]


@dataclass
class _Path:
    """Failures that one rule covers."""

    kind: str
    conditions: Conjunction
    members: dict[_Layer, Array]

    @property
    def records(self) -> list[Record]:
        return [record for layer, mask in self.members.items() for record in layer.chosen(mask)]

    @cached_property
    def first_cause(self) -> str:
        """It is not worked out anew as layers join."""
        return _cause_of(self.kind, self.records)

    def takes_in(self, other: "_Path") -> bool:
        """Whether its conditions serve the other's layers as well as their own do."""
        if self.kind != other.kind or self.members.keys() & other.members.keys():
            return False
        is_vague = all(each.is_about_types for each in self.conditions)
        if is_vague and self.first_cause != other.first_cause:
            return False
        for layer, members in other.members.items():
            if any(each.name not in layer.table.columns for each in self.conditions):
                return False
            ours, theirs = (layer.table.meeting(each.conditions) for each in (self, other))
            if (members & ~ours).any() or (ours & layer.passing).sum() > (theirs & layer.passing).sum():
                return False
        return True

    def rule(self) -> Rule:
        meeting = np.concatenate([layer.table.meeting(self.conditions) for layer in self.members])
        failing = ~np.concatenate([layer.passing for layer in self.members])
        counts = (int(each.sum()) for each in (meeting, meeting & failing, ~meeting, ~meeting & failing))
        cases, failed, others, others_failed = counts
        layers = sorted(layer.name for layer in self.members)
        return Rule(layers, list(map(str, self.conditions)), cases, failed, others, others_failed, list(self._limits()))

    def _limits(self) -> Iterator[str]:
        for condition in self.conditions:
            found = (
                gap_of(at.table, self.conditions, condition, at.passing | ours) for at, ours in self.members.items()
            )
            if gaps := list(filter(None, found)):
                low, high = max(low for low, _ in gaps), min(high for _, high in gaps)
                if high - low > 1:
                    yield f"the limit on {condition.name} lies between {low} and {high}"


def _groups(checked: list[Record], known: bool) -> list[Group]:
    failures = [record for record in checked if (record.outcome == Outcome.known if known else record.failed)]
    # An error, or a habit that a convention names, is a fault of its own whatever else fails beside it.
    kinds = {id(each): next((cause for cause, weight in each.findings if weight > EXPLAINS), "") for each in failures}
    habits = {
        id(each): consistent_with(one.settings) for one in habits_in(checked * (not known)) for each in one.explained
    }
    kinds |= habits
    explained = {cause: Group(checked[0].backend, cause, [], is_habit=True) for cause in sorted(set(habits.values()))}
    groups = list(explained.values())
    for path in _merged(list(_paths(checked, failures, kinds))):
        records = path.records
        group = Group(checked[0].backend, _cause_of(path.kind, records), [])
        if path.kind or 2 * sum(_weight(record, group.cause) >= EXPLAINS for record in records) > len(records):
            group = explained.setdefault(group.cause, group)
        groups += [group] * (not group.records and not group.is_habit)
        group.records += records
        group.rules.append(path.rule())

    placed = {id(record) for group in groups for record in group.records}
    left: list[Record] = []
    for record in (record for record in failures if id(record) not in placed):
        kind = kinds[id(record)]
        home = next((group for group in groups if _belongs(record, kind, group, explained)), None)
        (home.records if home else left).append(record)
    groups += _by_cause(left)
    for group in groups:
        if group.is_habit and len(group.rules) > 1:  # they would only say in which data it shows
            group.rules = []
        group.records.sort(key=partial(_unfitness, group.cause))
    return sorted(groups, key=lambda group: (not group.rules, -len(group.records)))


def _paths(checked: list[Record], failures: list[Record], kinds: dict[int, str]) -> Iterator[_Path]:
    by_layer, failed = defaultdict(list), defaultdict(set)
    for record in checked:
        if record.traits and record.excusable:
            by_layer[record.layer].append(record)
    for record in failures:
        failed[record.layer].add(kinds[id(record)])
    for name in sorted(failed.keys() & by_layer.keys()):
        layer = _Layer(name, by_layer[name])
        of_kind = np.array([kinds.get(id(record), "-") for record in layer.records])
        for kind in sorted(failed[name]):
            if (left := of_kind == kind).sum() < FEWEST_FAILURES:
                continue
            # An error comes before any value, so a case that gave values is one that lacks it.
            is_error = all(record.outcome == Outcome.error for record in layer.chosen(left))
            spared = layer.passing | [is_error and record.outcome == Outcome.mismatch for record in layer.records]
            for conditions in induce(layer.table, left, spared):
                members = left & layer.table.meeting(conditions)
                left = left & ~members
                yield from [_Path(kind, conditions, {layer: members})] * bool(members.any())


def _merged(paths: list[_Path]) -> list[_Path]:
    merged: list[_Path] = []
    for path in sorted(paths, key=lambda path: -len(path.records)):
        for other in merged:
            if other.takes_in(path) or path.takes_in(other):
                other.conditions = other.conditions if other.takes_in(path) else path.conditions
                other.members |= path.members
                break
        else:
            merged.append(path)
    return merged


def _belongs(record: Record, kind: str, group: Group, explained: Collection[str]) -> bool:
    """For a failure that no rule covers."""
    if kind:
        return kind == group.cause
    is_near = group.cause in explained or any(record.layer in rule.layers for rule in group.rules)
    return is_near and _weight(record, group.cause) > 0


def _unfitness(cause: str, example: Record) -> tuple[float, bool, int, int]:
    """A check without a size, such as one of the contract, has no single case to show."""
    return -_weight(example, cause), not example.size, example.size, len(example.message)


def _weight(record: Record, cause: str) -> float:
    return next((weight for found, weight in record.findings if found == cause), 0.0)


def _likeliest(records: Sequence[Record]) -> tuple[str, float]:
    scores: defaultdict[str, float] = defaultdict(float)
    for record in records:
        for cause, weight in dict(record.findings).items():
            scores[cause] += weight
    return max(scores.items(), key=lambda pair: pair[1], default=(NO_DIAGNOSIS, 0.0))


def _cause_of(kind: str, records: Sequence[Record]) -> str:
    if kind:
        return kind
    cause, _ = _likeliest(records)
    # Large cases are spared the dearer diagnoses, and so do not count against them.
    weights = [_weight(record, cause) for record in sorted(records, key=lambda record: record.size)[:100]]
    is_common = sum(map(bool, weights)) >= _LEAST_SHARE_DIAGNOSED * len(weights)
    return cause if is_common and (max(weights) > FITS or all(weights)) else NO_DIAGNOSIS


def _by_cause(left: list[Record]) -> Iterator[Group]:
    for _ in range(_MOST_CAUSES):
        cause, score = _likeliest(left)
        # A cause that covers a sliver of the failures is more likely a coincidence than a second fault.
        if not score or score < min(len(left) / 20, 10):
            break
        yield Group(left[0].backend, cause, [record for record in left if _weight(record, cause)])
        left = [record for record in left if not _weight(record, cause)]
    undiagnosed = defaultdict(list)
    for record in left:
        undiagnosed[record.layer].append(record)
    yield from (Group(members[0].backend, NO_DIAGNOSIS, members) for members in undiagnosed.values())


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

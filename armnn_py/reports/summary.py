"""The end of a run: failures by cause, a table of layers by backends, and what weakens the verdict."""

import platform
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING

from armnn_py.core.conventions import Conventions
from armnn_py.judging.comparison import Tolerance
from armnn_py.judging.description import indented, table
from armnn_py.judging.record import CONTRACT, Outcome, Record
from armnn_py.reports import cut_short
from armnn_py.reports.advice import Habit, as_code, habits_in, reservations
from armnn_py.reports.grouping import NO_DIAGNOSIS, Group, group_failures
from armnn_py.reports.verdict import Key, Verdict

if TYPE_CHECKING:
    from armnn_py.reports.shard_part import ShardPart

_MOST_REASONS = 3
_MOST_RESERVATIONS = 8
MOST_RULES = 4


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("armnn-py", "numpy", "ml_dtypes")}
    return packages | {"python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}


class BackendSummary:
    def __init__(self, backend_id: str, records: Sequence[Record]) -> None:
        self.id, self.records = backend_id, sorted(records, key=lambda record: record.case)
        self.counts = Counter(record.outcome for record in records)
        self.devices = Counter(sorted(record.device for record in records if record.device))
        """With the number of cases on each."""
        self.device = next(iter(self.devices), "")
        """Empty if it never started."""
        self.conventions = sorted({record.conventions for record in records} - {"", repr(Conventions())})
        """A factory has one declaration, but each frozen case has its own."""
        self.unchecked_reasons = Counter(record.why_unchecked for record in self.records if not record.checked)
        self.not_offered = [each for each in records if each.features and each.outcome == Outcome.unsupported]
        self.not_run = [each for each in self.records if each.outcome == Outcome.not_run]
        self.known_reasons = Counter(record.known_reason for record in self.records if record.known_reason)
        self.without_rule = Counter(record.lacks_rule for record in self.records if record.lacks_rule)
        self.unspecified = sum(record.unspecified for record in records)

    @cached_property
    def habits(self) -> list[Habit]:
        return habits_in(self.records)

    @property
    def advised(self) -> list[Habit]:
        return [habit for habit in self.habits if habit.is_advised]

    @property
    def advice(self) -> list[str]:
        doubts = list(reservations(self.habits))
        more = [f"The like holds for {len(rest)} more." for rest in [doubts[_MOST_RESERVATIONS:]] if rest]
        lines = [*(f"{self.id}, {doubt}" for doubt in doubts[:_MOST_RESERVATIONS]), *more]
        if advised := self.advised:
            failures = counted(sum(len(habit.explained) for habit in advised), "failure")
            heading = f"{self.id}: conventions explain {failures}. If the difference is intended, declare:"
            lines = [heading, *indented(as_code(advised, *self.conventions[:1])), *lines]
        return lines

    def lines(self, unit: str) -> list[str]:
        if self.counts[Outcome.unavailable] and not self.device:
            return [f"{self.id} was not checked, because it cannot start: {self.records[0].headline}"]
        if not self.device:
            return []
        notes = [f"declares {declared}" for declared in self.conventions]
        notes += commonest(self.unchecked_reasons, unit, " ") + commonest(self.known_reasons, "known failure", ": ")
        if names := sorted({name for record in self.not_offered for name in record.features}):
            more, listed = counted(len(self.not_offered), f"more {unit}"), ", ".join(map(repr, names))
            notes.append(f"can opt in to {more}, by adding {listed} to its features")
        if self.without_rule:
            notes.append(f"{counted(self.without_rule.total(), unit)} fell back to the real-valued bound")
            notes += indented(commonest(self.without_rule, unit, ": "))
        if self.unspecified:
            notes.append(f"{counted(self.unspecified, 'element')} had no specified value")
        return [*(f"{self.id}: {device}" for device in self.described_devices), *indented(notes)]

    @property
    def described_devices(self) -> list[str]:
        if len(self.devices) < 2:
            return list(self.devices)
        return [f"{device}, {counted(count, 'case')}" for device, count in self.devices.items()]


class Summary(Verdict):
    def __init__(
        self,
        records: Sequence[Record],
        named: Collection[str],
        tolerance: str,
        selected: Iterable[Key] = (),
        registered: Collection[str] = (),
        *,
        stopped: bool = False,
    ) -> None:
        """`registered` are the user's backends in a run that names none. It is about them, so one must be checked."""
        self.records, self.named, self.tolerance = records, named, tolerance
        present = sorted({record.backend for record in records}.intersection(registered))
        has_one = any(record.is_evidence and record.backend in present for record in self._telling())
        super().__init__(records, selected, named or ([] if has_one else present), stopped=stopped)
        self.selection = ""
        """The arguments that chose the cases, unless the whole suite ran."""
        self.shard_part: ShardPart | None = None
        self.notes: list[str] = []
        self.unit = "case"
        """What a record stands for."""
        self.caveats = self._caveats()
        """Why a success proves less than it seems to."""
        self.facts: dict[str, object] = {}
        """Further fields of the JSON report."""
        self.by_backend: dict[str, list[Record]] = defaultdict(list)
        for record in sorted(records, key=lambda record: (record.backend != "CpuRef", record.backend)):
            self.by_backend[record.backend].append(record)
        self.backends = [BackendSummary(*each) for each in self.by_backend.items()]
        for backend in self.backends:
            if backend.not_run:
                self.objections.append(cut_short.objection(backend.id, backend.not_run))
            if backend.device and (missed := [each for each in backend.records if each.outcome == Outcome.unavailable]):
                self.objections.append(
                    f"{backend.id} missed {counted(len(missed), 'case')} where it could not start: {missed[0].headline}"
                )

    @cached_property
    def versions(self) -> dict[str, str]:
        return versions()

    def telling_devices(self, group: Group) -> list[str]:
        """Those on which it failed, if the backend had several."""
        (backend,) = (each for each in self.backends if each.id == group.backend)
        return group.devices if len(backend.devices) > 1 else []

    @cached_property
    def groups(self) -> list[Group]:
        return group_failures(self.records)

    @cached_property
    def known_groups(self) -> list[Group]:
        return group_failures(self.records, known=True)

    def _telling(self) -> Sequence[Record]:
        """Sound handles are no evidence for a backend that turned down every layer."""
        return [record for record in self.records if record.layer != CONTRACT] or self.records

    def lines(self) -> list[str]:
        backends = [line for backend in self.backends for line in backend.lines(self.unit)]
        advice = [line for backend in self.backends for line in backend.advice]
        sections = (self._causes(), advice, self._table(), backends, self.caveats + self.notes + self.objections)
        return [line for section in sections if section for line in (*section, "")][:-1]

    def _causes(self) -> list[str]:
        lines = []
        for group in self.groups:
            if group.rules:
                first, *others = group.rules[:MOST_RULES]
                lines += [f"{group.backend} {first}", *indented(first.limits), *(f"  also {each}" for each in others)]
                lines += [f"  and in {counted(len(rest), 'more group')}" for rest in [group.rules[MOST_RULES:]] if rest]
                lines += [f"  diagnosis: {group.diagnosis}"] * (group.cause != NO_DIAGNOSIS)
            else:
                lines.append(f"{group.backend}, {counted(len(group.records), self.unit)}: {group.cause}")
            lines += [f"  on: {device}" for device in self.telling_devices(group)]
            lines.append(f"  for example: {group.records[0].command}")
        return lines

    def _table(self) -> list[str]:
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for record in self.records:
            counts[record.layer, record.backend][record.outcome] += 1
        rows = [
            [layer, *(_cell(counts[layer, backend]) for backend in self.by_backend)]
            for layer in sorted({record.layer for record in self.records})
        ]
        return (
            table(rows, ["layer" if self.unit == "case" else f"{self.unit}s of layer", *self.by_backend])
            if rows
            else []
        )

    def _caveats(self) -> list[str]:
        lines = []
        if self.tolerance == Tolerance.armnn:
            lines.append("ArmNN's loose tolerance (1%, or 1 for integers) was used: this is not a conformance result.")
        if self.checked == {"CpuRef"}:
            lines.append("No independent backend was checked: CpuRef is the reference itself.")
        started = {record.backend for record in self.records if record.device and not self.stopped}
        for idle in sorted(started - {record.backend for record in self._telling() if record.checked}):
            lines.append(f"{idle} declined every case.")
        if absent := sorted(each.case for each in self.records if each.is_missing and not each.failed):
            lines.append(f"Known failures excuse {counted(len(absent), 'missing result')}, such as {absent[0]}.")
        if weak := sorted({record.case for record in self.records if record.zeros_would_pass}):
            lines.append(f"An all-zero output would pass {counted(len(weak), 'case')}, such as {weak[0]}.")
        if wide := sorted({record.case for record in self.records if record.is_too_wide}):
            lines.append(f"The accepted range is too wide to judge {counted(len(wide), 'graph')}, such as {wide[0]}.")
        return lines


def _cell(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[each]} {each.replace('_', ' ')}" for each in Outcome if counts[each]) or "-"


def commonest(reasons: Counter[str], noun: str, separator: str) -> list[str]:
    """A line for each of the first few, and one for all the rest."""
    ranked = reasons.most_common()
    lines = [f"{counted(count, noun)}{separator}{reason}" for reason, count in ranked[:_MOST_REASONS]]
    if rest := ranked[_MOST_REASONS:]:
        lines.append(f"and {sum(count for _, count in rest)} more, for {counted(len(rest), 'other reason')}")
    return lines


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"

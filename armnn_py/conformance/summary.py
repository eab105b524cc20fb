"""The end of a run: failures by cause, a table of layers by backends, and what weakens the verdict."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from armnn_py.conformance.comparison import Tolerance
from armnn_py.conformance.description import indented, table
from armnn_py.conformance.grouping import Group, group_failures
from armnn_py.conformance.record import CONTRACT, Outcome, Record
from armnn_py.core.conventions import Conventions

_MOST_REASONS = 3


class Summary:
    def __init__(self, records: Sequence[Record], named: Collection[str], tolerance: str) -> None:
        self.records, self.named, self.tolerance = records, named, tolerance
        self.notes: list[str] = []
        self.objections = self._unchecked()
        """Why the run must not count as a success, even if no case failed."""
        self.by_backend: dict[str, list[Record]] = defaultdict(list)
        for record in sorted(records, key=lambda record: (record.backend != "CpuRef", record.backend)):
            self.by_backend[record.backend].append(record)

    @cached_property
    def groups(self) -> list[Group]:
        return group_failures(self.records)

    def _unchecked(self) -> list[str]:
        # Sound handles are no evidence for a backend that turned down every layer.
        of_layers = [record for record in self.records if record.layer != CONTRACT] or self.records
        checked = {record.backend for record in of_layers if record.checked}
        idle = [backend for backend in self.named if backend not in checked]
        if checked and not idle:
            return []
        return [f"Nothing was checked{' on ' if idle else ''}{', '.join(idle)}."]

    @property
    def succeeded(self) -> bool:
        return not self.objections and not any(record.failed for record in self.records)

    def lines(self) -> list[str]:
        sections = (self._causes(), self._table(), self._backends(), self._caveats() + self.notes + self.objections)
        return [line for section in sections if section for line in (*section, "")][:-1]

    def _causes(self) -> list[str]:
        lines = []
        for group in self.groups:
            lines.append(f"{group.backend}, {_count(len(group.records), 'case')}: {group.cause}")
            if group.shared:
                lines.append(f"  all have: {', '.join(group.shared)} ({group.alike} such cases were checked)")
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
        return table(rows, ["layer", *self.by_backend]) if rows else []

    def _backends(self) -> list[str]:
        lines = []
        for backend, records in self.by_backend.items():
            if records[0].outcome == Outcome.unavailable:
                lines.append(f"{backend} was not checked, because it cannot start: {records[0].headline}")
                continue
            started = next((record for record in records if record.device), None)
            if started is None:
                continue
            notes = [f"declares {started.conventions}"] * (started.conventions != repr(Conventions()))
            reasons = Counter(record.headline for record in records if record.outcome == Outcome.unsupported)
            notes += [f"{_count(count, 'case')} {reason}" for reason, count in reasons.most_common(_MOST_REASONS)]
            known = Counter(record.known_reason for record in records if record.outcome == Outcome.known)
            notes += [
                f"{_count(count, 'known failure')}: {reason}" for reason, count in known.most_common(_MOST_REASONS)
            ]
            if unspecified := sum(record.unspecified for record in records):
                notes.append(f"{_count(unspecified, 'element')} had no specified value")
            lines += [f"{backend}: {started.device}", *indented(notes)]
        return lines

    def _caveats(self) -> list[str]:
        lines = []
        if self.tolerance == Tolerance.armnn:
            lines.append("ArmNN's loose tolerance (1%, or 1 for integers) was used: this is not a conformance result.")
        if {record.backend for record in self.records if record.checked} == {"CpuRef"}:
            lines.append("No independent backend was checked: CpuRef is the reference itself.")
        if weak := sorted({record.case for record in self.records if record.zeros_would_pass}):
            lines.append(f"An all-zero output would pass {_count(len(weak), 'case')}, such as {weak[0]}.")
        return lines


def _cell(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome]) or "-"


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"

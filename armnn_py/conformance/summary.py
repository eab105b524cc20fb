"""The end of a run: failures by cause, a table of layers by backends, and what weakens the verdict."""

import platform
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING

from armnn_py.conformance.comparison import Tolerance
from armnn_py.conformance.description import indented, table
from armnn_py.conformance.grouping import Group, group_failures
from armnn_py.conformance.record import CONTRACT, Outcome, Record
from armnn_py.core.conventions import Conventions

if TYPE_CHECKING:
    from armnn_py.conformance.reports.shard_part import ShardPart

_MOST_REASONS = 3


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
        self.known_reasons = Counter(record.known_reason for record in self.records if record.known_reason)
        self.unspecified = sum(record.unspecified for record in records)

    def lines(self) -> list[str]:
        if self.counts[Outcome.unavailable] and not self.device:
            return [f"{self.id} was not checked, because it cannot start: {self.records[0].headline}"]
        if not self.device:
            return []
        notes = [f"declares {declared}" for declared in self.conventions]
        for reason, count in self.unchecked_reasons.most_common(_MOST_REASONS):
            notes.append(f"{counted(count, 'case')} {reason}")
        for reason, count in self.known_reasons.most_common(_MOST_REASONS):
            notes.append(f"{counted(count, 'known failure')}: {reason}")
        if self.unspecified:
            notes.append(f"{counted(self.unspecified, 'element')} had no specified value")
        return [*(f"{self.id}: {device}" for device in self.described_devices), *indented(notes)]

    @property
    def described_devices(self) -> list[str]:
        if len(self.devices) < 2:
            return list(self.devices)
        return [f"{device}, {counted(count, 'case')}" for device, count in self.devices.items()]


class Summary:
    def __init__(self, records: Sequence[Record], named: Collection[str], tolerance: str) -> None:
        self.records, self.named, self.tolerance = records, named, tolerance
        self.selection = ""
        """The arguments that chose the cases, unless the whole suite ran."""
        self.shard_part: ShardPart | None = None
        self.notes: list[str] = []
        self.caveats = self._caveats()
        """Why a success proves less than it seems to."""
        self.objections = self._unchecked()
        """Why the run must not count as a success, even if no case failed."""
        self.by_backend: dict[str, list[Record]] = defaultdict(list)
        for record in sorted(records, key=lambda record: (record.backend != "CpuRef", record.backend)):
            self.by_backend[record.backend].append(record)
        self.backends = [BackendSummary(*each) for each in self.by_backend.items()]
        for backend in self.backends:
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
        backends = [line for backend in self.backends for line in backend.lines()]
        sections = (self._causes(), self._table(), backends, self.caveats + self.notes + self.objections)
        return [line for section in sections if section for line in (*section, "")][:-1]

    def _causes(self) -> list[str]:
        lines = []
        for group in self.groups:
            lines.append(f"{group.backend}, {counted(len(group.records), 'case')}: {group.cause}")
            if group.shared:
                lines.append(f"  all have: {', '.join(group.shared)} ({group.alike} such cases were checked)")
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
        return table(rows, ["layer", *self.by_backend]) if rows else []

    def _caveats(self) -> list[str]:
        lines = []
        if self.tolerance == Tolerance.armnn:
            lines.append("ArmNN's loose tolerance (1%, or 1 for integers) was used: this is not a conformance result.")
        if {record.backend for record in self.records if record.checked} == {"CpuRef"}:
            lines.append("No independent backend was checked: CpuRef is the reference itself.")
        if weak := sorted({record.case for record in self.records if record.zeros_would_pass}):
            lines.append(f"An all-zero output would pass {counted(len(weak), 'case')}, such as {weak[0]}.")
        return lines


def _cell(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome]) or "-"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"

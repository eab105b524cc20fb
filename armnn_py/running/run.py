"""One run's backends and settings. Both pytest and the commands check cases through it."""

import os
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from armnn_py.backends.device_choice import OPTIMISE_VARIABLE
from armnn_py.backends.registry import Backend, choose_backends
from armnn_py.core.errors import BackendUnavailableError, InvalidArgumentError, UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.features import lacking, why_not_offered
from armnn_py.core.sizes import DEFAULT_MAX_BYTES
from armnn_py.executing import DEFAULT_TIMEOUT
from armnn_py.executing.isolation import IsolatedFactory, in_process_limits, last_output
from armnn_py.executing.worker import portable
from armnn_py.judging.comparison import Tolerance
from armnn_py.judging.record import Mismatch, Outcome, Pass, Record, command_line
from armnn_py.judging.result import LayerTestResult
from armnn_py.reports.shard_part import ShardPart
from armnn_py.reports.summary import Summary, counted
from armnn_py.reports.verdict import NOT_RUN, STOPPED, Key
from armnn_py.reports.writing import check_report_path, check_writable, is_same_file, withdraw, write_report
from armnn_py.running.crash_limit import CrashLimit
from armnn_py.running.known_failures import Entry, KnownFailures
from armnn_py.running.shards import Shard
from armnn_py.system.cpu import cpu_flags
from armnn_py.system.memory import keep_freed_memory
from armnn_py.system.supervision import watched

if TYPE_CHECKING:
    from armnn_py.reports.baseline import Baseline

_MOST_STALE = 10
Check = Callable[[WorkloadFactory], LayerTestResult | Pass | Mismatch | None]
"""Gives None if it passed without a result to show."""
Ids = Callable[[Collection[str]], tuple[Collection[str], Collection[str]]]
"""Gives a full run's fixed and fuzzed cases. It may leave out some that fit none of the given patterns, but not all."""


@dataclass
class Run:
    backend_names: Sequence[str] = ()
    tolerance: str = "strict"
    in_process: bool = False
    timeout: float = DEFAULT_TIMEOUT
    known_failures: Path | None = None
    update: bool = False
    """Bring the file of known failures up to date at the end."""
    baseline: Path | None = None
    reports: Sequence[Path] = ()
    shard: Shard | None = None
    device_choice: Mapping[str, str] = field(default_factory=dict)
    """The variables that give this process another device than the run's other processes."""
    is_debugged: bool = False
    max_bytes: int = DEFAULT_MAX_BYTES
    max_crashes: int = 0
    """So many like crashes stop a layer and type. 0 is no limit."""

    def __post_init__(self) -> None:
        withdraw(self.reports, self.baseline)
        if not 0 < self.timeout < 1e6:
            raise InvalidArgumentError(f"the timeout must be a positive number of seconds, not {self.timeout}")
        if self.update and self.shard:
            raise InvalidArgumentError("a shard cannot update the known failures; `armnn-py merge --update` does")
        if self.update and not self.known_failures:
            raise InvalidArgumentError("to update the known failures, name their file")
        if self.update and self.known_failures:
            check_writable(self.known_failures)
        for path in self.reports:
            check_report_path(path)
            if is_same_file(path, self.known_failures):
                raise InvalidArgumentError(f"{path}: holds the known failures, which the report would overwrite")
        self.crash_limit = CrashLimit(0 if self.update else self.max_crashes)
        self._baseline: Baseline | None = None
        if self.baseline:
            from armnn_py.reports import baseline  # pydantic is slow to import

            self._baseline = baseline.Baseline(self.baseline)
        self._known = self.known_failures and KnownFailures(self.known_failures, may_be_missing=self.update)
        self._started: dict[str, WorkloadFactory | BackendUnavailableError] = {}
        self.load_named()

    def __getstate__(self) -> dict[str, Any]:
        """A copy has what the files say, which another machine may lack, and finds its own backends."""
        return {name: value for name, value in vars(self).items() if name != "_named"} | {"_started": {}}

    def load_named(self) -> list[Backend]:
        """A backend's file may register layers, so this comes before any layer is looked up."""
        return self._named

    def name_backends(self, names: Sequence[str]) -> None:
        self.backend_names = names
        del self._named

    @property
    def judged_by(self) -> list[str]:
        return ["--known-failures"] * bool(self.known_failures) + ["--baseline"] * bool(self.baseline)

    @property
    def backends(self) -> list[Backend]:
        # Unless named, looked up anew each time: a conftest.py may still register one.
        return self._named or choose_backends(())

    @property
    def users_backends(self) -> list[str]:
        return [backend.id for backend in self.backends if backend.origin == "user"]

    @cached_property
    def _named(self) -> list[Backend]:
        return choose_backends(tuple(self.backend_names)) if self.backend_names else []

    def start_named(self) -> list[WorkloadFactory]:
        """Raises BackendUnavailableError at once if a backend that was asked for cannot start."""
        self.require_baseline_for([backend.id for backend in self._named])
        return list(map(self.factory, self._named))

    def require_baseline_for(self, backend_ids: Sequence[str]) -> None:
        """A baseline of other backends would guard nothing."""
        if self._baseline and backend_ids and not any(map(self._baseline.has, backend_ids)):
            raise InvalidArgumentError(f"baseline {self.baseline}: has no results of {' or '.join(backend_ids)}")

    def factory(self, backend: Backend) -> WorkloadFactory:
        if backend.id not in self._started:
            keep_freed_memory()
            isolated = not self.in_process and backend.name != "CpuRef"
            if (
                self.in_process
                and backend.name != "CpuRef"
                and self.timeout != DEFAULT_TIMEOUT
                and not self.is_debugged
            ):
                in_process_limits[backend.id] = self.timeout
            try:
                self._started[backend.id] = IsolatedFactory(backend, self.timeout) if isolated else backend.start()
            except BackendUnavailableError as error:
                self._started[backend.id] = error
        if isinstance(started := self._started[backend.id], BackendUnavailableError):
            raise BackendUnavailableError(f"{backend.id} cannot start: {started}") from started
        return started

    def started(self, backend: Backend) -> WorkloadFactory | BackendUnavailableError | None:
        return self._started.get(backend.id)

    def close(self) -> None:
        for factory in self._started.values():
            if isinstance(factory, IsolatedFactory):
                factory.close()
        self._started.clear()
        in_process_limits.clear()

    def check(self, backend: Backend, record: Record, check: Check) -> BaseException | None:
        """Fill in the record, and return what the backend raised, if it did."""
        try:
            factory = self.factory(backend)
        except BackendUnavailableError as error:
            if backend.origin == "built-in" and not self._named:  # only these may be missing
                record.outcome, record.headline = str(Outcome.unavailable), str(error.__cause__)
                self.settle(record)
                return None
            record.fill_error(error)
            record.excusable = False
            return error

        record.place(str(factory.device) or "unnamed device", repr(factory.conventions), cpu_flags())
        if self.device_choice and backend.name != "CpuRef":  # two cards of one make describe themselves alike
            record.device += f" [{' '.join(self._assignments)}]"
        record.features = lacking(record.features, factory.features)
        if record.features:
            record.fill_error(UnsupportedLayerError(why_not_offered(record.features)))
            self.settle(record)
            return None
        if self.crash_limit.stops(record):
            record.outcome, record.headline = str(Outcome.not_run), NOT_RUN
            return None
        raised = None
        # A diagnosis costs dozens of reference runs, and that of a known failure shows only in reports.
        unseen = not self.reports and self._known and self._known.reason_for(record)
        try:
            with watched(f"in {record.case} on {backend.id}") if self.in_process else nullcontext():
                result = check(factory)
            is_wrong = isinstance(result, Mismatch) or (
                isinstance(result, LayerTestResult) and result.supported and not result.passed
            )
            printed = last_output(factory) if is_wrong else []  # now, since a diagnosis may run further cases
            record.fill(result, diagnoses=not unseen)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            record.fill_error(portable(raised := error))
        if record.outcome == Outcome.mismatch:
            record.add_lines(printed)
        self.settle(record)
        self.crash_limit.count(record, raised)
        return raised

    def settle(self, record: Record) -> None:
        """Hold a filled record against the known failures and the baseline."""
        if record.failed and record.excusable and self._known and (reason := self._known.reason_for(record)):
            record.excuse(reason)
        elif not (record.checked or record.is_left_out) and self._baseline and self._baseline.passed(record):
            record.regress(str(self.baseline))

    @property
    def _assignments(self) -> list[str]:
        return [f"{name}={shlex.quote(value)}" for name, value in self.device_choice.items()]

    def command(self, *words: str) -> str:
        """A command line that picks this process's device, and leaves optimisations as they are here."""
        unoptimised = [f"{OPTIMISE_VARIABLE}=0"] * (os.environ.get(OPTIMISE_VARIABLE) == "0")
        return " ".join([*self._assignments, *unoptimised, command_line(*words)])

    def options(self, backend: Backend) -> list[str]:
        """The arguments that give another command this backend and these settings."""
        loose = ["--tolerance", "armnn"] * (self.tolerance == Tolerance.armnn)
        return [
            "--backend",
            backend.name,
            *loose,
            *["--timeout", f"{self.timeout:g}"] * (self.timeout != DEFAULT_TIMEOUT),
        ]

    def conclude(
        self,
        records: Sequence[Record],
        ids: Ids = lambda patterns: ((), ()),
        *,
        selected: Iterable[Key] = (),
        registered: Iterable[str] = (),
        stopped: bool = False,
        ids_are_complete: bool = True,
        selection: str = "",
        notes: Sequence[str] = (),
        caveats: Sequence[str] = (),
        objections: Sequence[str] = (),
        facts: Mapping[str, object] = {},
    ) -> Summary:
        """Sum up, and write the reports."""
        self.close()
        named = [backend.id for backend in self._named]
        registered = [] if named else sorted(registered)
        summary = Summary(records, named, self.tolerance, selected, registered, stopped=stopped)
        summary.selection = selection
        summary.notes += notes
        summary.caveats += caveats
        summary.objections += objections
        summary.facts |= facts
        if shard := self.shard:
            summary.shard_part = ShardPart(
                shard.number, shard.count, shard.whole, named, selection, self.tolerance, summary.versions,
                self.judged_by, caveats, [STOPPED] * stopped + list(objections), records, registered,
            )  # fmt: skip
            summary.selection = f"{selection} --shard {shard}".strip()
            summary.caveats.append(f"This is only shard {shard}; `armnn-py merge` judges the whole.")
        return self.publish(summary, ids, ids_are_complete)

    def publish(self, summary: Summary, ids: Ids, ids_are_complete: bool = True) -> Summary:
        """Review the known failures, and write the reports."""
        if self._baseline:
            summary.caveats += _beyond_the_baseline(summary, self._baseline)
            if not ids_are_complete and not summary.stopped:
                summary.objections += _vanished(summary, self._baseline)
        if self._known and not self.shard and not summary.stopped:  # another shard's cases may need the entry
            doubted = self._known.doubted(summary.records)
            known_ids = ids([entry.pattern for entry in doubted]) if doubted else ((), ())
            stale = self._known.stale(doubted, summary.records, *known_ids, ids_are_complete)
            with _writing(summary):
                self._review(summary, self._known, stale)
        # JSON last, so that it never claims a success which a later write takes back.
        for path in sorted(self.reports, key=lambda path: path.suffix.lower() == ".json"):
            with _writing(summary):
                write_report(path, summary, self._baseline)
                summary.notes.append(f"Wrote {path}.")
        return summary

    def _review(self, summary: Summary, known: KnownFailures, stale: dict[Entry, str]) -> None:
        if aside := known.left_aside(summary.records):
            entries = "1 entry is" if aside == 1 else f"{aside} entries are"
            summary.notes.append(f"{known.path}: {entries} for other machines or versions.")
        if self.update:
            started = {backend.id for backend in summary.backends if backend.device}
            added = known.update([group for group in summary.groups if group.backend in started], stale)
            summary.notes.append(f"{known.path}: {added} added, {len(stale)} removed.")
            if missing := sum(record.failed and record.is_missing for record in summary.records):
                summary.notes.append(
                    f"--update lists no missing result, and so has left out {counted(missing, 'case')}."
                )
            return
        for entry, why in list(stale.items())[:_MOST_STALE]:
            summary.objections.append(f"{known.path}:{entry.line}: this entry {why}.")
        if len(stale) > _MOST_STALE:
            summary.objections.append(f"{known.path}: {len(stale)} entries are stale in all; --update removes them.")


@contextmanager
def _writing(summary: Summary) -> Iterator[None]:
    try:
        yield
    except OSError as error:  # the summary is still worth showing
        summary.objections.append(f"A file could not be written: {error}")


def _vanished(summary: Summary, baseline: "Baseline") -> list[str]:
    """Files, unlike the suite, can lose cases while the command stays the same."""
    ran = {(record.backend.lower(), record.case.lower()) for record in summary.records}
    backends = {backend for backend, _ in ran}
    same = {key: each for key, each in baseline.passes.items() if each.selection == summary.selection}
    gone = sorted({each.case for key, each in same.items() if key[0] in backends and key not in ran})
    return (
        [f"The files have lost {counted(len(gone), 'case')} that passed in the baseline, such as {gone[0]}."]
        if gone
        else []
    )


def _beyond_the_baseline(summary: Summary, baseline: "Baseline") -> list[str]:
    lines = [f"The baseline has no results of {each.id}." for each in summary.backends if not baseline.has(each.id)]
    # A wide pattern among the known failures can hide a new one.
    if new := sorted(each.case for each in summary.records if each.outcome == Outcome.known and baseline.passed(each)):
        lines.append(f"{counted(len(new), 'known failure')} passed in the baseline, such as {new[0]}.")
    return lines

"""One run's backends and settings. Both pytest and the commands check cases through it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from armnn_py.backends.registry import Backend, choose_backends
from armnn_py.conformance.comparison import Tolerance
from armnn_py.conformance.isolation import DEFAULT_TIMEOUT, IsolatedFactory
from armnn_py.conformance.known_failures import KnownFailures
from armnn_py.conformance.record import Outcome, Record
from armnn_py.conformance.result import LayerTestResult
from armnn_py.conformance.summary import Summary
from armnn_py.core.errors import BackendUnavailableError, InvalidArgumentError
from armnn_py.core.factory import WorkloadFactory

Check = Callable[[WorkloadFactory], LayerTestResult | None]
"""Gives None if it passed without a result to show."""


@dataclass
class Run:
    backend_names: Sequence[str] = ()
    tolerance: str = "strict"
    in_process: bool = False
    timeout: float = DEFAULT_TIMEOUT
    known_failures: Path | None = None
    update: bool = False
    """Bring the file of known failures up to date at the end."""

    def __post_init__(self) -> None:
        if not 0 < self.timeout < 1e6:
            raise InvalidArgumentError(f"the timeout must be a positive number of seconds, not {self.timeout}")
        if self.update and not self.known_failures:
            raise InvalidArgumentError("to update the known failures, name their file")
        self._known = self.known_failures and KnownFailures(self.known_failures, may_be_missing=self.update)
        self._started: dict[str, WorkloadFactory | BackendUnavailableError] = {}

    @property
    def backends(self) -> list[Backend]:
        # Unless named, looked up anew each time: a conftest.py may still register one.
        return self._named or choose_backends(())

    @cached_property
    def _named(self) -> list[Backend]:
        return choose_backends(tuple(self.backend_names)) if self.backend_names else []

    def start_named(self) -> list[WorkloadFactory]:
        """Raises BackendUnavailableError at once if a backend that was asked for cannot start."""
        return list(map(self.factory, self._named))

    def factory(self, backend: Backend) -> WorkloadFactory:
        if backend.id not in self._started:
            isolated = not self.in_process and backend.name != "CpuRef"
            try:
                self._started[backend.id] = IsolatedFactory(backend, self.timeout) if isolated else backend.start()
            except BackendUnavailableError as error:
                self._started[backend.id] = error
        if isinstance(started := self._started[backend.id], BackendUnavailableError):
            raise BackendUnavailableError(f"{backend.id} cannot start: {started}") from started
        return started

    def close(self) -> None:
        for factory in self._started.values():
            if isinstance(factory, IsolatedFactory):
                factory.close()
        self._started.clear()

    def check(self, backend: Backend, record: Record, check: Check) -> Exception | None:
        """Fill in the record, and return what the backend raised, if it did."""
        try:
            factory = self.factory(backend)
        except BackendUnavailableError as error:
            if backend.origin == "built-in" and not self._named:  # only these may be missing
                record.outcome, record.headline = str(Outcome.unavailable), str(error.__cause__)
                return None
            record.fill_error(error)
            return error

        record.device, record.conventions = str(factory.device), repr(factory.conventions)
        reason = self._known.reason_for(record) if self._known else None
        raised = None
        try:
            record.fill(check(factory))
        except Exception as error:
            record.fill_error(raised := error)
        if record.failed and reason is not None:
            record.outcome, record.known_reason = str(Outcome.known), reason
        return raised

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
        all_ids: Callable[[], tuple[Collection[str], Collection[str]]] = lambda: ((), ()),
    ) -> Summary:
        """`all_ids` gives the fixed and the fuzzed cases that a full run would have had."""
        self.close()
        summary = Summary(records, [backend.id for backend in self._named], self.tolerance)
        if self._known:
            stale = self._known.stale(records, *all_ids())
            if self.update:
                self._known.update(summary.groups, stale)
                added = sum(len(group.records) for group in summary.groups)
                summary.notes.append(f"{self._known.path}: {added} entries added, {len(stale)} removed.")
            else:
                summary.objections += [
                    f"{self._known.path}:{each.line}: this entry {why}." for each, why in stale.items()
                ]
        return summary

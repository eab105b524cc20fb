"""One run's backends and settings. Both pytest and the commands check cases through it."""

from collections.abc import Callable, Sequence

from armnn_py.backends.registry import Backend, choose_backends
from armnn_py.conformance.comparison import Tolerance
from armnn_py.conformance.record import Outcome, Record
from armnn_py.conformance.result import LayerTestResult
from armnn_py.conformance.summary import Summary
from armnn_py.core.errors import BackendUnavailableError
from armnn_py.core.factory import WorkloadFactory

Check = Callable[[WorkloadFactory], LayerTestResult]


class Run:
    def __init__(self, backend_names: Sequence[str] = (), tolerance: str = "strict") -> None:
        self.tolerance = Tolerance(tolerance)
        self._names = tuple(backend_names)
        self._started: dict[str, WorkloadFactory | BackendUnavailableError] = {}

    @property
    def backends(self) -> list[Backend]:
        """Looked up late, so that a conftest.py has had its chance to register one."""
        return choose_backends(self._names)

    def start_named(self) -> None:
        """Raises BackendUnavailableError at once if a backend that was asked for cannot start."""
        for backend in self.backends if self._names else ():
            self.factory(backend)

    def factory(self, backend: Backend) -> WorkloadFactory:
        if backend.id not in self._started:
            try:
                self._started[backend.id] = backend.start()
            except BackendUnavailableError as error:
                self._started[backend.id] = error
        if isinstance(started := self._started[backend.id], BackendUnavailableError):
            raise BackendUnavailableError(f"{backend.id} cannot start: {started}") from started
        return started

    def check(self, backend: Backend, record: Record, check: Check) -> None:
        """Fill in the record. What the backend raises is recorded, and then passed on."""
        try:
            factory = self.factory(backend)
            record.device, record.conventions = str(factory.device), repr(factory.conventions)
            record.fill(check(factory))
        except Exception as error:
            # Only our own backends may be missing from a run that named none.
            if backend.origin == "built-in" and not self._names and not record.device:
                record.outcome, record.headline = str(Outcome.unavailable), str(error.__cause__)
                return
            record.fill_error(error)
            raise

    def options(self, backend: Backend) -> list[str]:
        """The arguments that give another command this backend and these settings."""
        return ["--backend", backend.name, *["--tolerance", "armnn"] * (self.tolerance is Tolerance.armnn)]

    def summary(self, records: Sequence[Record]) -> Summary:
        return Summary(records, [backend.id for backend in self.backends if self._names], self.tolerance)

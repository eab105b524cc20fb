"""Tries a fuzz target's cases on a backend, and turns the first failure into a small case file."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

import hypothesis

from armnn_py.backends.registry import Backend
from armnn_py.core.conventions import Conventions
from armnn_py.core.errors import ArmnnError, UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.layer_type import LayerType
from armnn_py.executing.isolation import call_on
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import Tolerance
from armnn_py.judging.description import describe_case
from armnn_py.judging.record import LEFT_OUT, Outcome, Record
from armnn_py.judging.result import LayerTestResult
from armnn_py.judging.runner import run_case
from armnn_py.judging.shrinking import doubts, shrink
from armnn_py.layer_tests.cases import FuzzTarget
from armnn_py.layer_tests.laws import check_cast_laws
from armnn_py.layers.cast import CASTS
from armnn_py.running.run import Run

# Hypothesis only generates. Our own shrinker keeps to a time limit, and bears a backend that crashes or varies.
_SETTINGS = hypothesis.settings(
    hypothesis.settings.get_profile("default"),
    phases=[hypothesis.Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
_SHRINK_SECONDS = 10


@lru_cache(maxsize=1)  # backends take turns at one target
def _draw(target: FuzzTarget, examples: int, seed: str) -> list[Case]:
    drawn: list[Case] = []

    @hypothesis.seed(f"{target.name} {seed}")
    @hypothesis.settings(_SETTINGS, max_examples=examples + 1)
    @hypothesis.given(target.strategy)
    def collect(case: Case) -> None:
        drawn.append(case)

    collect()
    return drawn[1:] or drawn  # the first is always the simplest possible


@dataclass
class Fuzzer:
    run: Run
    backend: Backend
    target: FuzzTarget
    checked: int = 0
    """How many cases the backend supported."""
    left_out: list[int] = field(default_factory=list)
    """The sizes of those that were too large."""
    last_case: Case | None = None
    mismatch: LayerTestResult | None = None
    """The first, from the moment that it is seen."""

    def fuzz(self, factory: WorkloadFactory, examples: int, seed: str = "") -> LayerTestResult | None:
        """The first failure, or None. Raises what the backend raises, and UnsupportedLayerError if it took no case."""
        refusal = LEFT_OUT
        for case in _draw(self.target, examples, seed):
            if case.info.num_bytes > self.run.max_bytes:
                self.left_out.append(case.info.num_bytes)
                continue
            result = self._try(factory, case)
            if isinstance(case.descriptor, CASTS) and self.run.tolerance == Tolerance.strict:
                result = check_cast_laws(result, partial(self._try, factory))
            if not result.supported:
                refusal = result.execution.unsupported or ""
                continue
            self.checked += 1
            if not result.passed:
                self.last_case = result.case
                return result
        if not self.checked:
            raise UnsupportedLayerError(refusal)
        return None

    def _try(self, factory: WorkloadFactory, case: Case) -> LayerTestResult:
        self.last_case = case
        result = run_case(factory, case, tolerance=self.run.tolerance)
        if self.mismatch is None and result.supported and not result.passed:
            self.mismatch = result
        return result

    def save_as_found(self, record: Record, folder: Path) -> bool:
        """After Ctrl-C, which may have come between a mismatch and its record. Says whether there was one."""
        if self.mismatch is not None:
            record.fill(self.mismatch)
            self.run.settle(record)
            self._save(record, folder, self.mismatch.case)
        return self.mismatch is not None

    def save_failure(self, record: Record, folder: Path) -> None:
        """Shrink the case that failed, save it, and make the record tell of the small one."""
        if self.last_case is None:  # the backend did not start
            return
        case = self.last_case
        if record.outcome == Outcome.error:
            record.add_lines(describe_case(case, Conventions()))
        try:
            small = shrink(self.run.factory(self.backend), case, self.run.tolerance, _SHRINK_SECONDS)
            retry = Record(record.backend, record.layer, record.case)
            self.run.check(self.backend, retry, partial(self._try, case=small))
            if retry.failed:
                about = describe_case(small, Conventions()) if retry.outcome == Outcome.error else []
                record.add_lines([f"\nshrunk to: {retry.message}", *about, *doubts(record, retry)])
                case = small
        finally:  # also on Ctrl-C
            self._save(record, folder, case)
            self.last_case = self.mismatch = None

    def _save(self, record: Record, folder: Path, case: Case) -> None:
        from armnn_py.files.case_files import save_failure  # pydantic is slow to import

        try:
            path = save_failure(folder, record.backend, case)
        except OSError as error:
            record.add_lines([f"  not saved: {error}"])
        else:
            record.saved_as = str(path)
            record.command = self.run.command("replay", str(path), *self.run.options(self.backend))
            if self.target.layer_type is LayerType.Graph:
                record.add_lines([self._save_model(path, case)])

    def _save_model(self, beside: Path, case: Case) -> str:
        """In the format that the backend's runtime reads, or else as ONNX. Gives a line that says so."""
        from armnn_py.backends.adapters.model_files import model_format
        from armnn_py.layer_tests.model_reproducers import save_as_model

        try:
            factory = self.run.factory(self.backend)
            path = beside.with_suffix(call_on(factory, model_format) or ".onnx")
            save_as_model(path, case, factory.conventions)
        except (ArmnnError, OSError) as error:
            return f"  not saved as a model: {error}"
        return f"  as a model, with its inputs and expected outputs beside it: {path}"

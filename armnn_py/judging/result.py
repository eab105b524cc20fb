"""The outcome of one case on one backend."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, Shape
from armnn_py.executing.execution import Execution
from armnn_py.judging.case import Case, passes_on_zeros
from armnn_py.judging.comparison import Comparison
from armnn_py.judging.description import describe_case, describe_mismatch, indented
from armnn_py.judging.diagnosis import diagnose, inputs_behind_worst
from armnn_py.judging.diagnosis.evidence import FITS, Evidence, Finding
from armnn_py.judging.diagnosis.habits import Fit, fits_of
from armnn_py.reference.float_mode import ieee_arithmetic

_FINDINGS_SHOWN = 4


@dataclass(frozen=True, eq=False, repr=False)
class LayerTestResult:
    """The data and shapes are those of the first output that is wrong, or else of the first output."""

    case: Case
    backend_id: str
    conventions: Conventions
    execution: Execution
    comparisons: tuple[Comparison, ...] = ()
    problem: str = ""
    """What went wrong, other than the values."""
    broken_laws: str = ""
    peer_output: Array | None = None
    _run: Callable[[Case], "LayerTestResult"] | None = None
    """For a graph's diagnosis, which tries each of its layers alone."""

    @property
    def supported(self) -> bool:
        return self.execution.unsupported is None

    @property
    def passed(self) -> bool:
        """False for an unsupported layer too, since nothing was checked."""
        return (
            self.supported
            and not (self.problem or self.broken_laws)
            and not any(each.wrong_count for each in self.comparisons)
        )

    @cached_property
    def output_index(self) -> int:
        return next((index for index, each in enumerate(self.comparisons) if each.wrong_count), 0)

    @property
    def actual_data(self) -> Array | None:
        """None if the backend gave nothing."""
        if self.comparisons:
            return self.comparisons[self.output_index].actual
        given = self.execution.runs[0] if self.execution.runs else ()
        return given[0] if given else None

    @property
    def expected_data(self) -> Array:
        if self.peer_output is not None:
            return self.peer_output
        if self.comparisons:
            return self.comparisons[self.output_index].expected.value
        return self.case.expectations(self.conventions)[0].value

    @property
    def actual_shape(self) -> Shape | None:
        return None if self.actual_data is None else self.actual_data.shape

    @property
    def expected_shape(self) -> Shape:
        return self.case.info.output_infos[self.output_index].shape

    @property
    def zeros_would_pass(self) -> bool:
        """Whether the case is too weak to tell a backend from one that writes only zeros."""
        return bool(self.comparisons) and passes_on_zeros(self.case, (each.expected for each in self.comparisons))

    @cached_property
    def findings(self) -> list[Finding]:
        """What the backend appears to do, most telling first. Empty where the evidence supports nothing."""
        return diagnose(self._evidence, self._fits) if self._evidence else []

    @cached_property
    def _fits(self) -> list[Fit]:
        if not self._evidence or self.problem:
            return []
        return fits_of(self.case, self._evidence.conventions, self.comparisons)

    @cached_property
    def _evidence(self) -> Evidence | None:
        if not any(each.wrong_count for each in self.comparisons):
            return None
        conventions = self.conventions.in_force(self.case.descriptor, self.case.info)
        runs = [outputs[self.output_index] for outputs in self.execution.runs]
        return Evidence(self.case, conventions, self.output_index, self.comparisons, runs, self._run)

    @property
    def headline(self) -> str:
        """The verdict in a line."""
        if not self.supported:
            return f"unsupported: {self.execution.unsupported}"
        if self.passed or self.problem:
            return self.problem or "passed"
        shown = self.comparisons[self.output_index]
        laws = self.broken_laws and f"; laws broken: {self.broken_laws}"
        return f"{shown.wrong_count} of {shown.actual.size} elements are wrong{laws}"

    @property
    @ieee_arithmetic()
    def message(self) -> str:
        """The verdict with everything needed to understand it."""
        lines = [f"{self.backend_id}: {self.headline}", *describe_case(self.case, self.conventions)]
        for index, comparison in enumerate(self.comparisons):
            if comparison.wrong_count:
                lines += describe_mismatch(index, comparison)
        if self._evidence:
            lines += indented(inputs_behind_worst(self._evidence))
        lines += [
            f"  diagnosis: {finding.text}" for finding in self.findings[:_FINDINGS_SHOWN] if finding.weight > FITS
        ]
        return "\n".join(lines)

    def assert_passed(self) -> None:
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(self.message)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<LayerTestResult of {self.case.name} on {self.backend_id}: {self.headline}>"

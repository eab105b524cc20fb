"""What `armnn-py bench` prints."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean

from armnn_py.executing.worker import portable
from armnn_py.judging.case import Case
from armnn_py.judging.record import Outcome, Record
from armnn_py.reports.summary import commonest, counted
from armnn_py.reports.verdict import PlainResult
from armnn_py.timing.bench import Verdict
from armnn_py.timing.turns import Timing, three_digits

_TIME_WIDTH = len("1.00 ms +-100%")
_CELL_WIDTH = _TIME_WIDTH + len(" 1,234 times slower")
_FAILURES: dict[str, str] = {Outcome.mismatch: "WRONG", Outcome.error: "ERROR"}


def _in_words(speedup: float, other: str = "") -> str:
    """Such as "310 times slower", since nobody can read 0.00323 at a glance."""
    if (times := three_digits(max(speedup, 1 / speedup))) == "1.00":
        return "as fast" + f" as {other}" * bool(other)
    return f"{times} times {'faster' if speedup > 1 else 'slower'}" + f" than {other}" * bool(other)


class _Column:
    def __init__(self, label: str) -> None:
        self.label = label
        self.medians: dict[Case, float] = {}
        self.unsupported: Counter[str] = Counter()
        self.failures = 0
        self.examples: dict[str, str] = {}
        """The first failure of each layer."""

    def cell(self, case: Case, verdict: Verdict, repeat: str, first: "_Column") -> str:
        if isinstance(verdict, Timing):
            self.medians[case] = verdict.median
            if self is first or case not in first.medians:
                return str(verdict)
            return f"{verdict!s:{_TIME_WIDTH}} {_in_words(first.medians[case] / verdict.median)}"

        record = Record(self.label, str(case.layer_type), case.name)
        if isinstance(verdict, Exception):
            record.fill_error(portable(verdict))
        else:  # to diagnose a large output takes seconds
            record.fill(verdict, diagnoses=record.layer not in self.examples)
        if not record.checked:
            self.unsupported[record.headline] += 1
            return "unsupported"
        self.failures += 1
        self.examples.setdefault(record.layer, f"{record.message}\n  repeat: {repeat}")
        return _FAILURES[record.outcome]

    def notes(self, first: "_Column") -> list[str]:
        lines = []
        ratios = [first.medians[case] / median for case, median in self.medians.items() if case in first.medians]
        if ratios and self is not first:
            comparison, cases = _in_words(geometric_mean(ratios), first.label), counted(len(ratios), "case")
            lines.append(f"{self.label} is {comparison}, by the geometric mean of {cases}.")
        lines += [f"{self.label}: {line}" for line in commonest(self.unsupported, "case", " ")]
        if self.failures:
            lines.append(f"{self.label} failed {counted(self.failures, 'case')}.")
        return lines if self.medians or not self.failures else [*lines, f"Nothing was timed on {self.label}."]


class BenchTable:
    """Shows each row as it comes, so that a run which is cut short has still told something."""

    def __init__(self, labels: Sequence[str], widest_case: int, show: Callable[[str], None]) -> None:
        self._columns, self._show = list(map(_Column, labels)), show
        self._widths = [max(widest_case, len("case")), *(max(len(label), _CELL_WIDTH) for label in labels)]
        self.results: list[PlainResult] = []
        show("")
        self._show_row("case", *labels)
        self._show_row(*("-" * width for width in self._widths))

    def _show_row(self, *cells: str) -> None:
        self._show("  ".join(map(str.ljust, cells, self._widths)).rstrip())

    def add(self, case: Case, verdicts: Mapping[str, Verdict], repeats: Mapping[str, str]) -> None:
        """`repeats` holds each backend's command for this case alone."""
        first = self._columns[0]
        cells = [each.cell(case, verdicts[each.label], repeats[each.label], first) for each in self._columns]
        self._show_row(case.name, *cells)
        for column, cell in zip(self._columns, cells, strict=True):
            self.results.append(PlainResult(case.name, cell in _FAILURES.values(), column.label, cell != "unsupported"))

    def conclude(self) -> None:
        for column in self._columns:
            for example in column.examples.values():
                self._show(f"\n{example}")
        self._show("")
        if any(column.medians for column in self._columns):
            self._show("Medians, with half the distance between the quartiles.")
        for column in self._columns:
            for line in column.notes(self._columns[0]):
                self._show(line)

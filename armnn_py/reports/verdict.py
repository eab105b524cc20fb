"""The one place that says whether a command has succeeded."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

STOPPED = "The run stopped before its end."
NOT_RUN = "not run, since the backend kept crashing or hanging in this layer and type (see --max-crashes)"
Key = tuple[str, str]
"""The ids of a backend and of a case."""


class Result(Protocol):
    @property
    def backend(self) -> str: ...

    @property
    def case(self) -> str: ...

    @property
    def failed(self) -> bool: ...

    @property
    def is_evidence(self) -> bool:
        """False if it says nothing about the backend's values, as when the case was declined."""


class PlainResult(NamedTuple):
    """For a command that keeps no Record."""

    case: str
    failed: bool
    backend: str = ""
    is_evidence: bool = True


class Verdict:
    """A success if the run ended, every selected case has a result, something was checked, and nothing failed.

    Each of the `named` backends must have been checked, and not just any.
    """

    def __init__(
        self, results: Sequence[Result], selected: Iterable[Key], named: Collection[str] = (), *, stopped: bool = False
    ) -> None:
        self.stopped, self._results = stopped, results
        self.checked = {result.backend for result in self._telling() if result.is_evidence}
        """The backends about which the run says something."""
        self.objections = [STOPPED] if stopped else [*self._missing(Counter(selected)), *self._idle(named)]
        """Why the run must not count as a success, even if no case failed."""

    def _telling(self) -> Sequence[Result]:
        return self._results

    def _missing(self, selected: Counter[Key]) -> Iterable[str]:
        if missing := selected - Counter((result.backend, result.case) for result in self._results):
            example = " on ".join(filter(None, reversed(min(missing))))
            yield f"{missing.total()} of {selected.total()} selected cases did not run, such as {example}."

    def _idle(self, named: Collection[str]) -> Iterable[str]:
        if idle := [backend for backend in named if backend not in self.checked]:
            yield f"Nothing was checked on {', '.join(idle)}."
        elif not self.checked:
            yield "Nothing was checked."

    @property
    def succeeded(self) -> bool:
        return not self.objections and not any(result.failed for result in self._results)

    def lines(self) -> list[str]:
        """What a command prints last."""
        return self.objections

"""What a run keeps of each check: plain data, so that it can travel between processes."""

import re
import shlex
from dataclasses import dataclass, field, replace
from enum import auto
from functools import lru_cache
from typing import Any, NamedTuple

from armnn_py.core.enums import NamedEnum
from armnn_py.core.errors import BackendError, UnsupportedLayerError
from armnn_py.judging.case import Case
from armnn_py.judging.diagnosis import hints_for
from armnn_py.judging.diagnosis.habits import is_exact, ruled_out_by
from armnn_py.judging.picture import Picture, picture_of
from armnn_py.judging.result import LayerTestResult
from armnn_py.judging.traits import kinds_of_data, profile_of
from armnn_py.reference.width import is_too_wide

CONTRACT = "(contract)"
"""In place of a layer, for the checks of a factory's behaviour that judge no layer's arithmetic."""
LEFT_OUT = "every case that was drawn is larger than --max-bytes"


class Outcome(NamedEnum):
    passed = auto()
    mismatch = auto()
    error = auto()
    regressed = auto()
    """It passed in the baseline, and is now unsupported."""
    known = auto()
    """A mismatch or an error that the file of known failures lists."""
    unsupported = auto()
    unavailable = auto()
    """The backend was not named, and cannot start."""
    not_run = auto()
    """The backend had crashed too often in this layer and type."""


class Mismatch(NamedTuple):
    """Wrong values that no single case's result shows."""

    headline: str
    message: str
    findings: list[tuple[str, float]]


class Pass(NamedTuple):
    """What a record tells of a case that passed. None of it depends on the backend's outputs."""

    traits: dict[str, str]
    lacks_rule: str
    unspecified: int
    zeros_would_pass: bool
    is_too_wide: bool
    rules_out: list[tuple[str, str | int]]
    is_exact: bool

    @classmethod
    def of(cls, result: LayerTestResult) -> "Pass":
        case, comparisons = result.case, result.comparisons
        outputs = zip(comparisons, case.info.output_infos, strict=False)
        return cls(
            _kinds_of_data(case),
            comparisons[0].expected.lacks_rule if comparisons else "",
            sum(each.unspecified_count for each in comparisons),
            result.zeros_would_pass,
            case._is_graph and any(is_too_wide(each.expected.accepted, info) for each, info in outputs),
            ruled_out_by(case, comparisons[0]) if comparisons else [],
            bool(comparisons) and is_exact(comparisons[0]),
        )


@dataclass
class Record:
    backend: str
    layer: str
    case: str
    outcome: str = str(Outcome.error)
    headline: str = ""
    message: str = ""
    command: str = ""
    """It repeats this check alone."""
    findings: list[tuple[str, float]] = field(default_factory=list)
    """Each cause, with its weight."""
    traits: dict[str, str] = field(default_factory=dict)
    known_reason: str = ""
    unspecified: int = 0
    zeros_would_pass: bool = False
    device: str = ""
    conventions: str = ""
    picture: Picture | None = None
    saved_as: str = ""
    """The file that holds the failing case, if it was drawn at random."""
    excusable: bool = True
    """False for an error that is not about the case, which no known failure stands for."""
    before_settling: dict[str, Any] = field(default_factory=dict)
    """The fields that the known failures or the baseline have changed."""
    cpu: str = ""
    """The flags of the machine that ran it."""
    is_missing: bool = False
    """Whether the error is that a board brought no result back."""
    features: list[str] = field(default_factory=list)
    """Those that the case needs. Once it has been checked, only those that the backend lacks."""
    measures: str = ""
    """As JSON, which takes a fraction of the memory and is read only if the layer has failures."""
    size: int = 0
    """The elements of all its tensors."""
    terms: int = 1
    """Of the sum behind each output element."""
    fits: list[tuple[dict[str, str | int], bool]] = field(default_factory=list)
    """If it failed: each further convention under which it would pass, and whether it would then still be sharp."""
    rules_out: list[tuple[str, str | int]] = field(default_factory=list)
    """If it passed: the settings under which it would not."""
    is_exact: bool = False
    """If it passed: whether most elements had only one right value."""
    lacks_rule: str = ""
    """Why it was held to the real-valued bound, although the backend declares integer rules."""
    is_too_wide: bool = False
    """If it is a graph that passed: whether the range of some output had grown too wide to judge it."""
    drawn_type: str = ""
    """If it is a fuzz target, which has no traits until it fails: the type of its first input."""

    @property
    def failed(self) -> bool:
        return self.outcome in (Outcome.mismatch, Outcome.error, Outcome.regressed)

    @property
    def checked(self) -> bool:
        return self.outcome not in (Outcome.unsupported, Outcome.unavailable, Outcome.not_run)

    @property
    def is_left_out(self) -> bool:
        """Whether it is one of the run's limits, and not the backend, that declined it."""
        is_too_large = self.outcome == Outcome.unsupported and self.headline.endswith(LEFT_OUT)
        return is_too_large or self.outcome == Outcome.not_run

    @property
    def is_evidence(self) -> bool:
        """A crash or a missing result shows no value, so to excuse them all must not make a run pass."""
        return self.checked and self.before_settling.get("outcome") != Outcome.error

    @property
    def can_be_listed(self) -> bool:
        """Whether --update may write it down. A result is as likely to be missing because the copying failed."""
        return self.excusable and not self.is_missing

    @property
    def why_unchecked(self) -> str:
        return f"unable to start: {self.headline}" if self.outcome == Outcome.unavailable else self.headline

    def describe(self, case: Case) -> None:
        """Do this before the check, so that even a crash is filed under its type and traits."""
        vars(self).update(_profile(case)._asdict(), features=sorted(case.features))

    def place(self, device: str, conventions: str, cpu: str = "") -> None:
        self.device, self.conventions, self.cpu = _encodable(device), conventions, cpu

    def fill(self, result: LayerTestResult | Pass | Mismatch | None, diagnoses: bool = True) -> None:
        if isinstance(result, LayerTestResult) and not self.traits:
            vars(self).update(_profile(result.case)._asdict())
        if isinstance(result, LayerTestResult) and result.passed:
            result = Pass.of(result)
        if isinstance(result, Mismatch):
            self.outcome = str(Outcome.mismatch)
            self.headline, self.message, self.findings = result
        elif isinstance(result, LayerTestResult):
            self._fill_unpassed(result, diagnoses)
        else:
            self.outcome = self.headline = str(Outcome.passed)
            if result:
                vars(self).update(result._asdict(), traits=self.traits | result.traits)

    def _fill_unpassed(self, result: LayerTestResult, diagnoses: bool) -> None:
        if result.supported:
            self.traits = self.traits | _kinds_of_data(result.case)
        self.headline = _encodable(result.headline)
        self.lacks_rule = result.comparisons[0].expected.lacks_rule if result.comparisons else ""
        if not result.supported:
            self.outcome = str(Outcome.unsupported)
        elif not diagnoses:
            self.outcome = str(Outcome.mismatch)
        else:
            self.outcome, self.message = str(Outcome.mismatch), result.message
            self.findings = [(finding.cause, finding.weight) for finding in result.findings]
            self.findings += [_cause_of(result.problem)] * bool(result.problem)
            self.fits = [(dict(settings), bool(is_sharp)) for settings, is_sharp in result._fits]
            if result.comparisons and (shown := result.comparisons[result.output_index]).wrong_count:
                self.picture = picture_of(shown, hints_for(result.case).axis_names())

    def fill_error(self, error: BaseException) -> None:
        if isinstance(error, UnsupportedLayerError):
            self.outcome, self.headline = str(Outcome.unsupported), _encodable(f"unsupported: {error}")
            return
        text = str(error) if isinstance(error, BackendError) and str(error) else f"{type(error).__name__}: {error}"
        self.outcome, self.headline = str(Outcome.error), _encodable(text.splitlines()[0])
        self.message = _encodable("\n".join([f"{self.backend}: {text}", *getattr(error, "__notes__", ())]))
        self.findings = [_cause_of(self.headline)]

    def add_lines(self, lines: list[str]) -> None:
        self.message = _encodable("\n".join([self.message, *lines]))

    def excuse(self, reason: str) -> None:
        self._settle(outcome=str(Outcome.known), known_reason=reason)

    def regress(self, baseline: str) -> None:
        headline = f"passed in the baseline, but is now {self.why_unchecked}"
        self._settle(
            outcome=str(Outcome.regressed),
            headline=headline,
            message=f"{self.backend}: {headline}",
            findings=[_cause_of(headline)],
            command=f"{self.command} --baseline {shlex.quote(baseline)}",
        )

    def _settle(self, **changes: Any) -> None:
        self.before_settling = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)

    def unsettled(self) -> "Record":
        return replace(self, **self.before_settling, before_settling={})


def _encodable(text: str) -> str:
    """A backend's text may hold lone surrogates, which neither a terminal nor pytest-xdist takes."""
    return text.encode(errors="backslashreplace").decode()


# Backends take turns at one case.
_profile, _kinds_of_data = lru_cache(maxsize=1)(profile_of), lru_cache(maxsize=1)(kinds_of_data)


def _cause_of(text: str) -> tuple[str, float]:
    """The text without the figures that differ from case to case. A time limit and a status are not among them."""
    return re.sub(r"[\[(][-\d, ]*[\])]|(?<!status )\b\d{2,}\b(?![.\d]* s \(see )", "…", text)[:200], 2.0


def command_line(*words: str) -> str:
    return shlex.join(["armnn-py", *words])

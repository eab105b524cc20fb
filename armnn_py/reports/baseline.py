"""An earlier JSON report, read for what passed in it."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.files.json_input import checked, inside, parse
from armnn_py.judging.record import Outcome, Record
from armnn_py.reports.as_json import FORMAT
from armnn_py.reports.summary import Summary
from armnn_py.reports.verdict import Key

PASSED_ONCE = Outcome.passed, Outcome.regressed


class _Backend(BaseModel, strict=True, extra="ignore"):
    cases: dict[str, dict[str, str]]


class _Report(BaseModel, strict=True, extra="ignore"):
    format: int
    selection: str = ""
    backends: dict[str, _Backend]
    watched: dict[str, dict[str, list[str]]] = {}


class Pass(NamedTuple):
    backend: str
    selection: str
    """That of the run in which it passed."""
    case: str


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path = path
        with inside(f"baseline {path}"):
            document = parse(path, FORMAT, dict)
            if not isinstance(document, dict) or "backends" not in document:
                raise InvalidArgumentError("is not a report; --report FILE.json writes one")
            report = checked(_Report, document)
            passes = [
                Pass(name, report.selection, case)
                for name, backend in report.backends.items()
                for cases in backend.cases.values()
                for case, outcome in cases.items()
                if Outcome(outcome) in PASSED_ONCE
            ]
        passes += [
            Pass(name, selection, case)
            for name, selections in report.watched.items()
            for selection, cases in selections.items()
            for case in cases
        ]
        self.passes = {key_of(each): each for each in passes}
        self._backends = {name.lower() for name in (*report.backends, *report.watched)}

    def has(self, backend: str) -> bool:
        return backend.lower() in self._backends

    def passed(self, record: Record) -> bool:
        return key_of(record) in self.passes


def key_of(check: Record | Pass) -> Key:
    return check.backend.lower(), check.case.lower()


def still_watched(summary: Summary, baseline: Baseline | None, replaced: Baseline | None) -> dict[str, Any]:
    """The earlier passes that this run's report does not show, as its field `watched`.

    A finished run without a baseline accepts what it finds, and that its selection has lost cases.
    """
    kept = dict(replaced.passes) if replaced else {}
    if baseline is None and not summary.stopped:
        ran = {key_of(each) for each in summary.records if not each.is_left_out}
        backends = {name.lower() for name in summary.by_backend}
        not_run = {key_of(each) for each in summary.records if each.outcome == Outcome.not_run}
        kept = {
            key: each
            for key, each in kept.items()
            if key in not_run or (key not in ran and not (key[0] in backends and each.selection == summary.selection))
        }
    kept |= baseline.passes if baseline else {}
    shown = {key_of(each) for each in summary.records if each.outcome in PASSED_ONCE}
    shown -= {key_of(each) for each in summary.records if each.outcome not in PASSED_ONCE}  # two cases of one name
    watched: dict[str, dict[str, list[str]]] = {}
    for each in sorted(kept[key] for key in kept.keys() - shown):
        watched.setdefault(each.backend, {}).setdefault(each.selection, []).append(each.case)
    return watched

"""An earlier JSON report, read for what passed in it."""

from pathlib import Path

from pydantic import BaseModel

from armnn_py.conformance.files.json_input import checked, inside, parse
from armnn_py.conformance.record import Outcome, Record
from armnn_py.conformance.reports.as_json import FORMAT
from armnn_py.core.errors import InvalidArgumentError


class _Backend(BaseModel, strict=True, extra="ignore"):
    cases: dict[str, dict[str, str]]


class _Report(BaseModel, strict=True, extra="ignore"):
    format: int
    backends: dict[str, _Backend]


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path = path
        with inside(f"baseline {path}"):
            document = parse(path, FORMAT, dict)
            if not isinstance(document, dict) or "backends" not in document:
                raise InvalidArgumentError("is not a report; --report FILE.json writes one")
            # A case that regressed there had passed before, so a report can be the next baseline and forget nothing.
            self._passed = {
                name.lower(): {
                    case.lower()
                    for cases in backend.cases.values()
                    for case, outcome in cases.items()
                    if Outcome(outcome) in (Outcome.passed, Outcome.regressed)
                }
                for name, backend in checked(_Report, document).backends.items()
            }

    def has(self, backend: str) -> bool:
        return backend.lower() in self._passed

    def passed(self, record: Record) -> bool:
        return record.case.lower() in self._passed.get(record.backend.lower(), ())

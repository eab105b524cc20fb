"""An author's list of the cases that are known to fail. docs/ci.md gives the format."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path

from armnn_py.conformance.grouping import Group
from armnn_py.conformance.record import Outcome, Record
from armnn_py.core.errors import InvalidArgumentError

_SECTION = re.compile(r"\[\s*([^\]]+?)\s*\]\s*(#.*)?")
_ENTRY = re.compile(r"([^#]+?)\s*#\s*(\S.*)")


@dataclass(frozen=True)
class Entry:
    line: int
    backend: str | None
    """In lower case, like the pattern. None for every backend."""
    pattern: str
    reason: str

    @property
    def is_exact(self) -> bool:
        return escape(self.pattern) == self.pattern

    def covers(self, backend: str) -> bool:
        return self.backend in (None, backend.lower())


class KnownFailures:
    def __init__(self, path: Path, *, may_be_missing: bool = False) -> None:
        self.path = path
        try:
            self._lines = path.read_text("utf-8-sig").splitlines() if path.exists() or not may_be_missing else []
        except OSError as error:
            raise InvalidArgumentError(f"{path}: {error.strerror}") from None
        except UnicodeError:
            raise InvalidArgumentError(f"{path}: is not UTF-8 text") from None
        self.entries = list(self._parse())
        # A file written from a run holds thousands of exact ids, so those are looked up and not searched.
        self._exact: defaultdict[str, list[Entry]] = defaultdict(list)
        self._patterns: list[Entry] = []
        for entry in self.entries:
            (self._exact[entry.pattern] if entry.is_exact else self._patterns).append(entry)

    def _parse(self) -> Iterable[Entry]:
        backend = None
        for number, line in enumerate(map(str.strip, self._lines), 1):
            if section := _SECTION.fullmatch(line):
                backend = section[1].lower()
            elif entry := _ENTRY.fullmatch(line):
                yield Entry(number, backend, entry[1].lower(), entry[2])
            elif line and not line.startswith("#"):
                raise InvalidArgumentError(f"{self.path}:{number}: {line!r:.100} needs a reason: PATTERN  # reason")

    def _matching(self, case: str) -> list[Entry]:
        case = case.lower()
        return self._exact.get(case, []) + [entry for entry in self._patterns if fnmatchcase(case, entry.pattern)]

    def reason_for(self, record: Record) -> str | None:
        return next((entry.reason for entry in self._matching(record.case) if entry.covers(record.backend)), None)

    def stale(
        self, records: Sequence[Record], fixed_ids: Collection[str], random_ids: Collection[str]
    ) -> dict[Entry, str]:
        """The entries that this run proves needless, with why.

        An entry is left alone if some of its cases did not run. Fuzzing that finds nothing proves nothing.
        """
        outcomes = {(each.backend, each.case): each.outcome for each in records if each.outcome != Outcome.unavailable}
        backends = {backend for backend, _ in outcomes}
        cases: defaultdict[Entry, list[str]] = defaultdict(list)
        for case in {*fixed_ids, *random_ids, *(record.case for record in records)}:
            for entry in self._matching(case):
                cases[entry].append(case)

        found = {}
        for entry in self.entries:
            covered = [backend for backend in backends if entry.covers(backend)]
            seen = {
                outcomes.get((backend, case)) for backend in covered for case in cases[entry] if case not in random_ids
            }
            fails = any(outcomes.get((backend, case)) == Outcome.known for backend in covered for case in cases[entry])
            if covered and fixed_ids and not cases[entry]:
                found[entry] = "matches no case"
            elif seen and None not in seen and not fails:
                found[entry] = "no longer fails"
        return found

    def update(self, groups: Sequence[Group], stale: Collection[Entry]) -> None:
        """Drop the stale entries and add the new failures by exact id. Every other line stays as it is."""
        dropped = {entry.line for entry in stale}
        lines = [line for number, line in enumerate(self._lines, 1) if number not in dropped]
        for group in groups:
            reason = " ".join(group.cause.split())
            lines += [*[""] * bool(lines), f"[{group.backend}]"]
            lines += [
                f"{escape(case).replace('#', '?')}  # {reason}"
                for case in sorted({each.case for each in group.records})
            ]
        self.path.write_text("".join(f"{line}\n" for line in lines), "utf-8")

"""An author's list of the cases that are known to fail. docs/ci.md gives the format."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from glob import escape
from itertools import product
from pathlib import Path

from armnn_py.conformance.grouping import Group
from armnn_py.conformance.record import Outcome, Record
from armnn_py.core.errors import InvalidArgumentError

_FAILING = (Outcome.mismatch, Outcome.error, Outcome.known)
_SECTION = re.compile(r"\[\s*([^][*?]+?)\s*\]\s*(#.*)?")
_UNWRITABLE = re.compile(r"#|[^\S ]|^ | $")  # in a case's name, what an entry cannot hold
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
        self._lines: list[str] = []
        self._newline = "\n"
        try:
            with path.open(encoding="utf-8-sig") as file:
                self._lines = [line.removesuffix("\n") for line in file]
                self._newline = "\r\n" if file.newlines == "\r\n" else "\n"
        except OSError as error:
            if not (may_be_missing and isinstance(error, FileNotFoundError)):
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
        self, records: Sequence[Record], fixed_ids: Collection[str], random_ids: Collection[str], complete: bool = True
    ) -> dict[Entry, str]:
        """The entries that this run proves needless, with why. If `complete`, no other case exists than these.

        An entry is left alone if some of its cases did not run. Fuzzing that finds nothing proves nothing,
        and nor does a backend that never started, or CpuRef, which cannot fail.
        """
        backends = {record.backend for record in records if record.device} - {"CpuRef"}
        ran = {(record.backend, record.case) for record in records}
        failing = {(each.backend, each.case) for each in records if each.outcome in _FAILING}
        cases: defaultdict[Entry, list[str]] = defaultdict(list)
        for case in {*fixed_ids, *random_ids, *(record.case for record in records)}:
            for entry in self._matching(case):
                cases[entry].append(case)

        found = {}
        for entry in self.entries:
            covered = list(filter(entry.covers, backends))
            checks = set(product(covered, cases[entry]))
            fixed = {(backend, case) for backend, case in checks if case not in random_ids}
            if covered and fixed_ids and complete and not checks:
                found[entry] = "matches no case"
            # Without the ids, nobody knows what else a pattern stands for.
            elif fixed and fixed <= ran and not checks & failing and (fixed_ids or entry.is_exact):
                found[entry] = "no longer fails"
        return found

    def update(self, groups: Sequence[Group], stale: Collection[Entry]) -> int:
        """Drop the stale entries and add the new failures by exact id. Gives how many were added."""
        new: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for group in groups:
            for record in group.records:
                if record.outcome in _FAILING:
                    new[group.backend][_UNWRITABLE.sub("?", escape(record.case))] = " ".join(group.cause.split())

        sections = self._sections_without({entry.line for entry in stale})
        for backend, reasons in new.items():
            own = [lines for name, lines in sections if name == backend.lower()]
            if not own:
                last = sections[-1][1]
                last += [""] * bool(last and last[-1].strip())
                own = [[f"[{backend}]"]]
                sections.append((backend.lower(), own[0]))
            # After its last entry, since a comment further down is likely to be about the next section.
            end = max(index for index, line in enumerate(own[-1], 1) if line.partition("#")[0].strip())
            own[-1][end:end] = [f"{case}  # {reason}" for case, reason in sorted(reasons.items())]

        lines = [line for name, lines in sections if not (name and _is_empty(lines)) for line in lines]
        if new or stale or not self.path.exists():
            text = "\n".join(lines).rstrip("\n")
            self.path.write_text(text and f"{text}\n", "utf-8", errors="backslashreplace", newline=self._newline)
        return sum(map(len, new.values()))

    def _sections_without(self, dropped: Collection[int]) -> list[tuple[str | None, list[str]]]:
        sections: list[tuple[str | None, list[str]]] = [(None, [])]
        for number, line in enumerate(self._lines, 1):
            if section := _SECTION.fullmatch(line.strip()):
                sections.append((section[1].lower(), []))
            if number not in dropped:
                sections[-1][1].append(line)
        return sections


def _is_empty(section: list[str]) -> bool:
    """Entries hold a # as comments do."""
    return not any("#" in line for line in section)

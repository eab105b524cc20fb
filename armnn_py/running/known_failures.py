"""An author's list of the cases that are known to fail. docs/reference/known-failures.md gives the format."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase, translate
from glob import escape
from itertools import product
from pathlib import Path

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.judging.record import Outcome, Record
from armnn_py.reports.grouping import Group
from armnn_py.running.conditions import Conditions, Place
from armnn_py.system.files import locked, write_text

_FAILING = (Outcome.mismatch, Outcome.error, Outcome.known)
_SECTION = re.compile(r"\[\s*([^][*?]+?)\s*\]\s*(?:(?:when|if)\s+([^#]+?)\s*)?(#.*)?", re.IGNORECASE)
_UNWRITABLE = re.compile(r"#|[^\S ]|^ | $")  # in a case's name, what an entry cannot hold
_ENTRY = re.compile(r"([^#]+?)\s*#\s*(\S.*)")
_ROUND = re.compile(r"(?<=-fuzz)-.+-\d+$")  # what --fuzz adds to its target's id
_OPT_IN = re.compile(r"-sweep-[0-9a-f]{8}$|-giant-")


@dataclass(frozen=True)
class Section:
    backend: str | None = None
    """In lower case. None for every backend."""
    when: str = ""
    conditions: Conditions = field(default_factory=Conditions, compare=False)

    def is_for(self, backend: str) -> bool:
        return self.backend in (None, backend.lower())

    def covers(self, record: Record) -> bool:
        return self.is_for(record.backend) and self.conditions.hold_in(Place(record.device, record.cpu))


@dataclass(frozen=True)
class Entry:
    line: int = field(compare=False)
    """Another run may move it while this one is under way."""
    section: Section
    pattern: str
    """In lower case."""
    reason: str

    @property
    def is_exact(self) -> bool:
        return escape(self.pattern) == self.pattern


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
        self._any_pattern = re.compile("|".join(translate(entry.pattern) for entry in self._patterns))

    def _parse(self) -> Iterable[Entry]:
        section = Section()
        for number, line in enumerate(map(str.strip, self._lines), 1):
            try:
                if heading := _SECTION.fullmatch(line):
                    section = Section(heading[1].lower(), heading[2] or "", Conditions(heading[2] or ""))
                elif entry := _ENTRY.fullmatch(line):
                    yield Entry(number, section, entry[1].lower(), entry[2])
                elif line and not line.startswith("#"):
                    raise InvalidArgumentError(f"{line!r:.100} needs a reason: PATTERN  # reason")
            except InvalidArgumentError as error:
                raise InvalidArgumentError(f"{self.path}:{number}: {error}") from None

    def _matching(self, case: str) -> list[Entry]:
        """A fuzz target's entries stand for its further rounds too."""
        found = []
        for name in dict.fromkeys([case.lower(), _ROUND.sub("", case.lower())]):
            found += self._exact.get(name, [])
            if self._any_pattern.match(name):
                found += [entry for entry in self._patterns if fnmatchcase(name, entry.pattern)]
        return found

    def reason_for(self, record: Record) -> str | None:
        return next((entry.reason for entry in self._matching(record.case) if entry.section.covers(record)), None)

    def _witnesses(self, records: Sequence[Record]) -> dict[Section, set[tuple[str, str]]]:
        """The backends and cases that ran where each section applies.

        A backend that never started proves nothing, and nor does CpuRef, which cannot fail, or a case that was not run.
        """
        started = [record for record in records if record.device and record.backend != "CpuRef"]
        started = [record for record in started if record.outcome != Outcome.not_run]
        return {
            section: {(record.backend, record.case) for record in started if section.covers(record)}
            for section in {entry.section for entry in self.entries}
        }

    def left_aside(self, records: Sequence[Record]) -> int:
        """How many entries are for a backend of this run, but for another machine or version."""
        backends, witnesses = {record.backend for record in records if record.device}, self._witnesses(records)
        aside = {each for each, ran in witnesses.items() if each.when and not ran and any(map(each.is_for, backends))}
        return sum(entry.section in aside for entry in self.entries)

    def doubted(self, records: Sequence[Record]) -> list[Entry]:
        """The entries that this run might prove needless: their backend ran, and none of their cases failed."""
        witnesses = self._witnesses(records)
        needed = {
            entry
            for record in records
            if record.outcome in _FAILING
            for entry in self._matching(record.case)
            if entry.section.covers(record)
        }
        return [entry for entry in self.entries if entry not in needed and witnesses[entry.section]]

    def stale(
        self,
        doubted: Sequence[Entry],
        records: Sequence[Record],
        fixed_ids: Collection[str],
        random_ids: Collection[str],
        complete: bool = True,
    ) -> dict[Entry, str]:
        """The doubted entries that this run proves needless, with why. If `complete`, no other case exists than these.

        An entry is left alone if some of its cases did not run. Fuzzing that finds nothing proves nothing.
        """
        ran = self._witnesses(records)
        backends = {section: {backend for backend, _ in checks} for section, checks in ran.items()}
        cases: defaultdict[Entry, list[str]] = defaultdict(list)
        for case in {*fixed_ids, *random_ids, *(record.case for record in records)} if doubted else ():
            for entry in self._matching(case):
                cases[entry].append(case)

        found = {}
        for entry in doubted:
            fixed = [case for case in cases[entry] if _ROUND.sub("", case) not in random_ids]
            # Few runs have sweeps or giant cases, so these decide only for an entry that stands for nothing else.
            decisive = [case for case in fixed if not _OPT_IN.search(case)] or fixed
            checks = set(product(backends[entry.section], decisive))
            if fixed_ids and complete and not cases[entry] and "-fuzz-" not in entry.pattern:  # rounds have no end
                found[entry] = "matches no case"
            # Without the ids, nobody knows what else a pattern stands for.
            elif checks and checks <= ran[entry.section] and (fixed_ids or entry.is_exact):
                found |= {entry: "no longer fails"} if entry.section.conditions.is_certain else {}
        return found

    def update(self, groups: Sequence[Group], stale: Collection[Entry]) -> int:
        """Drop the stale entries and add the new failures by exact id. Gives how many were added."""
        with locked(self.path):  # and read again, since another run may have changed the file
            return KnownFailures(self.path, may_be_missing=True)._rewrite(groups, stale)

    def _rewrite(self, groups: Sequence[Group], stale: Collection[Entry]) -> int:
        dropped = {entry.line for entry in self.entries if entry in stale}
        new: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for group in groups:
            for record in group.records:
                if record.outcome in _FAILING and record.can_be_listed and not self.reason_for(record):
                    pattern = _UNWRITABLE.sub("?", escape(_ROUND.sub("", record.case)))
                    new[group.backend][pattern] = " ".join(group.reason.split())

        sections = self._sections_without(dropped)
        for backend, reasons in new.items():
            own = [lines for name, lines in sections if name == backend.lower()]  # only those with no condition
            if not own:
                last = sections[-1][1]
                last += [""] * bool(last and last[-1].strip())
                own = [[f"[{backend}]"]]
                sections.append((backend.lower(), own[0]))
            # After its last entry, since a comment further down is likely to be about the next section.
            end = max(index for index, line in enumerate(own[-1], 1) if line.partition("#")[0].strip())
            own[-1][end:end] = [f"{case}  # {reason}" for case, reason in sorted(reasons.items())]

        lines = [line for name, lines in sections if not (name and _is_empty(lines)) for line in lines]
        if new or dropped or not self.path.exists():
            text = "\n".join(lines).rstrip("\n")
            write_text(self.path, text and f"{text}\n".replace("\n", self._newline))
        return sum(map(len, new.values()))

    def _sections_without(self, dropped: Collection[int]) -> list[tuple[str | None, list[str]]]:
        sections: list[tuple[str | None, list[str]]] = [(None, [])]
        for number, line in enumerate(self._lines, 1):
            if heading := _SECTION.fullmatch(line.strip()):
                sections.append((heading[0] if heading[2] else heading[1].lower(), []))
            if number not in dropped:
                sections[-1][1].append(line)
        return sections


def _is_empty(section: list[str]) -> bool:
    """Entries hold a # as comments do."""
    return not any("#" in line for line in section)

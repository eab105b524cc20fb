"""Stops a layer and type in which a backend keeps crashing, since each crash costs a restart and a hang much more."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from armnn_py.core.errors import BackendUnavailableError, ConnectionLostError, InvalidArgumentError
from armnn_py.judging.record import Outcome, Record
from armnn_py.reports.cut_short import layer_and_type
from armnn_py.reports.verdict import Key
from armnn_py.system.last_words import is_ending, is_silence

_CRASHES_PER_HANG = 5


class CrashLimit:
    """Only the crashes of earlier cases stop a case, so that to run some cases ahead of their turn changes nothing."""

    def __init__(self, most: int) -> None:
        if most < 0:
            raise InvalidArgumentError(f"the most crashes must be a positive number, or 0 for no limit, not {most}")
        self._most = most
        self._turns: dict[Key, int] = {}
        self._crashes: defaultdict[tuple[str, str, str], dict[int, str]] = defaultdict(dict)
        """For each backend, layer and type: the cause at each turn."""
        self._last_turn: dict[tuple[str, str, str], int] = {}

    def set_order(self, checks: Iterable[Key]) -> None:
        """Without this, it is the order in which they come."""
        self._turns = {check: turn for turn, check in enumerate(checks)}

    def _turn(self, record: Record) -> int:
        return self._turns.setdefault((record.backend, record.case), len(self._turns))

    def stops(self, record: Record) -> bool:
        """Whether this check is not to run. The record needs only its ids and its input's type."""
        turn = self._turn(record)
        return bool(self._last_turn) and turn > self._last_turn.get(_kernel(record), turn)

    def has_stopped(self, backend_id: str) -> bool:
        """In any layer and type."""
        return any(backend == backend_id for backend, *_ in self._last_turn)

    def count(self, record: Record, raised: BaseException | None) -> None:
        """The record is settled, so a known failure is no error any more."""
        if not self._most or record.outcome != Outcome.error:
            return
        is_lost = isinstance(raised, ConnectionLostError | BackendUnavailableError)  # it needs another start, too
        if not (is_lost or is_ending(record.headline) or is_silence(record.headline)):
            return
        crashes = self._crashes[_kernel(record)]
        crashes[self._turn(record)], _ = record.findings[0]
        counts: Counter[str] = Counter()
        for turn, cause in sorted(crashes.items()):
            counts[cause] += _CRASHES_PER_HANG if is_silence(cause) else 1
            if counts[cause] >= self._most:
                self._last_turn[_kernel(record)] = turn
                return


def _kernel(record: Record) -> tuple[str, str, str]:
    return record.backend, *layer_and_type(record)

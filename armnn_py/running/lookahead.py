"""Sends workers their next cases, so that they compute while this process judges and pytest reports."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from armnn_py.backends.registry import Backend
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.features import lacking
from armnn_py.executing.isolation import IsolatedFactory
from armnn_py.executing.requests import Request
from armnn_py.judging.case import Case
from armnn_py.judging.record import Pass
from armnn_py.judging.result import LayerTestResult
from armnn_py.judging.runner import execute_ahead, execute_case, execution_from, run_case
from armnn_py.running.case_cache import CaseCache, HeldCase
from armnn_py.running.own_checks import Lister, OwnChecks
from armnn_py.running.run import Run

Turn = tuple[Backend, Case] | None
"""None for any other test, which nothing overtakes. So each backend meets everything in pytest's order."""
_MOST_AHEAD = 64
_NO_PLACE = -_MOST_AHEAD - 1  # nothing is within reach of it
_LARGEST_HELD = 32 * 10**6  # bytes. A larger case is alone in memory, and would crowd thousands out of the cache.


class Lookahead:
    def __init__(self, run: Run, turns: Sequence[Turn], lister: Lister) -> None:
        self._run, self._turns, self._cache = run, turns, CaseCache()
        self._places = {(turn[0].id, turn[1]): place for place, turn in enumerate(turns) if turn}
        self._unsent = 0
        """The first place that is yet to be dealt with."""
        self._requests: dict[int, tuple[Request, HeldCase]] = {}
        """Each is judged by the very inputs that it was sent, since a user's case may draw others each time."""
        self._held: dict[Case, HeldCase] = {}
        own = [turn for turn in turns if turn and turn[0].name == "CpuRef" and _can_be_held(turn[1])]
        self._own = OwnChecks(own[0][0], [case for _, case in own], lister) if own and not run.in_process else None

    def close(self) -> None:
        if self._own:
            self._own.close()

    def check(self, backend: Backend, case: Case, factory: WorkloadFactory) -> LayerTestResult | Pass:
        """The verdict of `run_case`."""
        while self._held and (earliest := next(iter(self._held))) is not case:
            del self._held[earliest]
        if not _can_be_held(case):
            return run_case(factory, case, tolerance=self._run.tolerance)
        held, place = self._hold(case), self._places.get((backend.id, case), _NO_PLACE)
        self._send_from(place)
        if backend.name == "CpuRef" and self._own and (passed := self._own.pass_of(case)):
            return passed
        request, held = self._requests.pop(place, (None, held))
        if request and request.wait():
            execution = execution_from(request, cast(IsolatedFactory, factory), case)
        else:
            if request:  # an earlier case ended the worker
                self._requests = {at: each for at, each in self._requests.items() if not each[0].is_lost}
                self._unsent = place
            execution = execute_case(factory, case, held.inputs, lambda: held.prepare(factory.conventions))
        self._send_from(place + 1)
        return held.judge(factory, execution, self._run.tolerance)

    def _hold(self, case: Case) -> HeldCase:
        if case not in self._held:
            self._held[case] = HeldCase(case, self._cache)
        return self._held[case]

    def _send_from(self, place: int) -> None:
        self._unsent = max(self._unsent, place)
        while self._unsent < min(place + _MOST_AHEAD, len(self._turns)) and self._can_pass(self._unsent):
            self._unsent += 1

    def _can_pass(self, place: int) -> bool:
        """Sends this turn's case if its worker can take it now. True if it has, or if there is nothing to send."""
        if (turn := self._turns[place]) is None or not _can_be_held(turn[1]):
            return False
        backend, case = turn
        held, factory = self._hold(case), self._run.started(backend)
        if not isinstance(factory, IsolatedFactory):
            return factory is not None
        if place in self._requests or lacking(case.features, factory.features):
            return True
        if not self._run.crash_limit.has_stopped(backend.id):
            with suppress(Exception):  # data that cannot be made is an error of that case, in its own turn
                if request := execute_ahead(factory, case, held.inputs):
                    self._requests[place] = request, held
        return place in self._requests


def _can_be_held(case: Case) -> bool:
    return type(case) is Case and case.info.num_bytes <= _LARGEST_HELD

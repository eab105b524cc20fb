"""Checks CpuRef on another core. It keeps no state, so a worker that is given only ids can run far ahead."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby

from armnn_py.backends.registry import Backend
from armnn_py.core.errors import ArmnnError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.layer_type import LayerType
from armnn_py.executing.execution import execute
from armnn_py.executing.isolation import IsolatedFactory
from armnn_py.executing.requests import Request
from armnn_py.judging.case import Case
from armnn_py.judging.record import Pass
from armnn_py.running.case_cache import CaseCache, HeldCase, is_ours

Lister = Callable[[LayerType], Sequence[Case]]
"""A function of a module, which gives all of a layer's cases."""
_WORTH_LISTING = 500  # cases of one layer, since the worker has to list them all again
_BATCH = 32


class OwnChecks:
    def __init__(self, cpu_ref: Backend, cases: Sequence[Case], lister: Lister) -> None:
        counts = Counter(case.layer_type for case in cases)
        taken = [case for case in cases if counts[case.layer_type] >= _WORTH_LISTING and is_ours(case)]
        self._lister, self._unsent, self._awaited = lister, deque(_batches(taken)), set(taken)
        self._sent: deque[tuple[Sequence[Case], Request]] = deque()
        self._passes: dict[Case, Pass | None] = {}
        self._worker: IsolatedFactory | None = None
        with suppress(ArmnnError):
            self._worker = IsolatedFactory(cpu_ref) if taken else None
        self._send()

    def pass_of(self, case: Case) -> Pass | None:
        """None unless the worker has passed it. The caller then checks it, and so has all that a failure needs."""
        while case in self._awaited and self._sent:
            batch, request = self._sent.popleft()
            self._awaited.difference_update(batch)
            with suppress(ArmnnError):
                self._passes.update(zip(batch, request.answer(), strict=True) if request.wait() else ())
            self._send()
        return self._passes.pop(case, None)

    def _send(self) -> None:
        while self._unsent and self._worker:
            layer, names = self._unsent[0][0].layer_type, [case.name for case in self._unsent[0]]
            if not (request := self._worker.send_ahead(_check, self._lister, layer, names)):
                return
            self._sent.append((self._unsent.popleft(), request))

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def _batches(cases: Sequence[Case]) -> Iterator[Sequence[Case]]:
    for _, group in groupby(cases, lambda case: case.layer_type):
        alike = list(group)
        yield from (alike[start : start + _BATCH] for start in range(0, len(alike), _BATCH))


_workers_cache = cache(CaseCache)


@cache
def _by_name(lister: Lister, layer: LayerType) -> dict[str, Case]:
    return {case.name: case for case in lister(layer)}


def _check(factory: WorkloadFactory, lister: Lister, layer: LayerType, names: Sequence[str]) -> list[Pass | None]:
    verdicts = []
    for case in map(_by_name(lister, layer).__getitem__, names):
        held = HeldCase(case, _workers_cache())
        verdicts.append(held.judge(factory, execute(factory, case.descriptor, case.info, held.inputs()), "strict"))
    return [each if isinstance(each, Pass) else None for each in verdicts]

"""Runs several workloads of one layer, in the orders in which a backend's caches and scratch memory go wrong."""

import gc
import sys
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory, checked_outputs
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.executing.execution import junk, prepare

_REPEATS = 6
_THREADS, _ROUNDS = 4, 3


class Job(NamedTuple):
    descriptor: Descriptor
    info: WorkloadInfo
    inputs: Sequence[Array]


class Step(NamedTuple):
    job: int
    when: str
    outputs: tuple[Array, ...]


class _Live:
    """A workload with its inputs in place."""

    def __init__(self, factory: WorkloadFactory, job: Job) -> None:
        self._factory, self._descriptor, self._info = factory, job.descriptor, job.info
        self._workload, self._queue = prepare(factory, job.descriptor, job.info)
        self._write(job.inputs)

    def _write(self, inputs: Sequence[Array]) -> None:
        for handle, array in zip(self._queue.inputs, inputs, strict=True):
            handle.write(array.copy())

    def renew(self, inputs: Sequence[Array]) -> None:
        """Another workload, whose handles get the same memory back. Like any, it is made before they are allocated."""
        old = weakref.ref(self._workload)
        del self._workload
        if old() is not None:  # it must be gone, since it may take its weights to be constant
            gc.collect()
        for handle in reversed((*self._queue.inputs, *self._queue.outputs)):  # the last released is the first reused
            handle.release()
        self._workload, self._queue = prepare(self._factory, self._descriptor, self._info)
        self._write(inputs)

    def execute(self, into_nan: bool = False) -> None:
        for handle in self._queue.outputs:
            filler, data_type = junk(handle.info, 0), handle.info.data_type
            has_nan = into_nan and data_type.is_float and data_type.format.has_nan
            handle.write(np.full_like(filler, np.nan) if has_nan else filler)
        self._workload.execute()

    def read(self) -> tuple[Array, ...]:
        return checked_outputs([np.array(handle.read()) for handle in self._queue.outputs], self._info)

    def run(self, into_nan: bool = False) -> tuple[Array, ...]:
        self.execute(into_nan)
        return self.read()


def swap_constants(factory: WorkloadFactory, jobs: Sequence[Job]) -> list[Step]:
    """The two jobs differ only in their data. Each runs at addresses of its own, and then one at the other's."""
    lives = [_Live(factory, job) for job in jobs]
    steps = [Step(index, "after a workload with other constants", live.run()) for index, live in enumerate(lives)]
    lives[0].renew(jobs[1].inputs)
    return [*steps, Step(1, "with its constants where an earlier workload had others", lives[0].run())]


def take_turns(factory: WorkloadFactory, jobs: Sequence[Job]) -> list[Step]:
    """No output is read until all have run, so one that lies in shared memory shows too."""
    lives, steps = [_Live(factory, job) for job in jobs], []
    for order in (lives, lives[:-1]):  # the last has just run, with nothing after it
        for live in order:
            live.execute()
        steps += [
            Step(index, "while it takes turns with other workloads", live.read()) for index, live in enumerate(order)
        ]
    return steps


def grow_and_shrink(factory: WorkloadFactory, jobs: Sequence[Job]) -> list[Step]:
    """The first job is the small one. The backend may decline the others."""
    steps = [Step(0, "after workloads of other shapes", _Live(factory, jobs[0]).run())]
    for index, job in enumerate(jobs[1:], 1):
        with suppress(UnsupportedLayerError):
            steps.append(Step(index, "after a workload of a smaller shape", _Live(factory, job).run()))
    if len(steps) == 1:
        raise UnsupportedLayerError("no larger shape is supported")
    return [*steps, Step(0, "after a workload of a larger shape", _Live(factory, jobs[0]).run())]


def repeat(factory: WorkloadFactory, jobs: Sequence[Job]) -> list[Step]:
    """The usual junk is finite, so a kernel that adds zero times its old output gets away with it."""
    live = _Live(factory, jobs[0])
    steps = [Step(0, "in some of several executions with the same input", live.run()) for _ in range(_REPEATS)]
    return [*steps, Step(0, "when its output held NaN beforehand", live.run(into_nan=True))]


def run_on_threads(factory: WorkloadFactory, jobs: Sequence[Job]) -> list[Step]:
    """The threads share out the jobs. Were all to have the same data, it could cross between them unseen."""
    together = threading.Barrier(_THREADS)

    def work(thread: int) -> list[Step]:
        index, steps = thread % len(jobs), []
        try:
            together.wait()
            live = _Live(factory, jobs[index])
            for _ in range(_ROUNDS):
                together.wait()
                steps.append(Step(index, "while other threads run the same layer", live.run()))
        except threading.BrokenBarrierError:  # another thread has the error
            pass
        except BaseException:
            together.abort()
            raise
        return steps

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)  # or else a small kernel in Python would end before any other thread had a turn
    try:
        with ThreadPoolExecutor(_THREADS) as pool:
            return [step for steps in pool.map(work, range(_THREADS)) for step in steps]
    finally:
        sys.setswitchinterval(interval)

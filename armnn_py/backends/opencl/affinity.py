"""Keeps PoCL's threads on different cores.

They sleep between kernels, and Linux often wakes two on one core, which doubles the time of a short kernel.
Waking another core slows the tiniest kernels by a fifth, so the threads stay free until larger work is repeated.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pyopencl as cl

from armnn_py.backends.opencl.device import Device
from armnn_py.backends.opencl.plan import CHECKING_EXECUTIONS

_BYTES_WORTH_TWO_CORES = 2**17
_started: list[int] = []


@contextmanager
def noting_threads() -> Iterator[None]:
    """PoCL starts its threads when its devices are first listed."""
    before = _threads()
    yield
    _started.extend(thread for thread in _threads() if thread not in before)


def spread_threads_if_due(device: Device, executions: int, buffers: Sequence[cl.Buffer]) -> None:
    """For work on these buffers that has been executed so often."""
    is_large = executions == CHECKING_EXECUTIONS and sum(each.size for each in buffers) >= _BYTES_WORTH_TWO_CORES
    if is_large and device.is_pocl_cpu:
        _spread(device.info.max_compute_units)


def _spread(threads: int) -> None:
    """Deals this process's cores out among the threads. Every core is dealt, so several processes crowd none."""
    if not _started:
        return
    cores = sorted(os.sched_getaffinity(0))
    hands = min(threads, len(cores))
    for turn, thread in enumerate(_started):
        with suppress(OSError):  # it has ended, or a sandbox forbids this
            if thread in _threads() and os.sched_getaffinity(thread) == set(cores):  # else the user has placed it
                os.sched_setaffinity(thread, cores[turn % hands :: hands])
    _started.clear()


def _threads() -> list[int]:
    """Oldest first. Only Linux lists them."""
    try:
        return [int(each.name) for each in Path("/proc/self/task").iterdir()]
    except OSError:
        return []

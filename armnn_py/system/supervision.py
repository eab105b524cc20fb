"""Keeps a command's exit status out of the reach of whatever is loaded into it.

A backend's file is imported into the command's own process, and with --in-process its kernels run there too. It
could end that process with status 0 at any time. So the command runs in the child of a keeper, which exits with 0
only if the command has announced that status.
"""

import ctypes
import faulthandler
import mmap
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path
from typing import NoReturn

from armnn_py.system.keeper import HAS_KEEPERS, split, stop_signals
from armnn_py.system.last_words import MOST_BYTES, ending, last_lines, silence

_GRACE_SECONDS = 10  # to end by itself, after the verdict or after SIGTERM
_ECHO_SECONDS = 1  # a terminal's signal comes twice: directly, and passed on by the keeper
_LONGEST_TASK = 400


class _Board(ctypes.Structure):
    """Memory that the command writes and its keeper reads."""

    _fields_ = (
        ("task", ctypes.c_char * _LONGEST_TASK),
        ("limit", ctypes.c_double),
        ("deadline", ctypes.c_double),
        ("has_status", ctypes.c_bool),
        ("status", ctypes.c_int),
    )


class _Supervisor:
    def __init__(self) -> None:
        self.board = _Board.from_buffer(mmap.mmap(-1, ctypes.sizeof(_Board)))
        self.board.deadline = inf
        self.stack_file = os.memfd_create("stack")
        self._last_moment = inf
        self._is_late = False
        split(self._must_end, self._finish)
        self.pid = os.getpid()
        self._interrupted_at = -inf
        for number in stop_signals():
            signal.signal(number, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        if time.monotonic() > self._interrupted_at + _ECHO_SECONDS:
            self._interrupted_at = time.monotonic()
            raise KeyboardInterrupt

    def _must_end(self, child: int, received: int | None) -> bool:
        if received:
            os.kill(child, received)
        if received and received != signal.SIGINT:  # Ctrl-C may be meant for a debugger
            self._last_moment = min(self._last_moment, time.monotonic() + _GRACE_SECONDS)
        self._is_late |= time.monotonic() > min(self.board.deadline, self._last_moment)
        return self._is_late

    def _finish(self, status: int) -> NoReturn:
        board, task = self.board, self.board.task.decode(errors="ignore")
        if board.has_status and (board.status or not status or self._is_late):
            os._exit(board.status)
        if self._last_moment < inf:
            what = "the run was stopped by a signal"
        elif self._is_late:
            what = f"the backend {silence(board.limit)}"
        elif status > 0 and not task and not board.has_status:  # as pytest ends after bad usage
            os._exit(status)
        else:
            what = f"the backend {ending(status)}" if task else f"the run {ending(status)}, which is not its verdict"
        lines = [f"\nerror: {what}{f', {task}' if task else ''}", *last_lines(os.pread(self.stack_file, MOST_BYTES, 0))]
        with suppress(OSError):
            os.write(2, "\n".join([*lines, ""]).encode(errors="backslashreplace"))
        os._exit(1)


_supervisor: _Supervisor | None = None


def supervise() -> None:
    """Call it first of all: a process cannot be split once it has threads, or has loaded a driver."""
    global _supervisor
    if HAS_KEEPERS and _supervisor is None and threading.active_count() == 1 and not _is_traced():
        _supervisor = _Supervisor()


def is_supervised() -> bool:
    return _supervisor is not None


def leave() -> None:
    """For a fork of the command that is to do other work."""
    global _supervisor
    _supervisor = None
    for number in stop_signals():
        signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)


def _is_traced() -> bool:
    """gdb would stay with the keeper, and miss the crash."""
    status = Path("/proc/self/status")
    return status.exists() and bool(re.search(rb"TracerPid:\s*[1-9]", status.read_bytes()))


def announce(status: int) -> None:
    """The command has ended. A failure cannot be taken back."""
    if _supervisor and _supervisor.pid == os.getpid():  # and not a helper that a backend has forked
        with suppress(OSError, ValueError, AttributeError):
            sys.stdout.flush()  # a pager may take longer than the grace
        board = _supervisor.board
        board.status = status or board.status
        board.has_status, board.deadline = True, time.monotonic() + _GRACE_SECONDS


@contextmanager
def watched(task: str, limit: float | None = None) -> Iterator[None]:
    """For a backend's code that runs in this process. If that dies or takes too long, the error ends in `task`.

    Where these are nested, the outermost task and the innermost limit count.
    """
    if _supervisor is None:
        yield
        return
    faulthandler.enable(_supervisor.stack_file)
    board = _supervisor.board
    before = board.task, board.deadline
    board.task = board.task or task.encode(errors="backslashreplace")[:_LONGEST_TASK]
    if limit:
        board.limit, board.deadline = limit, time.monotonic() + limit
    try:
        yield
    finally:
        board.task, board.deadline = before

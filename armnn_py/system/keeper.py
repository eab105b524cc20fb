"""Splits a process in two. The child does the work, and the keeper sees to it that nothing outlives the child.

The keeper adopts every orphan among its descendants, so even a helper that has detached itself is found.
Only Linux offers that.
"""

import ctypes
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

HAS_KEEPERS = sys.platform == "linux"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_TICK_SECONDS = 0.1


def _signal_when_parent_dies(number: signal.Signals) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)


def stop_signals() -> list[signal.Signals]:
    """Without those that the process was told to ignore, as by nohup."""
    every = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    return [each for each in every if signal.getsignal(each) is not signal.SIG_IGN]


def split(must_end: Callable[[int, int | None], bool], finish: Callable[[int], NoReturn]) -> None:
    """Returns only in the child.

    The keeper asks `must_end` several times a second, with the child's id and any signal that has come.
    `finish` gets the child's exit status, or its signal as a negative number.
    """
    for stream in (sys.stdout, sys.stderr):
        if stream:
            stream.flush()
    strangers = _children()  # such as the `tee` of a shell's `> >(tee log)`
    awaited = {signal.SIGCHLD, *stop_signals()}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    if not (child := os.fork()):
        _signal_when_parent_dies(signal.SIGKILL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return

    ended, status = 0, 0
    while ended != child:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if not ended:
            came = signal.sigtimedwait(awaited, _TICK_SECONDS)
            if must_end(child, came.si_signo if came and came.si_signo != signal.SIGCHLD else None):
                os.kill(child, signal.SIGKILL)
    while orphans := _children() - strangers:  # each one's own children come to us in turn
        for orphan in orphans:
            try:
                os.kill(orphan, signal.SIGKILL)
                os.waitpid(orphan, 0)
            except PermissionError:  # it runs as another user
                strangers.add(orphan)
    finish(os.waitstatus_to_exitcode(status))


def _children() -> set[int]:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:  # as nearly always, which spares the import
        return set()
    import psutil

    return {child.pid for child in psutil.Process().children()}

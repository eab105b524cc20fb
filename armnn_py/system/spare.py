"""A child that is forked early and waits, so that it need not repeat its parent's imports when it is wanted."""

import atexit
import ctypes
import faulthandler
import gc
import io
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from armnn_py.system import supervision

_UNBUFFERED = 2  # _IONBF
_TICK_SECONDS = 0.005


class Spare:
    """To its parent, it is like a Popen of `python -u -X faulthandler` in a new session, with three pipes."""

    def __init__(self, program: Callable[[], None]) -> None:
        """Only a process that has no threads and has loaded no driver may do this. The child never returns from it."""
        self._surroundings, self._reaping = _surroundings(), threading.Lock()
        self.returncode: int | None = None
        (its_input, our_input), (our_output, its_output), (self.errors, its_errors) = (os.pipe() for _ in range(3))
        gc.freeze()  # so that neither process copies pages only to collect nothing in them
        if not (pid := os.fork()):
            _become(program, [its_input, its_output, its_errors])
        for each in (its_input, its_output, its_errors):
            os.close(each)
        self.pid, self.stdin, self.stdout = pid, os.fdopen(our_input, "wb"), os.fdopen(our_output, "rb")
        atexit.register(self._dismiss)

    def wake(self) -> bool:
        """Whether it now runs its program. It does not if a new process would inherit anything else than it has."""
        with suppress(OSError):
            if _surroundings() == self._surroundings:
                self.stdin.write(json.dumps(list(map(str, sys.path))).encode() + b"\n")
                self.stdin.flush()
                atexit.unregister(self._dismiss)
                return True
        return False

    def _dismiss(self) -> None:
        with suppress(OSError):
            if os.waitpid(self.pid, os.WNOHANG) == (0, 0):  # in a fork of ours this raises, and so spares it
                self.kill()
                self.wait()

    def wait(self, timeout: float | None = None) -> int:
        started = time.monotonic()
        while (status := self._poll()) is None:
            if timeout is not None and time.monotonic() > started + timeout:
                raise subprocess.TimeoutExpired("the worker", timeout)
            time.sleep(_TICK_SECONDS)
        return status

    def _poll(self) -> int | None:
        with self._reaping:
            if self.returncode is None:
                try:
                    ended, status = os.waitpid(self.pid, os.WNOHANG)
                except ChildProcessError:  # SIGCHLD is ignored, and the status lost
                    ended, status = self.pid, 0
                self.returncode = os.waitstatus_to_exitcode(status) if ended else None
            return self.returncode

    def terminate(self) -> None:
        self._send(signal.SIGTERM)

    def kill(self) -> None:
        self._send(signal.SIGKILL)

    def _send(self, number: signal.Signals) -> None:
        with self._reaping:
            if self.returncode is None:
                os.kill(self.pid, number)


def _surroundings() -> tuple[object, ...]:
    """What a conftest.py or a backend's file may change for the processes that start after it."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return variables, Path.cwd(), os.sched_getaffinity(0), Path("/proc/self/limits").read_bytes()


def _become(program: Callable[[], None], streams: list[int]) -> NoReturn:
    os.setsid()
    supervision.leave()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for number in [int(each.name) for each in Path("/proc/self/fd").iterdir()]:
        if number >= len(streams):
            with suppress(OSError):  # that of the listing itself
                os.close(number)
    if not (path := io.FileIO(0, closefd=False).readline()):  # unbuffered, since the rest is for the program
        os._exit(0)
    sys.path[:] = json.loads(path)
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(io.FileIO(number, "w", closefd=False), errors="backslashreplace", write_through=True)
        for number in (1, 2)
    )
    c = ctypes.CDLL(None)
    c.setvbuf(ctypes.c_void_p.in_dll(c, "stdout"), None, _UNBUFFERED, ctypes.c_size_t(0))
    faulthandler.enable()
    program()
    sys.exit(0)

"""How a worker's process starts and ends. This imports no NumPy, so that a template can warm up while we do."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from math import inf

from armnn_py.core.errors import BackendUnavailableError
from armnn_py.executing import DEFAULT_TIMEOUT
from armnn_py.system.keeper import HAS_KEEPERS
from armnn_py.system.template import Fork, Template, TemplateError

# For a system without templates. -u keeps C's printf from being lost.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from armnn_py.executing.worker import serve; serve()"
Process = subprocess.Popen[bytes] | Fork
_template: Template | None = None


def prepare_workers() -> Callable[[], None]:
    """The imports that every worker needs. They take a second, and load no driver."""
    from armnn_py.executing.worker import serve
    from armnn_py.layers import public_names

    import_module("armnn_py.executing.isolation")  # the first requests are functions of this
    public_names()
    return serve


def start_template(*, is_a_fork: bool = False) -> None:
    """Ahead of the first worker. Only a command that has loaded nothing of the user's may make it a fork of itself."""
    if HAS_KEEPERS and not (_template and _template.is_current):
        with suppress(TemplateError):  # the first worker will try again, and report it
            _new_template(is_a_fork)


def _new_template(is_a_fork: bool = False) -> Template:
    global _template
    _template = Template(prepare_workers, is_a_fork=is_a_fork)
    return _template


def new_process() -> tuple[Process, int]:
    """With the pipe to which it prints."""
    if not HAS_KEEPERS:
        return _new_interpreter()
    try:
        fork = _fork_of(_template) or _new_template().fork(DEFAULT_TIMEOUT)
    except TemplateError as error:
        raise BackendUnavailableError(str(error)) from error
    return fork, fork.errors


def _fork_of(template: Template | None) -> Fork | None:
    with suppress(TemplateError):  # something has killed it
        return template.fork(DEFAULT_TIMEOUT) if template and template.is_current else None
    return None


def _new_interpreter() -> tuple[Process, int]:
    reading, writing = os.pipe()
    process = subprocess.Popen(
        [sys.executable, "-u", "-X", "faulthandler", "-c", _PROGRAM, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=writing,
        start_new_session=True,  # so that whatever the backend starts can be ended with it
    )
    os.close(writing)
    return process, reading


class Watchdog:
    """Kills a process at its deadline. A timer for each request would cost as much as a small case."""

    def __init__(self, process: Process) -> None:
        self.deadline, self.has_fired = inf, False
        threading.Thread(target=self._watch, args=(process,), daemon=True).start()

    def _watch(self, process: Process) -> None:
        while process.returncode is None and not self.has_fired:
            time.sleep(0.1)
            if time.monotonic() > self.deadline:
                self.has_fired = True
                kill(process)


def kill(process: Process) -> None:
    if HAS_KEEPERS:  # a keeper that was killed could not end the backend's children
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def shut_down(process: Process) -> None:
    try:
        for stream in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):
                stream.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)  # an idle worker ends by itself, and so runs its exit handlers
    finally:
        kill(process)
        process.wait()

"""A process that has done a program's imports and waits. Each fork of it runs the program, and starts at once.

It never runs the user's code or loads a driver, since PoCL hangs in a fork of a process that has loaded it.
Each fork runs under a keeper, so only Linux offers this.
"""

import ctypes
import faulthandler
import gc
import importlib
import io
import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from typing import NoReturn

from armnn_py.system import keeper, supervision
from armnn_py.system.last_words import MOST_BYTES, last_lines

Prepare = Callable[[], Callable[[], None]]
"""A function of a module, which does the imports and gives the program."""
_UNBUFFERED = 2  # _IONBF
_TICK_SECONDS = 0.25
_PARTING_SECONDS = 0.05
_LINE = 3  # the descriptor on which a template, or a fork's keeper, hears from its owner
_NO_START = "its process did not start"
_NUMBER = b"%12d"
_FLEETING = re.compile(r"PYTEST_.*|LINES|COLUMNS")  # pytest and readline set these, and no import reads them
_NEW_INTERPRETER = (
    "import sys; sys.path[:] = sys.argv[2:]; from {} import {} as prepare; "
    "from armnn_py.system.template import serve_forks; serve_forks(prepare, int(sys.argv[1]))"
)


class TemplateError(Exception):
    """It gave no fork."""


class Template:
    def __init__(self, prepare: Prepare, *, is_a_fork: bool = False) -> None:
        """It warms up in the background, as a new interpreter.

        Only a process that has no threads and has loaded no driver may make it a fork of itself, which is quicker.
        """
        self._surroundings, owner = _surroundings(), os.getpid()
        # Plain numbers, since a fork that ends would close an object's, when that has become another file's.
        line, its_line = (each.detach() for each in socket.socketpair())
        nothing, printed = os.open(os.devnull, os.O_RDONLY), os.memfd_create("template")
        pid = (_fork if is_a_fork else _spawn)(prepare, [nothing, printed, printed, its_line])
        os.close(nothing)
        os.close(its_line)
        self._line, self._printed = socket.socket(fileno=line), io.FileIO(printed)
        weakref.finalize(self, _dismiss, pid, owner, self._line, self._printed)

    @property
    def is_current(self) -> bool:
        """False if a new process would now inherit anything else than it has."""
        return _surroundings() == self._surroundings

    def fork(self, timeout: float) -> "Fork":
        line, its_line = socket.socketpair()
        (its_input, our_input), (our_output, its_output), (errors, its_errors) = (os.pipe() for _ in range(3))
        try:
            with its_line, io.FileIO(its_input), io.FileIO(its_output, "w"), io.FileIO(its_errors, "w"):
                socket.send_fds(self._line, [b"f"], [its_input, its_output, its_errors, its_line.fileno()])
            line.settimeout(timeout)
            line.sendall(json.dumps([list(map(str, sys.path)), _variables(fleeting=True)]).encode() + b"\n")
            pid = int(line.recv(len(_NUMBER % 0)))
        except BaseException as error:
            for each in (line.detach(), our_input, our_output, errors):
                os.close(each)
            if not isinstance(error, OSError | ValueError):
                raise
            said = last_lines(os.pread(self._printed.fileno(), MOST_BYTES, 0))
            raise TemplateError("\n".join([_NO_START, *said])) from error
        return Fork(pid, line, our_input, our_output, errors)


class Fork:
    """It is like a Popen of `python -u -X faulthandler` in a new session, with three pipes.

    `pid` is its keeper's, which SIGTERM tells to end it and all that it has started.
    """

    def __init__(self, pid: int, line: socket.socket, stdin: int, stdout: int, errors: int) -> None:
        self.pid, self.stdin, self.stdout, self.errors = pid, os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb"), errors
        self.returncode: int | None = None
        self._line, self._listening = line, threading.Lock()

    def wait(self, timeout: float | None = None) -> int:
        if self._listening.acquire(timeout=-1 if timeout is None else timeout):
            try:
                self._listen(timeout)
            finally:
                self._listening.release()
        if self.returncode is None:
            raise subprocess.TimeoutExpired("the worker", timeout or 0)
        return self.returncode

    def _listen(self, timeout: float | None) -> None:
        if self.returncode is None and _is_readable(self._line.fileno(), timeout):
            with self._line:  # a keeper that was killed says nothing
                self.returncode = int(self._line.recv(len(_NUMBER % 0)) or -signal.SIGKILL)

    def terminate(self) -> None:
        self._send(signal.SIGTERM)

    def kill(self) -> None:
        self._send(signal.SIGKILL)

    def _send(self, number: signal.Signals) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
            return  # it has ended, and its id may be another's by now
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)


def _is_readable(descriptor: int, seconds: float | None) -> bool:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(None if seconds is None else 1000 * seconds))


def _variables(*, fleeting: bool) -> dict[str, str]:
    """C's own list, since `os.environ` misses what a library has set."""
    entries = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
    found = (os.fsdecode(each).partition("=") for each in takewhile(bool, (entries[index] for index in count())))
    return {name: value for name, _, value in found if name and bool(_FLEETING.fullmatch(name)) == fleeting}


def _surroundings() -> tuple[object, ...]:
    """What a conftest.py or a backend's file may change for the processes that start after it."""
    folder, limits = Path().stat(), Path("/proc/self/limits").read_bytes()
    rights = re.findall(rb"(?m)^(?:Umask|Uid|Gid|Groups):.*", Path("/proc/self/status").read_bytes())
    share = os.sched_getaffinity(0), os.getpriority(os.PRIO_PROCESS, 0)
    return os.getpid(), _variables(fleeting=False), folder.st_dev, folder.st_ino, limits, rights, share


def _spawn(prepare: Prepare, streams: list[int]) -> int:
    code = _NEW_INTERPRETER.format(prepare.__module__, prepare.__name__)
    arguments = [sys.executable, "-c", code, str(os.getpid()), *map(str, sys.path)]
    above = max(streams) + _LINE + 1  # by way of these, since a stream may have another's future number
    moves = [(stream, above + number) for number, stream in enumerate(streams)]
    moves += [(above + number, number) for number in range(len(streams))]
    actions = [(os.POSIX_SPAWN_DUP2, *move) for move in moves]
    try:
        return os.posix_spawn(sys.executable, arguments, _variables(fleeting=False), file_actions=actions)
    except OSError as error:
        raise TemplateError(f"{_NO_START}: {error}") from error


def _fork(prepare: Prepare, streams: list[int]) -> int:
    owner = os.getpid()
    prepare()  # before the fork, since this process needs much the same
    gc.freeze()
    try:
        pid = os.fork()
    except OSError as error:
        raise TemplateError(f"{_NO_START}: {error}") from error
    if not pid:
        supervision.leave()
        _keep_only(streams)
        serve_forks(prepare, owner)
    return pid


def _dismiss(pid: int, owner: int, line: socket.socket, printed: io.FileIO) -> None:
    """A moment lets it reap its forks, whose CPU time then counts as ours. Those that still run do not need it."""
    line.close()
    printed.close()
    if os.getpid() == owner:  # and not a fork of ours
        deadline = time.monotonic() + _PARTING_SECONDS
        with suppress(OSError):
            while os.waitpid(pid, os.WNOHANG) == (0, 0):
                if time.monotonic() > deadline:
                    os.kill(pid, signal.SIGKILL)
                time.sleep(0.002)


def serve_forks(prepare: Prepare, owner: int) -> NoReturn:
    """The template's own life. Only a fork leaves this, by SystemExit, and so runs its exit handlers."""
    with suppress(PermissionError):
        os.setsid()  # Ctrl-C is for the owner
    _keep_only(list(range(_LINE + 1)))
    program, line = prepare(), socket.socket(fileno=_LINE)
    gc.freeze()  # so that no fork copies pages only to collect nothing in them
    while os.getppid() == owner:  # a fork of the owner may hold the line open
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        if not _is_readable(_LINE, _TICK_SECONDS):
            continue
        if not (streams := socket.recv_fds(line, 1, _LINE + 1)[1]):
            break
        if not os.fork():
            line.detach()
            _become_a_fork(streams, owner)
            program()
            sys.exit(0)
        for each in streams:
            os.close(each)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def _become_a_fork(streams: list[int], owner: int) -> None:
    os.setsid()
    _keep_only(streams)
    with io.BufferedReader(io.FileIO(_LINE, closefd=False)) as line:
        sys.path[:], variables = json.loads(line.readline())
    importlib.invalidate_caches()
    for name in filter(_FLEETING.fullmatch, list(os.environ)):
        del os.environ[name]
    os.environ.update(variables)

    def must_end(_: int, received: int | None) -> bool:
        return bool(received) or _is_readable(_LINE, 0) or not Path(f"/proc/{owner}").exists()

    def finish(status: int) -> NoReturn:
        with suppress(OSError):
            os.write(_LINE, _NUMBER % status)
        os._exit(0)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.write(_LINE, _NUMBER % os.getpid())
    keeper.split(must_end, finish)
    os.close(_LINE)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__ = [  # type: ignore[misc]
        io.TextIOWrapper(io.FileIO(number, "w", closefd=False), errors="backslashreplace", write_through=True)
        for number in (1, 2)
    ]
    c = ctypes.CDLL(None)
    c.setvbuf(ctypes.c_void_p.in_dll(c, "stdout"), None, _UNBUFFERED, ctypes.c_size_t(0))
    faulthandler.enable()


def _keep_only(streams: list[int]) -> None:
    """As descriptors 0 and up."""
    import fcntl

    for number, copy in enumerate([fcntl.fcntl(each, fcntl.F_DUPFD, len(streams)) for each in streams]):
        os.dup2(copy, number)
    for number in [int(each.name) for each in Path("/proc/self/fd").iterdir()]:
        if number >= len(streams):
            with suppress(OSError):  # that of the listing itself
                os.close(number)

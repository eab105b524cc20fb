"""Runs `python -P -m MODULE` as a fork of an interpreter that has imported ml_dtypes, and nothing of ours.

That import takes half of a short command's time, and the tests run hundreds of commands.
"""

import atexit
import os
import pickle
import runpy
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache

import cloudpickle

_MOST_BYTES = 2**17


def run_module(module, arguments, cwd, env=os.environ, timeout=None):
    """As `subprocess.run` would, with its output as text."""
    if sys.platform != "linux":
        program = [sys.executable, "-P", "-m", module, *map(str, arguments)]
        return subprocess.run(program, cwd=cwd, env=env, timeout=timeout, capture_output=True, text=True)
    with Forked(module, arguments, cwd, env) as process:
        printed = process.communicate(timeout)
    return subprocess.CompletedProcess(process.args, process.returncode, *printed)


class Forked:
    """Like a Popen in a new session, with pipes for its output. A thread can run only one at a time."""

    def __init__(self, module, arguments, cwd, env, *, joins_errors=False, prepare=None):
        read_at_start = ("PYTHON", "LD_", "LC_", "LANG", "OMP_", "OPENBLAS_", "NPY_", "COVERAGE_")
        variables = frozenset(each for each in env.items() if each[0].startswith(read_at_start))
        self._line = _server(threading.get_ident(), variables)
        self.args, self.returncode = [module, *map(str, arguments)], None
        self._pipes, ends = zip(*(os.pipe() for _ in range(2 - joins_errors)), strict=True)
        socket.send_fds(self._line, [cloudpickle.dumps((self.args, os.path.realpath(cwd), dict(env), prepare))], ends)
        for each in ends:
            os.close(each)
        self.pid = int(self._line.recv(32))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self.poll(None)
        for each in self._pipes:
            os.close(each)

    def poll(self, seconds=0):
        if self.returncode is None and _ready([self._line], seconds):
            self.returncode = int(self._line.recv(32))
        return self.returncode

    def communicate(self, timeout=None):
        """The text of each pipe, once the process has ended and all who had them have closed them."""
        deadline = time.monotonic() + (timeout or 3600)
        printed, still_open = dict.fromkeys(self._pipes, b""), set(self._pipes)
        while still_open and (ready := _ready(still_open, deadline - time.monotonic())):
            for each in ready:
                printed[each] += (chunk := os.read(each, _MOST_BYTES))
                still_open -= set() if chunk else {each}
        if still_open or self.poll(deadline - time.monotonic()) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return [each.decode() for each in printed.values()]


def _ready(files, seconds):
    poll = select.poll()
    for each in files:
        poll.register(each, select.POLLIN)
    return [each for each, _ in poll.poll(None if seconds is None else 1000 * max(seconds, 0))]


@cache
def _server(thread, variables):
    """`variables` are those that Python and NumPy read as they start. It ends when its line closes."""
    ours, its = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with its:
        server = subprocess.Popen(
            [sys.executable, "-P", __file__, str(its.fileno())],
            env=dict(variables), pass_fds=[its.fileno()], start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        )  # fmt: skip
    atexit.register(lambda: (ours.close(), server.communicate()))
    return ours


def _serve(line):
    """Returns only in a fork, with what that is to do."""
    while (received := socket.recv_fds(line, _MOST_BYTES, 2))[0]:
        request, pipes, *_ = received
        if not (child := os.fork()):
            os.setsid()
            line.send(b"%d" % os.getpid())
            line.close()
            os.dup2(pipes[0], 1)
            os.dup2(pipes[-1], 2)
        for each in pipes:
            os.close(each)
        if not child:
            return pickle.loads(request)
        line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    sys.exit()


if __name__ == "__main__":
    import ml_dtypes  # noqa: F401

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    sys.argv[:], folder, environment, prepare = _serve(socket.socket(fileno=int(sys.argv[1])))
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    if prepare:
        prepare()
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)

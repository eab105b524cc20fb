"""Keeps a backend in a process of its own, so that a crash or a hang costs one case and not the run."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from math import inf
from typing import Any, Concatenate, ParamSpec, TypeVar

import cloudpickle

from armnn_py.backends.registry import Backend
from armnn_py.core.buffer_kinds import declared_kinds
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendError, BackendUnavailableError, ConnectionLostError
from armnn_py.core.factory import ArrayWorkloadFactory, LayerSupport, WorkloadFactory
from armnn_py.core.features import feature_names
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.executing import DEFAULT_TIMEOUT, line_counts
from armnn_py.executing.execution import prepare
from armnn_py.executing.messages import Message, packed, receive
from armnn_py.executing.worker import serve
from armnn_py.layers import public_names, registered
from armnn_py.system.keeper import HAS_KEEPERS
from armnn_py.system.last_words import ending, exiting, silence
from armnn_py.system.spare import Spare
from armnn_py.system.supervision import watched
from armnn_py.system.worker_log import WorkerLog

# A fresh interpreter, since PoCL hangs in a fork of a process that has loaded it. -u keeps C's printf from being lost.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from armnn_py.executing.worker import serve; serve()"
_Process = subprocess.Popen[bytes] | Spare
_spares: list[Spare] = []
_P = ParamSpec("_P")
_T = TypeVar("_T")
in_process_limits: dict[str, float] = {}
"""By backend id. Such a backend cannot be stopped alone, so to pass its limit ends the whole command."""
_STEPS_PER_LIMIT = 5 * 10**8
_limits_allowed = ContextVar("limits_allowed", default=1)


def fork_first_worker() -> None:
    """For a command that has loaded nothing of the user's yet. The imports that a worker is spared take a second."""
    public_names()
    with suppress(OSError):  # it will be started like any later one
        _spares.append(Spare(serve))


@contextmanager
def time_for(steps: int) -> Iterator[None]:
    """Inside, a call's time limit grows with this much work. A small case keeps the plain one."""
    token = _limits_allowed.set(-(-steps // _STEPS_PER_LIMIT) or 1)
    try:
        yield
    finally:
        _limits_allowed.reset(token)


def call_on(
    factory: WorkloadFactory,
    function: Callable[Concatenate[WorkloadFactory, _P], _T],
    /,
    *args: _P.args,
    **kwargs: _P.kwargs,
) -> _T:
    """Call `function(factory, ...)` where the real factory lives. Only arguments and result cross a pipe."""
    if isinstance(factory, IsolatedFactory):
        result: _T = factory.call(function, args, kwargs)
        return result
    limit = in_process_limits.get(factory.backend_id, 0) * _limits_allowed.get()
    try:
        with watched(f"in {factory.backend_id}", limit):
            return function(factory, *args, **kwargs)
    except SystemExit as error:
        raise BackendError(f"the backend {exiting(error)}") from error


def last_output(factory: WorkloadFactory) -> list[str]:
    """The end of what an isolated backend printed during the latest call."""
    return factory.worker.log.last_lines() if isinstance(factory, IsolatedFactory) else []


class IsolatedFactory(ArrayWorkloadFactory):
    """Stands in for a factory in a worker, which is started again whenever it has died."""

    def __init__(self, backend: Backend, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._backend, self._timeout = backend, timeout
        self.backend_id = backend.id
        self.taken: set[object] = set()
        """The kinds of large case of which it ran the latest."""
        self._start()

    def _start(self) -> None:
        self.worker = _Worker()
        loaders = [record.load for record in registered.values() if record.load]
        try:
            first = cloudpickle.dumps((self._backend, loaders, line_counts.settings()))
            self.worker.request(Message(first, []), max(self._timeout, DEFAULT_TIMEOUT))
            vars(self).update(self.call(_identity, (), {}))
        except Exception as error:
            self.worker.stop()
            raise BackendUnavailableError("\n".join([str(error), *getattr(error, "__notes__", ())])) from error

    def call(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        meanwhile: Callable[[], object] | None = None,
    ) -> Any:
        """`meanwhile` runs in this process while the worker is busy."""
        if not self.worker.stop.alive:
            self._start()
        try:
            return self.worker.request(packed((function, args, kwargs)), self._timeout, meanwhile)
        except ConnectionLostError:  # a board may be slow to start, and that must not come out of the next case's time
            self.worker.stop()
            raise

    def close(self) -> None:
        self.worker.stop()

    def is_layer_supported(self, descriptor: Descriptor, info: WorkloadInfo) -> LayerSupport:
        return call_on(self, _support, descriptor, info)

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> Sequence[Array]:
        return call_on(self, _run_once, descriptor, inputs, info)


def _identity(factory: WorkloadFactory) -> dict[str, object]:
    return {
        "device": str(factory.device),
        "conventions": factory.conventions,
        "features": feature_names(factory.features),
        "buffer_kinds": declared_kinds(factory.buffer_kinds),
        "thread_safe": factory.thread_safe is True,
    }


def _support(factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo) -> LayerSupport:
    answer = factory.is_layer_supported(descriptor, info)
    return LayerSupport(bool(answer), getattr(answer, "reason", ""))


def _run_once(
    factory: WorkloadFactory, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo
) -> list[Array]:
    workload, queue = prepare(factory, descriptor, info)
    for handle, array in zip(queue.inputs, inputs, strict=True):
        handle.write(array)
    workload.execute()
    return [handle.read() for handle in queue.outputs]


def _new_process() -> tuple[_Process, int]:
    """With the pipe to which it prints."""
    if _spares and (spare := _spares.pop()).wake():
        return spare, spare.errors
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


class _Worker:
    def __init__(self) -> None:
        self._process, printed = _new_process()
        self.log = WorkerLog(printed)
        self._watchdog = _Watchdog(self._process)
        self.stop = weakref.finalize(self, _shut_down, self._process)

    def request(self, message: Message, timeout: float, meanwhile: Callable[[], object] | None = None) -> Any:
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        self._watchdog.deadline = time.monotonic() + timeout * (limits := _limits_allowed.get())
        self.log.requests += 1
        try:
            message.send(process.stdin)
            if meanwhile:  # the worker cannot hand over a large answer until that is done, so its time starts anew
                self._watchdog.deadline = inf
                meanwhile()
                self._watchdog.deadline = time.monotonic() + timeout * limits
            succeeded, answer, counts = receive(process.stdout).content()
        except (EOFError, OSError, pickle.UnpicklingError):
            status = process.wait()
            how = silence(timeout) if self._watchdog.has_fired else ending(status)
            if self._watchdog.has_fired and limits > 1:  # on its own line, so that hangs of any size have one cause
                how += f"\nnor in the {timeout * limits:g} s that a case of this size gets"
            self.stop()
            raise BackendError("\n".join([f"the backend {how}", *self.log.last_lines()])) from None
        except BaseException:  # Ctrl-C: the worker may be deep in a kernel, and its answer is of no use now
            _kill(process)
            self.stop()
            raise
        finally:
            self._watchdog.deadline = inf
        line_counts.add(counts)
        if self._watchdog.has_fired:  # the answer came just as the time ran out
            self.stop()
        if not succeeded:
            for line in self.log.last_lines():
                answer.add_note(line)
            raise answer
        return answer


class _Watchdog:
    """Kills a process at its deadline. A timer for each request would cost as much as a small case."""

    def __init__(self, process: _Process) -> None:
        self.deadline, self.has_fired = inf, False
        threading.Thread(target=self._watch, args=(process,), daemon=True).start()

    def _watch(self, process: _Process) -> None:
        while process.returncode is None and not self.has_fired:
            time.sleep(0.1)
            if time.monotonic() > self.deadline:
                self.has_fired = True
                _kill(process)


def _kill(process: _Process) -> None:
    if HAS_KEEPERS:  # a keeper that was killed could not end the backend's children
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def _shut_down(process: _Process) -> None:
    try:
        for stream in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):
                stream.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)  # an idle worker ends by itself, and so runs its exit handlers
    finally:
        _kill(process)
        process.wait()

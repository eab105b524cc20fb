"""Keeps a backend in a process of its own, so that a crash or a hang costs one case and not the run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Concatenate, ParamSpec, TypeVar

import cloudpickle

from armnn_py.backends.registry import Backend
from armnn_py.core.buffer_kinds import declared_kinds
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendError, BackendUnavailableError
from armnn_py.core.factory import ArrayWorkloadFactory, LayerSupport, WorkloadFactory
from armnn_py.core.features import feature_names
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.executing import DEFAULT_TIMEOUT, line_counts
from armnn_py.executing.execution import prepare
from armnn_py.executing.messages import Message, packed
from armnn_py.executing.requests import Request, Worker
from armnn_py.layers import registered
from armnn_py.system.last_words import exiting
from armnn_py.system.supervision import watched

_P = ParamSpec("_P")
_T = TypeVar("_T")
in_process_limits: dict[str, float] = {}
"""By backend id. Such a backend cannot be stopped alone, so to pass its limit ends the whole command."""
_STEPS_PER_LIMIT = 5 * 10**8
_limits_allowed = ContextVar("limits_allowed", default=1)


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
        result: _T = factory.send(function, *args, **kwargs).answer()
        return result
    limit = in_process_limits.get(factory.backend_id, 0) * _limits_allowed.get()
    try:
        with watched(f"in {factory.backend_id}", limit):
            return function(factory, *args, **kwargs)
    except SystemExit as error:
        raise BackendError(f"the backend {exiting(error)}") from error


def last_output(factory: WorkloadFactory) -> list[str]:
    """The end of what an isolated backend printed during the call whose answer was taken last."""
    return factory.worker.last_output() if isinstance(factory, IsolatedFactory) else []


class IsolatedFactory(ArrayWorkloadFactory):
    """Stands in for a factory in a worker, which is started again whenever it has died."""

    def __init__(self, backend: Backend, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._backend, self._timeout = backend, timeout
        self.backend_id = backend.id
        self.taken: set[object] = set()
        """The kinds of case of which it ran the latest."""
        self._start()

    def _start(self) -> None:
        self.worker = Worker()
        loaders = [record.load for record in registered.values() if record.load]
        try:
            first = cloudpickle.dumps((self._backend, loaders, line_counts.settings()))
            self.worker.send(Message(first, []), max(self._timeout, DEFAULT_TIMEOUT)).answer()
            vars(self).update(self.send(_identity).answer())
        except Exception as error:
            self.worker.stop()
            raise BackendUnavailableError("\n".join([str(error), *getattr(error, "__notes__", ())])) from error

    def send(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Request:
        """Begins `function(factory, ...)`, once the worker has finished whatever it was sent ahead."""
        self.worker.catch_up()
        if not self.worker.stop.alive:
            self._start()
        return self.worker.send(packed((function, args, kwargs)), self._timeout, _limits_allowed.get())

    def send_ahead(self, function: Callable[..., Any], /, *args: Any) -> Request | None:
        """Queues it behind the others. None if that would mean waiting."""
        if self.worker.has_room_for((message := packed((function, args, {}))).room):
            return self.worker.send(message, self._timeout, _limits_allowed.get())
        return None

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

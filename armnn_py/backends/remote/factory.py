"""A C backend whose functions are called through a runner."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from armnn_py.backends.native import abi
from armnn_py.backends.native.factory import CWorkloadFactory
from armnn_py.backends.native.files import id_in
from armnn_py.backends.native.functions import Functions, require_started, require_success
from armnn_py.backends.native.guards import CHandle, Reach
from armnn_py.backends.remote import messages
from armnn_py.backends.remote.connection import Connection
from armnn_py.backends.remote.messages import Request, packed
from armnn_py.core.errors import BackendError, BackendUnavailableError, InvalidArgumentError
from armnn_py.core.handles import HostTensorHandle, TensorHandleFactory
from armnn_py.system.last_words import MOST_BYTES, last_lines


class RemoteWorkloadFactory(CWorkloadFactory):
    device = "a runner"
    command: str
    folder: Path

    def __init__(self) -> None:
        try:
            super().__init__(_Runner(self.command, self.folder))
        except BackendError as error:
            raise BackendUnavailableError(str(error)) from None

    @cached_property
    def tensor_handle_factory(self) -> TensorHandleFactory:
        return TensorHandleFactory(CHandle)


def factory_class_for(command: str, folder: Path) -> type[RemoteWorkloadFactory]:
    return type("Remote", (RemoteWorkloadFactory,), {"command": command, "folder": folder})


def runner_id(command: str, folder: Path) -> str:
    """Only the runner knows it, so the command runs for a moment. The backend is not started."""
    if not command.strip() or "\0" in command:
        raise InvalidArgumentError("exec: needs a command, as in 'exec:qemu-aarch64 ./runner'")
    printed = bytearray()

    def keep(text: bytes) -> None:
        printed[:] = (printed + text)[-MOST_BYTES:]

    try:
        connection = Connection(command, folder, keep)
    except BackendError as error:
        lines = [f"exec:{command} cannot start: {error}", *last_lines(bytes(printed))]
        raise BackendUnavailableError("\n".join(lines)) from None
    connection.close()
    return id_in(connection.greeting.id_text + b"\0") or "Runner"


def _show(printed: bytes) -> None:
    """Where a library would print: a worker keeps it for the failure's message."""
    with suppress(OSError):
        os.write(2, printed)


class _Runner(Functions):
    """After a failure it runs the command again, and prepares each layer again as it is needed."""

    def __init__(self, command: str, folder: Path) -> None:
        self._connect = partial(Connection, command, folder, _show)
        self._numbers = count()
        self._prepared: dict[int, int] = {}
        """For the id of each layer that the runner holds, the number by which it knows it."""
        self._discarded: list[abi.Layer] = []
        self._line = threading.Lock()

    def start(self) -> abi.Backend:
        self._prepared.clear()
        self._connection = self._connect()
        status, backend = self._connection.ask(Request.Start, b"", messages.MOST_ABOUT_A_BACKEND, messages.read_backend)
        if status != abi.OK:
            self._connection.close()
        require_started(status, backend)
        return backend

    def features(self) -> str:
        return abi.text(self._connection.greeting.features)

    def supports(self, layer: abi.Layer) -> None:
        with self._connected():
            require_success("armnn_py_supports", layer, *self._call(Request.Supports, messages.described(layer)))

    def prepare(self, layer: abi.Layer) -> None:
        with self._connected():
            self._prepare(layer)

    def execute(self, layer: abi.Layer, handles: Sequence[HostTensorHandle], guard_bytes: Sequence[int]) -> list[Reach]:
        arrays = [handle.array for handle in handles]
        read = partial(messages.read_execution, arrays=arrays, num_inputs=layer.num_inputs)
        with self._connected():
            if id(layer) not in self._prepared:
                self._prepare(layer)
            content = b"".join([packed("I", self._prepared[id(layer)]), *map(messages.contents, arrays, guard_bytes)])
            most_bytes = messages.most_about_an_execution(arrays)
            call, reaches = self._connection.ask(Request.Execute, content, most_bytes, read)
            if any(reach.band in (reach.before, reach.after) for reach in reaches):
                self._connection.close()  # the kernel may have written over the runner too
        require_success("armnn_py_execute", layer, *call)
        return reaches

    def release(self, layer: abi.Layer) -> None:
        with self._line:
            self._release(layer)

    def discard(self, layer: abi.Layer) -> None:
        self._discarded.append(layer)
        if self._line.acquire(blocking=False):  # or else it has interrupted a request
            try:
                self._release_discarded()
            finally:
                self._line.release()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        with self._line:
            self._release_discarded()
            if not self._connection.is_open:
                self.start()
            yield

    def _call(self, request: Request, content: bytes) -> messages.Call:
        return self._connection.ask(request, content, messages.MOST_ABOUT_A_CALL, messages.read_call)

    def _prepare(self, layer: abi.Layer) -> None:
        number = next(self._numbers) % 2**32
        call = self._call(Request.Prepare, packed("I", number) + messages.described(layer))
        if call.status == abi.OK:
            self._prepared[id(layer)] = number
            if call.misread:
                self._release(layer)
        require_success("armnn_py_prepare", layer, *call)

    def _release(self, layer: abi.Layer) -> None:
        if (number := self._prepared.pop(id(layer), None)) is not None and self._connection.is_open:
            self._connection.ask(Request.Release, packed("I", number), 0, lambda reply: None)

    def _release_discarded(self) -> None:
        while self._discarded:
            with suppress(BackendError):  # the layer's own cases release it themselves, and so report this
                self._release(self._discarded.pop())

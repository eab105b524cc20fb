"""The functions of a library that is loaded into this process."""

import ctypes
from collections.abc import Sequence
from pathlib import Path

from armnn_py.backends.native import abi
from armnn_py.backends.native.files import foreign_machine
from armnn_py.backends.native.functions import Functions, require_started, require_success, require_version
from armnn_py.backends.native.guards import Reach
from armnn_py.core.errors import BackendUnavailableError
from armnn_py.core.handles import HostTensorHandle

_REQUIRED = {
    "armnn_py_abi_version": 'include armnn_py.h and add the line ARMNN_PY_BACKEND("YourId");',
    "armnn_py_execute": "define it just as armnn_py.h declares it",
}


class Library(Functions):
    def __init__(self, path: Path) -> None:
        path = path.absolute()  # a bare name would be looked for in the system's folders
        try:
            self._symbols = ctypes.CDLL(str(path))
        except OSError as error:
            why = foreign_machine(path) or str(error).removeprefix(f"{path}: ")
            raise BackendUnavailableError(f"{path} cannot be loaded as a shared library: {why}") from None
        # A library that is built for gcov has these if it was linked to keep them.
        self._count_savers = [getattr(self._symbols, name, None) for name in ("__gcov_dump", "__gcov_reset")]
        for name, remedy in _REQUIRED.items():
            if not hasattr(self._symbols, name):
                raise BackendUnavailableError(f"{path} does not export {name}: {remedy}")
            # Before the other symbols are missed, since another version may have others.
            require_version(str(path), self._symbols.armnn_py_abi_version())

    def start(self) -> abi.Backend:
        backend = abi.Backend()
        require_started(self._status("armnn_py_start", backend), backend)
        return backend

    def features(self) -> str:
        symbol = getattr(self._symbols, "armnn_py_features", None)
        return abi.text(ctypes.cast(symbol, ctypes.c_char_p).value) if symbol else ""

    def supports(self, layer: abi.Layer) -> None:
        self._call("armnn_py_supports", layer)

    def prepare(self, layer: abi.Layer) -> None:
        self._call("armnn_py_prepare", layer)

    def execute(self, layer: abi.Layer, handles: Sequence[HostTensorHandle], guard_bytes: Sequence[int]) -> list[Reach]:
        tensors, buffers = abi.tensors_of(layer), [handle.buffer for handle in handles]
        for tensor, handle, byte in zip(tensors, handles, guard_bytes, strict=True):
            handle.buffer.arm(byte, None if handle._lender else tensor.num_bytes)
            tensor.data = handle.buffer.address + handle.placement.start * handle.info.data_type.dtype.itemsize
        try:
            self._call("armnn_py_execute", layer)
        finally:
            for tensor in tensors:
                tensor.data = None
        return [buffer.reach() for buffer in buffers]

    def release(self, layer: abi.Layer) -> None:
        self._status("armnn_py_release", layer)

    @property
    def takes_graphs(self) -> bool:
        return hasattr(self._symbols, "armnn_py_execute_graph")

    def call_on_graph(self, name: str, graph: abi.Graph) -> None:
        """The reason for a status may be in the graph, or in any of its layers."""
        layers = [node.layer.contents for node in graph.nodes[: graph.num_nodes]]
        graph.reason = b""
        for layer in layers:
            layer.reason = layer.misread = b""
        status = self._status(name, graph)
        for layer in layers:
            require_success(name, layer, abi.OK, layer.misread, b"")
        reasons = (each.type + b": " + each.reason for each in reversed(layers) if each.reason)
        require_success(name, abi.Layer(type=b"graph"), status, b"", graph.reason or next(reasons, b""))

    def release_graph(self, graph: abi.Graph) -> None:
        self._status("armnn_py_release_graph", graph)

    def _call(self, name: str, layer: abi.Layer) -> None:
        layer.reason = layer.misread = b""
        require_success(name, layer, self._status(name, layer), layer.misread, layer.reason)

    def _status(self, name: str, argument: ctypes.Structure) -> int:
        """An optional function that is absent succeeds."""
        function = getattr(self._symbols, name, None)
        status = function(ctypes.byref(argument)) if function else abi.OK
        if function and all(self._count_savers):  # now, since the next call may crash
            for save in filter(None, self._count_savers):
                save()
        return status

"""The factory and the workload of a C backend, be it in a shared library or behind a runner."""

import weakref
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import cast

from armnn_py.backends.native import abi
from armnn_py.backends.native.functions import Functions
from armnn_py.backends.native.graph import CGraph
from armnn_py.backends.native.guards import GUARD_BYTES, CHandle, GuardedBuffer, require_in_bounds
from armnn_py.backends.native.library import Library
from armnn_py.core.buffer_kinds import DENSE_KINDS, declared_kinds
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.factory import LayerSupport, WorkloadFactory
from armnn_py.core.features import ALL_FEATURES
from armnn_py.core.graph import Graph
from armnn_py.core.handles import HostTensorHandle, TensorHandleFactory
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, Workload


class CWorkloadFactory(WorkloadFactory):
    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        backend = functions.start()
        self.device = abi.text(backend.device) or self.device
        if backend.num_conventions:
            self.conventions = abi.conventions_of(backend)
        if names := functions.features().replace(",", " ").split():
            self.features = ALL_FEATURES if "*" in names else names

    def is_layer_supported(self, descriptor: Descriptor, info: WorkloadInfo) -> LayerSupport:
        if not (valid := super().is_layer_supported(descriptor, info)):
            return valid
        try:
            self._functions.supports(abi.layer_of(descriptor, info, self.features))
        except UnsupportedLayerError as error:
            return LayerSupport(False, str(error))
        return LayerSupport(True)

    def create_workload(self, queue: QueueDescriptor, info: WorkloadInfo) -> Workload:
        return CWorkload(self._functions, queue, info, self.features)


class NativeWorkloadFactory(CWorkloadFactory):
    """A subclass sets `library`. It is loaded when the factory is made, and not before."""

    library: str | Path

    def __init__(self) -> None:
        if strided := sorted(declared_kinds(self.buffer_kinds) - DENSE_KINDS):
            raise BackendUnavailableError(f"a tensor in C has no strides, so it cannot be {' or '.join(strided)}")
        self._library = Library(Path(self.library))
        super().__init__(self._library)

    def compile_graph(self, graph: Graph) -> Callable[[Sequence[Array]], Sequence[Array]]:
        return CGraph(self._library, self, graph) if self._library.takes_graphs else super().compile_graph(graph)

    @cached_property
    def tensor_handle_factory(self) -> TensorHandleFactory:
        return TensorHandleFactory(CHandle, GuardedBuffer)


def factory_class_for(library: Path) -> type[NativeWorkloadFactory]:
    return type("Native", (NativeWorkloadFactory,), {"library": library})


class CWorkload(Workload):
    def __init__(
        self, functions: Functions, queue: QueueDescriptor, info: WorkloadInfo, features: Collection[str]
    ) -> None:
        super().__init__(queue, info)
        self._functions, self._layer = functions, abi.layer_of(queue.parameters, info, features)
        self._guard_bytes = cycle(GUARD_BYTES)
        self._places = [
            (side, index)
            for side, handles in (("input", queue.inputs), ("output", queue.outputs))
            for index in range(len(handles))
        ]
        functions.supports(self._layer)
        functions.prepare(self._layer)
        self._finalizer = weakref.finalize(self, functions.discard, self._layer)

    def execute(self) -> None:
        guard_bytes = next(self._guard_bytes)
        handles = cast(list[HostTensorHandle], [*self.queue.inputs, *self.queue.outputs])
        reaches = self._functions.execute(self._layer, handles, [guard_bytes[side] for side, _ in self._places])
        require_in_bounds(self._places, reaches)

    def release(self) -> None:
        """Now, and not when it is collected, where a failure could not be raised."""
        if self._finalizer.detach():
            self._functions.release(self._layer)

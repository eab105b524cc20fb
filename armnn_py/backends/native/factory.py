"""The factory and the workload of a C backend, be it in a shared library or behind a runner."""

import weakref
from collections.abc import Collection
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import cast

from armnn_py.backends.native import abi
from armnn_py.backends.native.functions import Functions
from armnn_py.backends.native.guards import CHandle, GuardedBuffer
from armnn_py.backends.native.library import Library
from armnn_py.core.buffer_kinds import DENSE_KINDS, declared_kinds
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendError, BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.factory import LayerSupport, WorkloadFactory
from armnn_py.core.features import ALL_FEATURES
from armnn_py.core.handles import HostTensorHandle, TensorHandleFactory
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, Workload

# They change with each execution, so no stray value hides twice, and differ by side, so a copy that runs over shows.
# Round an input they are huge floats of either sign, so that a stray read spoils the result.
_GUARD_BYTES = ({"input": 0x79, "output": 0xA5}, {"input": 0xF8, "output": 0x5A})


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
        super().__init__(Library(Path(self.library)))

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
        self._guard_bytes = cycle(_GUARD_BYTES)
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
        breaches = [
            f"{breach} of {side} {index}"
            for (side, index), reach in zip(self._places, reaches, strict=True)
            for breach in reach.breaches()
        ]
        if breaches:
            raise BackendError(f"the backend wrote out of bounds: {'; '.join(breaches)}")

    def release(self) -> None:
        """Now, and not when it is collected, where a failure could not be raised."""
        if self._finalizer.detach():
            self._functions.release(self._layer)

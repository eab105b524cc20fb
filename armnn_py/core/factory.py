"""What a backend implements: the full route, and the short one for kernels on arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError, UnsupportedLayerError, WrongOutputError
from armnn_py.core.features import lacking, why_not_offered
from armnn_py.core.graph import Graph
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.handles import HostTensorHandle, MemoryManager, Placement, TensorHandle, TensorHandleFactory
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, Workload


@dataclass(frozen=True)
class LayerSupport:
    """The answer to a support query: true or false, with the reason for a no."""

    supported: bool
    reason: str = ""

    def __bool__(self) -> bool:
        return bool(self.supported)


class WorkloadFactory(ABC):
    """A backend. Its constructor takes no arguments, and raises BackendUnavailableError if it cannot start."""

    backend_id: str
    """The name that selects it. It is the class's name unless the class sets it."""
    device: str = "host CPU"
    """What it runs on, with versions, for people to read."""
    conventions: Conventions = Conventions()
    features: Collection[str] = ()
    """The later additions to released layers that it knows of, or ALL_FEATURES. It is offered no others."""
    buffer_kinds: Collection[str] = ()
    """What it takes besides dense tensors, such as "offset", "misaligned", "strided" or "aliased"."""
    thread_safe: bool = False
    """Whether several threads may use it at once, each with handles and workloads of its own."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.backend_id = vars(cls).get("backend_id", cls.__name__)

    @cached_property
    def tensor_handle_factory(self) -> TensorHandleFactory:
        return TensorHandleFactory()

    @property
    def memory_manager(self) -> MemoryManager:
        return self.tensor_handle_factory.memory_manager

    def create_tensor_handle(self, info: TensorInfo) -> TensorHandle:
        return self.tensor_handle_factory.create_tensor_handle(info)

    def create_view(
        self, parent: TensorHandle, info: TensorInfo, start: int = 0, strides: Sequence[int] | None = None
    ) -> TensorHandle:
        """A handle on a part of the parent's memory. `start` and `strides` count elements; by default it is dense."""
        handle = self.create_tensor_handle(info)
        handle._borrow(parent, Placement.dense(info.shape, start) if strides is None else Placement(start, (*strides,)))
        return handle

    def is_layer_supported(self, descriptor: Descriptor, info: WorkloadInfo) -> LayerSupport:
        """By default, yes to every valid layer."""
        try:
            descriptor.validate(info)
        except InvalidArgumentError as error:
            return LayerSupport(False, str(error))
        return LayerSupport(True)

    @abstractmethod
    def create_workload(self, queue: QueueDescriptor, info: WorkloadInfo) -> Workload:
        """Raises InvalidArgumentError for an invalid layer, UnsupportedLayerError for one not offered."""

    def compile_graph(self, graph: Graph) -> Callable[[Sequence[Array]], Sequence[Array]]:
        """A function from the graph's inputs to its outputs. This is where a backend fuses, folds and plans memory.

        By default it chains one workload for each node. It, or the function, may raise UnsupportedLayerError.
        """
        from armnn_py.core.chain import Chain  # which uses this class

        return Chain(graph, self).run


def require_features(factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo) -> None:
    if lacked := lacking(descriptor._features(info), factory.features):
        raise UnsupportedLayerError(why_not_offered(lacked))


def require_support(factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo) -> None:
    require_features(factory, descriptor, info)
    if isinstance(descriptor, GraphDescriptor):  # it is for `compile_graph` to decline
        return
    support = factory.is_layer_supported(descriptor, info)
    if not support:
        raise UnsupportedLayerError(getattr(support, "reason", "") or descriptor)  # a plain False will do


class ArrayWorkloadFactory(WorkloadFactory):
    """A backend whose kernels take and return NumPy arrays of stored values."""

    @abstractmethod
    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> Sequence[Array]:
        """Return one array for each of `info.output_infos`, or raise UnsupportedLayerError."""

    def run_in_place(
        self, descriptor: Descriptor, inputs: Sequence[Array], outputs: Sequence[Array], info: WorkloadInfo
    ) -> None:
        """Fill the outputs, the first of which has the memory of an input. For the "aliased" kind of buffer."""
        raise UnsupportedLayerError("an output can alias an input only if the backend defines run_in_place")

    def create_workload(self, queue: QueueDescriptor, info: WorkloadInfo) -> Workload:
        workload = _ArrayWorkload(self, queue, info)
        require_support(self, queue.parameters, info)
        return workload


class _ArrayWorkload(Workload):
    def __init__(self, factory: ArrayWorkloadFactory, queue: QueueDescriptor, info: WorkloadInfo) -> None:
        super().__init__(queue, info)
        self._factory, self._is_in_place = factory, queue.aliased_input is not None

    def execute(self) -> None:
        # The handles' own memory, so that a kernel which writes to its input is found out.
        inputs = [cast(HostTensorHandle, handle).array for handle in self.queue.inputs]
        if self._is_in_place:
            outputs = [cast(HostTensorHandle, handle).array for handle in self.queue.outputs]
            self._factory.run_in_place(self.queue.parameters, inputs, outputs, self.info)
            return
        returned = self._factory.run(self.queue.parameters, inputs, self.info)
        for handle, output in zip(self.queue.outputs, checked_outputs(returned, self.info), strict=True):
            handle.write(output)


def checked_outputs(returned: object, info: WorkloadInfo) -> tuple[Array, ...]:
    if not isinstance(returned, list | tuple):
        raise WrongOutputError(f"run() must return a list of arrays, not {type(returned).__name__}")
    # NumPy gives a scalar, not an array, for most operations on rank 0.
    outputs = tuple(np.asarray(output) if isinstance(output, np.generic) else output for output in returned)
    if len(outputs) != len(info.output_infos):
        raise WrongOutputError(f"the backend gave {len(outputs)} outputs, not {len(info.output_infos)}", outputs)
    for index, (output, tensor) in enumerate(zip(outputs, info.output_infos, strict=True)):
        if misfit := tensor.misfit(output):
            raise WrongOutputError(f"output {index} {misfit}", outputs)
    return outputs

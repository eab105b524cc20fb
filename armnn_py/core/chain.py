"""Runs a graph as one workload for each node. Tensors stay in the backend's memory from the inputs to the outputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter

from armnn_py.core.data_types import Array
from armnn_py.core.errors import ArmnnError, BackendError, InvalidArgumentError, UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory, require_support
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.core.workload import QueueDescriptor, QueuedWorkload, Workload

Observer = Callable[[Node, float, float], None]
"""Called after each layer with when it began and ended, while its inputs and outputs can still be read."""


class Chain:
    def __init__(self, graph: Graph, factory: WorkloadFactory, runs: int = 1) -> None:
        self.graph, self.factory = graph, factory
        used = (tensor for node in graph.nodes for tensor in (*node.inputs, *node.outputs))
        tensors = dict.fromkeys([*graph.inputs.values(), *graph.outputs.values(), *used])
        with self._failing("while making tensors"):
            self._handles = {tensor: factory.create_tensor_handle(tensor.info) for tensor in tensors}
        self._workloads: dict[Node, Workload] = {}
        for node in graph.nodes:
            with self._blaming(node):
                require_support(factory, node.descriptor, node.info)
                inputs, outputs = (tuple(map(self._handles.__getitem__, side)) for side in (node.inputs, node.outputs))
                queue = QueueDescriptor(node.descriptor, inputs, outputs)
                self._workloads[node] = workload = factory.create_workload(queue, node.info)
                if isinstance(workload, QueuedWorkload):
                    workload.expected_executions = runs
        with self._failing("while allocating tensors and copying constants in"):
            self._allocate()

    def _allocate(self) -> None:
        """Once for all runs. A result's buffer goes to a later result as soon as nothing needs it."""
        manager, last_uses = self.factory.memory_manager, self.graph.last_uses()
        for tensor, handle in self._handles.items():
            if tensor.data is not None or tensor in self.graph.inputs.values():
                handle.allocate()
            if tensor.data is not None:
                handle.write(tensor.data.copy())  # a handle may keep the array that it is given
        for node in self.graph.nodes:
            for tensor in node.outputs:
                self._handles[tensor].allocate()
            for tensor in last_uses[node]:
                manager.release(self._handles[tensor].buffer, tensor.info.num_bytes)
        manager.clear()  # they are still ours

    def run(self, inputs: Sequence[Array], observe: Observer | None = None) -> list[Array]:
        for tensor, array in zip(self.graph.inputs.values(), inputs, strict=True):
            self._write(tensor, array)
        for node in self.graph.nodes:
            began = perf_counter()
            self._execute(node, waits=bool(observe))
            if observe:
                observe(node, began, perf_counter())
        return list(map(self.read, self.graph.outputs.values()))

    def _execute(self, node: Node, waits: bool) -> None:
        with self._blaming(node):
            if isinstance(workload := self._workloads[node], QueuedWorkload) and not waits:
                workload.enqueue()  # reading the outputs waits for it
            else:
                workload.execute()

    def _declined(self, node: Node, reason: str) -> None:
        raise UnsupportedLayerError(f"{node.descriptor.layer_type}: {reason}")

    def read(self, tensor: Tensor) -> Array:
        with self._failing("while copying a tensor out"):
            return self._handles[tensor].read()

    def _write(self, tensor: Tensor, array: Array) -> None:
        with self._failing("while copying a tensor in"):
            self._handles[tensor].write(array)

    @contextmanager
    def _blaming(self, node: Node) -> Iterator[None]:
        try:
            with self._failing(f"in layer {node.name!r}"):
                yield
        except UnsupportedLayerError as error:
            self._declined(node, str(error))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"layer {node.name!r}: {error}") from error

    @contextmanager
    def _failing(self, where: str) -> Iterator[None]:
        try:
            yield
        except (UnsupportedLayerError, InvalidArgumentError, MemoryError):
            raise
        except (Exception, SystemExit) as error:  # a backend's exit(0) must not pass for success
            said = error if isinstance(error, ArmnnError) else f"{type(error).__name__}: {error}"
            raise BackendError(f"{self.factory.backend_id} failed {where}: {said}") from error

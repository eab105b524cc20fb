"""Takes one layer through a factory by the full route, or one graph, and brings back what it left in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from armnn_py.backends.native.factory import CWorkload
from armnn_py.core.data_types import Array, DataType, same_bits
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendError, UnsupportedLayerError, WrongOutputError
from armnn_py.core.factory import WorkloadFactory, checked_outputs, require_features, require_support
from armnn_py.core.graph import Graph
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.handles import TensorHandle
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, Workload

# One byte for each execution. As floats they are huge and of opposite sign, and no element can be both.
JUNK_BYTES = (0x7B, 0xFA)
_Executions = Iterator[tuple[object, Iterable[Array]]]
"""After each, what was returned and what the inputs hold."""


def junk(info: TensorInfo, execution: int) -> Array:
    if info.data_type is DataType.Boolean:
        return np.full(info.shape, execution == 0)
    filled = np.full(info.num_bytes, JUNK_BYTES[execution] % 2**info.data_type.bits, np.uint8)
    return filled.view(info.data_type.dtype).reshape(info.shape)


@dataclass(frozen=True)
class Execution:
    runs: Sequence[tuple[Array, ...]] = ()
    """The outputs after each execution. Executions that agree share one tuple."""
    unsupported: str | None = None
    malformed: str | None = None
    """What is wrong with the outputs' number, shape or type."""
    changed_input: int | None = None


def prepare(factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo) -> tuple[Workload, QueueDescriptor]:
    """A workload with allocated handles, made in ArmNN's order. Raises UnsupportedLayerError."""
    require_support(factory, descriptor, info)
    inputs = tuple(map(factory.create_tensor_handle, info.input_infos))
    outputs = tuple(map(factory.create_tensor_handle, info.output_infos))
    queue = QueueDescriptor(descriptor, inputs=inputs, outputs=outputs)
    workload = factory.create_workload(queue, info)
    for handle in inputs + outputs:
        handle.allocate()
    return workload, queue


def refusal(factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo) -> str | None:
    """Why the factory declines the layer before it has seen any data, if it does."""
    try:
        require_support(factory, descriptor, info)
    except UnsupportedLayerError as error:
        return str(error)
    return None


def ran_once(refusal: UnsupportedLayerError) -> BackendError:
    return BackendError(f"the layer ran once, and was then called unsupported: {refusal}")


def _own_copy(handle: TensorHandle) -> Array:
    """A handle with a `read` of its own may give its memory away."""
    return handle.read() if type(handle).read is TensorHandle.read else np.array(handle.read())


def compiled(factory: WorkloadFactory, graph: Graph) -> Callable[[Sequence[Array]], Sequence[Array]]:
    """The backend is not offered a graph with a feature that it lacks."""
    for node in graph.nodes:
        require_features(factory, node.descriptor, node.info)
    return factory.compile_graph(graph)


def run_compiled(factory: WorkloadFactory, graph: Graph, inputs: Sequence[Array]) -> list[Array]:
    info = WorkloadInfo((), tuple(each.info for each in graph.outputs.values()))
    return list(checked_outputs(compiled(factory, graph)([each.copy() for each in inputs]), info))


def execute(factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo, inputs: Sequence[Array]) -> Execution:
    """Execute twice, and see whether the inputs survive."""
    runs: list[tuple[Array, ...]] = []
    executions = _of_graph if isinstance(descriptor, GraphDescriptor) else _of_layer
    try:
        for outputs, left in executions(factory, descriptor, info, inputs):
            runs.append(checked_outputs(outputs, info))
            if all(map(same_bits, runs[-1], runs[0])):
                runs[-1] = runs[0]
            for index, (found, array) in enumerate(zip(left, inputs, strict=True)):
                if not same_bits(found, array):
                    return Execution(runs, changed_input=index)
    except UnsupportedLayerError as error:
        if runs:
            raise ran_once(error) from error
        return Execution(unsupported=str(error))
    except WrongOutputError as error:
        arrays = tuple(output for output in error.outputs if isinstance(output, np.ndarray))
        return Execution([arrays], malformed=str(error))
    return Execution(runs)


def _of_layer(
    factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo, inputs: Sequence[Array]
) -> _Executions:
    """Each is into junk."""
    workload, queue = prepare(factory, descriptor, info)
    for handle, array in zip(queue.inputs, inputs, strict=True):
        handle.write(array.copy())  # a handle may keep the array that it is given
    for execution in range(len(JUNK_BYTES)):
        for handle, tensor in zip(queue.outputs, info.output_infos, strict=True):
            handle.write(junk(tensor, execution))
        workload.execute()
        yield list(map(_own_copy, queue.outputs)), (handle.read() for handle in queue.inputs)
    if isinstance(workload, CWorkload):
        workload.release()


def _of_graph(
    factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo, inputs: Sequence[Array]
) -> _Executions:
    """A run on other inputs comes first, so that nothing which is kept from it can pass."""
    assert isinstance(descriptor, GraphDescriptor)
    require_support(factory, descriptor, info)
    given, count = [each.copy() for each in inputs], len(descriptor.input_names)
    run = factory.compile_graph(descriptor.graph(info, given))
    may_be_indices = np.int32, np.int64  # which could become invalid
    run([each.copy() if each.dtype in may_be_indices else np.roll(each, 1) for each in given[:count]])
    for _ in JUNK_BYTES:
        yield deepcopy(run(given[:count])), given  # it may return its own memory

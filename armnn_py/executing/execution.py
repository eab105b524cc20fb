"""Takes one layer through a factory by the full route, and brings back what it left in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armnn_py.backends.native.factory import CWorkload
from armnn_py.core.data_types import Array, DataType, same_bits
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendError, UnsupportedLayerError, WrongOutputError
from armnn_py.core.factory import WorkloadFactory, checked_outputs, require_support
from armnn_py.core.handles import TensorHandle
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, Workload

# One byte for each execution. As floats they are huge and of opposite sign, and no element can be both.
JUNK_BYTES = (0x7B, 0xFA)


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


def execute(factory: WorkloadFactory, descriptor: Descriptor, info: WorkloadInfo, inputs: Sequence[Array]) -> Execution:
    """Execute twice, each time into junk, and see whether the inputs survive."""
    runs: list[tuple[Array, ...]] = []
    try:
        workload, queue = prepare(factory, descriptor, info)
        for handle, array in zip(queue.inputs, inputs, strict=True):
            handle.write(array.copy())  # a handle may keep the array that it is given
        for execution in range(len(JUNK_BYTES)):
            for handle, tensor in zip(queue.outputs, info.output_infos, strict=True):
                handle.write(junk(tensor, execution))
            workload.execute()
            runs.append(checked_outputs(list(map(_own_copy, queue.outputs)), info))
            if all(map(same_bits, runs[-1], runs[0])):
                runs[-1] = runs[0]
            for index, (handle, array) in enumerate(zip(queue.inputs, inputs, strict=True)):
                if not same_bits(handle.read(), array):
                    return Execution(runs, changed_input=index)
        if isinstance(workload, CWorkload):
            workload.release()
    except UnsupportedLayerError as error:
        if runs:
            raise ran_once(error) from error
        return Execution(unsupported=str(error))
    except WrongOutputError as error:
        arrays = tuple(output for output in error.outputs if isinstance(output, np.ndarray))
        return Execution([arrays], malformed=str(error))
    return Execution(runs)

"""Executes a layer whose inputs are views of larger buffers, or whose output has the memory of an input."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from armnn_py.core.data_types import Array, same_bits
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory, checked_outputs, require_support
from armnn_py.core.handles import Placement
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.core.workload import QueueDescriptor
from armnn_py.executing.execution import Execution, junk

_MARGIN = 64  # elements, for a vector that runs past the end


class Arrangement(NamedTuple):
    placements: Mapping[int, Placement] = {}
    """By the input's index. The other inputs are dense."""
    aliased_input: int | None = None
    poisons_with_nan: bool = False
    """A maximum may pass over NaN, and a product with zero hides a huge number, so both kinds of poison are needed."""

    def lines(self) -> list[str]:
        return [
            f"input {index} starts at element {start} of its buffer, and has strides {list(strides)}"
            for index, (start, strides) in self.placements.items()
        ] or [f"output 0 has the memory of input {self.aliased_input}"]


def _amid_poison(array: Array, info: TensorInfo, placement: Placement, with_nan: bool) -> Array:
    """It is long enough that a kernel which takes the tensor for dense reads poison, and does not crash."""
    length = max(placement.span(info.shape).stop, placement.start + info.num_elements) + _MARGIN
    memory = junk(TensorInfo((length,), info.data_type), with_nan)
    if with_nan and info.data_type.is_float:
        memory[...] = np.nan
    placement.view(memory, info.shape)[...] = array
    return memory


def execute_arranged(
    factory: WorkloadFactory,
    descriptor: Descriptor,
    info: WorkloadInfo,
    inputs: Sequence[Array],
    arrangement: Arrangement,
) -> Execution:
    """Execute once, and see whether the inputs and the poison round them survive."""
    contents, owners = list(inputs), list(map(factory.create_tensor_handle, info.input_infos))
    sources, targets = list(owners), list(map(factory.create_tensor_handle, info.output_infos))
    try:
        require_support(factory, descriptor, info)
        for index, placement in arrangement.placements.items():
            tensor = info.input_infos[index]
            contents[index] = _amid_poison(inputs[index], tensor, placement, arrangement.poisons_with_nan)
            owners[index] = factory.create_tensor_handle(TensorInfo(contents[index].shape, tensor.data_type))
            sources[index] = factory.create_view(owners[index], tensor, *placement)
        if (aliased := arrangement.aliased_input) is not None:
            targets[0] = factory.create_view(owners[aliased], info.output_infos[0])
        workload = factory.create_workload(QueueDescriptor(descriptor, tuple(sources), tuple(targets)), info)
        for handle in (*owners, *sources, *targets):
            handle.allocate()
        for handle in targets[aliased is not None :]:
            handle.write(junk(handle.info, 0))
        for handle, content in zip(owners, contents, strict=True):
            handle.write(content.copy())
        workload.execute()
    except UnsupportedLayerError as error:
        return Execution(unsupported=str(error))
    outputs = checked_outputs([np.array(handle.read()) for handle in targets], info)
    changed = (index for index, owner in enumerate(owners) if not same_bits(owner.read(), contents[index]))
    return Execution([outputs], changed_input=next((index for index in changed if index != aliased), None))

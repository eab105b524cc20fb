"""A whole graph on a CPU: its stages and its other layers in one buffer, whose parts are reused while still cached."""

from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
import pyopencl as cl

from armnn_py.backends.opencl.affinity import spread_threads_if_due
from armnn_py.backends.opencl.device import Device, DeviceTensorHandle
from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.tuned import stages
from armnn_py.backends.opencl.tuned.lowering import Layer, Lowering, Step
from armnn_py.backends.opencl.tuned.stages import Region
from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Tensor
from armnn_py.core.handles import MemoryManager
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, QueuedWorkload


class Network:
    """Making one raises UnsupportedLayerError if the device has no room for it."""

    def __init__(
        self,
        graph: Graph,
        device: Device,
        new_plan: Callable[[], Plan],
        new_workload: Callable[[QueueDescriptor, WorkloadInfo], QueuedWorkload],
    ) -> None:
        lowered = Lowering(graph)
        steps, self._device, self._runs = lowered.needed_steps(), device, 0
        self._inputs = list(zip(graph.inputs.values(), lowered.inputs, strict=True))
        self._outputs = list(zip(graph.outputs.values(), lowered.outputs, strict=True))
        regions, size = _place(lowered.inputs, steps, lowered.outputs, max(device.info.mem_base_addr_align // 32, 16))
        stages.require_countable(size)
        self._memory = device.allocate(4 * size)
        for region in regions:
            if region.data is not None:
                cl.enqueue_copy(device.queue, self._memory, _bytes(region.data), dst_offset=4 * region.start)

        self._variables: list[DeviceTensorHandle] = []
        self._work: list[Plan | QueuedWorkload] = []
        for _, alike in groupby(steps, lambda step: step if isinstance(step, Layer) else None):
            if isinstance(first := (together := list(alike))[0], Layer):
                sides = (first.node.inputs, first.reads), (first.node.outputs, first.writes)
                inputs, outputs = (tuple(map(self._handle, *side)) for side in sides)
                self._work.append(
                    new_workload(QueueDescriptor(first.node.descriptor, inputs, outputs), first.node.info)
                )
            else:
                stages.launch(plan := new_plan(), self._memory, [x for x in together if not isinstance(x, Layer)])
                self._work.append(plan)

    def _handle(self, tensor: Tensor, region: Region) -> DeviceTensorHandle:
        manager = MemoryManager(lambda num_bytes: self._memory.get_sub_region(4 * region.start, num_bytes))
        (handle := DeviceTensorHandle(self._device, tensor.info, manager)).allocate()
        if region.data is None:
            self._variables.append(handle)
        return handle

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        queue, memory, copies = self._device.queue, self._memory, []  # dropping a copy's event would wait for it
        spread_threads_if_due(self._device, self._runs, [memory])
        self._runs += 1
        for (tensor, region), array in zip(self._inputs, inputs, strict=True):
            if misfit := tensor.info.misfit(array):
                raise InvalidArgumentError(f"the array written to {tensor.info} {misfit}")
            copies.append(cl.enqueue_copy(queue, memory, _bytes(array), dst_offset=4 * region.start, is_blocking=False))
        for handle in self._variables:
            handle.writes += 1
        for work in self._work:
            work.enqueue()
        outputs = [np.empty(tensor.shape, tensor.info.data_type.dtype) for tensor, _ in self._outputs]
        for (_, region), array in zip(self._outputs, outputs, strict=True):
            copies.append(cl.enqueue_copy(queue, _bytes(array), memory, src_offset=4 * region.start, is_blocking=False))
        queue.finish()
        return outputs


def _bytes(array: Array) -> Array:
    return np.ravel(array).view(np.uint8)


def _place(
    inputs: Sequence[Region], steps: Sequence[Step], outputs: Sequence[Region], alignment: int
) -> tuple[list[Region], int]:
    """Gives each region the lowest start that is free while it is needed. Returns them, and the floats in all."""
    uses = [inputs, *([*step.reads, *step.writes] for step in steps), outputs]
    last_uses = {region: time for time, regions in enumerate(uses) for region in regions}
    constants = [region for region in last_uses if region.data is not None]

    def size(region: Region) -> int:
        """A stage loads whole vectors, which may reach past the last element."""
        return stages.rounded_up(-(-region.num_bytes // 4) + stages.LANES - 1, alignment)

    first = 0
    for region in constants:
        region.start, first = first, first + size(region)
    end, live = first, list[Region]()
    for time, regions in enumerate(uses):
        for region in regions:
            if region.data is not None or region in live:
                continue
            region.start = first
            for other in sorted(live, key=lambda each: each.start):
                if region.start + size(region) > other.start:
                    region.start = other.start + size(other)
            live.append(region)
            end = max(end, region.start + size(region))
        live = [region for region in live if last_uses[region] > time]
    return list(last_uses), end

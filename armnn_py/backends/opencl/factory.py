"""The OpenCL workload factory."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

import pyopencl as cl

from armnn_py.backends.mem_copy import GenericMemCopy
from armnn_py.backends.opencl.affinity import spread_threads_if_due
from armnn_py.backends.opencl.clamp import clamp
from armnn_py.backends.opencl.device import Device, DeviceTensorHandle
from armnn_py.backends.opencl.plan import LAUNCHERS, Handles, Kernels, Plan
from armnn_py.backends.opencl.selection import describe, pick_device
from armnn_py.backends.opencl.tuned.network import Network
from armnn_py.backends.opencl.views import dense_inputs
from armnn_py.core.buffer_kinds import BUFFER_KINDS
from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import BackendUnavailableError, InvalidArgumentError, UnsupportedLayerError
from armnn_py.core.factory import LayerSupport, WorkloadFactory, require_support
from armnn_py.core.features import ALL_FEATURES
from armnn_py.core.graph import Graph
from armnn_py.core.handles import TensorHandleFactory
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, QueuedWorkload, Workload
from armnn_py.layers.clamp import clamp_of

KERNELS_VARIABLE = "ARMNN_PY_OPENCL_KERNELS"
_PLANNING = threading.Lock()  # so that no two threads build the same program


class OpenCL(WorkloadFactory):
    features = ALL_FEATURES
    buffer_kinds = BUFFER_KINDS
    thread_safe = True

    def __init__(self) -> None:
        modules_in("armnn_py.backends.opencl")
        try:
            self._kernels = Kernels(os.environ.get(KERNELS_VARIABLE) or Kernels.auto)
        except InvalidArgumentError as error:
            raise BackendUnavailableError(f"{KERNELS_VARIABLE}: {error}") from None
        picked = pick_device()
        self.device = describe(picked) + f", {self._kernels} kernels" * (self._kernels is not Kernels.auto)
        try:
            self._device = device = Device(picked)
        except cl.Error as error:
            said = " ".join(str(error).split())
            raise BackendUnavailableError(f"{self.device} cannot run a kernel: {said}") from error
        self.tensor_handle_factory = TensorHandleFactory(partial(DeviceTensorHandle, device), device.allocate)
        self.conventions = Conventions(flush_subnormals=not device.keeps_float_subnormals)

    def is_layer_supported(self, descriptor: Descriptor, info: WorkloadInfo) -> LayerSupport:
        if type(descriptor) not in LAUNCHERS:
            return LayerSupport(False, f"there is no OpenCL kernel for {descriptor.layer_type}")
        device, tensors = self._device, info.input_infos + info.output_infos
        if any(tensor.num_bytes > device.largest_buffer for tensor in tensors):
            return LayerSupport(False, f"the device's largest buffer is {device.largest_buffer} bytes")
        if sum(tensor.num_bytes for tensor in tensors) > device.memory:
            return LayerSupport(False, f"the tensors together exceed the device's memory of {device.memory} bytes")
        if not device.keeps_half_subnormals and DataType.Float16 in info.data_types:
            return LayerSupport(False, "the device flushes Float16's subnormals when it loads or stores them")
        return super().is_layer_supported(descriptor, info)

    def create_workload(self, queue: QueueDescriptor, info: WorkloadInfo) -> Workload:
        workload = _OpenCLWorkload(self._device, self._kernels, queue, info)
        require_support(self, queue.parameters, info)
        handles = (*queue.inputs, *queue.outputs)
        if all(isinstance(each, DeviceTensorHandle) and each.device is self._device for each in handles):
            return workload
        if queue.parameters.layer_type is not LayerType.MemCopy:
            raise InvalidArgumentError("only MemCopy takes a handle that another factory made")
        return GenericMemCopy(queue, info)

    def compile_graph(self, graph: Graph) -> Callable[[Sequence[Array]], Sequence[Array]]:
        device, kernels = self._device, self._kernels
        new_plan = partial(Plan, device, kernels, 0)
        # A chain needs less room in one buffer, and names the layer that is unsupported.
        if new_plan().uses_cpu_kernels and all(self.is_layer_supported(x.descriptor, x.info) for x in graph.nodes):
            with suppress(UnsupportedLayerError), _PLANNING:
                return Network(graph, device, new_plan, partial(_OpenCLWorkload, device, kernels)).run
        return super().compile_graph(graph)


class _OpenCLWorkload(QueuedWorkload):
    def __init__(self, device: Device, kernels: Kernels, queue: QueueDescriptor, info: WorkloadInfo) -> None:
        super().__init__(queue, info)
        self._device, self._kernels, self._executions = device, kernels, 0
        self._plan: Plan | None = None
        self._buffers: list[cl.Buffer] = []
        self._inputs: Handles = ()

    def enqueue(self) -> None:
        descriptor, inputs, outputs = self.queue.parameters, self.queue.inputs, self.queue.outputs
        buffers = [handle.buffer for handle in (*inputs, *outputs)]  # a handle may have been allocated anew
        if self._plan is None or buffers != self._buffers or self._executions >= self._plan.good_until:
            plan = Plan(self._device, self._kernels, max(self._executions, self.expected_executions))
            with _PLANNING:
                self._inputs = dense_inputs(plan, self.queue)
                LAUNCHERS[type(descriptor)](plan, descriptor, self._inputs, outputs)
                if limits := clamp_of(descriptor):
                    clamp(plan, outputs[0], *limits)
            self._plan, self._buffers = plan, buffers
        for handle in set(self._inputs).difference(inputs):  # these stand for views, whose parents may have changed
            cast(DeviceTensorHandle, handle).writes += 1
        spread_threads_if_due(self._device, self._executions, buffers)
        self._plan.enqueue()
        self._executions += 1
        for handle in outputs:
            cast(DeviceTensorHandle, handle._lender or handle).writes += 1

    def wait(self) -> None:
        self._device.queue.finish()

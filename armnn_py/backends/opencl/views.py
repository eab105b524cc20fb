"""The kernels take dense tensors. This gives them such, for handles that are views."""

import pyopencl as cl

from armnn_py.backends.opencl.device import DeviceTensorHandle
from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View, copy
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.handles import MemoryManager, Placement, TensorHandle
from armnn_py.core.workload import QueueDescriptor

# In these kernels, only the work item that writes an element reads it, and never after that.
_IN_PLACE = {
    "Activation", "Addition", "BatchNormalization", "Division", "ElementwiseBinary", "ElementwiseUnary",
    "FakeQuantization", "Floor", "InstanceNormalization", "L2Normalization", "LayerNormalization", "LogSoftmax",
    "LogicalBinary", "Maximum", "Minimum", "Multiplication", "Prelu", "Quantize", "Softmax", "Subtraction",
}  # fmt: skip


def dense_inputs(plan: Plan, queue: QueueDescriptor) -> Handles:
    if any(each._lender and each.placement != Placement.dense(each.info.shape) for each in queue.outputs):
        raise UnsupportedLayerError("an output must be dense, and start where its buffer does")
    overwritten = None if queue.parameters.layer_type in _IN_PLACE else queue.aliased_input
    return [
        _dense(plan, each, must_copy=index == overwritten) if each._lender or index == overwritten else each
        for index, each in enumerate(queue.inputs)
    ]


def _dense(plan: Plan, handle: TensorHandle, must_copy: bool) -> TensorHandle:
    """A sub-buffer where the device allows one, and otherwise a copy that the plan makes at each execution."""
    info, (start, strides) = handle.info, handle.placement
    origin, alignment = start * info.data_type.dtype.itemsize, plan.device.info.mem_base_addr_align // 8
    is_a_part = handle.placement == Placement.dense(info.shape, start) and origin % alignment == 0 and not must_copy

    def allocate(num_bytes: int) -> cl.Buffer:
        buffer: cl.Buffer = handle.buffer
        return buffer.get_sub_region(origin, num_bytes) if is_a_part else plan.device.allocate(num_bytes)

    dense = DeviceTensorHandle(plan.device, info, MemoryManager(allocate))
    dense.allocate()
    if not is_a_part:
        copy(plan, View(handle.buffer, info, info.shape, strides, start), View.of(dense))
    return dense

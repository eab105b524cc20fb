"""Gather, GatherNd and ScatterNd."""

from math import prod

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.core.data_types import Shape
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.indexing import GatherDescriptor, GatherNdDescriptor, ScatterNdDescriptor, ScatterNdFunction
from armnn_py.workload_utils import calculate_gather_nd_key_indices

_PIECE = 4096  # elements for a CPU's work item


@launches(GatherDescriptor)
def gather(plan: Plan, descriptor: GatherDescriptor, inputs: Handles, outputs: Handles) -> None:
    extent, *inner = inputs[0].info.shape[descriptor.axis :]
    _gather(plan, inputs, outputs[0], (extent,), inputs[1].info.num_elements, prod(inner))


@launches(GatherNdDescriptor)
def gather_nd(plan: Plan, descriptor: GatherNdDescriptor, inputs: Handles, outputs: Handles) -> None:
    keys = calculate_gather_nd_key_indices(inputs[0].info, inputs[1].info)
    _gather(plan, inputs, outputs[0], inputs[0].info.shape[: keys.ND], keys.W, keys.C)


def _gather(plan: Plan, inputs: Handles, target: TensorHandle, extents: Shape, tuples: int, length: int) -> None:
    count, item_size = target.info.num_elements, target.info.data_type.dtype.itemsize
    buffers = inputs[0].buffer, inputs[1], target.buffer
    sizes = extents, len(extents), prod(extents), tuples, length, item_size
    if plan.uses_cpu_kernel(count):
        rows, run = count // length, -(-_PIECE // length)
        plan.launch("tuned/gather", "gather_rows", -(-rows // run), *buffers, rows, run, *sizes, group_size=1)
    else:
        plan.launch("indexing", "gather", count, *buffers, count, *sizes)


@launches(ScatterNdDescriptor)
def scatter_nd(plan: Plan, descriptor: ScatterNdDescriptor, inputs: Handles, outputs: Handles) -> None:
    (source, indices, updates), (target,) = inputs, outputs
    keys, count = calculate_gather_nd_key_indices(target.info, indices.info), target.info.num_elements
    if keys.W >= 2**31:
        raise UnsupportedLayerError("the kernel counts the tuples of indices in 31 bits")
    rows, item_size = count // keys.C, target.info.data_type.dtype.itemsize
    chains = plan.device.allocate(4 * rows), plan.device.allocate(4 * keys.W)
    plan.launch("indexing", "chain", 1, indices, *chains, target.info.shape, keys.ND, rows, keys.W, group_size=1)
    replaces = descriptor.function is ScatterNdFunction.Update and descriptor.input_enabled
    if replaces and not target.info.data_type.is_quantized and plan.uses_cpu_kernel(count):
        buffers, run = (source.buffer, *chains, updates.buffer, target.buffer), -(-_PIECE // keys.C)
        plan.launch(
            "tuned/gather", "update_rows", -(-rows // run), *buffers, rows, run, keys.C * item_size, group_size=1
        )
    else:
        settings = list(ScatterNdFunction).index(descriptor.function), descriptor.input_enabled
        plan.launch("indexing", "scatter", count, source, *chains, updates, target, count, keys.C, item_size, *settings)

"""TopK. It is always sorted and stable."""

from math import prod

from armnn_py.backends.opencl.plan import GROUP_SIZE, Handles, Plan, launches
from armnn_py.layers.top_k import TopKDescriptor


@launches(TopKDescriptor)
def top_k(plan: Plan, descriptor: TopKDescriptor, inputs: Handles, outputs: Handles) -> None:
    source = inputs[0].info
    length, *inner = source.shape[descriptor.axis :]
    rows, fields = source.num_elements // length, (descriptor.k, descriptor.largest, source.data_type.dtype.itemsize)
    group_size = 1 if plan.device.is_cpu else GROUP_SIZE  # a CPU gives a whole group to one core, and rows may be few
    plan.launch("top_k", "top_k", rows, *inputs, *outputs, rows, length, prod(inner), *fields, group_size=group_size)

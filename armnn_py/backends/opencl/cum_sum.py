"""CumSum."""

from math import prod

from armnn_py.backends.opencl.plan import GROUP_SIZE, Handles, Plan, launches
from armnn_py.layers.cum_sum import CumSumDescriptor


@launches(CumSumDescriptor)
def cum_sum(plan: Plan, descriptor: CumSumDescriptor, inputs: Handles, outputs: Handles) -> None:
    length, *inner = inputs[0].info.shape[descriptor.axis :]
    rows, fields = inputs[0].info.num_elements // length, (descriptor.exclusive, descriptor.reverse)
    size = 1 if plan.uses_cpu_kernels and rows <= GROUP_SIZE <= length else GROUP_SIZE  # a group keeps to one core
    plan.launch("cum_sum", "cum_sum", rows, *inputs, *outputs, rows, length, prod(inner), *fields, group_size=size)

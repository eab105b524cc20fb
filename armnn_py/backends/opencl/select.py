"""Select."""

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.tuned import masks
from armnn_py.backends.strides import broadcast_strides, merged_axes
from armnn_py.layers.select import SelectDescriptor


@launches(SelectDescriptor)
def select(plan: Plan, descriptor: SelectDescriptor, inputs: Handles, outputs: Handles) -> None:
    target = outputs[0].info
    strides = (broadcast_strides(each.info.shape, len(target.shape))[::-1] for each in inputs)
    count, axes = target.num_elements, merged_axes(target.shape[::-1], *strides)
    if plan.uses_cpu_kernel(count):
        masks.launch_select(plan, inputs, outputs[0], axes)
        return
    plan.launch("select", "select_elements", count, *inputs, *outputs, count, target.data_type.dtype.itemsize, *axes)

"""Select."""

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.strides import broadcast_strides, merged_axes
from armnn_py.layers.select import SelectDescriptor


@launches(SelectDescriptor)
def select(plan: Plan, descriptor: SelectDescriptor, inputs: Handles, outputs: Handles) -> None:
    target = outputs[0].info
    strides = (broadcast_strides(each.info.shape, len(target.shape))[::-1] for each in inputs)
    count, axes = target.num_elements, merged_axes(target.shape[::-1], *strides)
    plan.launch("select", "select_elements", count, *inputs, *outputs, count, target.data_type.dtype.itemsize, *axes)

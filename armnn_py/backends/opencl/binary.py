"""The layers that combine two broadcast inputs, and Fused."""

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import elementwise as tuned
from armnn_py.backends.opencl.tuned import masks
from armnn_py.backends.opencl.tuned.gpu import mapping
from armnn_py.backends.strides import broadcast_strides, merged_axes
from armnn_py.layers.binary import (
    ARITHMETIC,
    BinaryOperation,
    Broadcasting,
    ComparisonDescriptor,
    ComparisonOperation,
    LogicalBinaryDescriptor,
    LogicalBinaryOperation,
    PreluDescriptor,
)
from armnn_py.layers.fused import FusedDescriptor

_OPERATIONS = (*BinaryOperation, *ComparisonOperation, *LogicalBinaryOperation, "Prelu")


@launches(*ARITHMETIC, ComparisonDescriptor, LogicalBinaryDescriptor, PreluDescriptor)
def binary(plan: Plan, descriptor: Broadcasting, inputs: Handles, outputs: Handles) -> None:
    count, extents = outputs[0].info.num_elements, outputs[0].info.shape[::-1]
    name = getattr(descriptor, "operation", descriptor.layer_type)
    extents, *strides = merged_axes(
        extents, *(broadcast_strides(each.info.shape, len(extents))[::-1] for each in inputs)
    )
    if plan.uses_cpu_kernels and tuned.launch_binary(plan, name, inputs[0], inputs[1], outputs[0], extents, *strides):
        return
    if masks.launch_comparison(plan, name, inputs, outputs[0], (extents, *strides)):
        return
    operation, target = _OPERATIONS.index(name), View.of(outputs[0])
    sources = [View.of(each).broadcast(target.shape) for each in inputs]
    if mapping.launch(plan, mapping.Formula.Binary, operation, sources, target):
        return
    plan.launch("binary", "binary", count, *inputs, *outputs, count, operation, len(extents), extents, *strides)


@launches(FusedDescriptor)
def add_mul_add(plan: Plan, descriptor: FusedDescriptor, inputs: Handles, outputs: Handles) -> None:
    count, channels, writes_sum = outputs[0].info.num_elements, outputs[0].info.shape[-1], len(outputs) == 2
    plan.launch("binary", "add_mul_add", count, *inputs, outputs[0], outputs[-1], count, channels, writes_sum)

"""The normalisations."""

from math import prod

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import channels as tuned
from armnn_py.backends.opencl.tuned import rows as cpu
from armnn_py.backends.opencl.tuned.gpu import rows as gpu
from armnn_py.core.data_types import Shape
from armnn_py.layers.group_normalization import GroupNormalizationDescriptor
from armnn_py.layers.layer_normalization import LayerNormalizationDescriptor
from armnn_py.layers.normalization import (
    BatchNormalizationDescriptor,
    InstanceNormalizationDescriptor,
    L2NormalizationDescriptor,
    NormalizationDescriptor,
    as_4d,
    local_windows,
)
from armnn_py.layers.rms_normalization import RmsNormalizationDescriptor


def _length_and_stride(shape: Shape, *axes: int) -> tuple[int, int]:
    """Of adjacent axes, taken as one."""
    return prod(shape[axis] for axis in axes), prod(shape[axes[-1] + 1 :])


@launches(BatchNormalizationDescriptor)
def batch(plan: Plan, descriptor: BatchNormalizationDescriptor, inputs: Handles, outputs: Handles) -> None:
    info = inputs[0].info
    count, channels = info.num_elements, _length_and_stride(info.shape, descriptor.data_layout.channel_axis)
    if tuned.launch_batch(plan, [*inputs, *outputs], *channels, descriptor.eps):
        return
    plan.launch("normalization", "batch_normalization", count, *inputs, *outputs, count, *channels, descriptor.eps)


@launches(InstanceNormalizationDescriptor)
def instance(plan: Plan, descriptor: InstanceNormalizationDescriptor, inputs: Handles, outputs: Handles) -> None:
    channels = _length_and_stride(inputs[0].info.shape, descriptor.data_layout.channel_axis)
    if tuned.launch_groups(plan, [*inputs, *outputs], *channels, 1, descriptor.eps, descriptor.gamma, descriptor.beta):
        return
    length, inner = _length_and_stride(inputs[0].info.shape, *descriptor.data_layout.spatial_axes)
    rows, fields = inputs[0].info.num_elements // length, (descriptor.gamma, descriptor.beta, descriptor.eps)
    plan.launch("normalization", "instance_normalization", rows, *inputs, *outputs, rows, length, inner, *fields)


@launches(L2NormalizationDescriptor)
def l2(plan: Plan, descriptor: L2NormalizationDescriptor, inputs: Handles, outputs: Handles) -> None:
    length, inner = _length_and_stride(as_4d(inputs[0].info.shape), descriptor.data_layout.channel_axis)
    if cpu.launch(plan, descriptor.layer_type, inputs, outputs, length, inner, descriptor.eps):
        return
    rows = inputs[0].info.num_elements // length
    plan.launch("normalization", "l2_normalization", rows, *inputs, *outputs, rows, length, inner, descriptor.eps)


@launches(NormalizationDescriptor)
def local(plan: Plan, descriptor: NormalizationDescriptor, inputs: Handles, outputs: Handles) -> None:
    shape, count = inputs[0].info.shape, inputs[0].info.num_elements
    *others, last = local_windows(descriptor, shape)
    # Across is a window of height 1, whose width runs along the channels.
    geometry = others[0].extent if others else 1, *_length_and_stride(shape, last.axis), descriptor.norm_size // 2
    fields = descriptor.alpha, descriptor.beta, descriptor.k
    plan.launch("normalization", "local_normalization", count, *inputs, *outputs, count, *geometry, *fields)


@launches(LayerNormalizationDescriptor)
def layer(plan: Plan, descriptor: LayerNormalizationDescriptor, inputs: Handles, outputs: Handles) -> None:
    shape = inputs[0].info.shape
    rows, length = prod(shape[: descriptor.axis]), prod(shape[descriptor.axis :])
    work = plan, descriptor.layer_type, inputs, outputs, length, 1, descriptor.epsilon
    if cpu.launch(*work) or gpu.launch(*work):
        return
    # In place of a tensor that is absent, the kernel gets another, which it leaves alone.
    scale, bias, statistics = inputs[1], inputs[-1], outputs[1:] or [outputs[0]] * 2
    views = [part for each in (scale, bias) for part in View.of(each).broadcast(shape).axes]
    fields = descriptor.epsilon, len(inputs) == 3, descriptor.with_statistics
    arguments = inputs[0], scale, bias, outputs[0], *statistics, rows, length, *views
    plan.launch("normalization", "layer_normalization", rows, *arguments, *fields)


@launches(RmsNormalizationDescriptor)
def rms(plan: Plan, descriptor: RmsNormalizationDescriptor, inputs: Handles, outputs: Handles) -> None:
    shape, scale = inputs[0].info.shape, inputs[-1]
    rows, length = prod(shape[: descriptor.axis]), prod(shape[descriptor.axis :])
    work = plan, descriptor.layer_type, inputs, outputs, length, 1, descriptor.epsilon
    if cpu.launch(*work) or gpu.launch(*work):
        return
    arguments = inputs[0], scale, *outputs, rows, length, *View.of(scale).broadcast(shape).axes
    plan.launch("normalization", "rms_normalization", rows, *arguments, descriptor.epsilon, len(inputs) == 2)


@launches(GroupNormalizationDescriptor)
def group(plan: Plan, descriptor: GroupNormalizationDescriptor, inputs: Handles, outputs: Handles) -> None:
    shape, groups = inputs[0].info.shape, descriptor.num_groups
    rows, channels = shape[0] * groups, shape[descriptor.channel_axis]
    pixels = prod(shape[1:]) // channels
    strides = (pixels, 1) if descriptor.channel_axis == 1 else (1, channels)
    if tuned.launch_groups(plan, [*inputs, *outputs], channels, strides[0], channels // groups, descriptor.epsilon):
        return
    geometry = rows, groups, channels // groups, pixels, *strides
    plan.launch("normalization", "group_normalization", rows, *inputs, *outputs, *geometry, descriptor.epsilon)

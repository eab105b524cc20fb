"""Attention."""

from math import prod

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import attention as tuned
from armnn_py.layers.attention import AttentionDescriptor, band, scale_of

_LANES = 8


@launches(AttentionDescriptor)
def attention(plan: Plan, descriptor: AttentionDescriptor, inputs: Handles, outputs: Handles) -> None:
    (batch, heads, queries, size), (_, key_heads, keys, width) = inputs[0].info.shape, inputs[2].info.shape
    mask, has_mask = inputs[-1], len(inputs) == 4  # without one, the kernel gets another tensor and leaves it alone
    strides = View.of(mask).broadcast((batch, heads, queries, keys)).strides
    seen, scaling = band(descriptor, queries, keys), (scale_of(descriptor, size), descriptor.softcap)
    if tuned.launch(plan, inputs, outputs, seen, *scaling, strides):
        return

    rows, widened = batch * heads * queries, []
    vectors = [-(-each.info.shape[-1] // _LANES) for each in inputs[:3]]
    for source, count in zip(inputs, vectors, strict=False):
        *leading, length = source.info.shape
        floats = prod(leading) * count * _LANES
        widened.append(plan.device.allocate(4 * floats))
        plan.launch("attention", "widen", floats, source, widened[-1], floats, length, count * _LANES)

    running = plan.device.allocate(4 * rows * vectors[2] * _LANES)
    extents = rows, heads, heads // key_heads, queries, keys, vectors[0], vectors[2], width
    fields = *seen, *scaling, has_mask, strides
    plan.launch("attention", "attention", rows, *widened, running, mask, *outputs, *extents, *fields)

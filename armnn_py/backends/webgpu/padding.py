"""Pad."""

from collections.abc import Iterator

from armnn_py.backends.strides import dense_strides
from armnn_py.backends.webgpu.plan import Launch, Tensors, plans
from armnn_py.layers.padding import PadDescriptor


@plans(PadDescriptor)
def pad(descriptor: PadDescriptor, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    shape, before = inputs[0].info.shape, [first for first, _ in descriptor.pad_list]
    axes = list(zip(shape, dense_strides(shape), before, outputs[0].info.shape, strict=True))
    fields = [descriptor.pad_value, len(shape), 0, 0, *(field for axis in reversed(axes) for field in axis)]
    yield Launch(("padding",), inputs, outputs[0], fields, {"MODE": descriptor.padding_mode})

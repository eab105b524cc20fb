"""Slice, StridedSlice, ReverseV2 and Splitter."""

from collections.abc import Sequence

from armnn_py.backends.opencl.device import Device, launches
from armnn_py.backends.opencl.strided import View, copy
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.slicing import ReverseV2Descriptor, SliceDescriptor, SplitterDescriptor, StridedSliceDescriptor


@launches(SliceDescriptor)
def plain_slice(
    device: Device, descriptor: SliceDescriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    copy(device, View.of(inputs[0]).box(descriptor.begin, descriptor.size), View.of(outputs[0]))


@launches(StridedSliceDescriptor)
def strided_slice(
    device: Device, descriptor: StridedSliceDescriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    source = View.of(inputs[0])
    copy(device, source.sliced(descriptor.ranges(source.shape)), View.of(outputs[0]))


@launches(ReverseV2Descriptor)
def reverse(
    device: Device, descriptor: ReverseV2Descriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    (source, axes), (target,) = inputs, outputs
    shape, count, item_size = source.info.shape, source.info.num_elements, source.info.data_type.dtype.itemsize
    buffers = source.buffer, axes.buffer, axes.info.num_elements, target.buffer
    device.launch("slicing", "reverse", count, *buffers, shape[::-1], len(shape), count, item_size)


@launches(SplitterDescriptor)
def splitter(
    device: Device, descriptor: SplitterDescriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    for origin, target in zip(descriptor.origins, outputs, strict=True):
        copy(device, View.of(inputs[0]).box(origin, target.info.shape), View.of(target))

"""Fill, Shape and Rank."""

from collections.abc import Sequence

from armnn_py.backends.opencl.device import Device, launches
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.shapes import FillDescriptor, RankDescriptor, ShapeDescriptor


@launches(FillDescriptor)
def fill(
    device: Device, descriptor: FillDescriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    count = outputs[0].info.num_elements
    device.launch("shapes", "fill", count, outputs[0], count, descriptor.value)


@launches(ShapeDescriptor, RankDescriptor)
def measure(
    device: Device,
    descriptor: ShapeDescriptor | RankDescriptor,
    inputs: Sequence[TensorHandle],
    outputs: Sequence[TensorHandle],
) -> None:
    shape = inputs[0].info.shape
    numbers = shape if isinstance(descriptor, ShapeDescriptor) else (len(shape),)
    device.launch("shapes", "write_numbers", len(numbers), outputs[0].buffer, len(numbers), numbers)

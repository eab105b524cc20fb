"""Tile and BroadcastTo."""

from collections.abc import Sequence

from armnn_py.backends.opencl.device import Device, launches
from armnn_py.backends.opencl.padding import Border, extend
from armnn_py.backends.opencl.strided import View, copy
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.tiling import BroadcastToDescriptor, TileDescriptor


@launches(TileDescriptor)
def tile(
    device: Device, descriptor: TileDescriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    extend(device, View.of(inputs[0]), View.of(outputs[0]), Border.Periodic)


@launches(BroadcastToDescriptor)
def broadcast_to(
    device: Device, descriptor: BroadcastToDescriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    copy(device, View.of(inputs[0]).broadcast(descriptor.broadcast_to_shape), View.of(outputs[0]))

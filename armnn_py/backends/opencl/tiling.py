"""Tile and BroadcastTo."""

from collections.abc import Sequence

from armnn_py.backends.opencl.padding import Border, extend
from armnn_py.backends.opencl.plan import Plan, launches
from armnn_py.backends.opencl.strided import View, copy
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.tiling import BroadcastToDescriptor, TileDescriptor


@launches(TileDescriptor)
def tile(
    plan: Plan, descriptor: TileDescriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    extend(plan, View.of(inputs[0]), View.of(outputs[0]), Border.Periodic)


@launches(BroadcastToDescriptor)
def broadcast_to(
    plan: Plan, descriptor: BroadcastToDescriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    copy(plan, View.of(inputs[0]).broadcast(descriptor.broadcast_to_shape), View.of(outputs[0]))

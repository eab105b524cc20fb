"""Constant, Debug and MemCopy."""

from collections.abc import Sequence

import pyopencl as cl

from armnn_py.backends.opencl.device import Device, launches
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.copying import COPIES, CopyLike


@launches(*COPIES)
def copy(device: Device, descriptor: CopyLike, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]) -> None:
    (source,), (target,) = inputs, outputs
    cl.enqueue_copy(device.queue, target.buffer, source.buffer, byte_count=target.info.num_bytes)

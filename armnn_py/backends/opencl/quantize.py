"""Quantize and Dequantize."""

from math import prod
from typing import Any

from armnn_py.backends.opencl.block_scales import recode_blocks, recode_slices
from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.tuned import floats
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor, Recoding


@launches(QuantizeDescriptor, DequantizeDescriptor)
def recode(plan: Plan, descriptor: Recoding, inputs: Handles, outputs: Handles) -> None:
    if descriptor.is_scaled:
        return recode_blocks(plan, descriptor, inputs, outputs)
    (source,), (target,) = inputs, outputs
    if source.info.quantization_dim is target.info.quantization_dim is None and floats.convert(plan, [source, target]):
        return None
    if recode_slices(plan, source, target):
        return None
    count = source.info.num_elements
    return plan.launch("quantize", "recode", count, *_side(plan, source), *_side(plan, target), count)


def _side(plan: Plan, handle: TensorHandle) -> tuple[Any, ...]:
    info = handle.info
    scales = info.scale_array.ravel()
    run = 1 if info.quantization_dim is None else prod(info.shape[info.quantization_dim + 1 :])
    return handle.buffer, info.data_type, info.offset, plan.device.upload(scales), len(scales), run

"""Quantize and Dequantize."""

from collections.abc import Iterator
from math import prod

from armnn_py.backends.webgpu.plan import PACKED_TYPES, Launch, Tensor, Tensors, plans
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor


@plans(QuantizeDescriptor, DequantizeDescriptor, data_types=PACKED_TYPES)
def recode(descriptor: Descriptor, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    (source,), (result,) = inputs, outputs
    tables, fields = [], []
    for info in (source.info, result.info):
        scales = info.scale_array.ravel()
        run = 1 if info.quantization_dim is None else prod(info.shape[info.quantization_dim + 1 :])
        tables.append(Tensor(TensorInfo(scales.shape, DataType.Float32), scales))
        fields += [info.offset, len(scales), run]
    yield Launch(("real", "packed", "quantize"), [source, *tables], result, fields)

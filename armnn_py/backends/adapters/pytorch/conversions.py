"""Cast, the four conversions, Quantize and Dequantize."""

import torch

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor, element_type, quantization, with_quantization
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.packing import is_packed
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor


@TRANSLATIONS.of(*CASTS)
def cast(descriptor: Descriptor, source: Input, target: TensorInfo) -> Tensor:
    if is_packed(source.info.data_type) or is_packed(target.data_type):
        raise UnsupportedLayerError("Tensor.to has no type of fewer than 8 bits")
    clamps = target.data_type is DataType.Float8E4M3FN and torch.__version__ >= "2.13"
    if target.data_type.is_float and saturates(descriptor) != clamps:
        raise UnsupportedLayerError(f"Tensor.to {'always saturates to this type' if clamps else 'does not saturate'}")
    return source.stored.to(element_type(target), copy=True)


@TRANSLATIONS.of(QuantizeDescriptor)
def quantize(descriptor: Descriptor, source: Input, target: TensorInfo) -> Tensor:
    if source.info.data_type is not DataType.Float32:
        raise UnsupportedLayerError("only Float32 can be quantized")
    function = torch.quantize_per_channel if target.scales else torch.quantize_per_tensor
    quantized_type = torch.quint8 if target.data_type is DataType.QAsymmU8 else torch.qint8
    return function(source.stored, *quantization(target), quantized_type)


@TRANSLATIONS.of(DequantizeDescriptor)
def dequantize(descriptor: Descriptor, source: Input, target: TensorInfo) -> Tensor:
    if target.data_type is not DataType.Float32:
        raise UnsupportedLayerError("dequantize gives only Float32")
    x = with_quantization(*source) if source.info.data_type.is_quantized else source.stored
    return x.dequantize()

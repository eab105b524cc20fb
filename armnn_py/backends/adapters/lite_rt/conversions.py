"""Cast, Quantize and Dequantize."""

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.model import Operator
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor


@TRANSLATIONS.of(*CASTS)
def cast(descriptor: Descriptor, source: Tensor, target: Tensor) -> Operator:
    if saturates(descriptor) and target.data_type.is_float:
        raise UnsupportedLayerError("CAST does not saturate to a float")
    return Operator("CAST", [source], [target])


@TRANSLATIONS.of(QuantizeDescriptor)
def quantize(descriptor: Descriptor, source: Tensor, target: Tensor) -> Operator:
    types = source.data_type, target.data_type
    if types[0] is DataType.BFloat16 or types == (DataType.QSymmS16, DataType.QAsymmU8):
        raise UnsupportedLayerError("QUANTIZE has no kernel for these types")
    if source.data_type.is_quantized and (source.info.scales or target.info.scales):
        raise UnsupportedLayerError("QUANTIZE does not requantize per axis")
    return Operator("QUANTIZE", [source], [target])


@TRANSLATIONS.of(DequantizeDescriptor)
def dequantize(descriptor: Descriptor, source: Tensor, target: Tensor) -> Operator:
    return Operator("DEQUANTIZE", [source], [target])

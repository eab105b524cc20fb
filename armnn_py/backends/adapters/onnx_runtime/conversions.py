"""Cast, the four conversions, Quantize and Dequantize."""

from typing import Any

from armnn_py.backends.adapters.onnx_model import OPSET, element_type, quantization
from armnn_py.backends.adapters.onnx_runtime.block_scales import recode_blocks
from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node
from armnn_py.core.data_types import LOW_BIT_TYPES
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor

_LOW_BIT_OPSET = 24  # the first with Float8E8M0


@TRANSLATIONS.of(*CASTS)
def cast(descriptor: Descriptor, source: Input, target: TensorInfo) -> Node:
    types, attributes = {source.info.data_type, target.data_type}, dict[str, Any](to=element_type(target.data_type))
    if any(each.bits == 6 for each in types):
        raise UnsupportedLayerError("the runtime has no 6-bit floats")
    if target.data_type.is_float and target.data_type.bits == 8:
        attributes["saturate"] = saturates(descriptor)
        attributes["round_mode"] = None if target.data_type.format.has_sign else "nearest"
    elif saturates(descriptor) and target.data_type.format.has_infinity:
        raise UnsupportedLayerError("Cast saturates only to 8-bit floats")
    return Node("Cast", [source], attributes, opset=_LOW_BIT_OPSET if types & {*LOW_BIT_TYPES} else OPSET)


@TRANSLATIONS.of(QuantizeDescriptor)
def quantize(descriptor: QuantizeDescriptor, source: Input, *others: Any) -> Node:
    if descriptor._chooses_scales:
        raise UnsupportedLayerError("QuantizeLinear does not choose its scales")
    *scales, target = others
    if descriptor.is_scaled:
        return recode_blocks(descriptor, [source, *scales], target)
    if source.info.data_type.is_quantized:
        raise UnsupportedLayerError("QuantizeLinear does not requantize")
    constants = quantization(target, source.info.data_type)
    return Node("QuantizeLinear", [source, *constants], {"axis": target.quantization_dim})


@TRANSLATIONS.of(DequantizeDescriptor)
def dequantize(descriptor: DequantizeDescriptor, source: Input, *others: Any) -> Node:
    *scales, target = others
    if descriptor.is_scaled:
        return recode_blocks(descriptor, [source, *scales], target)
    if source.info.data_type.is_float:
        return cast(descriptor, source, target)
    constants = quantization(source.info, target.data_type)
    return Node("DequantizeLinear", [source, *constants], {"axis": source.info.quantization_dim})

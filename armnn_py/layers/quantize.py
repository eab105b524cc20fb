"""Quantize and Dequantize."""

from dataclasses import dataclass

from armnn_py.core.data_types import FLOAT_TYPES, QUANTIZED_TYPES, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.layer_type import LayerType

__all__ = ["DequantizeDescriptor", "QuantizeDescriptor"]


@dataclass(frozen=True, kw_only=True)
class QuantizeDescriptor(Descriptor):
    """`clamp(round(x / scale) + offset)`. A quantized input is requantized."""

    layer_type = LayerType.Quantize
    input_types = (*FLOAT_TYPES, *QUANTIZED_TYPES)
    output_types = QUANTIZED_TYPES
    _takes_per_axis = True


@dataclass(frozen=True, kw_only=True)
class DequantizeDescriptor(Descriptor):
    """`(q - offset) * scale`. A Float16 input is only converted."""

    layer_type = LayerType.Dequantize
    input_types = (*QUANTIZED_TYPES, DataType.Float16)
    output_types = FLOAT_TYPES
    _takes_per_axis = True

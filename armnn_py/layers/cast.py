"""Cast, and the four conversions that are a Cast between fixed types."""

from dataclasses import dataclass

from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.layer_type import LayerType

__all__ = [
    "CastDescriptor",
    "ConvertBf16ToFp32Descriptor",
    "ConvertFp16ToFp32Descriptor",
    "ConvertFp32ToBf16Descriptor",
    "ConvertFp32ToFp16Descriptor",
]


@dataclass(frozen=True, kw_only=True)
class CastDescriptor(Descriptor):
    """Converts stored values, rounding once. Scale and offset play no part."""

    layer_type = LayerType.Cast
    _takes_per_axis = True

    saturate: bool = False
    """Clamp finite values to a float target's largest finite value. Integer targets always saturate."""


@dataclass(frozen=True, kw_only=True)
class ConvertFp32ToBf16Descriptor(Descriptor):
    layer_type = LayerType.ConvertFp32ToBf16
    input_types = (DataType.Float32,)
    output_types = (DataType.BFloat16,)


@dataclass(frozen=True, kw_only=True)
class ConvertBf16ToFp32Descriptor(Descriptor):
    layer_type = LayerType.ConvertBf16ToFp32
    input_types = (DataType.BFloat16,)
    output_types = (DataType.Float32,)


@dataclass(frozen=True, kw_only=True)
class ConvertFp32ToFp16Descriptor(Descriptor):
    layer_type = LayerType.ConvertFp32ToFp16
    input_types = (DataType.Float32,)
    output_types = (DataType.Float16,)


@dataclass(frozen=True, kw_only=True)
class ConvertFp16ToFp32Descriptor(Descriptor):
    layer_type = LayerType.ConvertFp16ToFp32
    input_types = (DataType.Float16,)
    output_types = (DataType.Float32,)


CONVERSIONS: tuple[type[Descriptor], ...] = (
    ConvertFp32ToBf16Descriptor,
    ConvertBf16ToFp32Descriptor,
    ConvertFp32ToFp16Descriptor,
    ConvertFp16ToFp32Descriptor,
)
CASTS: tuple[type[Descriptor], ...] = (CastDescriptor, *CONVERSIONS)


def saturates(descriptor: Descriptor) -> bool:
    return isinstance(descriptor, CastDescriptor) and descriptor.saturate

"""Cast, and the four conversions that are a Cast between fixed types."""

from itertools import product

from armnn_py.core.data_types import ARMNN_TYPES, FLOAT_TYPES, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.layers import layer

__all__ = [
    "CastDescriptor",
    "ConvertBf16ToFp32Descriptor",
    "ConvertFp16ToFp32Descriptor",
    "ConvertFp32ToBf16Descriptor",
    "ConvertFp32ToFp16Descriptor",
]


@layer
class CastDescriptor(Descriptor):
    """Converts stored values, rounding once. Scale and offset play no part."""

    input_types = output_types = tuple(DataType)
    _takes_per_axis = True

    saturate: bool = False
    """Clamp finite values to a float target's largest finite value. Integer targets always saturate."""


@layer
class ConvertFp32ToBf16Descriptor(Descriptor):
    input_types = (DataType.Float32,)
    output_types = (DataType.BFloat16,)


@layer
class ConvertBf16ToFp32Descriptor(Descriptor):
    input_types = (DataType.BFloat16,)
    output_types = (DataType.Float32,)


@layer
class ConvertFp32ToFp16Descriptor(Descriptor):
    input_types = (DataType.Float32,)
    output_types = (DataType.Float16,)


@layer
class ConvertFp16ToFp32Descriptor(Descriptor):
    input_types = (DataType.Float16,)
    output_types = (DataType.Float32,)


CONVERSIONS: tuple[type[Descriptor], ...] = (
    ConvertFp32ToBf16Descriptor,
    ConvertBf16ToFp32Descriptor,
    ConvertFp32ToFp16Descriptor,
    ConvertFp16ToFp32Descriptor,
)
CASTS: tuple[type[Descriptor], ...] = (CastDescriptor, *CONVERSIONS)


def armnn_pairs(conversion: type[Descriptor]) -> list[tuple[DataType, DataType]]:
    """Its sources and targets among the types that every backend knows."""
    pairs = product(conversion.input_types, conversion.output_types)
    return [(source, target) for source, target in pairs if source in ARMNN_TYPES and target in ARMNN_TYPES]


def low_bit_pairs() -> list[tuple[DataType, DataType]]:
    """Cast's other sources and targets."""
    return [pair for pair in product(DataType, DataType) if not {*pair} <= {*ARMNN_TYPES}]


def is_usual(source: DataType, target: DataType) -> bool:
    """Of a low-bit pair: whether it is one that models have, to or from a float that layers compute in."""
    return source in FLOAT_TYPES or target in FLOAT_TYPES


def saturates(descriptor: Descriptor) -> bool:
    return isinstance(descriptor, CastDescriptor) and descriptor.saturate

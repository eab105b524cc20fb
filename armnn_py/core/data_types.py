"""ArmNN's data types and layouts."""

from enum import auto
from functools import cached_property
from typing import Any, Self

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from armnn_py.core.enums import NamedEnum
from armnn_py.core.formats import FLOAT64, Format, Specials

Array = NDArray[Any]
Shape = tuple[int, ...]


def _small_float(storage: type[Any], bits: tuple[int, int, int], bias: int, specials: Specials, feature: str) -> Format:
    """`bits` are those of the sign, the exponent and the fraction."""
    sign, exponent, _ = bits
    return Format(
        storage, sum(bits), exponent_bits=exponent, bias=bias, specials=specials, has_sign=bool(sign), feature=feature
    )


def _four_bits(storage: type[Any], integers: range) -> Format:
    return Format(storage, 4, integers=integers, is_quantized=True, is_symmetric=integers.start < 0, feature="Int4")


_FN, _FNUZ = Specials.NanAtAllOnes, Specials.NanAtNegativeZero


class DataType(NamedEnum):
    """A name and a format each. The order gives each its `number`, so a new type goes last."""

    Float16 = "Float16", Format(np.float16, 16, exponent_bits=5, bias=15, specials=Specials.IEEE)
    Float32 = "Float32", Format(np.float32, 32, exponent_bits=8, bias=127, specials=Specials.IEEE)
    QAsymmU8 = "QAsymmU8", Format(np.uint8, 8, integers=range(256), is_quantized=True)
    Signed32 = "Signed32", Format(np.int32, 32, integers=range(-(2**31), 2**31))
    Boolean = "Boolean", Format(np.bool_, 8, integers=range(2))
    QSymmS16 = "QSymmS16", Format(np.int16, 16, integers=range(-(2**15), 2**15), is_quantized=True, is_symmetric=True)
    QSymmS8 = "QSymmS8", Format(np.int8, 8, integers=range(-128, 128), is_quantized=True, is_symmetric=True)
    QAsymmS8 = "QAsymmS8", Format(np.int8, 8, integers=range(-128, 128), is_quantized=True)
    BFloat16 = "BFloat16", Format(ml_dtypes.bfloat16, 16, exponent_bits=8, bias=127, specials=Specials.IEEE)
    Signed64 = "Signed64", Format(np.int64, 64, integers=range(-(2**63), 2**63))
    Float8E4M3FN = "Float8E4M3FN", _small_float(ml_dtypes.float8_e4m3fn, (1, 4, 3), 7, _FN, "Float8")
    Float8E5M2 = "Float8E5M2", _small_float(ml_dtypes.float8_e5m2, (1, 5, 2), 15, Specials.IEEE, "Float8")
    Float8E4M3FNUZ = "Float8E4M3FNUZ", _small_float(ml_dtypes.float8_e4m3fnuz, (1, 4, 3), 8, _FNUZ, "Float8FNUZ")
    Float8E5M2FNUZ = "Float8E5M2FNUZ", _small_float(ml_dtypes.float8_e5m2fnuz, (1, 5, 2), 16, _FNUZ, "Float8FNUZ")
    Float8E8M0 = "Float8E8M0", _small_float(ml_dtypes.float8_e8m0fnu, (0, 8, 0), 127, _FN, "Float8E8M0")
    Float6E2M3 = "Float6E2M3", _small_float(ml_dtypes.float6_e2m3fn, (1, 2, 3), 1, Specials.Absent, "Float6")
    Float6E3M2 = "Float6E3M2", _small_float(ml_dtypes.float6_e3m2fn, (1, 3, 2), 3, Specials.Absent, "Float6")
    Float4E2M1 = "Float4E2M1", _small_float(ml_dtypes.float4_e2m1fn, (1, 2, 1), 1, Specials.Absent, "Float4")
    QSymmS4 = "QSymmS4", _four_bits(ml_dtypes.int4, range(-8, 8))
    QAsymmU4 = "QAsymmU4", _four_bits(ml_dtypes.uint4, range(16))

    format: Format  # type: ignore[assignment]  # hides str.format

    def __new__(cls, name: str, *record: Format) -> Self:
        """Makes the members above. `DataType(name)` only looks one up."""
        member = str.__new__(cls, name)
        member._value_, (member.format,) = name, record
        return member

    @cached_property
    def number(self) -> int:
        return list(DataType).index(self)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of the stored values."""
        return np.dtype(self.format.storage)

    @cached_property
    def bits(self) -> int:
        return self.format.bits

    @cached_property
    def is_float(self) -> bool:
        return self.format.exponent_bits > 0

    @cached_property
    def is_quantized(self) -> bool:
        return self.format.is_quantized

    @cached_property
    def limits(self) -> tuple[Any, Any]:
        """The lowest and the highest finite stored value."""
        return self.format.limits


# Released cases are dealt from these four, so they never grow.
ARMNN_TYPES = tuple(DataType)[: DataType.Signed64.number + 1]
FLOAT_TYPES = (DataType.Float32, DataType.Float16, DataType.BFloat16)
QUANTIZED_TYPES = (DataType.QAsymmU8, DataType.QAsymmS8, DataType.QSymmS8, DataType.QSymmS16)
# What most layers compute in. QSymmS8 is for weights.
COMPUTE_TYPES = (*FLOAT_TYPES, DataType.QAsymmU8, DataType.QAsymmS8, DataType.QSymmS16)

LOW_BIT_TYPES = tuple(DataType)[DataType.Float8E4M3FN.number : DataType.QAsymmU4.number + 1]
SMALL_FLOAT_TYPES = tuple(each for each in LOW_BIT_TYPES if each.is_float and each.format.has_sign)
"""The seven with a sign, which leaves out Float8E8M0."""
INT4_TYPES = (DataType.QSymmS4, DataType.QAsymmU4)

FLOAT_FORMATS = {np.dtype(np.float64): FLOAT64} | {each.dtype: each.format for each in DataType if each.is_float}
"""For an array that comes without its TensorInfo."""


def bits_of(array: Array) -> Array:
    """The same memory, seen as unsigned integers."""
    return array.view(f"u{array.itemsize}")


def same_bits(one: Array, other: Array) -> bool:
    if one.nbytes <= 2**14 and one.itemsize == other.itemsize:  # where NumPy's fixed costs outweigh two copies
        return one.shape == other.shape and one.tobytes() == other.tobytes()
    return one is other or np.array_equal(bits_of(one), bits_of(other))


class DataLayout(NamedEnum):
    NCHW = auto()
    NHWC = auto()
    NDHWC = auto()
    NCDHW = auto()

    @cached_property
    def channel_axis(self) -> int:
        return self.index("C")

    @cached_property
    def spatial_axes(self) -> tuple[int, ...]:
        """Depth (if any), height and width."""
        return tuple(axis for axis, letter in enumerate(self) if letter in "DHW")

    def shape(self, batch: int, channels: int, extents: Shape) -> Shape:
        return (batch, channels, *extents) if self.channel_axis == 1 else (batch, *extents, channels)


LAYOUTS_2D = (DataLayout.NCHW, DataLayout.NHWC)
LAYOUTS_3D = (DataLayout.NCDHW, DataLayout.NDHWC)

"""ArmNN's data types and layouts."""

from enum import auto
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from armnn_py.core.enums import NamedEnum

Array = NDArray[Any]
Shape = tuple[int, ...]


class DataType(NamedEnum):
    """In ArmNN's order, which gives each its `number`."""

    Float16 = auto()
    Float32 = auto()
    QAsymmU8 = auto()
    Signed32 = auto()
    Boolean = auto()
    QSymmS16 = auto()
    QSymmS8 = auto()
    QAsymmS8 = auto()
    BFloat16 = auto()
    Signed64 = auto()

    @cached_property
    def number(self) -> int:
        return list(DataType).index(self)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of the stored values."""
        return np.dtype(_STORAGE[self])

    @cached_property
    def bits(self) -> int:
        return self.dtype.itemsize * 8

    @cached_property
    def is_float(self) -> bool:
        return self in FLOAT_TYPES

    @cached_property
    def is_quantized(self) -> bool:
        return self in QUANTIZED_TYPES

    @cached_property
    def limits(self) -> tuple[Any, Any]:
        """The lowest and the highest finite stored value."""
        if self.is_float:
            largest = float(ml_dtypes.finfo(self.dtype).max)
            return -largest, largest
        if self is DataType.Boolean:
            return 0, 1
        return np.iinfo(self.dtype).min, np.iinfo(self.dtype).max


_STORAGE: dict[DataType, type[Any]] = {
    DataType.Float16: np.float16,
    DataType.Float32: np.float32,
    DataType.QAsymmU8: np.uint8,
    DataType.Signed32: np.int32,
    DataType.Boolean: np.bool_,
    DataType.QSymmS16: np.int16,
    DataType.QSymmS8: np.int8,
    DataType.QAsymmS8: np.int8,
    DataType.BFloat16: ml_dtypes.bfloat16,
    DataType.Signed64: np.int64,
}

FLOAT_TYPES = (DataType.Float32, DataType.Float16, DataType.BFloat16)
QUANTIZED_TYPES = (DataType.QAsymmU8, DataType.QAsymmS8, DataType.QSymmS8, DataType.QSymmS16)
# What most layers compute in. QSymmS8 is for weights.
COMPUTE_TYPES = (*FLOAT_TYPES, DataType.QAsymmU8, DataType.QAsymmS8, DataType.QSymmS16)


def bits_of(array: Array) -> Array:
    """The same memory, seen as unsigned integers."""
    return array.view(f"u{array.itemsize}")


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

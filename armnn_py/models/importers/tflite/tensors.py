"""A model's tensors: their types, their quantization and their data."""

from math import prod
from typing import Any

import numpy as np
import tflite

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.graph import DeclaredShape
from armnn_py.models.importers.flatbuffer import Table
from armnn_py.models.importers.scaled_weights import ScaledWeights

_INT2, _UINT4, _BLOCKWISE = 19, 20, 2  # these are later than the schema in the `tflite` package
_TYPES = {
    tflite.TensorType.FLOAT32: DataType.Float32,
    tflite.TensorType.FLOAT16: DataType.Float16,
    tflite.TensorType.BFLOAT16: DataType.BFloat16,
    tflite.TensorType.UINT8: DataType.QAsymmU8,
    tflite.TensorType.INT8: DataType.QAsymmS8,
    tflite.TensorType.INT16: DataType.QSymmS16,
    tflite.TensorType.INT32: DataType.Signed32,
    tflite.TensorType.INT64: DataType.Signed64,
    tflite.TensorType.BOOL: DataType.Boolean,
}
# The bits of each packed type, and the type that its constants are unpacked to.
_PACKED = {
    tflite.TensorType.INT4: (4, DataType.QAsymmS8),
    _UINT4: (4, DataType.QAsymmU8),
    _INT2: (2, DataType.QAsymmS8),
}
SMALLEST_SCALE = 2.0**-126  # a channel of nothing but zeros may have been given less


def listed(table: Any, field: str) -> list[Any]:
    """A vector's entries."""
    return list(map(getattr(table, field), range(getattr(table, f"{field}Length")())))


class Tensors:
    def __init__(self, content: bytes, tables: list[Any], buffers: list[Any]) -> None:
        self._content, self._tables, self._buffers = content, tables, buffers
        self.computed: dict[int, Tensor] = {}
        self.dequantized: dict[int, ScaledWeights] = {}
        """What some of the computed constants were made from."""

    def __getitem__(self, index: int) -> Tensor:
        if index not in self.computed:
            stored = self.stored(index)
            self.computed[index] = constant(stored, self.info(index))
        return self.computed[index]

    def is_constant(self, index: int) -> bool:
        if index in self.computed:
            return self.computed[index].data is not None
        return not self._tables[index].IsVariable()

    def name(self, index: int) -> str:
        """The converter joins the names of all that it fused into one tensor."""
        return (self._tables[index].Name() or b"").decode(errors="replace").partition(";")[0] or f"tensor{index}"

    def declared_shape(self, index: int) -> DeclaredShape:
        extents = listed(self._tables[index], "ShapeSignature") or listed(self._tables[index], "Shape")
        return tuple(extent if extent > 0 else None for extent in extents)

    def data_type(self, index: int) -> DataType:
        if (number := self._tables[index].Type()) in _PACKED:
            if not self._bytes(index).size:
                raise self._refusal(index, "has fewer than 8 bits, which only a constant may")
            return _PACKED[number][1]
        if number not in _TYPES:
            raise self._refusal(index, f"has type number {number}, which no layer takes")
        return _TYPES[number]

    def info(self, index: int) -> TensorInfo:
        """In the shape that was stored, which another input size changes."""
        shape = tuple(max(extent, 1) for extent in listed(self._tables[index], "Shape"))
        data_type, quantization = self.data_type(index), self._tables[index].Quantization()
        if quantization and quantization.DetailsType():
            raise self._refusal(index, "has blockwise or custom quantization, which this operator does not take")
        if not (data_type.is_quantized and quantization and (scales := listed(quantization, "Scale"))):
            return TensorInfo(shape, data_type)
        scales, offsets = np.maximum(scales, SMALLEST_SCALE).tolist(), listed(quantization, "ZeroPoint") or [0]
        if len(scales) == 1:
            return TensorInfo(shape, data_type, scales[0], offsets[0])
        if any(offsets) or data_type is not DataType.QAsymmS8:
            raise self._refusal(index, "has several scales, but is not symmetric int8")
        return TensorInfo(
            shape, DataType.QSymmS8, scales=tuple(scales), quantization_dim=quantization.QuantizedDimension()
        )

    def stored(self, index: int) -> Array:
        table, data = self._tables[index], self._bytes(index)
        shape = listed(table, "Shape")
        if table.Sparsity() or not (data.size or 0 in shape):
            raise self._refusal(index, "is neither computed nor a dense constant")
        values = data.view(self.data_type(index).dtype)
        if table.Type() in _PACKED:  # the first element is in the lowest bits, and the shift back extends its sign
            bits, _ = _PACKED[table.Type()]
            values = (values[:, None] << np.arange(8 - bits, -1, -bits).astype(values.dtype)) >> (8 - bits)
            values = values.ravel()[: prod(shape)]
        return values.reshape(shape).copy()

    def scaled(self, index: int) -> ScaledWeights | None:
        """If it is a constant of 8 bits or fewer that has scales, or was dequantized from one."""
        table = self._tables[index]
        if not ((quantization := table.Quantization()) and self._bytes(index).size):
            return self.dequantized.get(index)
        if (data_type := self.data_type(index)) not in (DataType.QAsymmS8, DataType.QAsymmU8):
            return None
        if table.Type() in _PACKED:
            data_type = DataType.QSymmS4 if data_type is DataType.QAsymmS8 else DataType.QAsymmU4
        elements = self.stored(index)
        if quantization.DetailsType() == _BLOCKWISE:
            return self._in_blocks(index, data_type, elements)
        if quantization.DetailsType() or not quantization.ScaleLength():
            return None
        shape, offsets = [1] * elements.ndim, np.array(listed(quantization, "ZeroPoint"), np.float32)
        if quantization.ScaleLength() > 1:
            shape[quantization.QuantizedDimension()] = -1
        scales = quantization.ScaleAsNumpy().reshape(shape)
        if offsets.any():
            return ScaledWeights(data_type, elements, scales, offsets.reshape(shape))
        return ScaledWeights(DataType.QSymmS8 if data_type is DataType.QAsymmS8 else data_type, elements, scales)

    def _in_blocks(self, index: int, data_type: DataType, elements: Array) -> ScaledWeights:
        """BlockwiseQuantization: the indices of two further tensors, a block's size, and perhaps its whole shape."""
        details = Table(self._content, self._tables[index].Quantization().Details().Pos)
        *others, size = details.integers(3) or [details.integer(2)]
        if details.integer(1) >= 0 or set(others) - {1} or size < 1:
            raise self._refusal(index, "has blocks with zero points, or ones that do not lie along its last axis")
        scales = self.stored(details.integer(0))
        if scales.size != prod(shape := (*elements.shape[:-1], -(-elements.shape[-1] // size))):
            raise self._refusal(index, f"has {prod(shape)} blocks, but {scales.size} scales")
        return ScaledWeights(data_type, elements, scales.reshape(shape), block_size=size)

    def _bytes(self, index: int) -> Array:
        buffer = self._buffers[self._tables[index].Buffer()]
        if buffer.Offset() > 1:  # a large model keeps its data after its tables
            return np.frombuffer(self._content, np.uint8, buffer.Size(), buffer.Offset())
        return np.asarray(buffer.DataAsNumpy()) if buffer.DataLength() else np.empty(0, np.uint8)

    def _refusal(self, index: int, what: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"tensor {self.name(index)!r:.100} {what}")

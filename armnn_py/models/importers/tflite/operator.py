"""A model's tensors, and one operator's view of them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import tflite

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.graph import DeclaredShape, GraphBuilder
from armnn_py.models.importers.lowering import Lowering, known_values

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
_OPTION_TABLES = {number: name for name, number in vars(tflite.BuiltinOptions).items() if name.endswith("Options")}
SMALLEST_SCALE = 2.0**-126  # a channel of nothing but zeros may have been given less


def listed(table: Any, field: str) -> list[Any]:
    """A vector's entries."""
    return list(map(getattr(table, field), range(getattr(table, f"{field}Length")())))


class Tensors:
    def __init__(self, content: bytes, tables: list[Any], buffers: list[Any]) -> None:
        self._content, self._tables, self._buffers = content, tables, buffers
        self.computed: dict[int, Tensor] = {}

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

    def info(self, index: int) -> TensorInfo:
        """In the shape that was stored, which another input size changes."""
        shape = tuple(max(extent, 1) for extent in listed(self._tables[index], "Shape"))
        data_type, quantization = self._data_type(index), self._tables[index].Quantization()
        if not (data_type.is_quantized and quantization and (scales := listed(quantization, "Scale"))):
            return TensorInfo(shape, data_type)
        scales, offsets = np.maximum(scales, SMALLEST_SCALE).tolist(), listed(quantization, "ZeroPoint") or [0]
        if len(scales) == 1:
            return TensorInfo(shape, data_type, scales[0], offsets[0])
        if any(offsets) or data_type is not DataType.QAsymmS8:
            raise InvalidArgumentError(f"tensor {self.name(index)!r} has several scales, but is not symmetric int8")
        return TensorInfo(
            shape, DataType.QSymmS8, scales=tuple(scales), quantization_dim=quantization.QuantizedDimension()
        )

    def stored(self, index: int) -> Array:
        table = self._tables[index]
        buffer, shape = self._buffers[table.Buffer()], listed(table, "Shape")
        if buffer.Offset() > 1:  # a large model keeps its data after its tables
            data = np.frombuffer(self._content, np.uint8, buffer.Size(), buffer.Offset())
        else:
            data = buffer.DataAsNumpy() if buffer.DataLength() else np.empty(0, np.uint8)
        if table.Sparsity() or not (data.size or 0 in shape):
            raise InvalidArgumentError(f"tensor {self.name(index)!r} is neither computed nor a dense constant")
        return data.view(self._data_type(index).dtype).reshape(shape).copy()

    def _data_type(self, index: int) -> DataType:
        if (number := self._tables[index].Type()) not in _TYPES:
            raise InvalidArgumentError(f"tensor {self.name(index)!r} has type number {number}, which no layer takes")
        return _TYPES[number]


@dataclass(frozen=True)
class Operator(Lowering):
    tensors: Tensors
    inputs: list[int]
    outputs: list[int]
    options: Any

    @classmethod
    def of(cls, builder: GraphBuilder, table: Any, tensors: Tensors) -> Self:
        options, outputs = None, listed(table, "Outputs")
        if (place := table.BuiltinOptions()) and table.BuiltinOptionsType():
            options = getattr(tflite, _OPTION_TABLES[table.BuiltinOptionsType()])()
            options.Init(place.Bytes, place.Pos)
        return cls(builder, tensors.name(outputs[0]), tensors, listed(table, "Inputs"), outputs, options)

    def has(self, position: int) -> bool:
        return position < len(self.inputs) and self.inputs[position] >= 0

    def __getitem__(self, position: int) -> Tensor:
        return self.tensors[self.inputs[position]]

    @property
    def operands(self) -> list[Tensor]:
        return [self.tensors[index] for index in self.inputs]

    def values(self, position: int, what: str) -> Array:
        """Of a constant input, which may be empty."""
        index = self.inputs[position]
        return known_values(self[position], what) if index in self.tensors.computed else self.tensors.stored(index)

    def numbers(self, position: int, what: str) -> Shape:
        return tuple(self.values(position, what).ravel().tolist())

    def option(self, field: str, default: Any = 0) -> Any:
        """The default is for an operator without options, or without this one."""
        return getattr(self.options, field, lambda: default)()

    def flag(self, field: str) -> bool:
        return bool(self.option(field))

    def listed_option(self, field: str) -> Shape:
        return tuple(listed(self.options, field)) if self.options else ()

    @property
    def like(self) -> TensorInfo:
        """The first output's type and quantization."""
        return self.tensors.info(self.outputs[0])

    def compute(self, descriptor: Descriptor, *inputs: Tensor) -> Tensor:
        return self.layer(descriptor, *inputs, like=self.like)

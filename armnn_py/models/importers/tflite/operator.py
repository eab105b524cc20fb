"""One operator's view of a model's tensors."""

from dataclasses import dataclass, replace
from typing import Any, Self

import tflite

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor
from armnn_py.models.graph import GraphBuilder
from armnn_py.models.importers.lowering import Lowering, known_values
from armnn_py.models.importers.tflite.tensors import Tensors, listed

_ASYMMETRIC = (DataType.QAsymmU8, DataType.QAsymmS8)
_OPTION_TABLES = {number: name for name, number in vars(tflite.BuiltinOptions).items() if name.endswith("Options")}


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

    def compute_in_16_bits(self, descriptor: Descriptor, *inputs: Tensor) -> Tensor:
        """For a mix of 8 and 16 bits. With its scale kept, a tensor changes its width and its offset exactly."""

        def wide(info: TensorInfo) -> TensorInfo:
            return replace(info, data_type=DataType.QSymmS16, offset=0)

        def widened(x: Tensor) -> Tensor:
            return self.extra(QuantizeDescriptor(), x, like=wide(x.info)) if x.info.data_type in _ASYMMETRIC else x

        if self.like.data_type not in _ASYMMETRIC:
            return self.compute(descriptor, *map(widened, inputs))
        return self.compute(QuantizeDescriptor(), self.extra(descriptor, *map(widened, inputs), like=wide(self.like)))

    def mixes_widths(self, *inputs: Tensor) -> bool:
        """Whether these and the output are all quantized, and some but not all have 16 bits."""
        types = {self.like.data_type, *(each.info.data_type for each in inputs)}
        return DataType.QSymmS16 in types and len(types) > 1 and all(each.is_quantized for each in types)

    def real(self, position: int, like: TensorInfo) -> Tensor:
        """An input, dequantized to this type if it is quantized."""
        index = self.inputs[position]
        if index not in self.tensors.dequantized and (scaled := self.tensors.scaled(index)):
            return scaled.real(self, like)
        x = self[position]
        return self.extra(DequantizeDescriptor(), x, like=like) if x.info.data_type.is_quantized else x

    def weights_for(self, x: Tensor) -> Tensor:
        """The second input. Under floats it is dequantized, where LiteRT would quantize the floats."""
        if not x.info.data_type.is_float:
            return self[1]
        if self.tensors.data_type(self.inputs[1]).is_quantized:
            self.builder.depart_from_file("its hybrid operators run in floats, where LiteRT quantizes their inputs")
        return self.real(1, x.info)

    def with_scaled_weights(self, product: Tensor) -> Tensor:
        """Offers the layer that gave this with its weights as they are stored."""
        scaled = product.info.data_type.is_float and self.tensors.scaled(self.inputs[1])
        return scaled.offer(self, product) if scaled else product

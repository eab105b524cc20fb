"""The base of every layer's descriptor."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import ClassVar

from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.fields import like_default
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import WorkloadInfo


@dataclass(frozen=True, kw_only=True)
class Descriptor:
    """A layer's parameters. The defaults here describe a layer that maps one tensor element by element."""

    layer_type: ClassVar[LayerType]
    input_types: ClassVar[Collection[DataType]] = tuple(DataType)
    output_types: ClassVar[Collection[DataType]] = tuple(DataType)
    keeps_type: ClassVar[bool] = False
    """Whether the outputs must have the first input's type."""

    def __post_init__(self) -> None:
        values = vars(self)
        for field in fields(self):
            values[field.name] = like_default(field.name, values[field.name], field.default)

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_input_count(input_shapes, 1)
        return (tuple(input_shapes[0]),)

    def validate(self, info: WorkloadInfo) -> None:
        """Raise InvalidArgumentError unless this layer can map these inputs to these outputs."""
        shapes = self.infer_output_shapes([tensor.shape for tensor in info.input_infos])
        if len(info.output_infos) != len(shapes):
            raise self._invalid(f"outputs must number {len(shapes)}, not {len(info.output_infos)}")
        for index, (tensor, shape) in enumerate(zip(info.output_infos, shapes, strict=True)):
            if tensor.shape != shape:
                raise self._invalid(f"outputs[{index}].shape must be {list(shape)}, not {list(tensor.shape)}")
        self._check_types(info)

    def _check_types(self, info: WorkloadInfo) -> None:
        output_types = [info.input_infos[0].data_type] if self.keeps_type else self.output_types
        for side, tensors, allowed in (
            ("inputs", info.input_infos, self.input_types),
            ("outputs", info.output_infos, output_types),
        ):
            for index, tensor in enumerate(tensors):
                if tensor.data_type not in allowed:
                    choices = " or ".join(allowed)
                    raise self._invalid(f"{side}[{index}].data_type must be {choices}, not {tensor.data_type}")

    def _check_input_count(self, input_shapes: Sequence[Shape], count: int) -> None:
        if len(input_shapes) != count:
            raise self._invalid(f"inputs must number {count}, not {len(input_shapes)}")

    def _invalid(self, reason: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"{type(self).__name__}: {reason}")

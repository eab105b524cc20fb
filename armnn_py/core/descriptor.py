"""The base of every layer's descriptor."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import Field, dataclass, fields
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from armnn_py.core.data_types import ARMNN_TYPES, Array, DataLayout, DataType, Shape
from armnn_py.core.enums import Operation
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.fields import as_type
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo


@dataclass(frozen=True, kw_only=True)
class Descriptor:
    """A layer's parameters. The defaults here describe a layer that maps one tensor element by element."""

    layer_type: ClassVar[LayerType]
    input_types: ClassVar[Collection[DataType]] = ARMNN_TYPES
    """Those of the data inputs, which all have the same one."""
    output_types: ClassVar[Collection[DataType]] = ARMNN_TYPES
    keeps_type: ClassVar[bool] = False
    """Whether the outputs must have the data inputs' type."""
    _later_types: ClassVar[Mapping[DataType, str]] = {}
    """Further input types, each with the feature that brought it."""
    _keeps_quantization: ClassVar[bool] = False
    """Whether all data tensors must share scale and offset, as when stored values are only moved."""
    _takes_per_axis: ClassVar[bool] = False
    _index_inputs: ClassVar[tuple[int, ...]] = ()
    """The inputs that hold indices, axes or extents, and no data."""
    _input_counts: ClassVar[Sequence[int]] = ()
    """Those of a registered layer's examples. If there are none, `infer_output_shapes` counts the inputs."""

    def __post_init__(self) -> None:
        values = vars(self)
        for field in fields(self):
            value = values[field.name]
            # A later field's default stands for no setting, so it may be infinite where a setting may not.
            values[field.name] = field.default if _is_unset(field, value) else as_type(field.name, value, field.type)

    def _settings(self, features: Collection[str] = ()) -> dict[str, Any]:
        """The fields' values, without later fields that are unset, unless they belong to one of these features."""
        return {
            each.name: value
            for each in fields(self)
            if not _is_unset(each, value := getattr(self, each.name)) or each.metadata["feature"] in features
        }

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_input_count(input_shapes, *self._input_counts or [1])
        try:
            return (np.broadcast_shapes(*input_shapes),) if len(input_shapes) > 1 else (tuple(input_shapes[0]),)
        except ValueError:
            raise self._invalid(f"the inputs' shapes do not broadcast: {list(map(list, input_shapes))}") from None

    def validate(self, info: WorkloadInfo) -> None:
        """Raise InvalidArgumentError unless this layer can map these inputs to these outputs."""
        if self._input_counts:
            self._check_input_count(info.input_infos, *self._input_counts)
        shapes = self._output_shapes(info)
        if len(info.output_infos) != len(shapes):
            raise self._invalid(f"outputs must number {len(shapes)}, not {len(info.output_infos)}")
        for index, (tensor, shape) in enumerate(zip(info.output_infos, shapes, strict=True)):
            self._check_shape(f"outputs[{index}]", tensor.shape, shape)
        self._check_types(info)

    def validate_values(self, inputs: Sequence[Array], info: WorkloadInfo) -> None:
        """Raise InvalidArgumentError if a valid layer's inputs hold what it cannot take, such as a stray index."""

    @property
    def _is_elementwise(self) -> bool:
        """Whether each output element is taken to come from the inputs at its own place."""
        return type(self).infer_output_shapes is Descriptor.infer_output_shapes

    def _features(self, info: WorkloadInfo) -> set[str]:
        """Those that a backend must know: of the types, the operation, and each later field that is set.

        A later field is a `field(metadata={"feature": ...})`. A layer adds any other later form's feature here.
        """
        later = (each for each in fields(self) if each.metadata and getattr(self, each.name) != each.default)
        of_types = {self._later_types.get(each, each.format.feature) for each in info.data_types}
        indices = (each for index, each in enumerate(info.input_infos) if index in self._index_inputs)
        if any(each.data_type is DataType.Signed64 for each in indices):
            of_types.add("Signed64Indices")
        of_operations = {each._feature for each in vars(self).values() if isinstance(each, Operation)}
        return (of_types | of_operations | {each.metadata.get("feature", "") for each in later}) - {""}

    def _output_shapes(self, info: WorkloadInfo) -> tuple[Shape, ...]:
        return self.infer_output_shapes([tensor.shape for tensor in info.input_infos])

    def _check_types(self, info: WorkloadInfo) -> None:
        data = {f"inputs[{index}]": tensor for index, tensor in enumerate(info.input_infos)}
        for index in self._index_inputs:
            self._check_type(name := f"inputs[{index}]", data.pop(name), [DataType.Signed32, DataType.Signed64])
        allowed: Collection[DataType]
        first = next(iter(data.values()), None)
        for name, tensor in data.items():
            allowed = (*self.input_types, *self._later_types) if not first or tensor is first else [first.data_type]
            self._check_type(name, tensor, allowed, self._takes_per_axis)

        outputs = {f"outputs[{index}]": tensor for index, tensor in enumerate(info.output_infos)}
        for name, tensor in outputs.items():
            allowed = [first.data_type] if first and self.keeps_type else self.output_types
            self._check_type(name, tensor, allowed, self._takes_per_axis)
        if first and self._keeps_quantization:
            for name, tensor in (data | outputs).items():
                self._check_quantized_like(name, tensor, first)

    def _check_quantized_like(self, name: str, tensor: TensorInfo, like: TensorInfo) -> None:
        if like.data_type.is_quantized and (tensor.scale, tensor.offset) != (like.scale, like.offset):
            raise self._invalid(f"{name} must have the scale and offset of {like}")

    def _check_type(self, name: str, tensor: TensorInfo, allowed: Collection[DataType], per_axis: bool = False) -> None:
        if tensor.data_type not in allowed:
            raise self._invalid(f"{name}.data_type must be {' or '.join(allowed)}, not {tensor.data_type}")
        if tensor.scales and not per_axis:
            raise self._invalid(f"{name} cannot have per-axis scales")

    def _check_input_count(self, inputs: Sequence[object], *counts: int) -> None:
        if len(inputs) not in counts:
            raise self._invalid(f"inputs must number {' or '.join(map(str, counts))}, not {len(inputs)}")

    def _check_shape(self, name: str, shape: Shape, expected: Shape) -> None:
        if tuple(shape) != tuple(expected):
            raise self._invalid(f"{name}.shape must be {list(expected)}, not {list(shape)}")

    def _check_rank(self, name: str, shape: Shape, *ranks: int) -> None:
        if len(shape) not in ranks:
            raise self._invalid(f"{name}.shape must have rank {' or '.join(map(str, ranks))}, not {len(shape)}")

    def _check_layout(self, layout: DataLayout, allowed: Collection[DataLayout], name: str = "data_layout") -> None:
        if layout not in allowed:
            raise self._invalid(f"{name} must be {' or '.join(allowed)}, not {layout}")

    def _check_at_least(self, minimum: int, *names: str) -> None:
        for name in names:
            if getattr(self, name) < minimum:
                raise self._invalid(f"{name} must be at least {minimum}, not {getattr(self, name)}")

    def _checked_axis(self, name: str, axis: int, rank: int) -> int:
        """The axis counted from the front. A negative one counts from the back."""
        if not -rank <= axis < rank:
            raise self._invalid(f"{name} is {axis}, but the tensor has rank {rank}")
        return axis % rank

    def _invalid(self, reason: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"{type(self).__name__}: {reason}")


def _is_unset(field: Field[Any], value: object) -> bool:
    """Whether this is a later field at its default."""
    if "feature" not in field.metadata:
        return False
    is_alike = type(value) is type(field.default) or (field.type is float and isinstance(value, Real))
    return is_alike and bool(value == field.default)

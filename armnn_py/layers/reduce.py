"""Reduce, Mean and ArgMinMax."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import auto
from typing import ClassVar

from armnn_py.core.data_types import COMPUTE_TYPES, FLOAT_TYPES, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.enums import Operation
from armnn_py.core.tensor_info import MAX_RANK, WorkloadInfo
from armnn_py.layers import layer

__all__ = ["ArgMinMaxDescriptor", "ArgMinMaxFunction", "MeanDescriptor", "ReduceDescriptor", "ReduceOperation"]


class ReduceOperation(Operation):
    Sum = auto()
    Max = auto()
    Mean = auto()
    Min = auto()
    Prod = auto()
    All = auto()
    Any = auto()
    L1 = auto()
    L2 = auto()
    SumSquare = auto()
    LogSumExp = auto()

    @property
    def _feature(self) -> str:
        return "OnnxReductions" * self._is_after(ReduceOperation.Prod)


_OWN_TYPES: dict[ReduceOperation, tuple[DataType, ...]] = {
    ReduceOperation.All: (DataType.Boolean,),
    ReduceOperation.Any: (DataType.Boolean,),
    ReduceOperation.L1: (*FLOAT_TYPES, DataType.Signed32),
    ReduceOperation.L2: FLOAT_TYPES,
    ReduceOperation.SumSquare: (*FLOAT_TYPES, DataType.Signed32),
    ReduceOperation.LogSumExp: FLOAT_TYPES,
}
"""Of the operations that do not take the layer's `input_types`."""


class ArgMinMaxFunction(Operation):
    Min = auto()
    Max = auto()


@dataclass(frozen=True, kw_only=True)
class Reducing(Descriptor):
    keeps_type = True
    _axes_field: ClassVar[str]

    keep_dims: bool = False

    def reduced_axes(self, rank: int) -> tuple[int, ...]:
        """In ascending order. An empty list stands for all axes."""
        return tuple(sorted(getattr(self, self._axes_field) or range(rank)))

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        (shape,) = super().infer_output_shapes(input_shapes)
        self._check_rank("inputs[0]", shape, *range(1, MAX_RANK + 1))
        axes = self.reduced_axes(len(shape))
        if axes[0] < 0 or axes[-1] >= len(shape) or len(set(axes)) < len(axes):
            raise self._invalid(f"{self._axes_field} must be distinct, from 0 to {len(shape) - 1}, not {list(axes)}")
        if self.keep_dims:
            return (tuple(1 if axis in axes else extent for axis, extent in enumerate(shape)),)
        return (_without(shape, axes),)


@layer
class ReduceDescriptor(Reducing):
    """Combines the elements along the axes of `v_axis`."""

    input_types = output_types = (*COMPUTE_TYPES, DataType.Signed32)
    _later_types = {DataType.Signed64: "Signed64Reductions"}  # noqa: RUF012
    _axes_field = "v_axis"

    v_axis: tuple[int, ...] = ()
    reduce_operation: ReduceOperation = ReduceOperation.Sum

    def _check_types(self, info: WorkloadInfo) -> None:
        if self.reduce_operation in _OWN_TYPES:
            self._check_type("inputs[0]", source := info.input_infos[0], _OWN_TYPES[self.reduce_operation])
            self._check_type("outputs[0]", info.output_infos[0], [source.data_type])
        else:
            super()._check_types(info)


@layer
class MeanDescriptor(Reducing):
    """Reduce's Mean, along the axes of `axis`."""

    input_types = output_types = COMPUTE_TYPES
    reduce_operation: ClassVar[ReduceOperation] = ReduceOperation.Mean
    _axes_field = "axis"

    axis: tuple[int, ...] = ()


@layer
class ArgMinMaxDescriptor(Descriptor):
    """The index of the first least or greatest element along the axis, which is dropped."""

    input_types = (*COMPUTE_TYPES, DataType.Signed32, DataType.Signed64)
    output_types = (DataType.Signed32, DataType.Signed64)

    function: ArgMinMaxFunction = ArgMinMaxFunction.Min
    axis: int = -1
    output_type: DataType = DataType.Signed32

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        (shape,) = super().infer_output_shapes(input_shapes)
        if self.output_type not in self.output_types:
            raise self._invalid(f"output_type must be {' or '.join(self.output_types)}, not {self.output_type}")
        return (_without(shape, (self._checked_axis("axis", self.axis, len(shape)),)),)

    def _check_types(self, info: WorkloadInfo) -> None:
        super()._check_types(info)
        if (found := info.output_infos[0].data_type) is not self.output_type:
            raise self._invalid(f"outputs[0].data_type is {found}, but output_type is {self.output_type}")


def _without(shape: Shape, axes: tuple[int, ...]) -> Shape:
    """ArmNN gives a lone result the shape [1]."""
    return tuple(extent for axis, extent in enumerate(shape) if axis not in axes) or (1,)

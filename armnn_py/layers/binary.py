"""The layers that combine two broadcast inputs element by element."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import auto
from itertools import zip_longest
from typing import ClassVar

from armnn_py.core.data_types import COMPUTE_TYPES, FLOAT_TYPES, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.enums import Operation
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import layer
from armnn_py.layers.clamp import Clamping
from armnn_py.layers.weighted import is_int16x8

__all__ = [
    "AdditionDescriptor",
    "BinaryOperation",
    "ComparisonDescriptor",
    "ComparisonOperation",
    "DivisionDescriptor",
    "ElementwiseBinaryDescriptor",
    "LogicalBinaryDescriptor",
    "LogicalBinaryOperation",
    "MaximumDescriptor",
    "MinimumDescriptor",
    "MultiplicationDescriptor",
    "PreluDescriptor",
    "SubtractionDescriptor",
]


class BinaryOperation(Operation):
    Add = auto()
    Div = auto()
    Maximum = auto()
    Minimum = auto()
    Mul = auto()
    Sub = auto()
    SqDiff = auto()
    Power = auto()
    FloorDiv = auto()
    Mod = auto()
    Fmod = auto()

    @property
    def _feature(self) -> str:
        return "OnnxElementwise" * self._is_after(BinaryOperation.FloorDiv)


REMAINDERS = (BinaryOperation.Mod, BinaryOperation.Fmod)
REMAINDER_TYPES = (*FLOAT_TYPES, DataType.Signed32)


class ComparisonOperation(Operation):
    Equal = auto()
    Greater = auto()
    GreaterOrEqual = auto()
    Less = auto()
    LessOrEqual = auto()
    NotEqual = auto()


class LogicalBinaryOperation(Operation):
    LogicalAnd = auto()
    LogicalOr = auto()
    LogicalXor = auto()

    @property
    def _feature(self) -> str:
        return "OnnxElementwise" * self._is_after(LogicalBinaryOperation.LogicalOr)


@dataclass(frozen=True, kw_only=True)
class Broadcasting(Descriptor):
    """Two inputs of one type. Their shapes align at the last axis, and a missing axis or an extent of 1 repeats."""

    input_types: ClassVar[Collection[DataType]] = (*COMPUTE_TYPES, DataType.Signed32)
    output_types: ClassVar[Collection[DataType]] = input_types
    keeps_type = _is_elementwise = True

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_input_count(input_shapes, 2)
        first, second = input_shapes
        pairs = list(zip_longest(reversed(first), reversed(second), fillvalue=1))
        if any(left != right and 1 not in (left, right) for left, right in pairs):
            raise self._invalid(f"inputs[1].shape {list(second)} does not broadcast with {list(first)}")
        return (tuple(max(pair) for pair in reversed(pairs)),)


@layer
class ElementwiseBinaryDescriptor(Broadcasting, Clamping):
    """Signed32 stays integer, so Div truncates. Mod has the divisor's sign, and Fmod the dividend's."""

    operation: BinaryOperation = BinaryOperation.Add

    def _check_types(self, info: WorkloadInfo) -> None:
        if self.operation in REMAINDERS:
            self._check_type("inputs[0]", info.input_infos[0], REMAINDER_TYPES)
        super()._check_types(info)


@dataclass(frozen=True, kw_only=True)
class FixedBinary(Broadcasting, Clamping):
    """ArmNN's deprecated spelling of ElementwiseBinary with one operation."""

    operation: ClassVar[BinaryOperation]


@layer
class AdditionDescriptor(FixedBinary):
    operation = BinaryOperation.Add


@layer
class SubtractionDescriptor(FixedBinary):
    operation = BinaryOperation.Sub


@layer
class MultiplicationDescriptor(FixedBinary):
    operation = BinaryOperation.Mul


@layer
class DivisionDescriptor(FixedBinary):
    operation = BinaryOperation.Div


@layer
class MaximumDescriptor(FixedBinary):
    operation = BinaryOperation.Maximum


@layer
class MinimumDescriptor(FixedBinary):
    operation = BinaryOperation.Minimum


@layer
class ComparisonDescriptor(Broadcasting):
    """Compares real values, so the inputs may be quantized differently."""

    input_types = (*COMPUTE_TYPES, DataType.Signed32, DataType.Boolean)
    output_types = (DataType.Boolean,)
    keeps_type = False

    operation: ComparisonOperation = ComparisonOperation.Equal


@layer
class LogicalBinaryDescriptor(Broadcasting):
    input_types = output_types = (DataType.Boolean,)

    operation: LogicalBinaryOperation = LogicalBinaryOperation.LogicalAnd


@layer
class PreluDescriptor(Broadcasting):
    """`alpha * x` below 0, and `x` elsewhere. The inputs are `x` and `alpha`."""

    input_types = output_types = COMPUTE_TYPES

    def _features(self, info: WorkloadInfo) -> set[str]:
        return super()._features(info) | ({"Int16x8"} if is_int16x8(info) else set())

    def _check_types(self, info: WorkloadInfo) -> None:
        source, alpha = info.input_infos
        as_wide = replace(alpha, data_type=source.data_type) if is_int16x8(info) else alpha
        super()._check_types(WorkloadInfo((source, as_wide), info.output_infos))


Arithmetic = ElementwiseBinaryDescriptor | FixedBinary
FIXED_BINARIES: tuple[type[FixedBinary], ...] = (
    AdditionDescriptor,
    SubtractionDescriptor,
    MultiplicationDescriptor,
    DivisionDescriptor,
    MaximumDescriptor,
    MinimumDescriptor,
)
ARITHMETIC: tuple[type[Arithmetic], ...] = (ElementwiseBinaryDescriptor, *FIXED_BINARIES)

"""ElementwiseUnary, Floor and FakeQuantization."""

from collections.abc import Sequence
from enum import auto

import numpy as np

from armnn_py.core.data_types import COMPUTE_TYPES, FLOAT_TYPES, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.enums import Operation
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers import layer

__all__ = ["ElementwiseUnaryDescriptor", "FakeQuantizationDescriptor", "FloorDescriptor", "UnaryOperation"]


class UnaryOperation(Operation):
    Abs = auto()
    Exp = auto()
    Sqrt = auto()
    Rsqrt = auto()
    Neg = auto()
    LogicalNot = auto()
    Log = auto()
    Sin = auto()
    Ceil = auto()
    Erf = auto()
    Cos = auto()
    Log1p = auto()
    Expm1 = auto()
    Reciprocal = auto()
    Round = auto()
    Sign = auto()
    IsNaN = auto()
    IsInf = auto()

    @property
    def _feature(self) -> str:
        return "OnnxElementwise" * self._is_after(UnaryOperation.Ceil)


PREDICATES = (UnaryOperation.IsNaN, UnaryOperation.IsInf)


def types_of(operation: UnaryOperation) -> tuple[DataType, ...]:
    if operation is UnaryOperation.LogicalNot:
        return (DataType.Boolean,)
    if operation in PREDICATES:
        return FLOAT_TYPES
    stays_whole = operation in (UnaryOperation.Abs, UnaryOperation.Neg, UnaryOperation.Sign)
    return (*COMPUTE_TYPES, DataType.Signed32) if stays_whole else COMPUTE_TYPES


@layer
class ElementwiseUnaryDescriptor(Descriptor):
    """Boolean is for LogicalNot alone, and Signed32 for Abs, Neg and Sign. IsNaN and IsInf map floats to Boolean."""

    input_types = output_types = (*COMPUTE_TYPES, DataType.Signed32, DataType.Boolean)

    operation: UnaryOperation = UnaryOperation.Abs

    @property
    def keeps_type(self) -> bool:  # type: ignore[override]
        return self.operation not in PREDICATES

    def _check_types(self, info: WorkloadInfo) -> None:
        self._check_type("inputs[0]", info.input_infos[0], types_of(self.operation))
        if self.operation in PREDICATES:
            self._check_type("outputs[0]", info.output_infos[0], [DataType.Boolean])
        super()._check_types(info)


@layer
class FloorDescriptor(Descriptor):
    input_types = output_types = FLOAT_TYPES
    keeps_type = True


@layer
class FakeQuantizationDescriptor(Descriptor):
    """Quantizes `min` to `max` in 8 bits, and gives each code, from 0 to 255, as a float."""

    input_types = output_types = (DataType.Float32,)
    keeps_type = _is_elementwise = True

    min: float = -6.0
    max: float = 6.0

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        if self.min >= self.max:
            raise self._invalid(f"min must be below max, but they are {self.min} and {self.max}")
        try:
            codes_of(self, ())
        except InvalidArgumentError as error:
            raise self._invalid(f"min and max give no quantization, since its {error}") from None
        return super().infer_output_shapes(input_shapes)


@np.errstate(all="ignore")
def codes_of(descriptor: FakeQuantizationDescriptor, shape: Shape) -> TensorInfo:
    """The tensor whose stored values the layer gives. Its scale and offset are ArmNN's, in float32."""
    low, levels = np.float32(descriptor.min), np.float32(255)
    width = np.float32(descriptor.max) - low
    return TensorInfo(shape, DataType.QAsymmU8, float(width / levels), int(np.nan_to_num(-low * levels / width)))

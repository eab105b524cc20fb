"""CumSum, which ArmNN lacks. It follows ONNX."""

from collections.abc import Sequence

from armnn_py.core.data_types import FLOAT_TYPES, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.layers import layer

__all__ = ["CumSumDescriptor"]


@layer
class CumSumDescriptor(Descriptor):
    """Each element becomes the sum of itself and all before it along the axis."""

    input_types = output_types = (*FLOAT_TYPES, DataType.Signed32, DataType.Signed64)
    keeps_type = True

    axis: int = -1
    exclusive: bool = False
    """Whether the element itself is left out, so that the first sum is 0."""
    reverse: bool = False
    """Whether the sums start at the end of the axis."""

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        (shape,) = super().infer_output_shapes(input_shapes)
        self._checked_axis("axis", self.axis, len(shape))
        return (shape,)

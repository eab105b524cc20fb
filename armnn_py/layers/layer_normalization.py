"""LayerNormalization, which ArmNN lacks. It follows ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass

from armnn_py.core.data_types import FLOAT_TYPES, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import layer

__all__ = ["LayerNormalizationDescriptor"]


@dataclass(frozen=True, kw_only=True)
class RowNormalizing(Descriptor):
    """It takes statistics over all the axes from `axis` on. The further inputs broadcast to the first."""

    input_types = output_types = FLOAT_TYPES
    keeps_type = True

    axis: int = -1
    epsilon: float = 1e-5

    def _statistics_shape(self, input_shapes: Sequence[Shape]) -> Shape:
        self._check_at_least(0, "epsilon")
        shape, *others = map(tuple, input_shapes)
        axis = self._checked_axis("axis", self.axis, len(shape))
        for index, other in enumerate(others, 1):
            pairs = zip(reversed(other), reversed(shape), strict=False)
            if len(other) > len(shape) or any(extent not in (1, whole) for extent, whole in pairs):
                raise self._invalid(f"inputs[{index}].shape {list(other)} does not broadcast to {list(shape)}")
        return (*shape[:axis], *[1] * (len(shape) - axis))


@layer
class LayerNormalizationDescriptor(RowNormalizing):
    """`(x - mean) / sqrt(variance + epsilon) * scale + bias`, with statistics over all the axes from `axis` on.

    The inputs are x, scale and perhaps bias. The last two broadcast to the shape of x.
    """

    with_statistics: bool = False
    """Whether the mean and `1 / sqrt(variance + epsilon)` are outputs too. They are Float32."""

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_input_count(input_shapes, 2, 3)
        shape, statistics = tuple(input_shapes[0]), self._statistics_shape(input_shapes)
        return (shape, statistics, statistics) if self.with_statistics else (shape,)

    def _check_types(self, info: WorkloadInfo) -> None:
        super()._check_types(WorkloadInfo(info.input_infos, info.output_infos[:1]))
        for index, tensor in enumerate(info.output_infos[1:], 1):
            self._check_type(f"outputs[{index}]", tensor, [DataType.Float32])


def normalized_axes(descriptor: RowNormalizing, rank: int) -> tuple[int, ...]:
    return tuple(range(descriptor.axis % rank, rank))

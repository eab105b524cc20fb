"""RmsNormalization, which ArmNN lacks. It follows ONNX's RMSNormalization."""

from collections.abc import Sequence

from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import layer
from armnn_py.layers.layer_normalization import RowNormalizing

__all__ = ["RmsNormalizationDescriptor"]


@layer
class RmsNormalizationDescriptor(RowNormalizing):
    """`x / sqrt(mean(x ** 2) + epsilon) * scale`, with the mean over all the axes from `axis` on.

    The inputs are x and perhaps scale, which broadcasts to the shape of x. It has the type of x, or is Float32.
    """

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_input_count(input_shapes, 1, 2)
        self._statistics_shape(input_shapes)
        return (tuple(input_shapes[0]),)

    def _check_types(self, info: WorkloadInfo) -> None:
        source, *scale = info.input_infos
        super()._check_types(WorkloadInfo((source,), info.output_infos))
        for tensor in scale:
            self._check_type("inputs[1]", tensor, dict.fromkeys([source.data_type, DataType.Float32]))

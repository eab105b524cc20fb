"""TopK, which ArmNN lacks. With `stable` it follows ONNX."""

from collections.abc import Sequence

from armnn_py.core.data_types import FLOAT_TYPES, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import layer

__all__ = ["TopKDescriptor"]


@layer
class TopKDescriptor(Descriptor):
    """The `k` largest or smallest elements along the axis. The outputs are their values and their indices."""

    input_types = output_types = (
        *FLOAT_TYPES, DataType.QAsymmU8, DataType.QAsymmS8, DataType.Signed32, DataType.Signed64
    )  # fmt: skip

    k: int = 1
    axis: int = -1
    largest: bool = True
    sorted: bool = True
    """Whether the best comes first. If not, any order is right."""
    stable: bool = False
    """Whether, of equal elements, the one with the lower index is the better. If not, any choice is right."""

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        (shape,) = super().infer_output_shapes(input_shapes)
        axis = self._checked_axis("axis", self.axis, len(shape))
        if not 1 <= self.k <= shape[axis]:
            raise self._invalid(f"k must be from 1 to the extent of the axis, {shape[axis]}, not {self.k}")
        return ((*shape[:axis], self.k, *shape[axis + 1 :]),) * 2

    def _check_types(self, info: WorkloadInfo) -> None:
        (source,), (values, indices) = info.input_infos, info.output_infos
        self._check_type("inputs[0]", source, self.input_types)
        self._check_type("outputs[0]", values, [source.data_type])
        self._check_quantized_like("outputs[0]", values, source)
        self._check_type("outputs[1]", indices, [DataType.Signed32, DataType.Signed64])

"""Select, which ArmNN lacks. It follows ONNX's Where."""

from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import layer

__all__ = ["SelectDescriptor"]


@layer
class SelectDescriptor(Descriptor):
    """`x` where the condition is true, and `y` elsewhere. The inputs are condition, x and y, and all broadcast."""

    _input_counts = (3,)

    def _check_types(self, info: WorkloadInfo) -> None:
        condition, x, y = info.input_infos
        self._check_type("inputs[0]", condition, [DataType.Boolean])
        self._check_type("inputs[1]", x, self.input_types)
        for name, tensor in ("inputs[2]", y), ("outputs[0]", info.output_infos[0]):
            self._check_type(name, tensor, [x.data_type])
            self._check_quantized_like(name, tensor, x)

"""CumSum."""

from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node, int64s
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.cum_sum import CumSumDescriptor


@TRANSLATIONS.of(CumSumDescriptor)
def cum_sum(descriptor: CumSumDescriptor, source: Input, target: TensorInfo) -> Node:
    attributes = {"exclusive": descriptor.exclusive, "reverse": descriptor.reverse}
    return Node("CumSum", [source, int64s(descriptor.axis)], attributes)

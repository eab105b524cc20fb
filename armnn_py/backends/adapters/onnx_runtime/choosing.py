"""Select and TopK."""

from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node, int64s
from armnn_py.core.data_types import DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.select import SelectDescriptor
from armnn_py.layers.top_k import TopKDescriptor


@TRANSLATIONS.of(SelectDescriptor)
def select(descriptor: SelectDescriptor, condition: Input, x: Input, y: Input, target: TensorInfo) -> Node:
    return Node("Where", [condition, x, y])


@TRANSLATIONS.of(TopKDescriptor)
def top_k(descriptor: TopKDescriptor, source: Input, values: TensorInfo, indices: TensorInfo) -> Node:
    return Node(
        "TopK",
        [source, int64s([descriptor.k])],
        {"axis": descriptor.axis, "largest": descriptor.largest, "sorted": descriptor.sorted},
        output_types=[values.data_type, DataType.Signed64],
        restore=lambda best, places: [best, places.astype(indices.data_type.dtype)],
    )

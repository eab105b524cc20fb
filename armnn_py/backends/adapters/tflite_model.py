"""Writes a .tflite model of one operator, with the schema that LiteRT's wheel ships."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
from ai_edge_litert import schema_py_generated as schema

from armnn_py.core.data_types import DataType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo

_TYPES = {
    DataType.Float32: "FLOAT32",
    DataType.Float16: "FLOAT16",
    DataType.BFloat16: "BFLOAT16",
    DataType.QAsymmU8: "UINT8",
    DataType.QAsymmS8: "INT8",
    DataType.QSymmS8: "INT8",
    DataType.QSymmS16: "INT16",
    DataType.Signed32: "INT32",
    DataType.Signed64: "INT64",
    DataType.Boolean: "BOOL",
}


@dataclass(frozen=True)
class Operator:
    """A builtin operator and its options table, in the schema's spelling."""

    name: str
    table: str = "NONE"
    options: Mapping[str, Any] = field(default_factory=dict)
    axes: tuple[int, ...] = ()
    """The layer's axes in the operator's order, where that may differ."""


def one_operator_model(operator: Operator, info: WorkloadInfo) -> bytes:
    tensors = [_tensor(each, operator.axes) for each in info.input_infos + info.output_infos]
    indices = list(range(len(tensors)))
    inputs, outputs = indices[: len(info.input_infos)], indices[len(info.input_infos) :]
    node = schema.OperatorT(inputs=inputs, outputs=outputs)
    if operator.options:
        node.builtinOptionsType = getattr(schema.BuiltinOptions, operator.table)
        node.builtinOptions = getattr(schema, f"{operator.table}T")(**operator.options)
    code = getattr(schema.BuiltinOperator, operator.name)
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=min(code, 127))],
        subgraphs=[schema.SubGraphT(tensors=tensors, inputs=inputs, outputs=outputs, operators=[node])],
        buffers=[schema.BufferT()],  # buffer 0 is the empty one, which every tensor here points to
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _tensor(info: TensorInfo, axes: tuple[int, ...]) -> Any:
    shape = [info.shape[axis] for axis in axes] or list(info.shape)
    tensor = schema.TensorT(shape=shape, type=getattr(schema.TensorType, _TYPES[info.data_type]))
    if info.data_type.is_quantized:
        scales = list(info.scales or [info.scale])
        tensor.quantization = schema.QuantizationParametersT(
            scale=scales, zeroPoint=[info.offset] * len(scales), quantizedDimension=info.quantization_dim or 0
        )
    return tensor

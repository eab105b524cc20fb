"""One-node ONNX models, for the runtimes that read ONNX. It needs the `onnx` package."""

from collections.abc import Sequence
from typing import Any

from onnx import helper, numpy_helper

from armnn_py.core.data_types import Array, DataType, Shape

# Pinned, since the defaults of `onnx` run ahead of what runtimes accept.
OPSET = 22
IR_VERSION = 10


def element_type(data_type: DataType) -> int:
    """ONNX's number for the type of the stored values."""
    return int(helper.np_dtype_to_tensor_dtype(data_type.dtype))


def one_node_model(
    operator: str,
    inputs: Sequence[tuple[DataType, Shape] | Array | None],
    output_types: Sequence[DataType],
    *,
    domain: str = "",
    opset_version: int = OPSET,
    **attributes: Any,
) -> bytes:
    """A serialized model. Its tensors are named `input0`, `input1`, ... and `output0`, ...

    An input is a type and a shape, or an array, which becomes a constant, or None if it is optional and left out.
    Output shapes are left to the runtime.
    """
    input_names = ["" if each is None else f"input{index}" for index, each in enumerate(inputs)]
    output_names = [f"output{index}" for index in range(len(output_types))]
    variables, constants = [], []
    for name, each in zip(input_names, inputs, strict=True):
        if isinstance(each, tuple):
            variables.append(helper.make_tensor_value_info(name, element_type(each[0]), each[1]))
        elif each is not None:
            constants.append(numpy_helper.from_array(each, name))
    outputs = [
        helper.make_tensor_value_info(name, element_type(data_type), None)
        for name, data_type in zip(output_names, output_types, strict=True)
    ]
    node = helper.make_node(operator, input_names, output_names, domain=domain, **attributes)
    graph = helper.make_graph([node], operator, variables, outputs, constants)
    opsets = [helper.make_opsetid(name, version) for name, version in {domain: 1, "": opset_version}.items()]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString())

"""Which inputs and attributes each operator has."""

from functools import cache
from typing import Any, NamedTuple

import onnx

from armnn_py.core.errors import InvalidArgumentError

CONTRIB = "com.microsoft."
"""The start of the names of ONNX Runtime's own operators."""
_GELU_OPSET = 20
_TYPES = {
    int: onnx.AttributeProto.INT,
    float: onnx.AttributeProto.FLOAT,
    str: onnx.AttributeProto.STRING,
    tuple: onnx.AttributeProto.INTS,
}
# `onnx` has no schemas for them. Each has its least and most inputs, and a default for each attribute, or only a type.
_OF_CONTRIB: dict[str, tuple[int, int, dict[str, Any]]] = {
    "DequantizeLinear": (2, 3, {"axis": 1}),
    "GatherBlockQuantized": (3, 4, {"bits": 4, "block_size": 128, "gather_axis": 0, "quantize_axis": 1}),
    "MatMulNBits": (3, 6, {"K": int, "N": int, "block_size": int, "bits": 4, "accuracy_level": 0}),
    "QGemm": (6, 9, {"alpha": 1.0, "transA": 0, "transB": 0}),
    "QLinearAdd": (7, 8, {}),
    "QLinearAveragePool": (4, 5, {
        "kernel_shape": tuple, "strides": (), "pads": (), "auto_pad": "NOTSET",
        "ceil_mode": 0, "count_include_pad": 0, "channels_last": 0,
    }),
    "QLinearConcat": (5, 2**31, {"axis": int}),
    "QLinearGlobalAveragePool": (5, 5, {"channels_last": 0}),
    "QLinearLeakyRelu": (4, 5, {"alpha": 0.01}),
    "QLinearMul": (7, 8, {}),
    "QLinearSigmoid": (4, 5, {}),
    "QLinearSoftmax": (5, 5, {"axis": -1, "opset": int}),
    "QuantizeLinear": (2, 3, {"axis": 1}),
}  # fmt: skip


class Signature(NamedTuple):
    input_counts: range
    most_outputs: int
    types: dict[str, int]
    """Of the attributes, as AttributeProto numbers them."""
    required: list[str]
    defaults: dict[str, Any]


@cache
def signature_of(kind: str, opset: int) -> Signature:
    if kind.startswith(CONTRIB):
        least, most, attributes = _OF_CONTRIB[kind.removeprefix(CONTRIB)]
        required = [name for name, each in attributes.items() if isinstance(each, type)]
        types = {name: int(_TYPES[each if name in required else type(each)]) for name, each in attributes.items()}
        defaults = {name: each for name, each in attributes.items() if name not in required}
        return Signature(range(least, most + 1), 1, types, required, defaults)
    schema = schema_of(kind, opset)
    known = schema.attributes
    return Signature(
        range(schema.min_input, schema.max_input + 1),
        schema.max_output,
        {name: each.type.value for name, each in known.items()},
        [name for name, each in known.items() if each.required],
        {name: decoded(each.default_value) for name, each in known.items() if each.default_value.type},
    )


def schema_of(kind: str, opset: int) -> Any:
    try:  # a Gelu may stand for its pattern in an older model
        return onnx.defs.get_schema(kind, max(opset, _GELU_OPSET) if kind == "Gelu" else opset)
    except onnx.defs.SchemaError:
        raise InvalidArgumentError(f"opset {opset} has no such operator") from None


def decoded(attribute: Any) -> Any:
    found = onnx.helper.get_attribute_value(attribute)
    return found.decode(errors="replace") if isinstance(found, bytes) else found

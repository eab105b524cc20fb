"""Writes a graph as an ONNX model, in standard operators. It needs the `onnx` package, and no runtime."""

from collections.abc import Sequence
from math import inf
from typing import Any

from armnn_py.backends.adapters.model_files import blaming, port_names
from armnn_py.backends.adapters.onnx_model import quantization
from armnn_py.backends.adapters.onnx_runtime.node import Input, constant
from armnn_py.backends.adapters.onnx_writer.spellings import spell
from armnn_py.backends.adapters.onnx_writer.values import Dequantized, Model, Operand, Value
from armnn_py.core.data_types import DataType
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.clamp import clamp_of
from armnn_py.layers.weighted import WeightedDescriptor

_NAMES_ON_STORED_VALUES = """BroadcastTo Cast Constant Debug DepthToSpace Dequantize Fill Gather GatherNd MemCopy Pad
Permute Quantize Reshape ReverseV2 Shape Slice SpaceToDepth Splitter Stack StridedSlice Tile Transpose"""
_ON_STORED_VALUES = set(map(LayerType, _NAMES_ON_STORED_VALUES.split()))
"""The other layers, if quantized, lie between DequantizeLinear and QuantizeLinear."""


def write(graph: Graph) -> bytes:
    """Raises UnsupportedLayerError for a layer that has no spelling."""
    input_names, output_names = port_names(graph)
    model = Model([*input_names, *output_names])
    pairs = list(zip(input_names, graph.inputs.values(), strict=True))
    inputs = [Value(model, name, tensor.info.data_type.dtype, tensor.shape) for name, tensor in pairs]
    values: dict[Tensor, Operand] = dict(zip(graph.inputs.values(), inputs, strict=True))

    def operand(tensor: Tensor) -> Operand:
        return values[tensor] if tensor in values or tensor.data is None else tensor.data

    for node in graph.nodes:
        model.scope = node.name
        with blaming(node):
            values.update(zip(node.outputs, _add_layer(model, node, list(map(operand, node.inputs))), strict=True))
    return model.serialized(inputs, dict(zip(output_names, map(operand, graph.outputs.values()), strict=True)))


def _add_layer(model: Model, node: Node, operands: Sequence[Any]) -> list[Operand]:
    descriptor, targets = node.descriptor, node.info.output_infos
    sources = list(map(Input, operands, node.info.input_infos))
    if descriptor.layer_type in _ON_STORED_VALUES or getattr(descriptor, "is_scaled", False):
        return spell(model, descriptor, *sources, *targets)

    # A quantized layer's bias has a scale too, though its type is a plain integer.
    has_scaled_bias = isinstance(descriptor, WeightedDescriptor) and targets[0].data_type.is_quantized
    sources = [_real(model, each) if has_scaled_bias or each.info.data_type.is_quantized else each for each in sources]
    reals = [_as_float(each) if each.data_type.is_quantized else each for each in targets]
    results = spell(model, descriptor, *sources, *reals)
    if limits := clamp_of(descriptor):
        results = [_clamped(model, results[0], reals[0], *limits)]
    return [
        model.add("QuantizeLinear", result, *quantization(target)) if target.data_type.is_quantized else result
        for result, target in zip(results, targets, strict=True)
    ]


def _as_float(tensor: TensorInfo) -> TensorInfo:
    return TensorInfo(tensor.shape, DataType.Float32)


def _real(model: Model, source: Input) -> Input:
    real: Any = Dequantized(model, source.array, source.info, source.info.quantization_dim)
    return Input(real, _as_float(source.info))


def _clamped(model: Model, result: Operand, tensor: TensorInfo, low: float, high: float) -> Value:
    if (low, high) == (0, inf):
        return model.add("Relu", result)
    # A limit that is left out is the largest finite value, which would clamp an infinity.
    is_float = tensor.data_type.is_float
    return model.add("Clip", result, *(constant(x, tensor) if is_float or abs(x) < inf else None for x in (low, high)))

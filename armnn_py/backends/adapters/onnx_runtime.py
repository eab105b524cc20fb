"""ONNX Runtime's CPU provider. Each layer becomes a model of one node; a new layer is one more translation."""

import ctypes
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from armnn_py.core.conventions import Conventions, QuantizeTies
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.factory import ArrayWorkloadFactory
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.layers.pooling import OutputShapeRounding, PaddingMethod, PoolingAlgorithm, PoolingDescriptor

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # the switch in the API comes too late for the first event
try:
    import onnx
    import onnxruntime as ort
    from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

    from armnn_py.backends.adapters.onnx_model import element_type, one_node_model
except ImportError as error:
    raise BackendUnavailableError(f'{error}; install the extra: pip install ".[onnxruntime]"') from error

CONTRIB = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""


class OnnxRuntime(ArrayWorkloadFactory):
    device = f"ONNX Runtime {ort.__version__}, CPU"
    conventions = (
        Conventions()
        .where(layers=[LayerType.Cast], cast_saturates=False)
        .where(layers=[LayerType.Quantize], quantize_ties=QuantizeTies.HalfEven)
        # An average goes to the even *stored* value, which an odd offset makes the odd number of steps.
        .where(layers=[LayerType.Pooling2d, LayerType.Pooling3d], quantize_ties=QuantizeTies.Either)
    )

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        node, session = _load(descriptor, info)
        arrays = [np.asarray(_move(array, node.channel_axis, 1), order="C") for array in inputs]
        # NumPy's own route, `session.run`, cannot carry BFloat16.
        feeds = {
            each.name: ort.OrtValue.ortvalue_from_numpy_with_onnx_type(array, element_type(tensor.data_type))
            for each, array, tensor in zip(session.get_inputs(), arrays, info.input_infos, strict=True)
        }
        return [_move(_to_array(value), 1, node.channel_axis) for value in session.run_with_ort_values(None, feeds)]


def _move(array: Array, source: int, destination: int) -> Array:
    return array if source == destination else np.moveaxis(array, source, destination)


def _to_array(value: Any) -> Array:
    memory = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(memory, onnx.helper.tensor_dtype_to_np_dtype(value.element_type())).reshape(value.shape())


@dataclass(frozen=True)
class Node:
    operator: str
    attributes: dict[str, Any] = field(default_factory=dict)
    constants: Sequence[Array] = ()
    """They follow the layer's own inputs."""
    domain: str = ""
    channel_axis: int = 1
    """The layer's axis that the operator wants as axis 1."""


@lru_cache(maxsize=8)
def _load(descriptor: Descriptor, info: WorkloadInfo) -> tuple[Node, Any]:
    if descriptor.layer_type not in TRANSLATIONS:
        raise UnsupportedLayerError(descriptor)
    node = TRANSLATIONS[descriptor.layer_type](descriptor, *info.input_infos, *info.output_infos)
    inputs = []
    for tensor in info.input_infos:
        shape = list(tensor.shape)
        if node.channel_axis != 1:
            shape.insert(1, shape.pop(node.channel_axis))
        inputs.append((tensor.data_type, tuple(shape)))
    types = [tensor.data_type for tensor in info.output_infos]
    model = one_node_model(node.operator, [*inputs, *node.constants], types, domain=node.domain, **node.attributes)
    return node, _session(model, node.operator)


def _session(model: bytes, operator: str) -> Any:
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4  # errors arrive as exceptions too
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "as_run.onnx"))
        try:
            session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        except ort_errors.NotImplemented:
            raise UnsupportedLayerError(f"{operator} has no kernel for this type") from None
        as_run = onnx.load(options.optimized_model_filepath)
    # Even with optimisation off, a missing Float16 kernel is replaced by the Float32 one between two casts.
    if [each.op_type for each in as_run.graph.node] != [operator]:
        raise UnsupportedLayerError(f"{operator} would run on the kernel of another type")
    return session


def _quantization(tensor: TensorInfo, scale_type: DataType = DataType.Float32) -> list[Array]:
    """The scale and the zero point, as operators take them."""
    scale = np.array(tensor.scales or tensor.scale, np.float32)
    with np.errstate(over="ignore"):
        narrowed = scale.astype(scale_type.dtype)
    if not np.array_equal(narrowed, scale):
        raise UnsupportedLayerError(f"the scale must be a {scale_type} value")
    lowest, highest = tensor.data_type.limits
    if not lowest <= tensor.offset <= highest:
        raise UnsupportedLayerError("the offset must fit the stored type")
    return [narrowed, np.full(scale.shape, tensor.offset, tensor.data_type.dtype)]


def cast(descriptor: Descriptor, source: TensorInfo, target: TensorInfo) -> Node:
    if saturates(descriptor) and target.data_type.is_float:
        raise UnsupportedLayerError("Cast saturates only to 8-bit floats")
    return Node("Cast", {"to": element_type(target.data_type)})


def quantize(descriptor: Descriptor, source: TensorInfo, target: TensorInfo) -> Node:
    if source.data_type.is_quantized:
        raise UnsupportedLayerError("QuantizeLinear does not requantize")
    return Node("QuantizeLinear", {"axis": target.quantization_dim}, _quantization(target, source.data_type))


def dequantize(descriptor: Descriptor, source: TensorInfo, target: TensorInfo) -> Node:
    if source.data_type.is_float:
        return cast(descriptor, source, target)
    return Node("DequantizeLinear", {"axis": source.quantization_dim}, _quantization(source, target.data_type))


def pooling(descriptor: PoolingDescriptor, source: TensorInfo, target: TensorInfo) -> Node:
    if descriptor.pool_type is PoolingAlgorithm.L2:
        raise UnsupportedLayerError("LpPool takes the root of the sum, not of the mean")
    if source.data_type is DataType.QSymmS16:
        raise UnsupportedLayerError("no pooling operator takes 16-bit integers")
    channel_axis, quantized = descriptor.data_layout.channel_axis, source.data_type.is_quantized
    window = _window(descriptor, source)
    covers_input = not any(window["pads"]) and all(
        each.size == each.extent for each in descriptor.windows(source.shape)
    )

    if descriptor.pool_type is PoolingAlgorithm.Max:
        if not quantized:
            operator, attributes = ("GlobalMaxPool", {}) if covers_input else ("MaxPool", window)
            return Node(operator, attributes, channel_axis=channel_axis)
        if (source.scale, source.offset) != (target.scale, target.offset):
            raise UnsupportedLayerError("MaxPool does not requantize")
        return Node("MaxPool", window) if channel_axis == 1 else Node("NhwcMaxPool", window, domain=CONTRIB)

    window["count_include_pad"] = descriptor.padding_method is PaddingMethod.IgnoreValue
    operator, attributes = ("GlobalAveragePool", {}) if covers_input else ("AveragePool", window)
    if not quantized:
        return Node(operator, attributes, channel_axis=channel_axis)
    attributes["channels_last"] = channel_axis != 1
    return Node(f"QLinear{operator}", attributes, [*_quantization(source), *_quantization(target)], CONTRIB)


def _window(descriptor: PoolingDescriptor, source: TensorInfo) -> dict[str, Any]:
    windows = descriptor.windows(source.shape)
    if any(max(each.pad_before, each.pad_after) >= each.size for each in windows):
        raise UnsupportedLayerError("padding must be smaller than the window")
    if descriptor.is_global and any(each.size != each.pad_before + each.extent + each.pad_after for each in windows):
        raise UnsupportedLayerError("a global window must fit the input exactly")
    return {
        "kernel_shape": descriptor.window,
        "strides": [each.stride for each in windows],
        "pads": descriptor.pads_before + descriptor.pads_after,
        "ceil_mode": descriptor.output_shape_rounding is OutputShapeRounding.Ceiling,
    }


# Each takes the descriptor, then the info of each input and output.
TRANSLATIONS: dict[LayerType, Callable[..., Node]] = {
    **{each.layer_type: cast for each in CASTS},
    LayerType.Dequantize: dequantize,
    LayerType.Pooling2d: pooling,
    LayerType.Pooling3d: pooling,
    LayerType.Quantize: quantize,
}

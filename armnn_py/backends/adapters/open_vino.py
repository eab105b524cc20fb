"""OpenVINO's CPU device. It reads a graph as ONNX. A layer alone is a function from its nodes to a node."""

import re
import sys
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from armnn_py.backends.adapters.adapter import Translations
from armnn_py.backends.adapters.forms import sampling_modes
from armnn_py.backends.adapters.refusals import refuse_requantizing, require_fitting_global_window, require_float32
from armnn_py.backends.adapters.whole_graphs import Compiled, GraphAdapter
from armnn_py.core.conventions import Conventions, QuantizeTies
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.graph import Graph
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.layers.convolution import DepthwiseConvolution2dDescriptor
from armnn_py.layers.pooling import (
    OutputShapeRounding,
    PaddingMethod,
    Pooling2dDescriptor,
    Pooling3dDescriptor,
    PoolingAlgorithm,
    PoolingDescriptor,
)
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor
from armnn_py.layers.resize import ResizeDescriptor, ResizeMethod
from armnn_py.layers.softmax import SoftmaxDescriptor

# Importing openvino loads its model converter, which sends a usage event. None makes these imports fail instead.
for _name in ("openvino.tools.ovc", "openvino_telemetry"):
    sys.modules.setdefault(_name, None)  # type: ignore[arg-type]
try:
    import openvino as ov
    import openvino.opset14 as ops
except ImportError as error:
    raise BackendUnavailableError(f'{error}; install the extra: pip install ".[openvino]"') from error

Node = Any
TRANSLATIONS = Translations()
"""Each takes the descriptor, the infos and then the inputs."""
# Left alone, a CPU with native BFloat16 would run Float32 layers in that.
_SETTINGS = {"INFERENCE_PRECISION_HINT": "f32"}
# And it would quantize the other factor of a product with compressed weights, and the keys and values of attention.
_GRAPH_SETTINGS = _SETTINGS | {"DYNAMIC_QUANTIZATION_GROUP_SIZE": "0", "KV_CACHE_PRECISION": "f32"}


class OpenVINO(GraphAdapter):
    device = f"OpenVINO {ov.__version__.partition('-')[0]}, CPU"
    translations = TRANSLATIONS
    model_formats = (".onnx", ".tflite")
    features = ("GroupedConvolution", "OnnxElementwise", "OnnxReductions")
    conventions = (
        # Ties go to the even *stored* value, which an odd offset makes the odd number of steps.
        Conventions(quantize_ties=QuantizeTies.Either)
        .where(layers=[LayerType.Cast], cast_saturates=False)
        .where(operations=["Erf", "Gelu"], data_types=[DataType.Float32], approximate_activations=True)
    )

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        request = _compile(descriptor, info).create_infer_request()
        for tensor, array in zip(request.input_tensors, inputs, strict=True):
            _write(tensor, array)
        request.infer()
        return [_read(*pair) for pair in zip(request.output_tensors, info.output_infos, strict=True)]

    def compile_whole(self, graph: Graph) -> Compiled:
        model = self.model_of(graph)
        network = _read_model(model.source)
        sources, targets = _places(network.inputs, model.inputs), _places(network.outputs, model.outputs)
        shapes = {sources[name]: ov.PartialShape(list(model.inputs[name].shape)) for name in sources}
        if any(network.input(index).partial_shape != shape for index, shape in shapes.items()):
            network.reshape(shapes)
        request = _core().compile_model(network, "CPU", _GRAPH_SETTINGS).create_infer_request()

        def run(inputs: Sequence[Array]) -> list[Array]:
            for name, array in zip(model.inputs, inputs, strict=True):
                if name in sources:
                    _write(request.get_input_tensor(sources[name]), array)
            request.infer()
            outputs = [_read(request.get_output_tensor(targets[name]), info) for name, info in model.outputs.items()]
            return model.in_shape(outputs)

        return run


def _read_model(source: Path | bytes) -> Any:
    try:
        return _core().read_model(source)
    except (RuntimeError, ov.frontend.OpConversionFailure) as error:
        if lacked := re.search(r"(?:No conversion rule .* operations|Conversion is failed for): (.*)", str(error)):
            raise UnsupportedLayerError(f"the reader refuses {lacked[1]}") from None
        raise


def _places(ports: Sequence[Any], names: Collection[str]) -> dict[str, int]:
    """They keep the model's order, though not always its names. But an input that nothing reads may be dropped."""
    if len(ports) == len(names):
        return {name: index for index, name in enumerate(names)}
    return {name: index for index, port in enumerate(ports) for name in port.names if name in names}


# Only bytes are copied, since OpenVINO shows BFloat16 to NumPy as Float16.
def _write(tensor: Any, array: Array) -> None:
    tensor.data.view(array.dtype)[...] = array


def _read(tensor: Any, wanted: TensorInfo) -> Array:
    array: Array = tensor.data.view(wanted.data_type.dtype).copy()
    return array


@cache
def _core() -> Any:
    return ov.Core()


@lru_cache(maxsize=8)
def _compile(descriptor: Descriptor, info: WorkloadInfo) -> Any:
    parameters = [ops.parameter(list(each.shape), _element_type(each)) for each in info.input_infos]
    output = TRANSLATIONS[descriptor.layer_type](descriptor, info, *parameters)
    compiled = _core().compile_model(ov.Model([output.output(0)], parameters), "CPU", _SETTINGS)
    if kernel := KERNELS.get(descriptor.layer_type):
        _require_kernel(compiled, kernel, info.input_infos[0])
    return compiled


def _require_kernel(compiled: Any, kernel: str, source: TensorInfo) -> None:
    """A type without a kernel is silently converted to one that has. Only the compiled graph shows it."""
    steps = [node.get_rt_info() for node in compiled.get_runtime_model().get_ops()]
    types = {step["runtimePrecision"].astype(str) for step in steps if step["layerType"].astype(str) == kernel}
    if types != {_element_type(source).get_type_name()}:
        raise UnsupportedLayerError(f"{kernel} would run on the kernel of another type")


def _element_type(tensor: TensorInfo) -> Any:
    return ov.Type.bf16 if tensor.data_type is DataType.BFloat16 else ov.Type(tensor.data_type.dtype)


@TRANSLATIONS.of(*CASTS)
def cast(descriptor: Descriptor, info: WorkloadInfo, x: Node) -> Node:
    (target,) = info.output_infos
    if saturates(descriptor) and target.data_type.is_float:
        raise UnsupportedLayerError("Convert has no saturating mode")
    return ops.convert(x, _element_type(target))


@TRANSLATIONS.of(QuantizeDescriptor)
def quantize(descriptor: Descriptor, info: WorkloadInfo, x: Node) -> Node:
    """OpenVINO's spelling of it: FakeQuantize from the real range to the stored one, then Convert."""
    (source,), (target,) = info.input_infos, info.output_infos
    if source.data_type is not DataType.Float32:
        raise UnsupportedLayerError("FakeQuantize takes a Float32 range only with a Float32 input")
    lowest, highest = target.data_type.limits
    real_range = [np.float32(limit - target.offset) * target.scale_array for limit in (lowest, highest)]
    steps = ops.fake_quantize(x, *real_range, np.float32(lowest), np.float32(highest), highest - lowest + 1)
    return ops.convert(steps, _element_type(target))


@TRANSLATIONS.of(DequantizeDescriptor)
def dequantize(descriptor: Descriptor, info: WorkloadInfo, x: Node) -> Node:
    """OpenVINO's spelling of it: Convert, Subtract, Multiply."""
    (source,), (target,) = info.input_infos, info.output_infos
    if source.data_type.is_float:
        return cast(descriptor, info, x)
    if target.data_type is not DataType.Float32:
        raise UnsupportedLayerError("Multiply takes a Float32 scale only with a Float32 output")
    return ops.multiply(ops.subtract(ops.convert(x, ov.Type.f32), np.float32(source.offset)), source.scale_array)


@TRANSLATIONS.of(Pooling2dDescriptor, Pooling3dDescriptor)
def pooling(descriptor: PoolingDescriptor, info: WorkloadInfo, x: Node) -> Node:
    (source,), (target,) = info.input_infos, info.output_infos
    if descriptor.pool_type is PoolingAlgorithm.L2:
        raise UnsupportedLayerError("there is no L2 pooling")
    refuse_requantizing("pooling", source, target)
    window, layout = _window(descriptor, source), descriptor.data_layout
    order = [0, layout.channel_axis, *layout.spatial_axes]
    x = _transposed(x, order)
    if descriptor.pool_type is PoolingAlgorithm.Max:
        pooled = ops.max_pool(x, dilations=[1] * len(descriptor.window), **window)
    else:
        counts_padding = descriptor.padding_method is PaddingMethod.IgnoreValue
        is_padded = any(descriptor.pads_before + descriptor.pads_after)
        if counts_padding and is_padded and source.data_type.is_quantized and source.offset:
            raise UnsupportedLayerError("AvgPool pads with a stored 0, not with the offset")
        pooled = ops.avg_pool(x, exclude_pad=not counts_padding, **window)
    return _transposed(pooled, np.argsort(order).tolist())


def _transposed(x: Node, order: list[int]) -> Node:
    return x if order == sorted(order) else ops.transpose(x.output(0), np.array(order))


def _window(descriptor: PoolingDescriptor, source: TensorInfo) -> dict[str, Any]:
    windows = descriptor.windows(source.shape)
    if any(max(each.pad_before, each.pad_after) >= each.size for each in windows):
        raise UnsupportedLayerError("a window wholly in padding is neither dropped nor defined as 0")
    require_fitting_global_window(descriptor, source)
    return {
        "kernel_shape": list(descriptor.window),
        "strides": [each.stride for each in windows],
        "pads_begin": list(descriptor.pads_before),
        "pads_end": list(descriptor.pads_after),
        # Plain "ceil" keeps a last window that starts past the input.
        "rounding_type": "ceil_torch" if descriptor.output_shape_rounding is OutputShapeRounding.Ceiling else "floor",
    }


@TRANSLATIONS.of(SoftmaxDescriptor)
def softmax(descriptor: SoftmaxDescriptor, info: WorkloadInfo, x: Node) -> Node:
    require_float32(info.output_infos[0])
    if descriptor.beta != 1:
        raise UnsupportedLayerError("Softmax has no beta")
    return ops.softmax(x, descriptor.axis)


@TRANSLATIONS.of(ResizeDescriptor)
def resize(descriptor: ResizeDescriptor, info: WorkloadInfo, x: Node) -> Node:
    require_float32(info.output_infos[0])
    layout, size = descriptor.data_layout, np.array([descriptor.target_height, descriptor.target_width])
    mode = "linear_onnx" if descriptor.method is ResizeMethod.Bilinear else "nearest"
    order, axes = [0, layout.channel_axis, *layout.spatial_axes], np.array([2, 3])
    resized = ops.interpolate(_transposed(x, order), size, mode, "sizes", axes=axes, **sampling_modes(descriptor))
    return _transposed(resized, np.argsort(order).tolist())


@TRANSLATIONS.of(DepthwiseConvolution2dDescriptor)
def depthwise(
    descriptor: DepthwiseConvolution2dDescriptor, info: WorkloadInfo, x: Node, weights: Node, bias: Node = None
) -> Node:
    """OpenVINO's spelling of it: GroupConvolution, then Add."""
    require_float32(info.output_infos[0])
    layout, (_, height, width, _) = descriptor.data_layout, info.input_infos[1].shape
    order, groups = [0, layout.channel_axis, *layout.spatial_axes], info.input_infos[0].shape[layout.channel_axis]
    kernel = ops.reshape(_transposed(weights, [3, 0, 1, 2]), np.array([groups, -1, 1, height, width]), False)
    geometry = descriptor.strides, descriptor.pads_before, descriptor.pads_after, descriptor.dilations
    y = ops.group_convolution(_transposed(x, order), kernel, *map(list, geometry))
    if bias is not None:
        y = ops.add(y, ops.reshape(bias, np.array([1, -1, 1, 1]), False))
    return _transposed(y, np.argsort(order).tolist())


# The step of the compiled graph that must run in the input's type. A conversion is judged by whatever steps it takes.
KERNELS = {LayerType.Pooling2d: "Pooling", LayerType.Pooling3d: "Pooling"}

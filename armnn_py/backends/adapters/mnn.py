"""MNN's CPU backend. A graph is an ONNX model, and a layer one of a single node. MNN itself converts them."""

import ctypes
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from armnn_py.backends.adapters.adapter import Translations
from armnn_py.backends.adapters.forms import weights_axes
from armnn_py.backends.adapters.refusals import refuse_requantizing, require_float32
from armnn_py.backends.adapters.whole_graphs import Compiled, GraphAdapter, in_shape
from armnn_py.core.conventions import Conventions, ConvolutionAlgorithm, QuantizeTies
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendError, BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.graph import Graph
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.binary import REMAINDERS, BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.layers.cast import CastDescriptor, saturates
from armnn_py.layers.convolution import Convolution2dDescriptor, ConvolutionDescriptor, DepthwiseConvolution2dDescriptor
from armnn_py.layers.pooling import Pooling2dDescriptor, Pooling3dDescriptor, PoolingAlgorithm, PoolingDescriptor
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor
from armnn_py.layers.reduce import MeanDescriptor, ReduceDescriptor, ReduceOperation
from armnn_py.layers.softmax import SoftmaxDescriptor
from armnn_py.layers.unary import ElementwiseUnaryDescriptor, UnaryOperation

try:
    import _tools  # the converter itself: its wrapper, MNN.tools.mnnconvert, uploads usage data
    import MNN as mnn

    from armnn_py.backends.adapters.onnx_model import (
        convolution_attributes,
        one_node_model,
        pooling_attributes,
        quantization,
    )
except ImportError as error:
    raise BackendUnavailableError(f'{error}; install the extra: pip install ".[mnn]"') from error

TRANSLATIONS = Translations()
"""Each takes the descriptor, then the info of each input and output."""

# The converter accepts the other types too, and silently puts a 32-bit one in their place.
_TYPES = {
    DataType.Float32: mnn.expr.dtype.float,
    DataType.Signed32: mnn.expr.dtype.int,
    DataType.QAsymmU8: mnn.expr.dtype.uint8,
    DataType.QAsymmS8: mnn.expr.dtype.int8,
    DataType.QSymmS8: mnn.expr.dtype.int8,
}
_AS_SIGNED32 = (DataType.Boolean, DataType.Signed64)
"""A graph may have these, as masks and indices."""
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class MNN(GraphAdapter):
    device = f"MNN {mnn.version()}, CPU"
    translations = TRANSLATIONS
    model_formats = (".onnx", ".mnn", ".tflite")
    features = ("GroupedConvolution", "OnnxElementwise", "OnnxReductions")
    conventions = (
        # The offset is added before rounding, so ties do not go away from real 0.
        Conventions(quantize_ties=QuantizeTies.Either)
        .where(layers=[LayerType.Cast], cast_saturates=False)
        .where(layers=[LayerType.Convolution2d], convolution=ConvolutionAlgorithm.Winograd)
    )

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        node = _translate(descriptor, info)
        fed, weights = node.operands(inputs)
        if node.operator == "Cast":
            interpreter, session = _load(_save_cast, info)
        else:
            operands = [(each.data_type, array.shape) for each, array in zip(info.input_infos, fed, strict=False)]
            types = [each.data_type for each in info.output_infos]
            model = one_node_model(node.operator, [*operands, *weights, *node.constants], types, **node.attributes)
            interpreter, session = _load(_convert, model)
        for index, array in enumerate(fed):
            _write(interpreter.getSessionInput(session, f"input{index}"), array)
        _run(interpreter, session)
        outputs = [
            _read(interpreter.getSessionOutput(session, f"output{index}"), tensor.data_type)
            for index, tensor in enumerate(info.output_infos)
        ]
        return in_shape(map(node.restore, outputs), info.output_infos)

    def compile_whole(self, graph: Graph) -> Compiled:
        for tensor in (*graph.inputs.values(), *graph.outputs.values(), *(y for x in graph.nodes for y in x.outputs)):
            if tensor.info.data_type not in (*_TYPES, *_AS_SIGNED32):
                raise UnsupportedLayerError(f"MNN has no {tensor.info.data_type} tensors")
        for node in graph.nodes:  # see `_linear`
            ports = (each.info for each in (*node.inputs, *node.outputs) if each.data is None)
            is_cast = node.descriptor.layer_type is LayerType.Cast
            if not is_cast and any(each.data_type.is_quantized and len(each.shape) < 2 for each in ports):
                raise UnsupportedLayerError("a quantized tensor needs a channel axis")
        model = self.model_of(graph)
        interpreter, session = _start(_convert, model.source)
        # The converter drops an input that nothing reads.
        slots = interpreter.getSessionInputAll(session)
        if strange := [name for name in slots if name not in model.inputs]:
            raise UnsupportedLayerError(f"the converted model has an input {strange[0]!r}, which the graph lacks")
        if resized := [name for name, slot in slots.items() if slot.getShape() != model.inputs[name].shape]:
            for name in resized:
                interpreter.resizeTensor(slots[name], model.inputs[name].shape)
            interpreter.resizeSession(session)
        results = interpreter.getSessionOutputAll(session)
        if lost := [name for name in model.outputs if name not in results]:
            raise BackendError(f"the converted model has no output {lost[0]!r}")

        for name, info in (*model.inputs.items(), *model.outputs.items()):
            if (port := (results | slots).get(name)) is not None:
                _require_type(port, info.data_type)

        def run(inputs: Sequence[Array]) -> list[Array]:
            for (name, info), array in zip(model.inputs.items(), inputs, strict=True):
                if name in slots:
                    _write(slots[name], _as_signed32(array) if info.data_type in _AS_SIGNED32 else array)
            _run(interpreter, session)
            return model.in_shape([_read(results[name], info.data_type) for name, info in model.outputs.items()])

        return run


def _require_type(tensor: Any, data_type: DataType) -> None:
    """Its bytes are copied blindly. The binding has no name for int8."""
    names = {DataType.Float32: mnn.Halide_Type_Float, DataType.QAsymmU8: mnn.Halide_Type_Uint8}
    names |= dict.fromkeys([DataType.Signed32, *_AS_SIGNED32], mnn.Halide_Type_Int)
    found, wanted = (each and _capsule_pointer(each, None) for each in (tensor.getDataType(), names.get(data_type)))
    if found != wanted:
        raise UnsupportedLayerError(f"the converter put another type in place of {data_type}")


def _as_signed32(array: Array) -> Array:
    if not np.array_equal(narrowed := array.astype(np.int32), array):
        raise UnsupportedLayerError("MNN holds Signed64 values in 32 bits")
    return narrowed


def _run(interpreter: Any, session: Any) -> None:
    if status := interpreter.runSession(session):
        raise BackendError(f"runSession returned error code {status}")


# Tensors travel as bytes, since the NumPy routes carry no int8.
def _write(tensor: Any, array: Array) -> None:
    host = _host_tensor(tensor, array.dtype)
    ctypes.memmove(_capsule_pointer(host.getHost(), None), array.tobytes(), array.nbytes)
    tensor.copyFrom(host)


def _read(tensor: Any, data_type: DataType) -> Array:
    if data_type in _AS_SIGNED32:
        return _read(tensor, DataType.Signed32).astype(data_type.dtype)
    host = _host_tensor(tensor, data_type.dtype)
    tensor.copyToHostTensor(host)
    array = np.empty(host.getShape(), data_type.dtype)
    ctypes.memmove(array.ctypes.data, _capsule_pointer(host.getHost(), None), array.nbytes)
    return array


def _host_tensor(tensor: Any, dtype: Any) -> Any:
    """Dense, with its axes in the model's order."""
    is_channels_last = tensor.getDimensionType() == mnn.Tensor_DimensionType_Tensorflow
    return mnn.Tensor(
        tensor, mnn.Tensor_DimensionType_Tensorflow if is_channels_last else mnn.Tensor_DimensionType_Caffe
    )


@dataclass(frozen=True)
class Node:
    operator: str
    attributes: dict[str, Any] = field(default_factory=dict)
    constants: Sequence[Array] = ()
    """They follow the layer's own inputs."""
    axes: tuple[int, ...] = ()
    """The layer's axes in the operator's order, where that may differ."""
    new_axes: int = 0
    """How many axes of extent 1 the operator needs in front."""
    weights_axes: tuple[int, ...] = ()
    """Like `axes`, for the weights if there are any. They and the bias become constants, as in a real model."""

    def operands(self, inputs: Sequence[Array]) -> tuple[list[Array], list[Array]]:
        """The layer's inputs: those that are fed, and those that are constant."""
        if not self.weights_axes:
            return list(map(self.arrange, inputs)), []
        source, weights, *biases = inputs
        return [self.arrange(source)], [weights.transpose(self.weights_axes), *biases]

    def arrange(self, array: Array) -> Array:
        return array.transpose(self.axes) if self.axes else np.expand_dims(array, tuple(range(self.new_axes)))

    def restore(self, array: Array) -> Array:
        return array.transpose(np.argsort(self.axes)) if self.axes else array.squeeze(tuple(range(self.new_axes)))


def _translate(descriptor: Descriptor, info: WorkloadInfo) -> Node:
    for data_type in info.data_types:
        if data_type not in _TYPES:
            raise UnsupportedLayerError(f"MNN has no {data_type} inputs or outputs")
    node: Node = TRANSLATIONS[descriptor.layer_type](descriptor, *info.input_infos, *info.output_infos)
    return node


def _start(save: Callable[[Any, Path], None], model: Path | bytes | WorkloadInfo) -> tuple[Any, Any]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.mnn")
        save(model, path)
        interpreter = mnn.Interpreter(str(path))
    return interpreter, interpreter.createSession({"backend": "CPU", "precision": "high"})


_load = lru_cache(maxsize=8)(_start)


def _convert(model: Path | bytes, path: Path) -> None:
    source, log = model if isinstance(model, Path) else path.with_suffix(".onnx"), path.with_suffix(".txt")
    if isinstance(model, bytes):
        source.write_bytes(model)
    if (framework := source.suffix[1:].upper()) == "MNN":
        path.symlink_to(source.resolve())
        return
    with _printing_to(log):
        _tools.mnnconvert(["mnnconvert", "-f", framework, "--modelFile", str(source), "--MNNModel", str(path)])
    if not path.exists():  # it returns True whatever happened
        said = log.read_text(errors="replace")
        if lacked := re.search(r"These Op Not Support: (.*)", said):
            raise UnsupportedLayerError(f"the converter lacks {lacked[1].strip()}")
        raise BackendError(f"the converter wrote no model: {' '.join(said.split())[-300:]}")


@contextmanager
def _printing_to(path: Path) -> Iterator[None]:
    """The converter's chatter, and its reasons, go only to C's standard output."""
    flush, before = ctypes.CDLL(None).fflush, os.dup(1)
    with path.open("wb") as log:
        flush(None)
        os.dup2(log.fileno(), 1)
    try:
        yield
    finally:
        flush(None)
        os.dup2(before, 1)
        os.close(before)


def _save_cast(info: WorkloadInfo, path: Path) -> None:
    """The converter crashes on a Cast to uint8, so only MNN's own builder reaches all of these kernels."""
    (source,), (target,) = info.input_infos, info.output_infos
    x = mnn.expr.placeholder(list(source.shape), mnn.expr.NCHW, _TYPES[source.data_type])
    y = mnn.expr.cast(x, _TYPES[target.data_type])
    x.name, y.name = "input0", "output0"
    mnn.expr.save([y], str(path))


@TRANSLATIONS.of(CastDescriptor)
def cast(descriptor: Descriptor, source: TensorInfo, target: TensorInfo) -> Node:
    if saturates(descriptor) and target.data_type.is_float:
        raise UnsupportedLayerError("Cast does not saturate")
    if source.data_type is DataType.QAsymmU8 and target.data_type in (DataType.QAsymmS8, DataType.QSymmS8):
        raise UnsupportedLayerError("Cast has no kernel from uint8 to int8")
    return Node("Cast")


@TRANSLATIONS.of(QuantizeDescriptor)
def quantize(descriptor: Descriptor, source: TensorInfo, target: TensorInfo) -> Node:
    if source.data_type.is_quantized:
        raise UnsupportedLayerError("QuantizeLinear does not requantize")
    return _linear("QuantizeLinear", target)


@TRANSLATIONS.of(DequantizeDescriptor)
def dequantize(descriptor: Descriptor, source: TensorInfo, target: TensorInfo) -> Node:
    return _linear("DequantizeLinear", source)


def _linear(operator: str, tensor: TensorInfo) -> Node:
    if tensor.quantization_dim not in (None, 1):
        raise UnsupportedLayerError("scales must run along axis 1")
    # Without a channel axis these kernels write out of bounds, which would spoil the cases that follow.
    return Node(operator, constants=quantization(tensor), new_axes=max(2 - len(tensor.shape), 0))


@TRANSLATIONS.of(Pooling2dDescriptor, Pooling3dDescriptor)
def pooling(descriptor: PoolingDescriptor, source: TensorInfo, target: TensorInfo) -> Node:
    if descriptor.pool_type is PoolingAlgorithm.L2:
        raise UnsupportedLayerError("LpPool takes the root of the sum, not of the mean")
    is_max = descriptor.pool_type is PoolingAlgorithm.Max
    if source.data_type.is_quantized:
        if not is_max:
            raise UnsupportedLayerError("AveragePool takes no integers")
        if descriptor.layer_type is LayerType.Pooling3d:
            raise UnsupportedLayerError("3-D pooling would run on the Float32 kernel")
        refuse_requantizing("MaxPool", source, target)
    attributes, layout = pooling_attributes(descriptor, source), descriptor.data_layout
    operator, axes = "MaxPool" if is_max else "AveragePool", (0, layout.channel_axis, *layout.spatial_axes)
    if not descriptor.is_global:
        return Node(operator, attributes, axes=axes)
    if any(attributes["pads"]):
        raise UnsupportedLayerError("a global window must fit the input exactly")
    return Node(f"Global{operator}", axes=axes)


@TRANSLATIONS.of(Convolution2dDescriptor, DepthwiseConvolution2dDescriptor)
def convolution(
    descriptor: ConvolutionDescriptor, source: TensorInfo, weights: TensorInfo, *others: TensorInfo
) -> Node:
    require_float32(source)
    layout, order = descriptor.data_layout, weights_axes(descriptor, "OIHW")
    attributes = convolution_attributes(descriptor) | {
        "kernel_shape": [weights.shape[axis] for axis in order[2:]],
        "group": source.shape[layout.channel_axis] // weights.shape[order[1]],
    }
    return Node("Conv", attributes, axes=(0, layout.channel_axis, *layout.spatial_axes), weights_axes=order)


@TRANSLATIONS.of(SoftmaxDescriptor)
def softmax(descriptor: SoftmaxDescriptor, source: TensorInfo, target: TensorInfo) -> Node:
    require_float32(source)
    if descriptor.beta != 1:
        raise UnsupportedLayerError("Softmax has no beta")
    return Node("Softmax", {"axis": descriptor.axis})


@TRANSLATIONS.of(ReduceDescriptor, MeanDescriptor)
def mean(descriptor: ReduceDescriptor | MeanDescriptor, source: TensorInfo, target: TensorInfo) -> Node:
    require_float32(source)
    if descriptor.reduce_operation is not ReduceOperation.Mean:
        raise UnsupportedLayerError("the adapter translates only the mean")
    axes = np.array(descriptor.reduced_axes(len(source.shape)), np.int64)
    return Node("ReduceMean", {"keepdims": descriptor.keep_dims}, [axes])


@TRANSLATIONS.of(ElementwiseUnaryDescriptor)
def unary(descriptor: ElementwiseUnaryDescriptor, source: TensorInfo, target: TensorInfo) -> Node:
    require_float32(source)
    if descriptor.operation is UnaryOperation.Rsqrt:
        raise UnsupportedLayerError("ONNX has no operator for Rsqrt")
    return Node(str(descriptor.operation))


@TRANSLATIONS.of(ElementwiseBinaryDescriptor)
def binary(descriptor: ElementwiseBinaryDescriptor, first: TensorInfo, second: TensorInfo, target: TensorInfo) -> Node:
    require_float32(target)
    if descriptor.operation in REMAINDERS:
        raise UnsupportedLayerError("the adapter translates no remainder")
    if descriptor.operation in (BinaryOperation.SqDiff, BinaryOperation.FloorDiv):
        raise UnsupportedLayerError(f"ONNX has no operator for {descriptor.operation}")
    return Node(descriptor.operation[:3])  # Maximum is Max, and Power is Pow

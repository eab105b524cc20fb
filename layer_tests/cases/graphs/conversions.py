"""Pairs of casts, and layers between Dequantize and Quantize."""

import numpy as np

from armnn_py.core.data_types import DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases.graphs.builder import Builder, Choices, Results, Value
from armnn_py.layer_tests.cases.graphs.parts import (
    activated,
    pooled,
)
from armnn_py.layer_tests.cases.graphs.patterns import pattern
from armnn_py.layer_tests.cases.graphs.values import broad, given, long, whole
from armnn_py.layers.convolution import Convolution2dDescriptor
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor

_EIGHT_BITS = DataType.QAsymmU8, DataType.QAsymmS8
_STEP = 0.75
"""Every scale here is an odd number of quarters. No sum of steps of one then lies halfway between another's."""


@pattern(source=("Float32", "Signed32"), between=("Float16", "BFloat16", "Signed32", "Signed64", "Boolean", "Float32"))
def cast_pair(g: Builder, source: str, between: str) -> Results:
    """There and back loses something, unless the type between is wider."""
    x = g.input(2, long, TensorInfo((), DataType(source)))
    y = x.cast(between).cast(g.vary("target", source, "Float32", "Signed32"))
    return y + y


@pattern(layer=("Add", "ReLu", "Transpose", "MatMul"))
def cast_around(g: Builder, layer: str) -> Results:
    """A layer in Float16, within a network in Float32."""
    x = g.input((g.extent,) * 2, long).cast(
        g.vary("type", "Float16", "Signed32") if layer in ("Add", "Transpose") else "Float16"
    )
    if layer == "MatMul":
        return (x @ g.constant(x.shape, given(np.eye(g.extent)[::-1] * 2), x.tensor.info)).cast("Float32")
    layers: Choices = {"Add": lambda: x + x, "ReLu": x.relu, "Transpose": lambda: x.transpose(1, 0)}
    return layers[layer]().cast("Float32")


def _quantized(x: Value, scale: float = _STEP, offset: int = 0, data_type: DataType | None = None) -> Value:
    """The offset counts from the middle of the type's range."""
    data_type = data_type or x.builder.data_type
    return x.then(QuantizeDescriptor(), like=TensorInfo((), data_type, scale, int(data_type.limits[0]) + 128 + offset))


def _dequantized(x: Value) -> Value:
    return x.then(DequantizeDescriptor(), like=TensorInfo((), DataType.Float32))


def _rounded(x: Value, scale: float = _STEP, offset: int = 0) -> Value:
    return _dequantized(_quantized(x, scale, offset))


def _rounded_again(x: Value, scale: float = _STEP) -> Value:
    g = x.builder
    return _rounded(x, g.vary("scale", scale, scale + 1, 0.25), g.vary("offset", 0, -128, 100))


@pattern(_EIGHT_BITS, pairs=(2, 1))
def quantize_pair(g: Builder, pairs: int) -> Results:
    y = _rounded(g.input(4, broad), offset=g.vary("first", 0, -120))
    if pairs == 2 and g.deviates("other_type"):
        return -_dequantized(_quantized(y, data_type=_EIGHT_BITS[g.data_type is _EIGHT_BITS[0]]))
    return -(_rounded_again(y) if pairs == 2 else y)


@pattern(_EIGHT_BITS, every=3, function=("ReLu", "ReLu6", "Clip"))
def clamp_quantize(g: Builder, function: str) -> Results:
    """The clamp may go only if the quantized range lies within it."""
    y = activated(g.input(4, broad), function)
    return _rounded(y, g.vary("scale", 3 / 128, _STEP), g.vary("offset", -128, -100, 0))


@pattern(_EIGHT_BITS, every=3, layer=("Transpose", "Reshape", "Slice", "Pad", "Max", "Concat", "ReLu", "Add", "Sum"))
def quantized_layer(g: Builder, layer: str) -> Results:
    """Between Dequantize and Quantize, a layer may run on the stored values, if their scales allow that."""
    x = _rounded(g.input(4, broad))

    def other() -> Value:
        return _rounded(g.input(4, broad), g.vary("other", _STEP, 1.25))

    layers: Choices = {
        "Transpose": lambda: x.transpose(0, 2, 3, 1),
        "Reshape": lambda: x.reshape(x.shape[0], -1),
        "Slice": lambda: x.slice(2, 1),
        "Pad": lambda: x.pad({2: (1, 1)}, g.vary("value", 0.0, 3.0)),
        "Max": lambda: pooled(x, "Max"),
        "Concat": lambda: x.concat(1, other()),
        "ReLu": x.relu,
        "Add": lambda: x + other(),
        "Sum": lambda: x.reduce("Sum", 3),
    }
    return _rounded_again(layers[layer]())


@pattern(_EIGHT_BITS, layer=("Conv", "MatMul"))
def quantized_product(g: Builder, layer: str) -> Results:
    """The integer kernel takes scales for output channels only, and a bias in steps of the product."""
    x = _rounded(g.input(4 if layer == "Conv" else 2), offset=g.vary("input", 0, -100))
    channels, axis = x.shape[1], int(layer == "MatMul")
    shape = (channels, channels, 1, 1)[: x.rank]
    info = TensorInfo(shape, DataType.QSymmS8)
    if (scaled := g.vary("scales", "one", "outputs", "inputs")) != "one":
        scales = tuple(1.0 + 2 * (index % 3) for index in range(channels))
        info = TensorInfo(shape, DataType.QSymmS8, scales=scales, quantization_dim=axis ^ (scaled == "inputs"))
    weights = _dequantized(g.constant(shape, whole, info))
    if layer == "MatMul":
        y = x @ weights
    elif g.deviates("biased"):
        bias = g.constant((channels,), given(np.arange(channels) * 3 * _STEP))
        y = x.then(Convolution2dDescriptor(bias_enabled=True), weights, bias)
    else:
        y = x.then(Convolution2dDescriptor(), weights)
    y = y.relu() if g.deviates("relu") else y
    return y if g.deviates("real_output") else _rounded_again(y, 1.25)

"""The layers with many settings that several patterns share."""

from typing import Any

from armnn_py.core.data_types import DataLayout
from armnn_py.layer_tests.cases.graphs.builder import Value
from armnn_py.layer_tests.cases.graphs.values import Fill, distinct, positive, whole
from armnn_py.layers.convolution import (
    Convolution2dDescriptor,
    DepthwiseConvolution2dDescriptor,
    TransposeConvolution2dDescriptor,
)
from armnn_py.layers.matmul import FullyConnectedDescriptor
from armnn_py.layers.normalization import BatchNormalizationDescriptor
from armnn_py.layers.pooling import PaddingMethod, Pooling2dDescriptor, PoolingAlgorithm

ACTIVATIONS = {
    "ReLu": ("ReLu", 0, 0),
    "ReLu6": ("BoundedReLu", 6, 0),
    "Clip": ("BoundedReLu", 6, -2),
    "LowClip": ("BoundedReLu", 3, 0),
    "Leaky": ("LeakyReLu", 0.25, 0),
    "Sigmoid": ("Sigmoid", 0, 0),
    "TanH": ("TanH", 1, 1),
    "Elu": ("Elu", 0.5, 0),
    "HardSwish": ("HardSwish", 0, 0),
    "Gelu": ("Gelu", 0, 0),
}


def activated(x: Value, name: str) -> Value:
    return x.activation(*ACTIVATIONS[name])


def layout_of(kind: str) -> DataLayout:
    """ONNX's, unless the kind's name ends in TensorFlow's."""
    return DataLayout.NHWC if kind.endswith("NHWC") else DataLayout.NCHW


def margins(pad: int) -> dict[str, Any]:
    return dict.fromkeys(("pad_left", "pad_right", "pad_top", "pad_bottom"), pad)


def convolved(x: Value, kind: str = "Conv", pad: int = 1, has_bias: bool = True, fill: Fill = whole) -> Value:
    """Conv, Pointwise, Depthwise or Deconv. With the usual padding, each keeps its input's shape."""
    layout = layout_of(kind)
    channels, size = x.shape[layout.channel_axis], 1 if kind.startswith("Pointwise") else 3
    settings = {"data_layout": layout, "bias_enabled": has_bias, "stride_x": 1, "stride_y": 1}
    settings |= margins(pad * (size > 1))
    make: Any = TransposeConvolution2dDescriptor if kind.startswith("Deconv") else Convolution2dDescriptor
    shape = layout.shape(channels, channels, (size, size))
    if kind.startswith("Depthwise"):
        make, shape = DepthwiseConvolution2dDescriptor, (1, size, size, channels)
    weights = x.builder.weights(shape, fill)
    return x.then(make(**settings), weights, *[x.builder.constant((channels,), distinct) for _ in range(has_bias)])


def multiplied(x: Value, kind: str = "MatMul", fill: Fill = whole) -> Value:
    """By a square matrix: as MatMul, or as Gemm, which has a bias and its weights transposed."""
    weights = x.builder.weights(x.shape[-1:] * 2, fill)
    if kind != "Gemm":
        return x @ weights
    descriptor = FullyConnectedDescriptor(bias_enabled=True, transpose_weight_matrix=True)
    return x.then(descriptor, weights, x.builder.constant(x.shape[-1:], distinct))


def pooled(x: Value, kind: str, pad: int = 0, size: int = 2) -> Value:
    """Max, Average, or CountingAverage, whose divisor counts the padding."""
    descriptor = Pooling2dDescriptor(
        pool_type=PoolingAlgorithm.Max if kind.startswith("Max") else PoolingAlgorithm.Average,
        padding_method=PaddingMethod.IgnoreValue if kind.startswith("Counting") else PaddingMethod.Exclude,
        pool_width=size,
        pool_height=size,
        stride_x=1,
        stride_y=1,
        data_layout=layout_of(kind),
        **margins(pad),
    )
    return x.then(descriptor)


def batch_normalized(x: Value, epsilon: float = 1e-5) -> Value:
    statistics = [x.builder.constant(x.shape[1:2], fill) for fill in (whole, positive, distinct)]
    return x.then(BatchNormalizationDescriptor(eps=epsilon), *statistics, x.builder.weights(x.shape[1:2], distinct))

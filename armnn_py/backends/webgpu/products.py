"""The convolutions that slide over their input, and FullyConnected."""

from collections.abc import Iterator, Sequence
from math import prod

from armnn_py.backends.strides import dense_strides
from armnn_py.backends.webgpu.plan import Launch, Tensor, Tensors, plans
from armnn_py.backends.webgpu.windows import window_fields
from armnn_py.layers.convolution import (
    Convolution2dDescriptor,
    Convolution3dDescriptor,
    ConvolutionDescriptor,
    DepthwiseConvolution2dDescriptor,
)
from armnn_py.layers.matmul import FullyConnectedDescriptor
from armnn_py.layers.weighted import WeightedDescriptor
from armnn_py.layers.window import Window, most_taps


@plans(Convolution2dDescriptor, Convolution3dDescriptor, DepthwiseConvolution2dDescriptor)
def convolution(descriptor: ConvolutionDescriptor, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    windows = descriptor.windows(inputs[0].info.shape, inputs[1].info.shape)
    yield _convolve(descriptor, inputs, outputs[0], windows, descriptor.data_layout.channel_axis)


@plans(FullyConnectedDescriptor)
def fully_connected(descriptor: FullyConnectedDescriptor, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    """A convolution with no spatial axis."""
    yield _convolve(descriptor, inputs, outputs[0], [], -1)


def _convolve(
    descriptor: WeightedDescriptor, inputs: Tensors, result: Tensor, windows: Sequence[Window], channel_axis: int
) -> Launch:
    source, weights = inputs[0].info.shape, inputs[1].info.shape
    steps = dict(zip(descriptor.weights_layout, dense_strides(weights), strict=True))
    group_inputs, outputs = (weights[descriptor.weights_layout.index(axis)] for axis in "IO")
    sample_size = prod(source[1:])
    groups = sample_size // prod(window.extent for window in windows) // group_inputs
    fields = [
        *window_fields(windows, source),
        *(steps.get(axis, 0) for axis in "IWHDO"),
        *(group_inputs, outputs // groups, outputs, sample_size),
        *(dense_strides(shape)[channel_axis] for shape in (source, result.info.shape)),
        descriptor.bias_enabled,
    ]
    return Launch(("windows", "products"), inputs, result, fields, terms=group_inputs * most_taps(windows))

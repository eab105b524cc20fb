"""The four convolutions, as one matrix product for each tap of the window. Padding is never read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, Shape
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.convolution import (
    Convolution2dDescriptor,
    Convolution3dDescriptor,
    ConvolutionDescriptor,
    DepthwiseConvolution2dDescriptor,
    TransposeConvolution2dDescriptor,
)
from armnn_py.layers.window import Window
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import AcceptedRange, Expectation
from armnn_py.reference.weighted import weighted_sum


@reference_for(
    Convolution2dDescriptor, Convolution3dDescriptor, DepthwiseConvolution2dDescriptor, TransposeConvolution2dDescriptor
)
def convolution(
    descriptor: ConvolutionDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    source, weights = inputs[:2]
    windows = descriptor.windows(source.shape, weights.shape)
    convolve = partial(_convolve, descriptor, windows, info.output_infos[0].shape)
    terms = weights.shape[descriptor.weights_layout.index("I")] * prod(_most_taps(descriptor, each) for each in windows)
    channel_axis = descriptor.data_layout.channel_axis
    expected = weighted_sum(convolve, terms, channel_axis, inputs, info, conventions)

    def accepted() -> AcceptedRange:
        # A kernel may skip padding or multiply it, and 0 times an infinite or NaN weight is NaN.
        if not (nonfinite := ~np.isfinite(weights)).any():
            return expected.accepted
        met = np.moveaxis(convolve(np.ones(source.shape), nonfinite.astype(np.float64)), channel_axis, -1)
        in_all = _taps_first(descriptor, nonfinite).reshape(-1, met.shape[-1]).sum(0)
        on_padding = np.moveaxis(met < in_all, -1, channel_axis)
        return replace(expected.accepted, nan_passes=expected.accepted.nan_passes | on_padding)

    return [Expectation(expected.value, accepted, expected.real)]


def _most_taps(descriptor: ConvolutionDescriptor, window: Window) -> int:
    """How many can reach one output element. Adding the zeros of the others rounds nothing."""
    if isinstance(descriptor, TransposeConvolution2dDescriptor):
        return min(-(-window.size // window.stride), window.positions)
    return min(window.size, window.extent)


def _taps_first(descriptor: ConvolutionDescriptor, weights: Array) -> Array:
    """As [depth (if any), height, width, I, O]."""
    layout = descriptor.weights_layout
    return np.ascontiguousarray(weights.transpose([layout.index(name) for name in "DHWIO" if name in layout]))


def _convolve(
    descriptor: ConvolutionDescriptor, windows: Sequence[Window], shape: Shape, source: Array, weights: Array
) -> Array:
    layout, weights = descriptor.data_layout, _taps_first(descriptor, weights)
    source = np.ascontiguousarray(np.moveaxis(source, layout.channel_axis, -1))
    total = np.zeros((shape[0], *(shape[axis] for axis in layout.spatial_axes), shape[layout.channel_axis]))
    if is_depthwise := isinstance(descriptor, DepthwiseConvolution2dDescriptor):
        source = source.repeat(total.shape[-1] // source.shape[-1], -1)

    taps = product(*([window.tap(index) for index in range(window.size)] for window in windows))
    for tap, matrix in zip(taps, weights.reshape(-1, *weights.shape[-2:]), strict=True):
        written, read = zip(*tap, strict=True)
        if isinstance(descriptor, TransposeConvolution2dDescriptor):
            written, read = read, written
        part, rows = total[:, *written], source[:, *read]
        part += rows * matrix if is_depthwise else (rows.reshape(-1, len(matrix)) @ matrix).reshape(part.shape)
    return np.ascontiguousarray(np.moveaxis(total, -1, layout.channel_axis))

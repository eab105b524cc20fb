"""The four convolutions, as matrix products."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
from armnn_py.reference.estimate import largest_sizes
from armnn_py.reference.expectation import AcceptedRange, Expectation
from armnn_py.reference.fast_convolution import FastConvolution
from armnn_py.reference.pieces import BLOCK, Index, blocks, pieces
from armnn_py.reference.precision import operand_format
from armnn_py.reference.weighted import Block, weighted_sum

_PATCHES_AT_ONCE, _TERMS_AT_ONCE = 512, 2**22


@reference_for(
    Convolution2dDescriptor, Convolution3dDescriptor, DepthwiseConvolution2dDescriptor, TransposeConvolution2dDescriptor
)
def convolution(
    descriptor: ConvolutionDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    source, weights, *biases = inputs
    windows, shape = descriptor.windows(source.shape, weights.shape), info.output_infos[0].shape
    layout, channel_axis = descriptor.weights_layout, descriptor.data_layout.channel_axis
    terms = weights.shape[layout.index("I")] * prod(_most_taps(descriptor, each) for each in windows)
    fast = FastConvolution.of(descriptor, windows, conventions) if info.input_infos[0].data_type.is_float else None

    @cache
    def transform_error(algorithm: FastConvolution) -> Array:
        return np.broadcast_to(algorithm.error(source, _taps_first(descriptor, weights)), shape)

    def block_of(box: Index) -> Block:
        read, cut = [box[0], *[slice(None)] * (len(shape) - 1)], []
        for window in windows:
            read[window.axis], part = _cut(descriptor, window, box[window.axis])
            cut.append(part)
        convolve = partial(_convolve, descriptor, cut, np.broadcast_to(0, shape)[box].shape)
        filters = weights[(slice(None),) * layout.index("O") + (box[channel_axis],)]
        return Block(convolve, source[*read], filters, (lambda: transform_error(fast)[box]) if fast else None)

    if isinstance(descriptor, DepthwiseConvolution2dDescriptor) or descriptor._group_count > 1:
        boxes = pieces(shape, [channel_axis], BLOCK)
    else:
        spreads = isinstance(descriptor, TransposeConvolution2dDescriptor)  # its strides are over the output
        reads = source.shape[channel_axis] * (1 if spreads else prod(descriptor.strides))
        boxes = blocks(shape, [0, *descriptor.data_layout.spatial_axes], channel_axis, reads, terms)
    expected = weighted_sum(block_of, boxes, terms, channel_axis, biases, info, conventions)

    def accepted() -> AcceptedRange:
        # A kernel may skip padding or multiply it, and 0 times an infinite or NaN weight is NaN.
        nonfinite = ~np.isfinite(weights)
        if form := operand_format(conventions):
            nonfinite |= largest_sizes(weights) > form.largest
        if not nonfinite.any():
            return expected.accepted
        met = _convolve(descriptor, windows, shape, np.ones(source.shape), nonfinite.astype(np.float64))
        in_all = _taps_first(descriptor, nonfinite).reshape(-1, shape[channel_axis]).sum(0)
        on_padding = np.moveaxis(np.moveaxis(met, channel_axis, -1) < in_all, -1, channel_axis)
        return replace(expected.accepted, nan_passes=expected.accepted.nan_passes | on_padding)

    return [Expectation(expected.value, accepted, expected.real)]


def _cut(descriptor: ConvolutionDescriptor, window: Window, outputs: slice) -> tuple[slice, Window]:
    """The inputs that these outputs read, though never none, and the window over just those."""
    if outputs == slice(None):
        return outputs, window
    span, stride = (window.size - 1) * window.dilation + 1, window.stride
    if isinstance(descriptor, TransposeConvolution2dDescriptor):
        begin, end, _ = outputs.indices(window.extent)
        first = min(max((begin + window.pad_before - span) // stride + 1, 0), window.positions - 1)
        stop = max(min((end - 1 + window.pad_before) // stride + 1, window.positions), first + 1)
        before = window.pad_before + begin - first * stride
        return slice(first, stop), window._replace(extent=end - begin, pad_before=before, positions=stop - first)
    begin, end, _ = outputs.indices(window.positions)
    low, high = begin * stride - window.pad_before, (end - 1) * stride + span - window.pad_before
    first = min(max(low, 0), window.extent - 1)
    stop = max(min(high, window.extent), first + 1)
    pads = {"pad_before": first - low, "pad_after": high - stop}
    return slice(first, stop), window._replace(extent=stop - first, positions=end - begin, **pads)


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
    result, channel_axis = np.zeros(shape, source.dtype), descriptor.data_layout.channel_axis
    source, weights, total = (
        np.moveaxis(source, channel_axis, -1), _taps_first(descriptor, weights), np.moveaxis(result, channel_axis, -1)
    )  # fmt: skip
    is_depthwise = isinstance(descriptor, DepthwiseConvolution2dDescriptor)
    if is_depthwise and (multiplier := total.shape[-1] // source.shape[-1]) > 1:
        source = source.repeat(multiplier, -1)
    is_transposed = isinstance(descriptor, TransposeConvolution2dDescriptor)
    has_little_padding = all(0 <= each.pad_before <= each.extent - each.pad_after <= each.extent for each in windows)
    by_patches = not is_transposed and has_little_padding and np.isfinite(weights).all()
    groups = (np.split(each, descriptor._group_count, -1) for each in (source, weights, total))
    for read, filters, written in zip(*groups, strict=True):
        if by_patches:
            _by_patches(windows, read, filters, written, is_depthwise)
        else:
            _by_taps(windows, read, filters, written, is_depthwise, is_transposed)
    return result


def _by_patches(windows: Sequence[Window], source: Array, weights: Array, total: Array, is_depthwise: bool) -> None:
    """One product with whole windows, which is quicker. It multiplies the padding, so weights must be finite."""
    extents = [each.pad_before + each.extent + each.pad_after for each in windows]
    padded = np.zeros((len(source), *extents, source.shape[-1]), source.dtype)
    padded[:, *(slice(each.pad_before, each.pad_before + each.extent) for each in windows)] = source
    spans = tuple((each.size - 1) * each.dilation + 1 for each in windows)
    patches = np.moveaxis(sliding_window_view(padded, spans, tuple(range(1, source.ndim - 1))), source.ndim - 1, -1)
    steps = [each.stride for each in windows] + [each.dilation for each in windows]
    patches, matrix = patches[:, *(slice(None, None, step) for step in steps)], weights.reshape(-1, weights.shape[-1])
    for box in pieces(total.shape[:-1], size=min(_PATCHES_AT_ONCE, _TERMS_AT_ONCE // len(matrix) + 1)):
        if is_depthwise:
            total[box] = np.einsum("...hwc,hwc->...c", patches[box], weights[:, :, 0])
        else:
            total[box] = (patches[box].reshape(-1, len(matrix)) @ matrix).reshape(total[box].shape)


def _by_taps(
    windows: Sequence[Window], source: Array, weights: Array, total: Array, is_depthwise: bool, is_transposed: bool
) -> None:
    """One product for each tap of the window. Padding is never read."""
    source, sums = np.ascontiguousarray(source), np.ascontiguousarray(total)
    taps = product(*([window.tap(index) for index in range(window.size)] for window in windows))
    for tap, matrix in zip(taps, weights.reshape(-1, *weights.shape[-2:]), strict=True):
        written, read = zip(*tap, strict=True)
        if is_transposed:
            written, read = read, written
        targets, sources = sums[:, *written], source[:, *read]
        for box in pieces(targets.shape, whole_axes=[-1]):
            part, rows = targets[box], sources[box]
            part += rows * matrix if is_depthwise else (rows.reshape(-1, len(matrix)) @ matrix).reshape(part.shape)
    total[...] = sums

"""The error of a convolution by Winograd's algorithm or by FFT. docs/reference/acceptance.md derives it.

Both mix all the inputs of a tile, so an output's error follows its largest neighbours, and not its own terms.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from math import log2, prod
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.polynomial import polyfromroots

from armnn_py.core.conventions import Conventions, ConvolutionAlgorithm
from armnn_py.core.data_types import Array
from armnn_py.core.formats import Format
from armnn_py.layers.convolution import (
    ConvolutionDescriptor,
    DepthwiseConvolution2dDescriptor,
    TransposeConvolution2dDescriptor,
)
from armnn_py.layers.window import Window
from armnn_py.reference.estimate import largest_sizes
from armnn_py.reference.precision import narrowest, operand_format, step_format, underflow_in
from armnn_py.reference.rounding import FLOAT32
from armnn_py.reference.windows import reduce_windows

# Where Winograd's algorithm evaluates its polynomials, besides at infinity. A tile reads one input for each.
_Points = tuple[float, ...]
_FOUR_POINTS = (0, 1, -1)
_USUAL_POINTS = (_FOUR_POINTS, (0, 1, -1, 2, -2), (0, 1, -1, 0.5, -0.5), (0, 1, -1, 2, -2, 0.5, -0.5))
# MNN's and Compute Library's. In two dimensions they lose a hundred times more, and only large planes get them.
_WHOLE_POINTS, _FEWEST_TILES = (0, 1, -1, 2, -2, 3, -3), 8
# At each point the three transforms round about twelve times. Those add in squares too, to 3.5 half epsilons, and the
# allowance is nearly twice that. A cut to a narrower format happens only to the two factors and their sum.
_TRANSFORM_EPSILONS, _CUT_EPSILONS = 3.0, 1.5


class _Transform(NamedTuple):
    """What an algorithm does along one axis."""

    gains: Array
    """For each tap, the error of an output per relative error of a step, over that weight times the largest input."""
    reach: int
    """How much further than the window a tile may read, on either side."""
    growth: float
    """Of a transformed input, over the largest input."""
    leverage: float
    """Of an output's error, over the absolute error of transformed weights."""


@cache
def _winograd(points: _Points, taps: int) -> _Transform:
    """Toom and Cook's construction. Each point's roundings are its own, so the points add in squares."""
    tile, finite = len(points) + 2 - taps, np.array(points, np.float64)
    others = [np.delete(finite, index) for index in range(len(finite))]
    of_inputs = np.array([np.abs(polyfromroots(roots)).sum() for roots in (*others, finite)])
    divisors = [np.prod(point - roots) for point, roots in zip(finite, others, strict=True)]
    of_weights = np.vstack([np.vander(finite, taps, increasing=True) / np.c_[divisors], np.eye(taps)[-1]])
    of_outputs = np.vstack([np.vander(finite, tile, increasing=True), np.eye(tile)[-1]]).T
    squares = (of_outputs * of_inputs) ** 2
    return _Transform(np.sqrt(squares @ of_weights**2).max(0), tile - 1, of_inputs.max(), squares.sum(1).max() ** 0.5)


def _winograd_transforms(
    descriptor: ConvolutionDescriptor, sizes: Sequence[int], extents: Sequence[int], form: Format
) -> list[_Transform]:
    """The worst of every tile that may be used. There are none unless the window is a square or a line."""
    if len(sizes) != 2 or len(long := set(sizes) - {1}) != 1:
        return []
    (taps,) = long
    choices: list[_Points] = list(_USUAL_POINTS)
    is_large = prod(extents) >= _FEWEST_TILES * (len(_WHOLE_POINTS) + 2 - taps) ** 2 or taps == len(_WHOLE_POINTS)
    if isinstance(descriptor, DepthwiseConvolution2dDescriptor):
        choices = [_FOUR_POINTS]
    elif form.epsilon == FLOAT32.epsilon and (1 in sizes or is_large):
        choices.append(_WHOLE_POINTS)
    if not (found := [_winograd(points, taps) for points in choices if len(points) >= taps]):
        return []
    worst = _Transform(*(np.max(column, 0) for column in zip(*found, strict=True)))
    if isinstance(descriptor, TransposeConvolution2dDescriptor):  # it is a convolution with the taps reversed
        worst = worst._replace(gains=np.maximum(worst.gains, worst.gains[::-1]))
    return [worst if size > 1 else _Transform(np.ones(1), 0, 1.0, 1.0) for size in sizes]


def _fourier_transforms(sizes: Sequence[int], extents: Sequence[int]) -> list[_Transform]:
    """At each stage, each of the three transforms may lose an epsilon. Padding at most doubles an axis."""
    lengths = [2 * (extent + size) for size, extent in zip(sizes, extents, strict=True)]
    gain = log2(prod(lengths)) ** (1 / len(sizes))
    return [_Transform(np.full(size, gain), n, n, n) for size, n in zip(sizes, lengths, strict=True)]


@dataclass(frozen=True, eq=False)
class FastConvolution:
    descriptor: ConvolutionDescriptor
    windows: Sequence[Window]
    axes: Sequence[_Transform]
    form: Format
    """That of the transformed inputs, weights and products."""
    conventions: Conventions

    @classmethod
    def of(cls, descriptor: ConvolutionDescriptor, windows: Sequence[Window], conventions: Conventions) -> Self | None:
        """None unless the backend declares an algorithm that takes this layer."""
        algorithm = conventions.convolution
        if algorithm is ConvolutionAlgorithm.Direct or {*descriptor.strides, *descriptor.dilations} != {1}:
            return None
        if isinstance(descriptor, TransposeConvolution2dDescriptor):
            windows = [_as_forward(window) for window in windows]
        form = narrowest(conventions.accumulator.format, step_format(conventions), operand_format(conventions))
        sizes, extents = [window.size for window in windows], [window.positions for window in windows]
        if algorithm is ConvolutionAlgorithm.FFT:
            axes = _fourier_transforms(sizes, extents)
        else:
            axes = _winograd_transforms(descriptor, sizes, extents, form)
        return cls(descriptor, windows, axes, form, conventions) if axes else None

    def error(self, source: Array, weights: Array) -> Array:
        """The weights are [*taps, I, O]. The result broadcasts against the output."""
        descriptor, windows, axes, form = self.descriptor, self.windows, self.axes, self.form
        is_fourier = self.conventions.convolution is ConvolutionAlgorithm.FFT
        largest = np.nan_to_num(largest_sizes(source), copy=False, nan=np.inf, posinf=np.inf)
        if is_fourier:
            largest = largest.max(tuple(window.axis for window in windows), keepdims=True)
        else:
            tiles = [_with_reach(window, axis.reach) for window, axis in zip(windows, axes, strict=True)]
            largest = reduce_windows(largest, tiles, np.maximum, 0.0)
        largest = np.moveaxis(largest, channel_axis := descriptor.data_layout.channel_axis, -1).astype(np.float64)
        gains = reduce(np.multiply.outer, [axis.gains for axis in axes])
        weight = np.tensordot(gains, largest_sizes(weights), len(axes))

        # An infinity makes its tile's error infinite or NaN, whatever it is multiplied by.
        growth, lost = prod(axis.growth for axis in axes), underflow_in(form, self.conventions)
        underflow = lost * prod(axis.leverage for axis in axes)
        largest = np.where(largest * growth > form.largest, np.inf, largest + (largest > 0) * lost / form.epsilon)
        weight += (weight > 0) * underflow / form.epsilon
        if isinstance(descriptor, DepthwiseConvolution2dDescriptor):
            spread = largest.repeat(weight.shape[-1] // largest.shape[-1], -1) * weight[0]
        else:
            groups = (np.split(each, descriptor._group_count, -1) for each in (largest, weight))
            parts = [x.reshape(-1, len(w)) @ w for x, w in zip(*groups, strict=True)]
            spread = np.hstack(parts).reshape(*largest.shape[:-1], -1)
        own = self.conventions.accumulator.format.epsilon
        relative = max(_TRANSFORM_EPSILONS * own, _CUT_EPSILONS * form.epsilon)
        error = relative * spread + (spread > 0) * underflow * len(weight)
        error[~(spread * (growth if is_fourier else 1) <= form.largest)] = np.inf
        return np.asarray(np.moveaxis(error, -1, channel_axis))


def _as_forward(window: Window) -> Window:
    """At stride 1, a transposed convolution reads what an ordinary one with the opposite padding does."""
    before, after = window.size - 1 - window.pad_before, window.size - 1 - window.pad_after
    return Window(window.axis, window.positions, window.size, 1, before, after, window.extent)


def _with_reach(window: Window, reach: int) -> Window:
    before, after = window.pad_before + reach, window.pad_after + reach
    return window._replace(size=window.size + 2 * reach, pad_before=before, pad_after=after)

"""The normalisations."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.group_normalization import GroupNormalizationDescriptor
from armnn_py.layers.layer_normalization import LayerNormalizationDescriptor, normalized_axes
from armnn_py.layers.normalization import (
    BatchNormalizationDescriptor,
    InstanceNormalizationDescriptor,
    L2NormalizationDescriptor,
    NormalizationAlgorithmChannel,
    NormalizationDescriptor,
    as_4d,
)
from armnn_py.layers.rms_normalization import RmsNormalizationDescriptor
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for
from armnn_py.specimens.kernels.reduce import places


class Normalizer:
    """The steps of these layers, which a variant or a fault inherits to replace one. Terms run along axis 0."""

    def normalize(self, steps: Float32Backend, call: Call, *inputs: Array) -> Array:
        layer, layout = call.descriptor, call.layout
        x, *others = (steps.decode(array, info) for array, info in zip(inputs, call.inputs, strict=True))
        x = x.reshape(as_4d(x.shape))
        if isinstance(layer, BatchNormalizationDescriptor):
            mean, variance, beta, gamma = (each[self.channel_indices(call)] for each in others)
            real = self.standardize(x, mean, self.root(variance, layer.eps), gamma, beta)
        elif isinstance(layer, InstanceNormalizationDescriptor):
            mean, variance = _for_each(x, self.plane_axes(call), lambda terms: self.moments(steps, terms))
            gamma, beta = np.array([layer.gamma, layer.beta], np.float32)
            real = self.standardize(x, mean, self.root(variance, layer.eps), gamma, beta)
        elif isinstance(layer, L2NormalizationDescriptor):
            (squares,) = _for_each(x, [layout.channel_axis], lambda terms: [steps.add_up(terms * terms)])
            real = x / self.norm(squares, layer.eps)
        else:
            real = self.damp(x, self.base(steps, call, x * x), layer.beta)
        return steps.encode(real.reshape(call.target.shape), call.target)

    def channel_indices(self, call: Call) -> Array:
        return np.arange(call.channels).reshape(-1, *[1] * (3 - call.layout.channel_axis))

    def plane_axes(self, call: Call) -> Sequence[int]:
        return call.layout.spatial_axes

    def moments(self, steps: Float32Backend, terms: Array) -> tuple[Array, Array]:
        mean = steps.add_up(terms) / len(terms)
        return mean, steps.add_up(np.square(terms - mean)) / len(terms)

    def mean_square(self, steps: Float32Backend, terms: Array) -> Array:
        return np.asarray(steps.add_up(terms * terms) / np.float32(len(terms)))

    def rescale(self, x: Array, root: Array, scale: Array) -> Array:
        return np.asarray(x / root * scale)

    def groups(self, call: Call) -> Array:
        """Each group's channels."""
        return np.arange(call.source.shape[call.descriptor.channel_axis]).reshape(call.descriptor.num_groups, -1)

    def root(self, variance: Array, eps: float) -> Array:
        return np.asarray(np.sqrt(variance + eps))

    def standardize(self, x: Array, mean: Array, root: Array, gamma: Array, beta: Array) -> Array:
        return np.asarray((x - mean) / root * gamma + beta)

    def norm(self, squares: Array, eps: float) -> Array:
        return np.asarray(np.sqrt(np.maximum(squares, eps)))

    def base(self, steps: Float32Backend, call: Call, squares: Array) -> Array:
        across = call.descriptor.norm_channel_type is NormalizationAlgorithmChannel.Across
        for axis in [call.layout.channel_axis] if across else call.layout.spatial_axes:
            taps = self.neighbours(squares.swapaxes(0, axis), call.descriptor.norm_size // 2)
            squares = steps.add_up(taps).swapaxes(0, axis)
        return np.asarray(call.descriptor.k + call.descriptor.alpha * squares)

    def neighbours(self, squares: Array, radius: int) -> Array:
        """Along a new first axis."""
        radius = min(radius, len(squares))
        padded = self.padded(squares, radius)
        return np.array([padded[tap : tap + len(squares)] for tap in range(2 * radius + 1)])

    def padded(self, squares: Array, radius: int) -> Array:
        return np.pad(squares, [(radius, radius)] + [(0, 0)] * 3)

    def damp(self, x: Array, base: Array, beta: float) -> Array:
        return np.asarray(x * base**-beta)


def _for_each(x: Array, axes: Sequence[int], statistics: Callable[[Array], Sequence[Array]]) -> list[Array]:
    """Statistics along these axes, shaped to broadcast against `x`."""
    shape = [1 if axis in axes else extent for axis, extent in enumerate(x.shape)]
    return [each.reshape(shape) for each in statistics(x.ravel()[places(x.shape, axes)])]


@kernel_for(
    BatchNormalizationDescriptor, InstanceNormalizationDescriptor, L2NormalizationDescriptor, NormalizationDescriptor
)
def normalization(steps: Float32Backend, call: Call, *inputs: Array) -> list[Array]:
    return [(steps if isinstance(steps, Normalizer) else Normalizer()).normalize(steps, call, *inputs)]


@kernel_for(LayerNormalizationDescriptor)
def layer_normalization(steps: Float32Backend, call: Call, *inputs: Array) -> list[Array]:
    own = steps if isinstance(steps, Normalizer) else Normalizer()
    x, scale, bias, *_ = *map(steps.decode, inputs, call.inputs), np.zeros((), np.float32)
    mean, variance = _for_each(x, normalized_axes(call.descriptor, x.ndim), lambda terms: own.moments(steps, terms))
    root = own.root(variance, call.descriptor.epsilon)
    return list(map(steps.encode, (own.standardize(x, mean, root, scale, bias), mean, 1 / root), call.outputs))


@kernel_for(RmsNormalizationDescriptor)
def rms_normalization(steps: Float32Backend, call: Call, *inputs: Array) -> list[Array]:
    own = steps if isinstance(steps, Normalizer) else Normalizer()
    x, scale, *_ = *map(steps.decode, inputs, call.inputs), np.ones((), np.float32)
    (squares,) = _for_each(x, normalized_axes(call.descriptor, x.ndim), lambda terms: [own.mean_square(steps, terms)])
    return [steps.encode(own.rescale(x, own.root(squares, call.descriptor.epsilon), scale), call.target)]


@kernel_for(GroupNormalizationDescriptor)
def group_normalization(steps: Float32Backend, call: Call, *inputs: Array) -> list[Array]:
    own = steps if isinstance(steps, Normalizer) else Normalizer()
    x, scale, bias = map(steps.decode, inputs, call.inputs)
    groups, x = own.groups(call), np.moveaxis(x, call.descriptor.channel_axis, -1)
    mean, variance = _for_each(grouped := x[..., groups], [*range(1, x.ndim - 1), x.ndim], partial(own.moments, steps))
    result = np.empty(x.shape, np.float32)
    root = own.root(variance, call.descriptor.epsilon)
    result[..., groups] = own.standardize(grouped, mean, root, scale[groups], bias[groups])
    return [steps.encode(np.moveaxis(result, -1, call.descriptor.channel_axis), call.target)]

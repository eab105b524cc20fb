"""Optimisers that fold a product's neighbours into it."""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.graph import Node, Tensor
from armnn_py.judging.graph_names import kind_of
from armnn_py.layers.block_scales import is_scaled
from armnn_py.layers.clamp import Clamping, clamp_of
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.layers.padding import PaddingMode
from armnn_py.layers.pooling import OutputShapeRounding, PaddingMethod, PoolingAlgorithm
from armnn_py.layers.weighted import WeightedDescriptor
from armnn_py.specimens.optimiser import Net, Optimiser, folded, has, real

WEIGHTED = "Convolution2d DepthwiseConvolution2d TransposeConvolution2d Convolution3d FullyConnected"
Affine = tuple[Array | float, Array | float]
"""A scale and a shift, for each channel or for all."""


def parameters(node: Node | None) -> tuple[Array, Array] | None:
    """The weights and the bias of a weighted layer, if they are constant floats."""
    if not node or not isinstance(node.descriptor, WeightedDescriptor) or is_scaled(node.descriptor):
        return None
    if (weights := real(node.inputs[1])) is None:
        return None
    channels = weights.shape[node.descriptor.weights_layout.index("O")]
    bias = real(node.inputs[2]) if node.descriptor.bias_enabled else np.zeros(channels)
    return None if bias is None else (weights, bias)


def with_parameters(node: Node, weights: Array, bias: Array) -> tuple[Any, Tensor, Tensor]:
    layer: Any = node.descriptor
    return replace(layer, bias_enabled=True), folded(weights, node.inputs[1]), folded(bias, node.inputs[-1])


def channel_axis(node: Node) -> int:
    layout = getattr(node.descriptor, "data_layout", None)
    return int(layout.channel_axis) if layout else 1


class FoldsIntoWeights(Optimiser, when=has(WEIGHTED)):
    """Folds the BatchNormalization, scales and biases after a product, and a shift before it, into its constants."""

    def rewrite(self, net: Net, node: Node) -> bool:
        return self.fold_after(net, node) or self.fold_before(net, node) or super().rewrite(net, node)

    def fold_after(self, net: Net, node: Node) -> bool:
        for tensor in node.inputs:
            product = net.producer(tensor)
            if not (product and (found := parameters(product)) and self.can_fold_into(net, product)):
                continue
            if affine := self.affine(node, tensor, channel_axis(product)):
                weights, bias = self.scaled_weights(product, found[0], affine[0]), self.bias(found[1], *affine)
                layer, *constants = with_parameters(product, weights, bias)
                return net.absorb(product, node, layer, product.inputs[0], *constants)
        return False

    def can_fold_into(self, net: Net, product: Node) -> bool:
        return not clamp_of(product.descriptor) and self.is_private(net, product.outputs[0])

    def is_private(self, net: Net, tensor: Tensor) -> bool:
        return net.readers[tensor] == 1 and tensor not in net.outputs

    def affine(self, node: Node, tensor: Tensor, axis: int) -> Affine | None:
        """What the node does to the tensor, if that is all that it does."""
        kind, others = kind_of(node.descriptor), [real(each) for each in node.inputs if each is not tensor]
        constants = [each for each in others if each is not None]
        if kind == "BatchNormalization" and len(constants) == 4 and channel_axis(node) == axis:
            mean, variance, beta, gamma = constants
            scale = gamma / self.root(variance, vars(node.descriptor)["eps"])
            return scale, beta - mean * scale
        if len(constants) != 1 or (values := self.per_channel(constants[0], tensor, axis)) is None:
            return None
        effects: dict[str, Affine] = {"Add": (1.0, values), "Mul": (values, 0.0), "Sub": (-1.0, values)}
        if self.comes_first(node, tensor):
            effects |= {"Sub": (1.0, -values), "Div": (1 / values, 0.0)}
        return effects.get(kind)

    def comes_first(self, node: Node, tensor: Tensor) -> bool:
        return node.inputs[0] is tensor

    def root(self, variance: Array, eps: float) -> Array:
        return np.asarray(np.sqrt(variance + eps))

    def per_channel(self, values: Array, tensor: Tensor, axis: int) -> Array | None:
        shape = (1,) * (len(tensor.shape) - values.ndim) + values.shape
        return values.ravel() if len(shape) == len(tensor.shape) and shape[axis] == values.size else None

    def scaled_weights(self, product: Node, weights: Array, scale: Array | float) -> Array:
        axis = self.output_axis(product)
        return np.asarray(weights * np.reshape(scale, (-1, *[1] * (weights.ndim - 1 - axis))))

    def output_axis(self, product: Node) -> int:
        assert isinstance(product.descriptor, WeightedDescriptor)
        return product.descriptor.weights_layout.index("O")

    def bias(self, bias: Array, scale: Array | float, shift: Array | float) -> Array:
        return np.asarray(bias * scale + shift)

    def fold_before(self, net: Net, node: Node) -> bool:
        layer: Any = node.descriptor
        if kind_of(layer) != "Convolution2d" or layer.groups > 1 or not (found := parameters(node)):
            return False
        if not (first := net.made_by(node.inputs[0], "Add", "Sub", "Mul", "BatchNormalization")):
            return False
        source = next((each for each in first.inputs if each.data is None), None)
        if not source or not (affine := self.affine(first, source, channel_axis(node))):
            return False
        if np.any(affine[1]) and self.is_padded(layer):  # the padding would be shifted too
            return False
        (weights, bias), shape = found, (-1, *[1] * (3 - layer.weights_layout.index("I")))
        scale, shift = (np.reshape(each, shape) for each in affine)
        layer, *constants = with_parameters(node, weights * scale, bias + (weights * shift).sum((1, 2, 3)))
        return net.emit(node, layer, source, *constants)

    def is_padded(self, layer: Any) -> bool:
        return any((*layer.pads_before, *layer.pads_after))


class FusesClamps(FoldsIntoWeights, when=has("ReLu BoundedReLu LeakyReLu")):
    """Also turns a ReLu or a BoundedReLu into the fused clamp of the layer before it."""

    def rewrite(self, net: Net, node: Node) -> bool:
        return self.fuse_clamp(net, node) or super().rewrite(net, node)

    def fuse_clamp(self, net: Net, node: Node) -> bool:
        first = net.producer(source := node.inputs[0])
        if not (first and isinstance(first.descriptor, Clamping) and source.info.data_type.is_float):
            return False
        if not ((limits := self.limits(node.descriptor)) and self.is_private(net, source)):
            return False
        low, high = self.joined((first.descriptor.clamp_min, first.descriptor.clamp_max), limits)
        return net.absorb(first, node, replace(first.descriptor, clamp_min=low, clamp_max=high), *first.inputs)

    def limits(self, layer: Any) -> tuple[float, float] | None:
        return (layer.b, layer.a) if kind_of(layer) == "BoundedReLu" else {"ReLu": (0.0, inf)}.get(kind_of(layer))

    def joined(self, first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
        return max(first[0], second[0]), min(first[1], second[1])


class FoldsPadding(Optimiser, when=has("Pad", "Convolution2d DepthwiseConvolution2d Pooling2d")):
    """Leaves zeros round the planes to the convolution or the average that follows."""

    def rewrite(self, net: Net, node: Node) -> bool:
        return self.fold_padding(net, node) or super().rewrite(net, node)

    def fold_padding(self, net: Net, node: Node) -> bool:
        layer: Any = node.descriptor
        if kind_of(layer) not in ("Convolution2d", "DepthwiseConvolution2d", "Pooling2d"):
            return False
        if not (pad := net.made_by(node.inputs[0], "Pad")) or not self.pads_with_zeros(pad.descriptor, pad.inputs[0]):
            return False
        margins = vars(pad.descriptor)["pad_list"]
        if any(margins[0]) or any(margins[layer.data_layout.channel_axis]):
            return False
        if kind_of(layer) == "Pooling2d" and not (layer := self.pooling_over_zeros(layer)):
            return False
        sides = [side for axis in layer.data_layout.spatial_axes for side in margins[axis]]
        names = "pad_top", "pad_bottom", "pad_left", "pad_right"
        pads = {name: getattr(layer, name) + side for name, side in zip(names, sides, strict=True)}
        return net.emit(node, replace(layer, **pads), pad.inputs[0], *node.inputs[1:])

    def pads_with_zeros(self, pad: Any, source: Tensor) -> bool:
        return pad.padding_mode is PaddingMode.Constant and bool(pad.pad_value == source.info.offset)

    def pooling_over_zeros(self, layer: Any) -> Any:
        """The pooling whose own padding acts like zeros, if there is one."""
        is_plain = layer.output_shape_rounding is OutputShapeRounding.Floor and not layer.is_global
        if layer.pool_type is PoolingAlgorithm.Max or any((*layer.pads_before, *layer.pads_after)) or not is_plain:
            return None
        return replace(layer, padding_method=PaddingMethod.IgnoreValue)


class MergesProducts(Optimiser, when=has("FullyConnected BatchMatMul")):
    """Multiplies the constant matrices of two products in a row, and lets a product do the transposing before it."""

    def rewrite(self, net: Net, node: Node) -> bool:
        return self.merge(net, node) or self.fold_transpose(net, node) or super().rewrite(net, node)

    def merge(self, net: Net, node: Node) -> bool:
        first = net.made_by(node.inputs[0], "FullyConnected", "BatchMatMul")
        if not first or not (one := _matrix(first)) or not (other := _matrix(node)):
            return False
        weights, bias = folded(one[0] @ other[0], node.outputs[0]), self.merged_bias(one[1], *other)
        if kind_of(first.descriptor) == "BatchMatMul" and not bias.any():
            return net.emit(node, BatchMatMulDescriptor(), first.inputs[0], weights)
        layer = FullyConnectedDescriptor(bias_enabled=True)
        return net.emit(node, layer, first.inputs[0], weights, folded(bias, node.outputs[0]))

    def merged_bias(self, first: Array, weights: Array, second: Array) -> Array:
        return np.asarray(first @ weights + second)

    def fold_transpose(self, net: Net, node: Node) -> bool:
        layer: Any = node.descriptor
        if kind_of(layer) != "BatchMatMul" or layer.matrix_axes != (-2, -1) or is_scaled(layer):
            return False
        for index, flag in enumerate(("transpose_x", "transpose_y")):
            first = net.made_by(node.inputs[index], "Transpose", "Permute")
            if first and self.swaps_matrix_axes(source_axes(first)):
                inputs = (first.inputs[0], node.inputs[1]) if index == 0 else (node.inputs[0], first.inputs[0])
                return net.emit(node, replace(layer, **{flag: self.flag(getattr(layer, flag))}), *inputs)
        return False

    def swaps_matrix_axes(self, axes: tuple[int, ...]) -> bool:
        return axes == (*range(len(axes) - 2), len(axes) - 1, len(axes) - 2)

    def flag(self, was_set: bool) -> bool:
        return not was_set


def source_axes(node: Node) -> tuple[int, ...]:
    layer: Any = node.descriptor
    return tuple(layer.source_axes)


def _matrix(node: Node) -> tuple[Array, Array] | None:
    """As [K, O], with the bias."""
    if isinstance(node.descriptor, FullyConnectedDescriptor) and (found := parameters(node)):
        return found[0].T if node.descriptor.transpose_weight_matrix else found[0], found[1]
    if node.descriptor == BatchMatMulDescriptor() and (weights := real(node.inputs[1])) is not None:
        return (weights, np.zeros(weights.shape[1])) if weights.ndim == 2 else None
    return None

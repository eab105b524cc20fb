"""Faults in folding a product's neighbours into it."""

from math import inf
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.graph import Node, Tensor
from armnn_py.judging.graph_names import kind_of
from armnn_py.layers.padding import PaddingMode
from armnn_py.layers.pooling import PoolingAlgorithm
from armnn_py.specimens.optimiser import Net, has
from armnn_py.specimens.right.graph_products import (
    WEIGHTED,
    FoldsIntoWeights,
    FoldsPadding,
    FusesClamps,
    MergesProducts,
)
from armnn_py.specimens.variant import Fault


class FoldForgetsEpsilon(FoldsIntoWeights, Fault, when=has(WEIGHTED, "BatchNormalization")):
    """Folds a BatchNormalization without its epsilon."""

    def root(self, variance: Array, eps: float) -> Array:
        return np.asarray(np.sqrt(variance))


class FoldLeavesBiasUnscaled(FoldsIntoWeights, Fault):
    """Scales the weights, but not the bias that the product had already."""

    def bias(self, bias: Array, scale: Array | float, shift: Array | float) -> Array:
        return np.asarray(bias + shift)


class FoldsAnyVectorAsChannels(FoldsIntoWeights, Fault):
    """Takes a constant to be per channel if it has that many elements, along whichever axis."""

    def per_channel(self, values: Array, tensor: Tensor, axis: int) -> Array | None:
        return values.ravel() if values.size in (1, tensor.shape[axis]) else None


class FoldIgnoresOperandOrder(FoldsIntoWeights, Fault, when=has(WEIGHTED, "Sub Div")):
    """Folds `c - product` as `product - c`, and `c / product` likewise."""

    def comes_first(self, node: Node, tensor: Tensor) -> bool:
        return True


class FoldScalesInputChannels(FoldsIntoWeights, Fault):
    """Takes the output channels to be the weights' first axis, whenever the extent fits."""

    def output_axis(self, product: Node) -> int:
        shape, axis = product.inputs[1].shape, super().output_axis(product)
        return 0 if shape[0] == shape[axis] else axis


class FoldChangesSharedWeights(FoldsIntoWeights, Fault):
    """Scales the weights in place, although a later layer has the same ones."""

    def fold_after(self, net: Net, node: Node) -> bool:
        before = {each.outputs: each for each in net.nodes}
        is_done = super().fold_after(net, node)
        for product in net.nodes:
            if (old := before[product.outputs]) is not product:
                net.aliases[old.inputs[1]] = product.inputs[1]
        return is_done


class FoldRoundsToHalf(FoldsIntoWeights, Fault):
    """Keeps the folded weights in Float16, whatever their type."""

    def scaled_weights(self, product: Node, weights: Array, scale: Array | float) -> Array:
        return super().scaled_weights(product, weights, scale).astype(np.float16).astype(np.float64)


class FoldsShiftThroughPadding(FoldsIntoWeights, Fault, when=has("Convolution2d")):
    """Moves a shift from before a padded convolution into its bias, which is wrong at the borders."""

    def is_padded(self, layer: Any) -> bool:
        return False


class FoldsPastClamp(FusesClamps, Fault):
    """Folds a scale or a bias into a product that has an activation fused already."""

    def can_fold_into(self, net: Net, product: Node) -> bool:
        return self.is_private(net, product.outputs[0])


class FusesDespiteSecondReader(FusesClamps, Fault, when=has()):
    """Does not see that another layer needs the result from before the fusion."""

    def is_private(self, net: Net, tensor: Tensor) -> bool:
        return tensor not in net.outputs


class FusesDespiteOutput(FusesClamps, Fault, when=has()):
    """Does not see that the result from before the fusion is an output."""

    def is_private(self, net: Net, tensor: Tensor) -> bool:
        return net.readers[tensor] == 1


class FusesAnyBoundsAsRelu6(FusesClamps, Fault, when=has("BoundedReLu")):
    """Takes every BoundedReLu to run from 0 to 6."""

    def limits(self, layer: Any) -> tuple[float, float] | None:
        return (0.0, 6.0) if kind_of(layer) == "BoundedReLu" else super().limits(layer)


class FusesLeakyAsRelu(FusesClamps, Fault, when=has("LeakyReLu")):
    """Loses a LeakyReLu's slope."""

    def limits(self, layer: Any) -> tuple[float, float] | None:
        return (0.0, inf) if kind_of(layer) == "LeakyReLu" else super().limits(layer)


class SecondClampReplacesFirst(FusesClamps, Fault):
    """Of two activations after one layer, keeps only the second."""

    def joined(self, first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
        return second


class FoldsAnyPadValue(FoldsPadding, Fault):
    """Leaves a Pad to the next layer, whatever value it pads with."""

    def pads_with_zeros(self, pad: Any, source: Tensor) -> bool:
        return pad.padding_mode is PaddingMode.Constant


class FoldsMirroredPad(FoldsPadding, Fault):
    """Looks at a Pad's value, and not at its mode."""

    def pads_with_zeros(self, pad: Any, source: Tensor) -> bool:
        return bool(pad.pad_value == source.info.offset)


class FoldsPadIntoMaximum(FoldsPadding, Fault, when=has("Pad", "Pooling2d")):
    """Leaves zeros to a Max pooling, which ignores its own padding."""

    def pooling_over_zeros(self, layer: Any) -> Any:
        return layer if layer.pool_type is PoolingAlgorithm.Max else super().pooling_over_zeros(layer)


class FoldedPadLeavesDivisor(FoldsPadding, Fault, when=has("Pad", "Pooling2d")):
    """Leaves zeros to an average that does not count its padding."""

    def pooling_over_zeros(self, layer: Any) -> Any:
        return super().pooling_over_zeros(layer) and layer


class MergeDropsFirstBias(MergesProducts, Fault, when=has("FullyConnected")):
    """Of two products that become one, keeps only the second's bias."""

    def merged_bias(self, first: Array, weights: Array, second: Array) -> Array:
        return second


class FoldsAnyTransposeIntoProduct(MergesProducts, Fault, when=has("BatchMatMul", "Transpose Permute")):
    """Takes any order that moves the last axis for a transposed matrix."""

    def swaps_matrix_axes(self, axes: tuple[int, ...]) -> bool:
        return axes[-1] != len(axes) - 1


class FoldedTransposeSetsFlag(MergesProducts, Fault, when=has("BatchMatMul", "Transpose Permute")):
    """Sets the product's flag, where it should turn it over."""

    def flag(self, was_set: bool) -> bool:
        return True

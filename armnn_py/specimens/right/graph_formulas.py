"""Optimisers that recognise a layer which an exporter has written out as a formula."""

from math import isclose, sqrt
from typing import Any

import numpy as np

from armnn_py.core.graph import Node, Tensor
from armnn_py.judging.graph_names import kind_of
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.layer_normalization import LayerNormalizationDescriptor
from armnn_py.layers.rms_normalization import RmsNormalizationDescriptor
from armnn_py.specimens.optimiser import Net, Optimiser, folded, has, scalar


def with_scalar(node: Node | None) -> tuple[Tensor, float] | None:
    """The two operands of a layer that commutes, if one is a number."""
    for tensor, other in (node.inputs, node.inputs[::-1]) if node else ():
        if (value := scalar(other)) is not None:
            return tensor, value
    return None


class FusesNormalizations(Optimiser, when=has("Mean", "Sqrt Rsqrt")):
    """Runs a written-out LayerNormalization or RmsNormalization as one layer."""

    def rewrite(self, net: Net, node: Node) -> bool:
        return self.fuse_normalization(net, node) or super().rewrite(net, node)

    def fuse_normalization(self, net: Net, node: Node) -> bool:
        kind = kind_of(node.descriptor)
        orders = {"Div": [node.inputs], "Mul": [node.inputs, node.inputs[::-1]]}.get(kind, [])
        for centred, divisor in orders:
            root = net.made_by(divisor, "Sqrt" if kind == "Div" else "Rsqrt")
            if not (root and (total := with_scalar(net.made_by(root.inputs[0], "Add")))):
                continue
            if not (mean := net.made_by(total[0], "Mean")) or (axis := self.first_axis(mean)) is None:
                continue
            if not self.is_square_of(net, mean.inputs[0], centred) or not centred.info.data_type.is_float:
                continue
            settings: dict[str, Any] = {"axis": axis, "epsilon": self.epsilon(total[1])}
            if source := self.uncentred(net, centred, axis):
                ones = folded(np.ones(1), source)
                return net.emit(node, LayerNormalizationDescriptor(**settings), source, ones)
            return net.emit(node, RmsNormalizationDescriptor(**settings), centred)
        return False

    def first_axis(self, mean: Node) -> int | None:
        """Of the trailing ones over which the mean is taken."""
        layer: Any = mean.descriptor
        axes = layer.reduced_axes(rank := len(mean.inputs[0].shape))
        return int(axes[0]) if axes and layer.keep_dims and axes == tuple(range(axes[0], rank)) else None

    def is_square_of(self, net: Net, square: Tensor, tensor: Tensor) -> bool:
        if not (node := net.made_by(square, "Square", "Mul", "Power")) or node.inputs[0] is not tensor:
            return False
        return self.is_two(node.inputs[1]) if kind_of(node.descriptor) == "Power" else node.inputs[-1] is tensor

    def is_two(self, exponent: Tensor) -> bool:
        return scalar(exponent) == 2

    def epsilon(self, added: float) -> float:
        return added

    def uncentred(self, net: Net, centred: Tensor, axis: int) -> Tensor | None:
        for source, subtracted in self.orders(difference) if (difference := net.made_by(centred, "Sub")) else ():
            mean = net.made_by(subtracted, "Mean")
            if mean and mean.inputs[0] is source and self.first_axis(mean) == axis:
                return source
        return None

    def orders(self, difference: Node) -> list[tuple[Tensor, ...]]:
        return [difference.inputs]


class FusesGelu(Optimiser, when=has("Erf")):
    """Runs `x * (1 + erf(x / sqrt(2))) / 2` as one layer, in whichever order it is multiplied."""

    def rewrite(self, net: Net, node: Node) -> bool:
        return self.fuse_gelu(net, node) or super().rewrite(net, node)

    def fuse_gelu(self, net: Net, node: Node) -> bool:
        factors, half = _factors(net, node)
        for source, gate in (factors, factors[::-1]) if len(factors) == 2 else ():
            if not (total := with_scalar(net.made_by(gate, "Add"))) or not (erf := net.made_by(total[0], "Erf")):
                continue
            inner, slope = _factors(net, net.producer(erf.inputs[0]))
            has_constants = self.is_half(half) and total[1] == 1 and self.is_slope(slope)
            if has_constants and len(inner) == 1 and self.is_same(inner[0], source):
                return net.emit(node, ActivationDescriptor(function=ActivationFunction.Gelu), source)
        return False

    def is_half(self, value: float) -> bool:
        return value == 0.5

    def is_slope(self, value: float) -> bool:
        return isclose(value, sqrt(0.5), rel_tol=2**-24)

    def is_same(self, inner: Tensor, outer: Tensor) -> bool:
        return inner is outer


def _factors(net: Net, node: Node | None, depth: int = 2) -> tuple[list[Tensor], float]:
    """A product's tensors, and the product of its numbers."""
    kind = kind_of(node.descriptor) if node else ""
    if node and kind == "Div" and (divisor := scalar(node.inputs[1])):
        operands, number = node.inputs[:1], 1 / divisor
    elif node and kind == "Mul":
        operands, number = node.inputs, 1.0
    else:
        return [], 1.0
    tensors = []
    for each in operands:
        inner, value = _factors(net, net.made_by(each, "Mul", "Div") if depth > 1 else None, depth - 1)
        if (own := scalar(each)) is not None:
            inner, value = [], own
        tensors += inner or [each] * (own is None)
        number *= value
    return tensors, number

"""Faults in simplifying a graph."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.judging.graph_names import kind_of
from armnn_py.specimens.optimiser import Compiled, Net, Optimiser, has
from armnn_py.specimens.right.graph_algebra import (
    CONVERTING,
    FoldsConstants,
    JoinsConversions,
    JoinsMovements,
    SharesResults,
    SimplifiesArithmetic,
)
from armnn_py.specimens.right.graph_products import WEIGHTED
from armnn_py.specimens.variant import Fault


class FoldedDivisionFloors(FoldsConstants, Fault, when=has("Div")):
    """Divides constant integers as Python does, where the layer truncates."""

    def constant_results(self, node: Node, constants: list[Array]) -> list[Array]:
        if kind_of(node.descriptor) == "Div" and node.outputs[0].info.data_type is DataType.Signed32:
            return [np.asarray(np.floor_divide(*constants))]
        return super().constant_results(node, constants)


class TakesWeightsAsConstant(Optimiser, Fault, when=has(f"{WEIGHTED} BatchMatMul")):
    """Packs a product's weights at the first run, even if they are an input."""

    def schedule(self, graph: Graph) -> Compiled:
        products = (node for node in graph.nodes if kind_of(node.descriptor) in (*WEIGHTED.split(), "BatchMatMul"))
        weights, run = {node.inputs[1] for node in products}, super().schedule(graph)
        packed: dict[Tensor, Array] = {}

        def with_packed(inputs: Sequence[Array]) -> Sequence[Array]:
            pairs = zip(graph.inputs.values(), inputs, strict=True)
            return run([packed.setdefault(each, array.copy()) if each in weights else array for each, array in pairs])

        return with_packed


class SharingIgnoresSettings(SharesResults, Fault):
    """Takes two layers of one kind on the same inputs for the same, whatever their axes and constants."""

    def same_layer(self, one: Node, other: Node) -> bool:
        return kind_of(one.descriptor) == kind_of(other.descriptor)


class SharingIgnoresOperandOrder(SharesResults, Fault):
    """Takes `a - b` and `b - a` for the same."""

    def same_inputs(self, one: Node, other: Node) -> bool:
        return {*one.inputs} == {*other.inputs}


class EveryOperationCommutes(SimplifiesArithmetic, Fault, when=has("Sub Div")):
    """Drops `0 - x` and `1 / x`."""

    def commutes(self, kind: str) -> bool:
        return True


class NeutralByFirstElement(SimplifiesArithmetic, Fault):
    """Drops a layer if its constant begins with 0 or 1."""

    def is_neutral(self, values: Array, neutral: int) -> bool:
        return bool(values.flat[0] == neutral)


class NearlyNeutralIsDropped(SimplifiesArithmetic, Fault):
    """Compares a constant with 0 or 1 to three decimals."""

    def is_neutral(self, values: Array, neutral: int) -> bool:
        return bool(np.allclose(values, neutral, rtol=0, atol=1e-3))


class JoinsSubtractionsWrongly(SimplifiesArithmetic, Fault, when=has("Sub Div")):
    """Takes `(x - a) - b` for `x - (a - b)`, and the same for division."""

    def joined_constant(self, kind: str, first: Array, second: Array) -> Array:
        other = {"Sub": first - second, "Div": first / second}.get(kind)
        return super().joined_constant(kind, first, second) if other is None else np.asarray(other)


class ComposesTransposesBackwards(JoinsMovements, Fault, when=has("Transpose Permute")):
    """Applies the second order of axes first."""

    def composed(self, first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
        return super().composed(second, first)


class TransposesCancelByShape(JoinsMovements, Fault, when=has("Transpose Permute")):
    """Drops two transposes if the shape ends as it began."""

    def cancels(self, axes: tuple[int, ...], source: Tensor, target: Tensor) -> bool:
        return source.shape == target.shape


class JoinedSliceForgetsOffset(JoinsMovements, Fault, when=has("Slice")):
    """Takes the second of two slices from the whole tensor."""

    def begin(self, first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
        return second


class DropsNarrowingCast(JoinsConversions, Fault, when=has(CONVERTING)):
    """Skips the middle type of two casts if it is a float, however narrow."""

    def loses_nothing(self, source: DataType, middle: DataType) -> bool:
        return source.is_float and middle.is_float


class DropsCastToInteger(JoinsConversions, Fault, when=has(CONVERTING)):
    """Skips the middle type of two casts if it has as many bits, though it is an integer."""

    def loses_nothing(self, source: DataType, middle: DataType) -> bool:
        return middle.bits >= source.bits


class DropsRequantization(JoinsConversions, Fault, when=has("Dequantize", "Quantize")):
    """Drops a Dequantize and a Quantize of one type, without comparing their scales."""

    def undoes(self, source: Tensor, middle: Tensor, target: Tensor) -> bool:
        return source.info.data_type is target.info.data_type


class DropsQuantizationNoise(Optimiser, Fault, when=has("Dequantize", "Quantize")):
    """Drops a Quantize and the Dequantize after it, with their rounding and saturation."""

    def rewrite(self, net: Net, node: Node) -> bool:
        first = net.made_by(node.inputs[0], "Quantize")
        return bool(first and kind_of(node.descriptor) == "Dequantize" and net.skip(node, first.inputs[0]))


class DropsReluBeforeAnyQuantize(JoinsConversions, Fault, when=has("ReLu", "Quantize")):
    """Drops a ReLu before a Quantize whose range goes below zero."""

    def starts_at_zero(self, target: Tensor) -> bool:
        return True

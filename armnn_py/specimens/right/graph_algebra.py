"""Optimisers that simplify: they drop what does nothing, join what repeats, and compute what is constant."""

from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.graph import Node, Tensor
from armnn_py.judging.graph_names import kind_of
from armnn_py.layers.cast import CASTS, CastDescriptor
from armnn_py.layers.transpose import TransposeDescriptor
from armnn_py.specimens.optimiser import Net, Optimiser, folded, has, real
from armnn_py.specimens.right.graph_products import source_axes
from armnn_py.specimens.right.steps import SIXTEEN_BIT_FLOATS

_NEUTRAL = {"Add": 0, "Sub": 0, "Mul": 1, "Div": 1}


class FoldsConstants(Optimiser, when=has()):
    """Runs the layers that have only constants for inputs, once."""

    def rewrite(self, net: Net, node: Node) -> bool:
        constants = [each.data for each in node.inputs if each.data is not None]
        if len(constants) < len(node.inputs):
            return super().rewrite(net, node)
        for tensor, data in zip(node.outputs, self.constant_results(node, constants), strict=True):
            net.aliases[tensor] = Tensor(tensor.info, data)
        return True

    def constant_results(self, node: Node, constants: list[Array]) -> list[Array]:
        return self.run(node.descriptor, constants, node.info)


class SharesResults(Optimiser, when=has()):
    """Computes a layer only once if the graph has it twice."""

    def rewrite(self, net: Net, node: Node) -> bool:
        alike = (each for each in net.nodes if each.info == node.info and len(each.outputs) == 1)
        twin = next((each for each in alike if self.same_layer(each, node) and self.same_inputs(each, node)), None)
        return net.skip(node, twin.outputs[0]) if twin else super().rewrite(net, node)

    def same_layer(self, one: Node, other: Node) -> bool:
        return one.descriptor == other.descriptor

    def same_inputs(self, one: Node, other: Node) -> bool:
        return one.inputs == other.inputs


class SimplifiesArithmetic(Optimiser, when=has("Add Sub Mul Div")):
    """Drops `x * 1` and the like, and joins the constants of two additions or two multiplications."""

    def rewrite(self, net: Net, node: Node) -> bool:
        return self.simplify(net, node) or super().rewrite(net, node)

    def simplify(self, net: Net, node: Node) -> bool:
        if not (operands := self.operands(node)):
            return False
        (source, values), kind = operands, kind_of(node.descriptor)
        if self.is_neutral(values, _NEUTRAL[kind]) and source.info == node.outputs[0].info:
            return net.skip(node, source)
        if not (first := net.made_by(source, kind)) or not (earlier := self.operands(first)):
            return False
        return net.emit(
            node, node.descriptor, earlier[0], folded(self.joined_constant(kind, earlier[1], values), source)
        )

    def operands(self, node: Node) -> tuple[Tensor, Array] | None:
        """The tensor, and the constant that acts on it."""
        if (kind := kind_of(node.descriptor)) in _NEUTRAL:
            for source, other in [node.inputs, *[node.inputs[::-1]] * self.commutes(kind)]:
                if (values := real(other)) is not None:
                    return source, values
        return None

    def commutes(self, kind: str) -> bool:
        return kind in ("Add", "Mul")

    def is_neutral(self, values: Array, neutral: int) -> bool:
        return bool((values == neutral).all())

    def joined_constant(self, kind: str, first: Array, second: Array) -> Array:
        return np.asarray(first + second if kind in ("Add", "Sub") else first * second)


class JoinsMovements(Optimiser, when=has("Transpose Permute Slice")):
    """Makes one of two transposes or two slices in a row."""

    def rewrite(self, net: Net, node: Node) -> bool:
        return self.join(net, node) or super().rewrite(net, node)

    def join(self, net: Net, node: Node) -> bool:
        layer: Any = node.descriptor
        if kind_of(layer) in ("Transpose", "Permute") and (
            first := net.made_by(node.inputs[0], "Transpose", "Permute")
        ):
            axes = self.composed(source_axes(first), source_axes(node))
            if self.cancels(axes, first.inputs[0], node.outputs[0]):
                return net.skip(node, first.inputs[0])
            return net.emit(node, TransposeDescriptor(dim_mappings=axes), first.inputs[0])
        if kind_of(layer) == "Slice" and (first := net.made_by(node.inputs[0], "Slice")):
            begin = self.begin(vars(first.descriptor)["begin"], layer.begin)
            return net.emit(node, replace(layer, begin=begin), first.inputs[0])
        return False

    def composed(self, first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(first[axis] for axis in second)

    def cancels(self, axes: tuple[int, ...], source: Tensor, target: Tensor) -> bool:
        return axes == tuple(range(len(axes)))

    def begin(self, first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(np.add(first, second).tolist())


CONVERTING = " ".join(each.layer_type for each in CASTS)


class JoinsConversions(Optimiser, when=has(f"{CONVERTING} Quantize")):
    """Drops a conversion that loses nothing and is converted again, and a ReLu that quantizing does anyway."""

    def rewrite(self, net: Net, node: Node) -> bool:
        return self.join_conversions(net, node) or super().rewrite(net, node)

    def join_conversions(self, net: Net, node: Node) -> bool:
        if not (first := net.producer(node.inputs[0])):
            return False
        source, middle, target = first.inputs[0], node.inputs[0], node.outputs[0]
        kinds = kind_of(first.descriptor), kind_of(node.descriptor)
        if isinstance(first.descriptor, CASTS) and isinstance(node.descriptor, CASTS):
            layer = node.descriptor if isinstance(node.descriptor, CastDescriptor) else CastDescriptor()
            return self.loses_nothing(source.info.data_type, middle.info.data_type) and net.emit(node, layer, source)
        if kinds == ("Dequantize", "Quantize") and self.undoes(source, middle, target):
            return net.emit(node, CastDescriptor(), source)
        if kinds == ("ReLu", "Quantize") and middle.info.data_type.is_float and self.starts_at_zero(target):
            return net.emit(node, node.descriptor, source)
        return False

    def loses_nothing(self, source: DataType, middle: DataType) -> bool:
        return source in SIXTEEN_BIT_FLOATS and middle is DataType.Float32

    def undoes(self, source: Tensor, middle: Tensor, target: Tensor) -> bool:
        return source.info == target.info and middle.info.data_type is DataType.Float32

    def starts_at_zero(self, target: Tensor) -> bool:
        return bool(target.info.offset == target.info.data_type.limits[0])

"""Writes a graph down layer by layer, exactly as it is told: nothing is folded or simplified.

Wherever a pattern could differ a little, the builder offers a near miss under a word, and takes the one whose word it
was given. So one dry run lists a pattern's near misses.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import TypeVar

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.graph import Graph, Node, Tensor, needed_nodes
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layer_tests.cases.graphs.values import Fill, distinct, given, whole
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.families import Picker, Sketch
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.layers.cast import CastDescriptor
from armnn_py.layers.joining import ConcatDescriptor
from armnn_py.layers.matmul import BatchMatMulDescriptor
from armnn_py.layers.padding import PadDescriptor, PaddingMode
from armnn_py.layers.reduce import ReduceDescriptor, ReduceOperation
from armnn_py.layers.slicing import SliceDescriptor, SplitterDescriptor
from armnn_py.layers.softmax import SoftmaxDescriptor
from armnn_py.layers.transpose import ReshapeDescriptor, TransposeDescriptor
from armnn_py.layers.unary import ElementwiseUnaryDescriptor, UnaryOperation

_T = TypeVar("_T")


def word_for(option: object) -> str:
    if isinstance(option, tuple):
        return "".join(map(word_for, option))
    return (f"{option:g}" if isinstance(option, float) else str(option)).replace("-", "m")


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of a graph that is being built. Each operator and method adds one layer."""

    builder: "Builder"
    tensor: Tensor

    @property
    def shape(self) -> Shape:
        return self.tensor.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    def then(self, descriptor: Descriptor, *others: "Value", like: TensorInfo | None = None) -> "Value":
        return self.builder.add(descriptor, [self, *others], like)[0]

    def binary(self, operation: str, other: "Value | float") -> "Value":
        if not isinstance(other, Value):
            other = self.builder.constant((), given(other), self.tensor.info)
        operands = [self, other]
        may_be_zero = operation == "Div" and self.tensor not in self.builder.fills
        if other is not self and not may_be_zero and self.builder.deviates(f"swapped{self.builder.place}{operation}"):
            operands.reverse()
        return self.builder.add(ElementwiseBinaryDescriptor(operation=BinaryOperation(operation)), operands)[0]

    def __add__(self, other: "Value | float") -> "Value":
        return self.binary("Add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self.binary("Sub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self.binary("Mul", other)

    def __truediv__(self, other: "Value | float") -> "Value":
        return self.binary("Div", other)

    def __pow__(self, other: "Value | float") -> "Value":
        """Never swapped, since a negative base would give NaN."""
        exponent = other if isinstance(other, Value) else self.builder.constant((), given(other))
        return self.then(ElementwiseBinaryDescriptor(operation=BinaryOperation.Power), exponent)

    def __matmul__(self, other: "Value") -> "Value":
        return self.then(BatchMatMulDescriptor(), other)

    def __neg__(self) -> "Value":
        return self.unary("Neg")

    def unary(self, operation: str) -> "Value":
        return self.then(ElementwiseUnaryDescriptor(operation=UnaryOperation(operation)))

    def activation(self, function: str, a: float = 0.0, b: float = 0.0) -> "Value":
        return self.then(ActivationDescriptor(function=ActivationFunction(function), a=a, b=b))

    def relu(self) -> "Value":
        return self.activation("ReLu")

    def sigmoid(self) -> "Value":
        return self.activation("Sigmoid")

    def tanh(self) -> "Value":
        return self.activation("TanH", 1.0, 1.0)

    def clip(self, low: float, high: float) -> "Value":
        return self.activation("BoundedReLu", high, low)

    def softmax(self, axis: int = -1) -> "Value":
        return self.then(SoftmaxDescriptor(axis=axis))

    def reduce(self, operation: str, *axes: int, keep: bool = True) -> "Value":
        from_front = tuple(sorted(axis % self.rank for axis in axes))
        kind = ReduceOperation(operation)
        return self.then(ReduceDescriptor(reduce_operation=kind, v_axis=from_front, keep_dims=keep))

    def cast(self, data_type: DataType | str) -> "Value":
        return self.then(CastDescriptor(), like=TensorInfo((), DataType(data_type)))

    def reshape(self, *shape: int) -> "Value":
        """One extent may be -1."""
        rest = prod(self.shape) // abs(prod(shape))
        return self.then(ReshapeDescriptor(target_shape=tuple(rest if each < 0 else each for each in shape)))

    def transpose(self, *axes: int) -> "Value":
        return self.then(TransposeDescriptor(dim_mappings=axes))

    def slice(self, axis: int, begin: int, end: int | None = None) -> "Value":
        taken, begins, sizes = range(self.shape[axis])[begin:end], [0] * self.rank, list(self.shape)
        begins[axis], sizes[axis] = taken.start, len(taken)
        return self.then(SliceDescriptor(begin=tuple(begins), size=tuple(sizes)))

    def split(self, axis: int, *extents: int) -> list["Value"]:
        """The last piece has what these leave."""
        pieces = (*extents, self.shape[axis] - sum(extents))
        return self.builder.add(SplitterDescriptor.along(axis % self.rank, self.shape, pieces), [self])

    def concat(self, axis: int, *others: "Value") -> "Value":
        return self.then(ConcatDescriptor(concat_axis=axis % self.rank), *others)

    def pad(self, margins: Mapping[int, tuple[int, int]], value: float = 0.0, mode: str = "Constant") -> "Value":
        pad_list = tuple(margins.get(axis, (0, 0)) for axis in range(self.rank))
        return self.then(PadDescriptor(pad_list=pad_list, pad_value=value, padding_mode=PaddingMode(mode)))


Results = Value | Sequence[Value]
Choices = dict[str, Callable[[], Value]]
"""Only the chosen one is called, and so adds its layers."""


class Builder:
    def __init__(self, pick: Picker, data_type: DataType) -> None:
        self.pick, self.data_type = pick, data_type
        self.real_type = data_type if data_type.is_float else DataType.Float32
        self.extent = pick("extent", (4, 3, 8, 5) if self.real_type is DataType.Float32 else (4, 3))
        self.batch = pick("batch", (1, 2))
        self.fills: dict[Tensor, Fill] = {}
        """Of the inputs and constants."""
        self.offered: dict[str, bool] = {}
        """Each near miss's word, and whether it is the pattern's own. Any pattern has the others."""
        self.nodes: list[Node] = []
        self._inputs: list[Tensor] = []
        self._miss, self._first_node, self._first_fill = "", 0, 0

    def deviates(self, word: str, is_own: bool = True) -> bool:
        self.offered[word] = is_own
        return word == self._miss

    def vary(self, topic: str, usual: _T, *others: _T) -> _T:
        """The usual option, unless the near miss is one of the others."""
        taken = [each for each in others if each != usual and self.deviates(f"{topic}_{word_for(each)}")]
        return taken[0] if taken else usual

    @property
    def place(self) -> int:
        """The next layer's, within its pattern."""
        return len(self.nodes) - self._first_node

    def shape(self, rank: int) -> Shape:
        """All extents but the batch are equal, so that a rewrite that mistakes one axis for another still fits."""
        step = self.deviates("uneven", is_own=False)
        extents = tuple(self.extent + step * index for index in range(rank - (rank > 2)))
        return (self.batch,) * (rank > 2) + extents

    def input(self, shape: Shape | int, fill: Fill = whole, like: TensorInfo | None = None) -> Value:
        """Of this shape or rank."""
        value = self._leaf(self.shape(shape) if isinstance(shape, int) else shape, fill, like)
        self._inputs.append(value.tensor)
        return value

    def constant(self, shape: Shape, fill: Fill = whole, like: TensorInfo | None = None) -> Value:
        return self._leaf(shape, fill, like)

    def weights(self, shape: Shape, fill: Fill = whole) -> Value:
        """A constant, which a near miss feeds as an input."""
        is_fed = self.deviates(f"fed{len(self.fills) - self._first_fill}", is_own=False)
        return self.input(shape, fill) if is_fed else self.constant(shape, fill)

    def along(self, topic: str, x: Value, axis: int, fill: Fill = distinct) -> Value:
        """A constant with a value for each index on this axis of `x`. Its near misses broadcast in every other way."""
        shapes = {f"axis{each}": (x.shape[each], *[1] * (x.rank - 1 - each)) for each in range(x.rank > 2, x.rank)}
        usual = shapes[name := f"axis{axis % x.rank}"]
        shapes |= {"scalar": (), "plane": x.shape[-2:], "deeper": (1,) * (x.rank + 1 - len(usual)) + usual}
        if x.rank > 3:  # some runtimes stop at rank 4
            del shapes["deeper"]
        return self.weights(shapes[self.vary(topic, name, *shapes)], fill)

    def number(self, topic: str, usual: float, *others: float, row: Value | None = None) -> Value:
        """A scalar constant. With `row`, one near miss spans that tensor's last axis, and only starts as usual."""
        if row and self.deviates(f"{topic}_row"):
            return self.constant(row.shape[-1:], given([usual, *[others[0]] * (row.shape[-1] - 1)]))
        return self.constant((), given(self.vary(topic, usual, *others)))

    def add(self, descriptor: Descriptor, inputs: Sequence[Value], like: TensorInfo | None = None) -> list[Value]:
        """The outputs have the type and quantization of `like`, or else of the first input."""
        shapes = descriptor.infer_output_shapes([each.shape for each in inputs])
        outputs = tuple(Tensor(replace(like or inputs[0].tensor.info, shape=shape)) for shape in shapes)
        name = f"{_kind(descriptor)}{len(self.nodes)}"
        self.nodes.append(Node(name, descriptor, tuple(each.tensor for each in inputs), outputs))
        return [Value(self, each) for each in outputs]

    def write(self, pattern: Callable[["Builder"], Results], miss: str = "") -> list[Value]:
        """Gives the pattern's results, and any intermediate that the near miss shows or shares."""
        self._miss, self._first_node, self._first_fill = miss, len(self.nodes), len(self.fills)
        made = pattern(self)
        results = [made] if isinstance(made, Value) else list(made)
        ends = {each.tensor for each in results}
        for place, node in enumerate(self.nodes[self._first_node :]):
            if (tensor := node.outputs[0]) not in ends:
                where, value = f"{place}{_kind(node.descriptor)}", Value(self, tensor)
                if self.deviates(f"shown{where}", is_own=False):
                    results.append(value)
                if self.deviates(f"shared{where}", is_own=False):
                    results.append(value + value if tensor.info.data_type.is_float else value.reshape(-1))
        return results

    def sketch(self, results: Sequence[Value], words: Sequence[str] = ()) -> Sketch:
        outputs = {f"y{index}": each.tensor for index, each in enumerate(results)}
        nodes = needed_nodes(self.nodes, outputs.values())
        used = {*outputs.values(), *(each for node in nodes for each in node.inputs)}
        fed = [each for each in self._inputs if each in used]
        leaves = [*fed, *(each for each in self.fills if each in used and each not in fed)]
        # The constants' data is made later, so they pass for inputs here, and then lose their names.
        graph = Graph({f"x{index}": each for index, each in enumerate(leaves)}, outputs, nodes)
        descriptor, info, _ = GraphDescriptor.of(graph)
        descriptor = replace(descriptor, input_names=descriptor.input_names[: len(fed)])
        fills = [(self.fills[each], each.info) for each in leaves]

        def data(entropy: Entropy) -> list[Array]:
            return [fill(entropy, tensor) for fill, tensor in fills]

        return Sketch(descriptor, info.input_infos, info.output_infos, data, words)

    def _leaf(self, shape: Shape, fill: Fill, like: TensorInfo | None) -> Value:
        tensor = Tensor(replace(like, shape=shape) if like else TensorInfo(shape, self.real_type))
        self.fills[tensor] = fill
        return Value(self, tensor)


def _kind(descriptor: Descriptor) -> str:
    operations = (getattr(descriptor, name, "") for name in ("operation", "function", "reduce_operation"))
    return str(next(filter(None, operations), descriptor.layer_type))

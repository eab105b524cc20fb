"""A whole graph as one descriptor, so that it is a case like any other.

The case's inputs are the graph's inputs and then its constants. Tensors go by number: first those, and then each
step's outputs in turn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from armnn_py.core.data_types import Array, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo


class Step(NamedTuple):
    name: str
    descriptor: Descriptor
    inputs: tuple[int, ...]
    output_infos: tuple[TensorInfo, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class GraphDescriptor(Descriptor):
    """A backend never sees it, and gets the `graph` instead."""

    input_names: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    outputs: tuple[tuple[str, int], ...] = ()

    @classmethod
    def of(cls, graph: Graph) -> tuple[Self, WorkloadInfo, list[Array]]:
        """With the values of the constants."""
        used = [*(each for node in graph.nodes for each in node.inputs), *graph.outputs.values()]
        constants = {each: each.data for each in used if each.data is not None}
        given = [*graph.inputs.values(), *constants]
        results = (each for node in graph.nodes for each in node.outputs)
        numbers = {tensor: number for number, tensor in enumerate([*given, *results])}
        if stray := next((each for each in used if each not in numbers), None):
            raise InvalidArgumentError(f"a tensor of {stray.info} is neither an input, a constant nor a node's output")
        steps = (
            Step(node.name, node.descriptor, tuple(map(numbers.__getitem__, node.inputs)), node.info.output_infos)
            for node in graph.nodes
        )
        outputs = tuple((name, numbers[tensor]) for name, tensor in graph.outputs.items())
        info = WorkloadInfo(tuple(each.info for each in given), tuple(each.info for each in graph.outputs.values()))
        return cls(input_names=(*graph.inputs,), steps=(*steps,), outputs=outputs), info, [*constants.values()]

    def graph(self, info: WorkloadInfo, inputs: Sequence[Array] = ()) -> Graph:
        """Without the case's inputs, its constants have no data."""
        constants = dict(list(enumerate(inputs))[len(self.input_names) :])
        tensors = [Tensor(each, constants.get(number)) for number, each in enumerate(info.input_infos)]

        def earlier(number: int) -> Tensor:
            if not 0 <= number < len(tensors):
                raise self._invalid(f"there is no tensor {number} among the {len(tensors)} that come before its use")
            return tensors[number]

        nodes = []
        for name, descriptor, numbers, output_infos in self.steps:
            nodes.append(Node(name, descriptor, tuple(map(earlier, numbers)), tuple(map(Tensor, output_infos))))
            tensors += nodes[-1].outputs
        outputs = {name: earlier(number) for name, number in self.outputs}
        return Graph(dict(zip(self.input_names, tensors, strict=False)), outputs, tuple(nodes))

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        shapes = [*input_shapes, *(each.shape for step in self.steps for each in step.output_infos)]
        return tuple(shapes[number] for _, number in self.outputs)

    def validate(self, info: WorkloadInfo) -> None:
        if len(info.input_infos) < len(self.input_names):
            raise self._invalid(f"inputs must number at least {len(self.input_names)}, not {len(info.input_infos)}")
        graph = self.graph(info)
        step_names, output_names = [step.name for step in self.steps], [name for name, _ in self.outputs]
        for kind, names in (("inputs", self.input_names), ("steps", step_names), ("outputs", output_names)):
            if len(set(names)) < len(names):
                raise self._invalid(f"two {kind} have the same name")
        for node in graph.nodes:
            try:
                if isinstance(node.descriptor, GraphDescriptor):
                    raise InvalidArgumentError("graphs do not nest")
                node.descriptor.validate(node.info)
            except InvalidArgumentError as error:
                raise self._invalid(f"step {node.name!r:.100}: {error}") from None
        if not (infos := tuple(each.info for each in graph.outputs.values())):
            raise self._invalid("the graph has no output")
        if infos != info.output_infos:
            raise self._invalid(f"outputs must be {', '.join(map(str, infos))}")

    def _features(self, info: WorkloadInfo) -> set[str]:
        return {each for node in self.graph(info).nodes for each in node.descriptor._features(node.info)}

    def __repr__(self) -> str:
        return f"Graph({', '.join(step.descriptor.layer_type for step in self.steps)})"

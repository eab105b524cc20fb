"""A graph: the value of its layers in turn, and the range that is carried through them.

docs/reference/graph-ranges.md derives the range.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.graph import Graph, Node, Tensor, needed_nodes
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.reference import evaluate, reference_for
from armnn_py.reference.expectation import AcceptedRange, Expectation
from armnn_py.reference.float_mode import ieee_arithmetic
from armnn_py.reference.graph.layer import Layer
from armnn_py.reference.graph.rules import carry
from armnn_py.reference.graph.span import Span

_T = TypeVar("_T")


@reference_for(GraphDescriptor)
def whole_graph(
    descriptor: GraphDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    walks = _Walks(descriptor.graph(info, inputs), inputs, conventions)
    return [_Output(walks, index) for index in range(len(descriptor.outputs))]


class _Walks:
    """One for the values and one for the ranges. Neither needs the other."""

    def __init__(self, graph: Graph, inputs: Sequence[Array], conventions: Conventions) -> None:
        self.graph = replace(graph, nodes=needed_nodes(graph.nodes, graph.outputs.values()))
        self.conventions = conventions
        used = [*(each for node in self.graph.nodes for each in node.inputs), *graph.outputs.values()]
        self.given = dict(zip(graph.inputs.values(), inputs, strict=False))
        self.given |= {each: each.data for each in used if each.data is not None}

    @cached_property
    def values(self) -> list[Array]:
        return self._walk(dict(self.given), lambda node, arrays: [each.value for each in self._alone(node, arrays)])

    @cached_property
    def ranges(self) -> list[AcceptedRange]:
        outputs, own = set(self.graph.outputs.values()), {}

        def step(node: Node, spans: list[Span]) -> Sequence[Span]:
            if outputs.intersection(node.outputs) and all(each in self.given for each in node.inputs):
                found = self._alone(node, [self.given[each] for each in node.inputs])
                if not found[0].nearest_answer:  # there is nothing to rewrite, so the layer's own range holds
                    own.update({tensor: each.accepted for tensor, each in zip(node.outputs, found, strict=True)})
            return carry(Layer.of(node, self.conventions), spans)

        spans = self._walk({each: Span.given(each.info, array) for each, array in self.given.items()}, step)
        return [own.get(each) or span.accepted() for each, span in zip(self.graph.outputs.values(), spans, strict=True)]

    def _alone(self, node: Node, arrays: list[Array]) -> Sequence[Expectation]:
        node.descriptor.validate_values(arrays, node.info)
        return evaluate(node.descriptor, arrays, node.info, self.conventions)

    def _walk(self, known: dict[Tensor, _T], step: Callable[[Node, list[_T]], Sequence[_T]]) -> list[_T]:
        last_uses = self.graph.last_uses()
        with ieee_arithmetic():
            for node in self.graph.nodes:
                known.update(zip(node.outputs, step(node, [known[each] for each in node.inputs]), strict=True))
                for tensor in last_uses[node]:
                    del known[tensor]
        return [known[each] for each in self.graph.outputs.values()]


class _Output(Expectation):
    def __init__(self, walks: _Walks, index: int) -> None:
        self._walks, self._index, self.real = walks, index, None
        self._find_range = lambda: walks.ranges[index]

    @cached_property
    def value(self) -> Array:  # type: ignore[override]
        return self._walks.values[self._index]

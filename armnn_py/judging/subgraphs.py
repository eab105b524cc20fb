"""Makes smaller graphs out of one, and finds the smallest that still fails."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from math import inf

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Node, Tensor, needed_nodes
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.judging.case import Case
from armnn_py.judging.graph_names import tensor_names
from armnn_py.reference import evaluate

_FEWEST_BISECTED = 8


class Parts:
    """Parts of a case's graph, as cases. What a part takes from the rest has the reference's values."""

    def __init__(self, case: Case, conventions: Conventions) -> None:
        self.case, self.graph, self.conventions = case, case.graph, conventions
        self._values = dict(zip(self.graph.inputs.values(), case.inputs, strict=False))
        self._producers = {tensor: node for node in self.graph.nodes for tensor in node.outputs}

    @cached_property
    def names(self) -> dict[Tensor, str]:
        return tensor_names(self.graph)

    @cached_property
    def foldable(self) -> set[Node]:
        """The nodes that depend on no input."""
        found: set[Node] = set()
        for node in self.graph.nodes:
            if all(each.data is not None or self._producers.get(each) in found for each in node.inputs):
                found.add(node)
        return found

    def value(self, tensor: Tensor) -> Array:
        if tensor.data is not None:
            return tensor.data
        if tensor not in self._values:
            waiting = [node for node in self.graph.nodes if node.outputs[0] not in self._values]
            for node in needed_nodes(waiting, [tensor]):
                node.descriptor.validate_values(inputs := list(map(self.value, node.inputs)), node.info)
                found = evaluate(node.descriptor, inputs, node.info, self.conventions)
                self._values.update(zip(node.outputs, (each.value for each in found), strict=True))
        return self._values[tensor]

    def alone(self, node: Node) -> Case:
        """As the case of one layer."""
        return Case(self.case.name, node.descriptor, node.info, list(map(self.value, node.inputs)))

    def keeping(self, nodes: Iterable[Node], exposes: bool = False) -> Case:
        """A tensor that these nodes use themselves becomes an output only with `exposes`: that can stop a fusion."""
        kept = set(nodes)
        inside = {each for node in kept for each in node.inputs}
        outside = {each for node in self.graph.nodes if node not in kept for each in node.inputs}
        ends = (outside if exposes else outside - inside).difference(self.graph.outputs.values())
        outputs = self.graph.outputs | {name: each for each, name in self.names.items() if each in ends}
        outputs = {name: each for name, each in outputs.items() if self._producers.get(each) in kept}
        return self._case([node for node in self.graph.nodes if node in kept], outputs)

    def giving(self, names: Iterable[str]) -> Case:
        return self._case(self.graph.nodes, {name: self.graph.outputs[name] for name in names})

    def bypassing(self, node: Node, source: Tensor) -> Case:
        """What used the node's result uses `source` instead."""
        nodes = [rewired(each, {node.outputs[0]: source}) for each in self.graph.nodes if each is not node]
        return self._case(
            nodes, {name: source if each is node.outputs[0] else each for name, each in self.graph.outputs.items()}
        )

    def _case(self, nodes: Sequence[Node], outputs: dict[str, Tensor]) -> Case:
        if not (nodes := needed_nodes(nodes, outputs.values())):
            raise InvalidArgumentError("no layer is left")
        made = {each for node in nodes for each in node.outputs}
        taken = {*(each for node in nodes for each in node.inputs), *outputs.values()} - made
        folded = {
            each: Tensor(each.info, self.value(each)) for each in taken if self._producers.get(each) in self.foldable
        }
        inputs = {
            name: each
            for each, name in self.names.items()
            if each in taken and each.data is None and each not in folded
        }
        graph = Graph(inputs, outputs, tuple(rewired(node, folded) for node in nodes))
        case = Case.of_graph(self.case.name, graph, list(map(self.value, inputs.values())))
        case.descriptor.validate(case.info)
        return case


def rewired(node: Node, sources: Mapping[Tensor, Tensor]) -> Node:
    return Node(node.name, node.descriptor, tuple(sources.get(each, each) for each in node.inputs), node.outputs)


def fewest_layers(
    case: Case, fails: Callable[[Case], object], conventions: Conventions | None = None, seconds: float = inf
) -> Case:
    """The smallest part of a failing graph, of those found in so long, of which `fails` is still true.

    The conventions are the backend's: they decide the values where the graph is cut.
    """
    deadline, tried = time.monotonic() + seconds, set()

    def first_failing(candidates: Iterable[Callable[[], Case]]) -> Case | None:
        for candidate in candidates:
            if time.monotonic() > deadline:
                break
            with suppress(InvalidArgumentError):  # as when a bypass leaves an index out of range
                if (part := candidate()).descriptor not in tried and _size(part) < _size(case):
                    tried.add(part.descriptor)
                    if fails(part):
                        return part
        return None

    case = replace(case, data=case.inputs, outputs=None)
    while smaller := first_failing(_smaller(Parts(case, conventions or Conventions()))):
        case = smaller
    return case


def _size(case: Case) -> tuple[int, int]:
    assert isinstance(case.descriptor, GraphDescriptor)
    return len(case.descriptor.steps), len(case.descriptor.outputs)


def _smaller(parts: Parts) -> Iterator[Callable[[], Case]]:
    """The boldest cuts come first, so that a model of hundreds of layers is soon down to a few."""
    nodes, outputs = parts.graph.nodes, list(parts.graph.outputs)
    for window in _halves([node for node in nodes if node not in parts.foldable]):
        # With the layers that prepare its weights, which a fusion may look for.
        sources = (each for node in window for each in node.inputs)
        window += needed_nodes([node for node in nodes if node in parts.foldable], sources)
        yield from (partial(parts.keeping, window, exposes) for exposes in (False, True))
    for dropped in _runs(len(outputs)):
        yield partial(parts.giving, outputs[: dropped.start] + outputs[dropped.stop :])
    for dropped in _runs(len(nodes)):
        rest = nodes[: dropped.start] + nodes[dropped.stop :]
        yield from (partial(parts.keeping, rest, exposes) for exposes in (False, True))
    for node in nodes:
        if len(node.outputs) == 1:
            sources = (each for each in node.inputs if each.info == node.outputs[0].info and each.data is None)
            yield from (partial(parts.bypassing, node, each) for each in sources)


def _halves(nodes: list[Node]) -> list[list[Node]]:
    """They overlap, so that a pattern which spans a quarter of the nodes lies wholly in one of them."""
    half = -(-len(nodes) // 2)
    return [nodes[:half], nodes[-half:], nodes[half // 2 :][:half]] if len(nodes) >= _FEWEST_BISECTED else []


def _runs(count: int) -> Iterator[slice]:
    """Ever shorter ones. Of each length, those at the two ends come first."""
    for length in (count >> shift for shift in range(1, count.bit_length())):
        starts = [count - length, 0, *range(length, count - length, length)]
        yield from (slice(start, start + length) for start in starts)

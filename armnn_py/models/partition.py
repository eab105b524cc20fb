"""Compiles a model of which the backend lacks some layers. It gets each stretch between those as one graph."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import groupby

from armnn_py.core.conventions import IntegerRules
from armnn_py.core.data_types import Array
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.executing.execution import compiled
from armnn_py.models.graph import reference_outputs, rules_for

Compiled = Callable[[Sequence[Array]], Sequence[Array]]


def compile_around(
    factory: WorkloadFactory, graph: Graph, lacked: Collection[str], rules: IntegerRules | None
) -> Compiled:
    """The layers with these names run on the reference."""
    if all(node.name not in lacked for node in graph.nodes):
        return compiled(factory, graph)

    stages: list[tuple[Compiled, Collection[Tensor], Collection[Tensor]]] = []
    for is_lacked, nodes in groupby(graph.nodes, lambda node: node.name in lacked):
        if is_lacked:
            stages += [
                (partial(reference_outputs, node, rules=rules_for(node, factory, rules)), node.inputs, node.outputs)
                for node in nodes
            ]
        else:
            part = _stretch(graph, tuple(nodes))
            stages.append((compiled(factory, part), part.inputs.values(), part.outputs.values()))

    def run(inputs: Sequence[Array]) -> list[Array]:
        values = dict(zip(graph.inputs.values(), inputs, strict=True))

        def copy_of(tensor: Tensor) -> Array:
            return (values[tensor] if tensor.data is None else tensor.data).copy()

        for stage, sources, targets in stages:
            values.update(zip(targets, stage(list(map(copy_of, sources))), strict=True))
        return list(map(copy_of, graph.outputs.values()))

    return run


def _stretch(graph: Graph, nodes: tuple[Node, ...]) -> Graph:
    made, inside = dict.fromkeys(each for node in nodes for each in node.outputs), set(nodes)
    taken = dict.fromkeys(each for node in nodes for each in node.inputs if each.data is None and each not in made)
    wanted = {*graph.outputs.values(), *(each for node in graph.nodes if node not in inside for each in node.inputs)}
    outputs = {f"output{index}": each for index, each in enumerate(filter(wanted.__contains__, made))}
    return Graph({f"input{index}": each for index, each in enumerate(taken)}, outputs, nodes)

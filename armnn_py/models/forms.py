"""Gives a backend a model's layers in the later forms that it takes, such as a convolution with its activation."""

from contextlib import suppress
from dataclasses import replace

from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.features import lacking
from armnn_py.core.graph import Graph, Node, needed_nodes
from armnn_py.executing.execution import refusal
from armnn_py.executing.isolation import call_on


def in_later_forms(graph: Graph, factory: WorkloadFactory) -> Graph:
    """The layers whose work a later form takes over are dropped."""
    nodes = [_best_form(node, factory) for node in graph.nodes]
    return replace(graph, nodes=needed_nodes(nodes, graph.outputs.values()))


def _best_form(node: Node, factory: WorkloadFactory) -> Node:
    return next((each for each in node._in_each_later_form() if _takes(factory, each)), node)


def _takes(factory: WorkloadFactory, node: Node) -> bool:
    if lacking(node.descriptor._features(node.info), factory.features):
        return False
    with suppress(Exception, SystemExit):  # a query that fails here fails again for the layer, and is reported there
        return call_on(factory, refusal, node.descriptor, node.info) is None
    return True

"""A graph is no layer, but its cases are registered and selected under this name like a layer's."""

from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.layers import Layer, add

__all__: list[str] = []

add("Graph", Layer(GraphDescriptor))

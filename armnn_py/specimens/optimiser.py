"""The base of the specimens that rewrite a graph before they run it."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Node, Tensor, needed_nodes
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.judging.graph_names import kind_of
from armnn_py.judging.subgraphs import rewired
from armnn_py.layers.clamp import clamp_of
from armnn_py.specimens.variant import Condition, Variant

Compiled = Callable[[Sequence[Array]], Sequence[Array]]


def has(*groups: str) -> Condition:
    """Whether a graph has a layer of each group, which lists kinds with spaces between."""
    return lambda call: all(
        any(kind_of(step.descriptor) in group.split() for step in call.descriptor.steps) for group in groups
    )


def real(tensor: Tensor) -> Array | None:
    """The values of a constant of floats."""
    return tensor.data.astype(np.float64) if tensor.data is not None and tensor.info.data_type.is_float else None


def scalar(tensor: Tensor) -> float | None:
    """The one value that fills a constant of floats."""
    values = real(tensor)
    return float(values.flat[0]) if values is not None and (values == values.flat[0]).all() else None


def folded(values: Array, like: Tensor) -> Tensor:
    """Rounded once, to the other tensor's type."""
    data = np.asarray(values).astype(like.info.data_type.dtype)
    if not np.isfinite(data.astype(np.float32)).all():
        raise InvalidArgumentError("the folded constant overflows")
    return Tensor(TensorInfo(data.shape, like.info.data_type), data)


class Net:
    """The rewritten graph, as far as it has got. A change that would be invalid raises, and changes nothing."""

    def __init__(self, graph: Graph) -> None:
        self.nodes: list[Node] = []
        self.aliases: dict[Tensor, Tensor] = {}
        self.readers = Counter(each for node in graph.nodes for each in node.inputs)
        self.outputs = set(graph.outputs.values())

    def producer(self, tensor: Tensor) -> Node | None:
        return next((node for node in self.nodes if tensor in node.outputs), None)

    def made_by(self, tensor: Tensor, *kinds: str) -> Node | None:
        """The tensor's producer, if it is of one of these kinds and has no fused clamp."""
        node = self.producer(tensor)
        return node if node and kind_of(node.descriptor) in kinds and not clamp_of(node.descriptor) else None

    def emit(self, node: Node, descriptor: Descriptor, *inputs: Tensor) -> bool:
        """Another layer gives the node's results."""
        self.nodes.append(_valid(Node(node.name, descriptor, inputs, node.outputs)))
        self.readers.update(inputs)
        return True

    def skip(self, node: Node, tensor: Tensor) -> bool:
        """The tensor stands for the node's result."""
        if tensor.info != (result := node.outputs[0]).info:
            raise InvalidArgumentError("the two differ in shape or type")
        self.aliases[result] = tensor
        self.readers[tensor] += self.readers[result] - (tensor in node.inputs)
        self.outputs |= {tensor} if result in self.outputs else set()
        return True

    def absorb(self, producer: Node, node: Node, descriptor: Descriptor, *inputs: Tensor) -> bool:
        """The producer turns into this layer, which does the node's work too. Any other reader gets the new result."""
        changed = _valid(replace(producer, descriptor=descriptor, inputs=inputs))
        self.skip(node, producer.outputs[0])
        self.nodes[self.nodes.index(producer)] = changed
        return True


def _valid(node: Node) -> Node:
    node.descriptor.validate(node.info)
    return node


class Optimiser(Variant):
    """Each layer is right alone. A subclass adds rules, in steps small enough for a fault to replace just one."""

    takes_graphs = True

    def compile_graph(self, graph: Graph) -> Compiled:
        net = Net(graph)
        for node in graph.nodes:
            node, is_done = rewired(node, net.aliases), False
            with suppress(InvalidArgumentError), np.errstate(all="ignore"):
                is_done = not clamp_of(node.descriptor) and self.rewrite(net, node)
            net.nodes += [node] * (not is_done)
        outputs = {name: net.aliases.get(each, each) for name, each in graph.outputs.items()}
        return self.schedule(Graph(graph.inputs, outputs, needed_nodes(net.nodes, outputs.values())))

    def rewrite(self, net: Net, node: Node) -> bool:
        """Whether a rule has dealt with the node."""
        return False

    def schedule(self, graph: Graph) -> Compiled:
        return super().compile_graph(graph)

"""Names for a graph's layers and tensors, for messages and case files."""

from itertools import count

from armnn_py.core.conventions import operations_of
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.graph import Graph, Tensor
from armnn_py.layers.reduce import Reducing


def kind_of(descriptor: Descriptor) -> str:
    """The operation, such as Add or ReLu, where that says more than the layer's name."""
    operations = operations_of(descriptor) if descriptor._is_elementwise or isinstance(descriptor, Reducing) else ()
    return str(operations[0] if operations else descriptor.layer_type)


def constants_of(graph: Graph) -> list[Tensor]:
    """In the order in which a case holds them. They need not have their data."""
    used = [*(each for node in graph.nodes for each in node.inputs), *graph.outputs.values()]
    others = {*graph.inputs.values(), *(each for node in graph.nodes for each in node.outputs)}
    return [each for each in dict.fromkeys(used) if each not in others]


def tensor_names(graph: Graph) -> dict[Tensor, str]:
    """Inputs and outputs have their own, and any other result that of its node. No two are the same."""
    names = {tensor: name for name, tensor in graph.inputs.items()}
    for name, tensor in graph.outputs.items():
        if name not in graph.inputs:
            names.setdefault(tensor, name)
    wished = {tensor: f"c{index}" for index, tensor in enumerate(constants_of(graph))}
    for node in graph.nodes:
        wished |= {each: node.name + f".{index}" * (len(node.outputs) > 1) for index, each in enumerate(node.outputs)}
    taken = {*graph.inputs, *graph.outputs}
    for tensor, wish in wished.items():
        if tensor not in names:
            names[tensor] = next(
                name for number in count() if (name := wish + f"_{number}" * bool(number)) not in taken
            )
            taken.add(names[tensor])
    return names

"""Names for all of a graph's tensors, for messages and case files."""

from itertools import count

from armnn_py.core.graph import Graph, Tensor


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

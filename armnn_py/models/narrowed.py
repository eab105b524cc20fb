"""Refuses inputs for which the layers that compute a model's int64 operators in int32 would be wrong."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Int64Operator, Tensor, needed_nodes
from armnn_py.models.graph import reference_outputs


def require_int32_suffices(graph: Graph, inputs: Sequence[Array]) -> None:
    """The reference runs the layers that lead to them, since a compiled graph shows nothing of its inside."""
    wanted = [each for node in graph.nodes if node._int64 for each in (*node._int64.operands, *node.outputs)]
    part = Graph(graph.inputs, {str(n): each for n, each in enumerate(wanted)}, needed_nodes(graph.nodes, wanted))
    values = dict(zip(graph.inputs.values(), inputs, strict=True))

    def value_of(tensor: Tensor) -> Array:
        return values[tensor] if tensor.data is None else tensor.data

    for node, spent in part.last_uses().items():
        values.update(zip(node.outputs, reference_outputs(node, list(map(value_of, node.inputs))), strict=True))
        if node._int64:
            _compare(node._int64, list(map(value_of, node._int64.operands)), values[node.outputs[0]])
        for tensor in spent:
            del values[tensor]


@np.errstate(all="ignore")
def _compare(operator: Int64Operator, operands: Sequence[Array], found: Array) -> None:
    right = np.asarray(operator.function(*operands))
    if (wrong := found != right).any():
        limit = (
            f"only a backend with the feature {Int64Operator.FEATURE} computes it in int64, and not while it dumps"
            if operator.steps
            else "no layer computes it in int64"
        )
        raise InvalidArgumentError(
            f"with these inputs, {operator.name!r:.100} has values beyond int32, and would give {found[wrong][0]} "
            f"in place of {right[wrong][0]}: {limit}"
        )

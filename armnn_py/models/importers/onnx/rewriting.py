"""Changes to the list of nodes, before any is translated."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from math import isclose, sqrt
from typing import Any

import numpy as np
import onnx

from armnn_py.models.importers.onnx.operator import kind_of, name_of
from armnn_py.models.importers.onnx.reading import names_read
from armnn_py.models.importers.onnx.values import stored_array

_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16)
_ONE_STEP = 2.0**-23


def needed_nodes(nodes: Sequence[Any], outputs: Iterable[str]) -> list[Any]:
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if needed.intersection(filter(None, node.output)):
            kept.append(node)
            needed.update(names_read(node))
    return kept[::-1]


def with_gelus(graph: Any) -> list[Any]:
    """ArmNN has no Erf. So the last product of `x * (1 + erf(x / sqrt(2))) * 0.5`, in any order, becomes a Gelu."""
    patterns = _Patterns(graph)
    return [each for node in graph.node for each in patterns.as_gelu(node) or [node]]


class _Patterns:
    def __init__(self, graph: Any) -> None:
        self._makers = {name: node for node in graph.node for name in node.output}
        self._constants = {each.name: each for each in graph.initializer}
        for name, node in self._makers.items():
            if kind_of(node) == "Constant" and [each.name for each in node.attribute] == ["value"]:
                self._constants[name] = node.attribute[0].t
            elif kind_of(node) == "Constant" and [each.name for each in node.attribute] == ["value_float"]:
                self._constants[name] = onnx.numpy_helper.from_array(np.array(node.attribute[0].f, np.float32))

    def as_gelu(self, node: Any) -> list[Any]:
        if len(node.output) != 1:
            return []
        for product, third in self._operands("Mul", result := node.output[0]):
            for pair in self._operands("Mul", product):
                for x, half, total in permutations((*pair, third)):
                    for scalars in self._one_plus_erf(total, x):
                        if self._is(half, 0.5):
                            rank = max(len(self._constants[name].dims) for name in (half, *scalars))
                            return _gelu_nodes(name_of(node), x, result, rank)
        return []

    def _one_plus_erf(self, total: str, x: str) -> Iterator[tuple[str, str]]:
        """The names of its two constants, if `total` is that of `x`."""
        for erf, one in self._operands("Add", total):
            for (scaled,) in self._operands("Erf", erf):
                for kind, number in ("Div", sqrt(2)), ("Mul", sqrt(0.5)):
                    for source, factor in self._operands(kind, scaled):
                        if source == x and self._is(factor, number) and self._is(one, 1):
                            yield one, factor

    def _operands(self, kind: str, name: str) -> list[tuple[str, ...]]:
        """Of the node that makes this value, in every order that means the same. None if it is of another kind."""
        node = self._makers.get(name)
        if node is None or kind_of(node) != kind or node.attribute or len(node.input) != (1 if kind == "Erf" else 2):
            return []
        return [tuple(node.input)] if kind == "Div" else list(permutations(node.input))

    def _is(self, name: str, number: float) -> bool:
        tensor = self._constants.get(name)
        if tensor is None or tensor.data_type not in _FLOATS or set(tensor.dims) - {1}:
            return False
        array = stored_array(tensor)
        return isclose(array.item(), np.array(number, array.dtype).item(), rel_tol=_ONE_STEP)


def _gelu_nodes(name: str, x: str, result: str, rank: int) -> list[Any]:
    """The Expand adds a layer only if the pattern's constants have more axes than `x`."""
    ones = onnx.numpy_helper.from_array(np.ones(rank, np.int64))
    return [
        onnx.helper.make_node("Constant", [], [f"{result}:shape"], value=ones),
        onnx.helper.make_node("Expand", [x, f"{result}:shape"], [f"{result}:Expand"]),
        onnx.helper.make_node("Gelu", [f"{result}:Expand"], [result], name),
    ]

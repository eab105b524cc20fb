"""If, Loop and Scan, where the way through them is known at import. A loop's body is translated once for each turn."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.models.importers.lowering import from_front, known_values
from armnn_py.models.importers.onnx.operator import Operator
from armnn_py.models.importers.onnx.values import Value, as_tensor

Body = Callable[[Operator, Any, Sequence[Value]], list[Value]]
"""Translates a graph on these inputs, and gives its outputs."""
_MOST_TURNS = 256


def _is_true(condition: Value) -> bool:
    return bool((known_values(condition, "condition") if isinstance(condition, Tensor) else condition).item())


def checked_turns(turns: int) -> int:
    if turns > _MOST_TURNS:
        raise InvalidArgumentError(f"it takes more than {_MOST_TURNS} turns, and each would need layers of its own")
    return turns


def _stacked(op: Operator, parts: Sequence[Value], axis: int = 0) -> Tensor:
    if not parts:
        raise InvalidArgumentError("it takes no turn, and no layer takes an empty tensor")
    return op.stack(list(map(as_tensor, parts)), axis)


def _if(body: Body, op: Operator) -> list[Value]:
    """Exporters write one where a model branches on a shape."""
    branches = op.attribute("else_branch"), op.attribute("then_branch")
    return body(op, branches[_is_true(op.value(0))], [])


def _loop(body: Body, op: Operator) -> list[Value]:
    limit = op.array(0, "trip count").item() if op.has(0) else np.inf
    states = list(map(op.value, range(2, len(op.node.input))))
    goes_on, gathered, graph = not op.has(1) or _is_true(op.value(1)), [], op.attribute("body")
    for turn in count():
        if turn >= limit or not goes_on:
            break
        checked_turns(turn + 1)
        condition, *results = body(op, graph, [np.array(turn, np.int64), np.array(True), *states])
        goes_on, states = not op.has(1) or _is_true(condition), results[: len(states)]
        gathered.append(results[len(states) :])
    return [*states, *(_stacked(op, [each[n] for each in gathered]) for n in range(len(op.node.output) - len(states)))]


def _scan(body: Body, op: Operator) -> list[Value]:
    if op.opset < 9:
        raise InvalidArgumentError("its form before opset 9 is not supported")
    first = len(op.node.input) - op.attribute("num_scan_inputs")

    def layout(side: str, number: int) -> list[tuple[int, int]]:
        """The axis and the step of each of so many sequences."""
        axes, directions = (op.attribute(f"scan_{side}_{name}", [0] * number) for name in ("axes", "directions"))
        return [(axis, -1 if backward else 1) for axis, backward in zip(axes, directions, strict=True)]

    states, sequences, gathered = list(map(op.value, range(first))), [], []
    for position, (axis, step) in enumerate(layout("input", len(op.node.input) - first), first):
        x = op[position]
        turns = checked_turns(x.shape[from_front(axis, len(x.shape))])
        sequences.append(op.aside("Splitter").unstack(x, axis, turns)[::step])
    for elements in zip(*sequences, strict=True):
        results = body(op, op.attribute("body"), [*states, *elements])
        states = results[:first]
        gathered.append(results[first:])
    outputs = zip(zip(*gathered, strict=True), layout("output", len(op.node.output) - first), strict=True)
    return [*states, *(_stacked(op, parts[::step], axis) for parts, (axis, step) in outputs)]


WITH_BODIES: dict[str, Callable[[Body, Operator], list[Value]]] = {"If": _if, "Loop": _loop, "Scan": _scan}

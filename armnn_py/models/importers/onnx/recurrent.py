"""LSTM, GRU and RNN, with layers of its own for each step of the sequence."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

import armnn_py as ann
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.models.importers.onnx.control_flow import checked_turns
from armnn_py.models.importers.onnx.operator import Operator, Translation, unsupported
from armnn_py.models.importers.onnx.steps import activated, step
from armnn_py.models.importers.onnx.values import as_tensor

_WEIGHTS, _RECURRENT_WEIGHTS, _BIASES, _LENGTHS, _STATES, _PEEPHOLES = 1, 2, 3, 4, 5, 7
_FUNCTIONS = {b"sigmoid": "Sigmoid", b"tanh": "TanH", b"relu": "ReLu"}
_STEPS = {"forward": [1], "reverse": [-1], "bidirectional": [1, -1]}


class _Direction(NamedTuple):
    """What the steps of one direction share. The lists have an entry for each gate."""

    weights: Sequence[Tensor]
    biases: Sequence[Tensor]
    peepholes: Sequence[Tensor]
    functions: Sequence[str]

    def recalled(self, op: Operator, gate: int, hidden: Tensor) -> Tensor:
        return _projected(op, hidden, self.weights[gate], self.biases[gate])

    def activated(self, op: Operator, number: int, x: Tensor) -> Tensor:
        return activated(op, self.functions[number], x, 1, 1)


_Cell = Callable[[Operator, _Direction, Sequence[Tensor], Sequence[Tensor]], list[Tensor]]
"""From the input's share of each gate, and the states, to the next states."""


def _projected(op: Operator, x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    is_fixed = weights.data is not None and bias.data is not None
    descriptor = ann.FullyConnectedDescriptor(
        bias_enabled=True, transpose_weight_matrix=True, constant_weights=is_fixed
    )
    return op.extra(descriptor, x, weights, bias)


def _rnn(op: Operator, own: _Direction, shares: Sequence[Tensor], states: Sequence[Tensor]) -> list[Tensor]:
    return [own.activated(op, 0, step(op, "Add", shares[0], own.recalled(op, 0, states[0])))]


def _gru(op: Operator, own: _Direction, shares: Sequence[Tensor], states: Sequence[Tensor]) -> list[Tensor]:
    (hidden,) = states
    update, reset = (own.activated(op, 0, step(op, "Add", shares[n], own.recalled(op, n, hidden))) for n in (0, 1))
    if op.attribute("linear_before_reset"):
        recalled = step(op, "Mul", reset, own.recalled(op, 2, hidden))
    else:
        recalled = own.recalled(op, 2, step(op, "Mul", reset, hidden))
    fresh = step(
        op, "Mul", activated(op, "Linear", update, -1, 1), own.activated(op, 1, step(op, "Add", shares[2], recalled))
    )
    return [step(op, "Add", fresh, step(op, "Mul", update, hidden))]


def _lstm(op: Operator, own: _Direction, shares: Sequence[Tensor], states: Sequence[Tensor]) -> list[Tensor]:
    """ONNX orders the gates as input, output, forget and cell."""
    hidden, cell = states
    sums = [step(op, "Add", share, own.recalled(op, n, hidden)) for n, share in enumerate(shares)]

    def gate(n: int, seen: Tensor) -> Tensor:
        total = step(op, "Add", sums[n], step(op, "Mul", own.peepholes[n], seen)) if own.peepholes else sums[n]
        return own.activated(op, 0, total)

    kept, fresh = step(op, "Mul", gate(2, cell), cell), step(op, "Mul", gate(0, cell), own.activated(op, 1, sums[3]))
    cell = step(op, "Add", kept, fresh)
    return [step(op, "Mul", gate(1, cell), own.activated(op, 2, cell)), cell]


def _functions(op: Operator, defaults: list[bytes], directions: int) -> list[str]:
    op.ignore("activations")
    names = [each.lower() for each in op.given.get("activations", defaults * directions)]
    if len(names) < len(defaults) * directions or not set(names) <= _FUNCTIONS.keys():
        raise unsupported("activations", names)
    return [_FUNCTIONS[name] for name in names]


def _unrolled(cell: _Cell, gates: int, state_count: int, defaults: list[bytes], op: Operator) -> list[Tensor]:
    batch_axis = 0 if op.attribute("layout", 0) else 1
    steps, prepare = _STEPS[op.choice("direction", *_STEPS)], op.aside("Prepare")
    x = prepare.transpose(op.floats(), (1 - batch_axis, batch_axis, 2))
    (turns, batch, _), size = x.shape, op.shape(_RECURRENT_WEIGHTS)[-1]
    op.choice("hidden_size", size)
    if op.has(_LENGTHS) and (op.array(_LENGTHS, "sequence_lens") != turns).any():
        raise InvalidArgumentError("sequences that end early are not supported")
    functions, x = _functions(op, defaults, len(steps)), prepare.reshape(x, (checked_turns(turns) * batch, -1))

    def of(direction: int, position: int, shape: Sequence[int], axis: int = 0) -> Tensor:
        """Zeros, if the input is left out."""
        if not op.has(position):
            return as_tensor(np.zeros(shape, op.dtype()))
        return prepare.unstack(op[position], axis, len(steps))[direction]

    def parts(whole: Tensor, number: int, axis: int = 0) -> Sequence[Tensor]:
        return prepare.split(whole, axis, [size] * number) if number > 1 else [whole]

    sequences, finals = [], []
    for n, order in enumerate(steps):
        input_bias, bias = prepare.split(of(n, _BIASES, [2 * gates * size]), 0, [gates * size] * 2)
        own = _Direction(
            parts(of(n, _RECURRENT_WEIGHTS, []), gates),
            parts(bias, gates),
            parts(of(n, _PEEPHOLES, []), 3) if op.has(_PEEPHOLES) else [],
            functions[n * len(defaults) :],
        )
        shares = prepare.split(_projected(op, x, of(n, _WEIGHTS, []), input_bias), 0, [batch] * turns)
        states, hidden = [of(n, _STATES + k, (batch, size), 1 - batch_axis) for k in range(state_count)], []
        for turn in range(turns)[::order]:
            states = cell(op.aside(f"step{turn}"), own, parts(shares[turn], gates, 1), states)
            hidden.append(states[0])
        sequences.append(op.aside("Stack").stack(hidden[::order], 1 - batch_axis))
        finals.append(states)
    last = [op.aside("State").stack(each, 1 - batch_axis) for each in zip(*finals, strict=True)]
    return [op.stack(sequences, 2 - batch_axis), *last]


TRANSLATIONS: dict[str, Translation] = {
    "GRU": partial(_unrolled, _gru, 3, 1, [b"sigmoid", b"tanh"]),
    "LSTM": partial(_unrolled, _lstm, 4, 2, [b"sigmoid", b"tanh", b"tanh"]),
    "RNN": partial(_unrolled, _rnn, 1, 1, [b"tanh"]),
}

"""Evaluations of a model that err as a correct backend may, to show how far its outputs can drift.

docs/reference/model-tools.md states the rule.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from math import sqrt

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.judging.case import Case
from armnn_py.judging.traits import profile_of
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.reference import evaluate
from armnn_py.reference.encoding import decode
from armnn_py.reference.expectation import Expectation, facing
from armnn_py.reference.float_mode import ieee_arithmetic
from armnn_py.reference.precision import operand_format, truncated_bits
from armnn_py.reference.rounding import to_float, to_integer


class _Manner(Enum):
    """A later sum averages away errors of random sign, but not those that go one way."""

    random = auto()
    leaning = auto()
    """In a layer that sums nothing, all errors have one sign, as an approximation's may."""
    truncating = auto()


_MANNERS = 4 * (_Manner.random, _Manner.leaning, _Manner.random, _Manner.truncating)
_EXAGGERATION = 4
_NEAR_TIE = 1 / 8


def is_discrete(info: TensorInfo) -> bool:
    """Indices and truth values, of which a near one is no better than a far one."""
    return not (info.data_type.is_float or info.data_type.is_quantized)


class Evaluations:
    def __init__(
        self,
        graph: Graph,
        inputs: Sequence[Array],
        conventions_for: Callable[[Node], Conventions],
        answers: Mapping[Tensor, Array],
    ) -> None:
        """`answers` are a backend's outputs. They only choose among several right ones, as TopK has for ties."""
        self._graph, self._inputs, self._conventions_for, self._answers = graph, inputs, conventions_for, answers
        self._leeways: dict[Tensor, _Leeway] = {}
        self.expected = self._run(self._measured)
        """The reference's outputs."""

    def __iter__(self) -> Iterator[list[Array]]:
        """The outputs of each. They are the same on every run."""
        for number, manner in enumerate(_MANNERS):
            with suppress(InvalidArgumentError):  # an index has left its range
                yield self._run(partial(self._moved, Entropy(f"evaluation {number}"), manner))

    def _measured(self, node: Node, tensor: Tensor, result: Expectation) -> Array:
        terms = profile_of(Case(node.name, node.descriptor, node.info, ())).terms
        conventions = self._conventions_for(node).in_force(node.descriptor, node.info)
        self._leeways[tensor] = _Leeway(tensor.info, result, max(terms, 1), conventions)
        return result.value

    def _moved(self, entropy: Entropy, manner: _Manner, node: Node, tensor: Tensor, result: Expectation) -> Array:
        return self._leeways[tensor].moved(result, entropy, manner)

    @ieee_arithmetic()
    def _run(self, store: Callable[[Node, Tensor, Expectation], Array]) -> list[Array]:
        values = dict(zip(self._graph.inputs.values(), self._inputs, strict=True))

        def value_of(tensor: Tensor) -> Array:
            return values[tensor] if tensor.data is None else tensor.data

        for node, unneeded in self._graph.last_uses().items():
            node.descriptor.validate_values(inputs := list(map(value_of, node.inputs)), node.info)
            results = evaluate(node.descriptor, inputs, node.info, self._conventions_for(node))
            answers = [self._answers.get(each, own.value) for each, own in zip(node.outputs, results, strict=True)]
            for tensor, result in zip(node.outputs, facing(answers, results), strict=True):
                values[tensor] = np.asarray(store(node, tensor, result))
            for tensor in unneeded:
                del values[tensor]
        return list(map(value_of, self._graph.outputs.values()))


class _Leeway:
    """How one layer's result may differ from the reference's, on the reference's inputs."""

    def __init__(self, info: TensorInfo, result: Expectation, terms: int, conventions: Conventions) -> None:
        self._info, self._value, self._accepted = info, result.value, result.accepted
        self._terms, self._truncated_share = terms, _truncated_share(terms, conventions)

    def moved(self, result: Expectation, entropy: Entropy, manner: _Manner) -> Array:
        """The result, which is that on an evaluation's own inputs, with errors."""
        info, accepted = self._info, self._accepted
        if result.real is None and accepted.low is accepted.high and not accepted.unspecified.any():
            return result.value
        leans = manner is _Manner.leaning and self._terms == 1
        rounds_up, errs_up = (entropy.uniform(shape) < 0.5 for shape in (info.shape, () if leans else info.shape))
        end = np.where(errs_up, accepted.high, accepted.low)
        if is_discrete(info):
            moved = np.where(result.value == self._value, end, result.value)
            return np.where(accepted.unspecified, rounds_up.astype(moved.dtype), moved)

        own, expected, end = (decode(each, info) for each in (result.value, self._value, end))
        # The range is for the worst case, in which the errors of all terms have one sign.
        moved = np.where(np.isfinite(error := end - expected), own + error / sqrt(self._terms), end)
        moved = np.where(np.isfinite(own) & ~np.isfinite(expected), own, moved)  # whose range says nothing of it
        if manner is _Manner.truncating:
            room = np.abs(decode(np.where(expected < 0, accepted.high, accepted.low), info) - expected)
            moved -= np.nan_to_num(np.clip(self._truncated_share * own, -room, room), posinf=0.0, neginf=0.0)
        if result.real is not None:
            real = np.clip(result.real, *_limits(info))  # to saturate is not to round
            moved += _rounding(np.nan_to_num(real - own, posinf=0.0, neginf=0.0), rounds_up, info)
            # A backend that skips this rounding does not overflow.
            moved = np.where(np.isinf(own) & np.isfinite(result.real) & errs_up, real, moved)
        moved = np.where(accepted.unspecified | accepted.nan_passes & errs_up & ~np.isnan(expected), np.nan, moved)
        return stored(moved, info)


def _truncated_share(terms: int, conventions: Conventions) -> float:
    """Of its result, what a layer loses that truncates both factors and its sum, as tensor cores do."""
    operands, bits = operand_format(conventions), truncated_bits(conventions)
    in_sum = terms * 2.0**-bits if bits else sqrt(terms) * conventions.accumulator.format.epsilon
    return in_sum + (2 * operands.epsilon if operands else 0.0)


def _rounding(lost: Array, rises: Array, info: TensorInfo) -> Array:
    """An error in place of what the reference's own rounding lost. Where that was exact, there is none."""
    if not info.data_type.is_quantized:
        return np.where(rises, _EXAGGERATION, -_EXAGGERATION) * lost
    # Steps are part of a quantized model, and only near a tie do backends differ.
    is_near_tie = np.abs(lost) > (0.5 - _NEAR_TIE) * info.scale_array
    return np.where(is_near_tie & rises, np.sign(lost) * info.scale_array, 0.0)


def _limits(info: TensorInfo) -> list[Array]:
    limits = [np.array(each, np.float64) for each in info.data_type.limits]
    return [(each - info.offset) * info.scale_array for each in limits] if info.data_type.is_quantized else limits


def stored(real: Array, info: TensorInfo) -> Array:
    if info.data_type.is_quantized:
        return to_integer(np.rint(real / info.scale_array) + info.offset, info.data_type)
    return to_float(np.where(np.isfinite(real), np.clip(real, *_limits(info)), real), info.data_type)

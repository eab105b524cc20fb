"""What every conversion obeys, whatever the reference says. The laws compare a backend only with itself."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from armnn_py.core.conventions import CastRounding
from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.judging.case import Case
from armnn_py.judging.result import LayerTestResult
from armnn_py.layer_tests.data.hard_values import every_value, from_bits, nearest
from armnn_py.layers.cast import CONVERSIONS, CastDescriptor
from armnn_py.reference.expectation import is_float, is_nan, ordinal
from armnn_py.reference.rounding import to_float64

Runner = Callable[[Case], LayerTestResult]


def check_cast_laws(first: LayerTestResult, run: Runner) -> LayerTestResult:
    """Given one run of a conversion, make those that the laws need. Returns the most telling result."""
    if not first.comparisons:
        return first
    runs = _Runs(first, run)
    broken = ", ".join([*runs.on_rearranged_inputs(), *runs.on_the_way_back()])
    # A wrong cast in the other direction is that pair's failure, unless it breaks a law of this one.
    suspects = runs.forward + runs.backward if broken else runs.forward
    result = next((each for each in suspects if each.supported and not each.passed), first)
    return replace(result, broken_laws=broken)


def _numbers(stored: Array) -> Array:
    """Python's own numbers, which compare exactly whatever their types."""
    return (to_float64(stored) if is_float(stored) else ordinal(stored)).astype(object)


def _same(one: Array, other: Array) -> Array:
    return np.asarray((ordinal(one) == ordinal(other)) | (is_nan(one) & is_nan(other)))


def _specified(result: LayerTestResult) -> Array:
    """Where only one answer passes."""
    accepted = result.comparisons[0].expected.accepted
    or_nan = accepted.nan_passes & ~is_nan(accepted.low)
    return np.asarray(_same(accepted.low, accepted.high) & ~or_nan & ~accepted.unspecified)


def widens(source: DataType, target: DataType) -> bool:
    """Whether the target holds every value of the source."""
    if source.bits <= 8:
        real = to_float64(every_value(source))
        return bool(_same(to_float64(nearest(real, target)), real).all())
    if source.is_float:
        return target in (source, DataType.Float32)
    whole = min(2 / target.format.epsilon, target.format.largest) if target.is_float else None
    lowest, highest = (-whole, whole) if whole else target.limits
    return bool(lowest <= source.limits[0] and source.limits[1] <= highest)


class _Runs:
    def __init__(self, first: LayerTestResult, run: Runner) -> None:
        self.first, self._run = first, run
        self.source, self.target = first.case.info.input_infos[0].data_type, first.case.info.output_infos[0].data_type
        self.inputs, self.outputs = first.case.inputs[0], first.comparisons[0].actual
        self.forward = [first]
        self.backward: list[LayerTestResult] = []

    def _convert(self, descriptor: Descriptor, values: Array, source: DataType, target: DataType) -> LayerTestResult:
        info = WorkloadInfo((TensorInfo(values.shape, source),), (TensorInfo(values.shape, target),))
        return self._run(Case(self.first.case.name, descriptor, info, [values]))

    def _forward(self, values: Array) -> LayerTestResult:
        self.forward.append(self._convert(self.first.case.descriptor, values, self.source, self.target))
        return self.forward[-1]

    def on_rearranged_inputs(self) -> Iterator[str]:
        """One run holds the negated inputs and then the inputs in reverse, so each has a new position."""
        count = len(self.inputs)
        if self.source.is_float:
            form = self.source.format
            negated = from_bits(bits_of(self.inputs) ^ form.sign_bit * form.has_sign, self.source)
        else:
            negated = from_bits(0 - bits_of(self.inputs), self.source)
        values = np.concatenate([negated, self.inputs[::-1]])
        result = self._forward(values)
        if not result.comparisons:
            return
        outputs, specified = result.comparisons[0].actual, _specified(result)
        if not _same(outputs[count:][::-1], self.outputs)[_specified(self.first)].all():
            yield "the result does not depend on position or length"
        if self.target is DataType.Boolean:
            return

        usable = specified & ~is_nan(values)
        if self.target.format.overflows_to_nan:
            usable &= ~is_nan(outputs)
        ranked = sorted(zip(_numbers(values[usable]), _numbers(outputs[usable]), strict=True))
        if not all(low <= high for (_, low), (_, high) in pairwise(ranked)):
            yield "monotonic"
        conventions = result.conventions.resolve(result.case.layer_type, (self.source, self.target))
        if self.target.is_float or conventions.cast_rounding is not CastRounding.Floor:
            image: dict[Any, Any] = dict(ranked)
            saturated = () if self.target.is_float else self.target.limits
            pairs = ((image[value], image[-value]) for value in image if value > 0 and -value in image)
            if any(plus != -minus for plus, minus in pairs if plus not in saturated and minus not in saturated):
                yield "sign-symmetric"

    def on_the_way_back(self) -> Iterator[str]:
        descriptor: Descriptor = CastDescriptor()
        if not isinstance(self.first.case.descriptor, CastDescriptor):
            pair = ((self.target,), (self.source,))
            descriptor = next(each for each in CONVERSIONS if (each.input_types, each.output_types) == pair)()
        self.backward.append(back := self._convert(descriptor, self.outputs, self.target, self.source))
        if not back.comparisons:
            return
        returned = back.comparisons[0].actual
        changed = ~_same(returned, self.inputs) & _specified(self.first) & _specified(back)
        if widens(self.source, self.target) and changed.any():
            yield "widen-then-narrow is the identity"

        again = self._forward(returned)
        if again.comparisons:
            with np.errstate(invalid="ignore"):
                survived = (_numbers(returned) == _numbers(self.outputs)) & _specified(again)
                if (_numbers(again.comparisons[0].actual) != _numbers(self.outputs))[survived].any():
                    yield "idempotent"

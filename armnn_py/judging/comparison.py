"""One output of a backend, held against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import auto
from functools import cached_property

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.enums import NamedEnum
from armnn_py.reference.expectation import Expectation, facing, is_float, is_nan, ordinal
from armnn_py.reference.pieces import piecewise
from armnn_py.reference.rounding import to_float64


class Tolerance(NamedEnum):
    strict = auto()
    armnn = auto()
    """Also pass what ArmNN's own loose rule passes."""


@dataclass(frozen=True, eq=False)
class Comparison:
    actual: Array
    expected: Expectation
    tolerance: Tolerance = Tolerance.strict

    @cached_property
    def wrong(self) -> Array:
        passes = self.expected.accepted.contains(self.actual)
        if self.tolerance is Tolerance.armnn:
            passes = passes | piecewise(within_armnn_tolerance, self.actual, self.expected.value)
        return np.asarray(~passes)

    @cached_property
    def wrong_count(self) -> int:
        return int(np.count_nonzero(self.wrong))

    @property
    def unspecified_count(self) -> int:
        unspecified = self.expected.accepted.unspecified
        return int(np.count_nonzero(unspecified)) * (self.actual.size // unspecified.size)

    @cached_property
    def steps_off(self) -> Array:
        """For each wrong element, how many representable values it lies from the expected one."""
        return piecewise(_steps_between, self.actual[self.wrong], self.expected.value[self.wrong])

    def worst(self, count: int) -> list[tuple[int, ...]]:
        """The indices of the wrong elements that are furthest off. Of equals, the first come first."""
        steps, ranks = self.steps_off.copy(), []
        for _ in range(min(count, len(steps))):
            ranks.append(steps.argmax())
            steps[ranks[-1]] = -1
        chosen = np.flatnonzero(self.wrong)[ranks]
        return [tuple(map(int, np.unravel_index(flat, self.actual.shape))) for flat in chosen]


def compared(
    outputs: Sequence[Array], expectations: Sequence[Expectation], tolerance: Tolerance = Tolerance.strict
) -> tuple[Comparison, ...]:
    pairs = zip(outputs, facing(outputs, expectations), strict=True)
    return tuple(Comparison(actual, expected, tolerance) for actual, expected in pairs)


def _steps_between(actual: Array, expected: Array) -> Array:
    one, other = ordinal(actual).astype(np.int64), ordinal(expected).astype(np.int64)
    steps = np.maximum(one, other).view(np.uint64) - np.minimum(one, other).view(np.uint64)
    return np.where(is_nan(actual) | is_nan(expected), np.inf, steps)


@np.errstate(all="ignore")
def within_armnn_tolerance(actual: Array, expected: Array) -> Array:
    """±1 for integers; for floats 1% of the actual value, or 1e-6 next to zero.

    In ArmNN an infinite actual value makes that 1% infinite too. Here it passes only against itself.
    """
    if actual.dtype == np.bool_:
        return np.asarray(ordinal(actual) == ordinal(expected))
    if not is_float(actual):
        return np.asarray((actual == expected) | (np.maximum(actual, expected) - 1 == np.minimum(actual, expected)))
    got, want = to_float64(actual), to_float64(expected)
    allowance = np.where((got == 0) | (want == 0), 1e-6, 0.01 * np.abs(got))
    close = np.isfinite(got) & (np.abs(got - want) <= allowance)
    return np.asarray(close | (got == want) | (np.isnan(got) & np.isnan(want)))

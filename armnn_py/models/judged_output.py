"""How far a model's output lies from the reference's, and how far it may."""

from math import isfinite

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.differences import gaps
from armnn_py.models.evaluations import is_discrete
from armnn_py.models.mnn_rule import largest_finite
from armnn_py.reference.encoding import decode
from armnn_py.reference.expectation import Expectation, ordinal

_NARROW = 1e-4
_WEAK = 0.1


class JudgedOutput:
    """At first it must be exact. A distance is the largest difference, or how many indices or truth values differ."""

    def __init__(self, name: str, info: TensorInfo, actual: Array, expected: Array) -> None:
        self.name, self.actual, self._info, self._expected = name, actual, info, expected
        self._gaps = self._gaps_of(actual)
        self._is_open = np.zeros(info.shape, bool)
        self._whole = actual.size if is_discrete(info) else largest_finite(decode(expected, info))
        self.allowed = 0.0
        self.outside = 0
        """How many elements lie outside the carried range."""
        self.rule = "evaluations"

    def hold_to(self, carried: Expectation) -> None:
        """The range always holds. If it is narrow, nothing else does."""
        accepted = carried.accepted
        self.outside = int(np.count_nonzero(~accepted.contains(self.actual)))
        reach = self._distance(np.maximum(self._gaps_of(accepted.low), self._gaps_of(accepted.high)))
        if self.outside or not (accepted.unspecified.any() or reach > _NARROW * self._whole):
            self.rule, self.allowed = "range", reach if isfinite(reach) else 0.0

    def allow_as_much_as(self, honest: Array, times: float = 1) -> None:
        if self.rule != "range":
            apart = self._gaps_of(honest)
            self._is_open |= np.isinf(apart)  # a number or not, as it may be
            self.allowed = max(self.allowed, times * self._distance(apart))

    def allow_share(self, share: float) -> None:
        self.rule, self.allowed = "tolerance", max(self.allowed, share * self._whole)

    @property
    def distance(self) -> float:
        return self._distance(self._gaps)

    @property
    def is_right(self) -> bool:
        return not self.outside if self.rule == "range" else self.distance <= self.allowed

    @property
    def weakness(self) -> str:
        """Why passing says little, if it does."""
        if count := np.count_nonzero(self._is_open):
            return f"{count} of its {self._gaps.size} elements may or may not be numbers"
        if self.allowed <= _WEAK * self._whole or self.rule == "tolerance":
            return ""
        if is_discrete(self._info):
            return f"{self.allowed:g} of its {self._gaps.size} elements may differ"
        return f"it may drift by {self.allowed:.3g}, and its largest value is {self._whole:.3g}"

    @property
    def fault(self) -> str:
        if self.outside:
            return f"{self.outside} of {self._gaps.size} elements of {self.name!r} lie outside the accepted range"
        if is_discrete(self._info):
            return f"{self.distance:g} of {self._gaps.size} elements of {self.name!r} differ, and {self.allowed:g} may"
        return f"{self.name!r} drifts by {self.distance:.3g}, and may drift by {self.allowed:.3g}"

    def as_json(self) -> dict[str, object]:
        distance = self.distance if isfinite(self.distance) else None
        return {"right": self.is_right, "rule": self.rule, "distance": distance, "allowed": self.allowed}

    @np.errstate(invalid="ignore")
    def _gaps_of(self, stored: Array) -> Array:
        if is_discrete(self._info):
            return np.asarray(ordinal(stored) != ordinal(self._expected), np.float64)
        return gaps(decode(stored, self._info), decode(self._expected, self._info))

    def _distance(self, apart: Array) -> float:
        counts = ~self._is_open
        return float(apart.sum(where=counts) if is_discrete(self._info) else apart.max(initial=0.0, where=counts))

"""What one tensor inside a graph may hold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.reference.encoding import Bound, decode, encode
from armnn_py.reference.estimate import uncertain
from armnn_py.reference.expectation import NOWHERE, AcceptedRange, Mask
from armnn_py.reference.graph.terms import TOO_FINE, Terms, fineness_of
from armnn_py.reference.pieces import LARGEST_WHOLE, piecewise
from armnn_py.reference.rounding import FLOAT32, finite_or_zero, to_float, to_float64

_SAMPLE = 256


@dataclass(frozen=True, eq=False)
class Span:
    """Each element lies from `low` to `high`.

    A computed float's ends are float64, from before it is stored. Both are NaN where it must be NaN, and from -inf to
    inf it may be anything, NaN included. Any other tensor's ends are stored values.
    """

    info: TensorInfo
    low: Array
    high: Array
    terms: Terms | None = None
    """Those of the linear layers that led here. The ends hold only if those are run as they are written."""
    is_given: bool = False
    """Whether it is one of the graph's inputs or constants."""

    @classmethod
    def given(cls, info: TensorInfo, stored: Array) -> Self:
        return cls(info, stored, stored, is_given=True)

    @classmethod
    def anything(cls, info: TensorInfo) -> Self:
        low, high = (np.broadcast_to(each, info.shape) for each in _extremes(info))
        return cls(info, low, high)

    @classmethod
    def of(cls, info: TensorInfo, accepted: AcceptedRange) -> "Span":
        low, high = accepted.low, accepted.high
        if not info.data_type.is_float:
            return cls(info, low, high).or_anything(accepted.unspecified)
        found = cls(info, _wide(low), _wide(high))
        if not accepted.nan_passes.any():
            return found.or_anything(accepted.unspecified)
        must_be_nan = np.isnan(found.low) & np.isnan(found.high)
        return found.or_anything(accepted.unspecified | (accepted.nan_passes & ~must_be_nan))

    @property
    def is_float(self) -> bool:
        return self.info.data_type.is_float

    @property
    def ends(self) -> tuple[Array, Array]:
        """With a float's in float64, even if it is given."""
        if not (self.is_float and self.is_given):
            return self.low, self.high
        return (wide := _wide(self.low)), wide

    @property
    def real_ends(self) -> tuple[Array, Array]:
        return decode(self.low, self.info), decode(self.high, self.info)

    @cached_property
    def is_certain(self) -> bool:
        return self.low is self.high or not (self.low < self.high).any()

    @cached_property
    def unknown(self) -> Mask:
        """Where it may be anything."""
        if self.is_certain:
            return NOWHERE
        lowest, highest = _extremes(self.info)
        return np.asarray((self.low == lowest) & (self.high == highest))

    @property
    def stored(self) -> Array:
        """The one thing that it holds, if it is certain."""
        return to_float(self.low, self.info.data_type) if self.is_float and not self.is_given else self.low

    def for_formula(self) -> Array:
        """As `Estimate.of` takes it."""
        if self.is_certain:
            return self.stored

        def packed(low: Array, high: Array) -> Array:
            is_open, low, high = low < high, _wide(low), _wide(high)
            centre = np.where(is_open, finite_or_zero((low + high) / 2), low)
            return uncertain(centre, np.where(is_open, np.maximum(high - centre, centre - low), 0.0))

        return piecewise(packed, self.low, self.high)

    def or_anything(self, where: Mask) -> "Span":
        if not where.any():
            return self
        (low, high), (lowest, highest) = self.ends, _extremes(self.info)
        return Span(self.info, np.where(where, lowest, low), np.where(where, highest, high), self.terms)

    def or_as(self, other: "Span") -> "Span":
        """What encloses both."""
        both = Span(
            self.info, np.asarray(np.minimum(self.low, other.low)), np.asarray(np.maximum(self.high, other.high))
        )
        return both.or_anything(np.asarray(np.isnan(self.low) != np.isnan(other.low))) if self.is_float else both

    def perhaps_rounded(self) -> "Span":
        """As the next layer meets it: stored in its type, or kept as it is."""
        if self.is_given or not self.is_float:
            return self
        data_type = self.info.data_type

        def ends(low: Array, high: Array) -> tuple[Array, Array]:
            # A small float may have no infinity to round to, and then fmin keeps the end.
            return np.fmin(low, _wide(to_float(low, data_type))), np.fmax(high, _wide(to_float(high, data_type)))

        low, high = map(np.asarray, piecewise(ends, self.low, self.high))
        return Span(self.info, low, high, self.terms)

    def settled(self) -> "Span":
        """At the end of its chain of linear layers, which a backend may have rewritten."""
        if not self.terms:
            return self
        if self.terms.length < 2:
            return replace(self, terms=None)
        error = self.terms.rewriting_error()
        found = Span(self.info, np.asarray(self.low - error), np.asarray(self.high + error))
        return found.or_anything(np.asarray(~np.isfinite(error)))

    def own_terms(self) -> Terms:
        """Those of its chain. If one begins here, each element is a term."""
        if self.terms:
            return self.terms
        size = finite_or_zero(np.abs(_wide(self.low)))
        if not self.is_certain:
            size = np.asarray(np.maximum(size, finite_or_zero(np.abs(self.high))))
        if size.size > LARGEST_WHOLE:  # most data is far from exact, and a few elements show that
            sample = size.flat[:_SAMPLE]
            if sample.max() * fineness_of(sample).max() * FLOAT32.unit_roundoff > 1:
                return Terms(size, np.array(TOO_FINE))
        return Terms(size, np.where(self.low < self.high, TOO_FINE, fineness_of(size)))

    def accepted(self) -> AcceptedRange:
        """As one of the graph's outputs."""
        found = self.settled()
        if not self.is_float:
            is_boolean = self.info.data_type is DataType.Boolean
            return AcceptedRange(found.low, found.high, NOWHERE, NOWHERE if is_boolean else found.unknown)
        low, high = (encode(end, self.info, Conventions(), Bound).accepted for end in found.ends)
        return AcceptedRange(low.low, high.high, low.nan_passes, found.unknown)


def _wide(values: Array) -> Array:
    return np.asarray(values if values.dtype == np.float64 else to_float64(values))


def _extremes(info: TensorInfo) -> Any:
    data_type = info.data_type
    return np.array([-np.inf, np.inf]) if data_type.is_float else np.array(data_type.limits).astype(data_type.dtype)

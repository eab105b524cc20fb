"""Arithmetic that carries, beside each real result, how far a correct backend may be from it.

A layer is written as its formula, `(x - mean) / (variance + eps).sqrt()`, and its bound follows from its steps.
"""

from collections.abc import Callable
from functools import cached_property, partial
from math import prod
from typing import TypeAlias

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.formats import Format
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.reference import sums
from armnn_py.reference.encoding import Bound, decode, decoding_bound, encode
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.pieces import pieces, piecewise
from armnn_py.reference.precision import cutting_error, operand_format, products_per_term, step_format, truncated_bits
from armnn_py.reference.rounding import FLOAT32, common_power_of_two, finite_or_zero, is_power_of_two

Error: TypeAlias = Array | float
Operand: TypeAlias = "Estimate | Array | float"


class Estimate:
    """The error is 0 where no step so far can round, and infinite where anything may come out.

    It is worked out only when asked for, since running a layer needs just the value.
    """

    __array_ufunc__ = None  # so that `array * estimate` comes here

    def __init__(
        self, value: Array | float, conventions: Conventions, carried: Callable[[], Error] = float, rounds: bool = False
    ) -> None:
        """`carried` gives the error of the last step's result. If it `rounds`, that rounding comes on top."""
        self.value: Array = np.asarray(value, np.float64)
        self.conventions = conventions
        self.format = conventions.accumulator.format
        self.step_format = step_format(conventions)
        """That in which a step's result may be kept, if it is narrower than the `format` in which it is computed."""
        self._find_carried, self._rounds = carried, rounds

    @classmethod
    def of(cls, stored: Array, info: TensorInfo, conventions: Conventions) -> "Estimate":
        """An input's real values. Inside a graph it may be `uncertain`."""
        if stored.dtype.kind == "c":
            return cls._of_uncertain(stored, info, conventions)
        real = decode(stored, info)

        def carried() -> Error:
            if info.data_type.is_quantized:
                found = decoding_bound(info)
                return np.where(found.exact, 0.0, found.error)
            if conventions.flush_subnormals and info.data_type.is_float:
                return np.where(np.abs(real) < info.data_type.format.smallest_normal, np.abs(real), 0.0)
            return 0.0

        return cls(real, conventions, carried, rounds=not info.data_type.is_float)

    @classmethod
    def _of_uncertain(cls, stored: Array, info: TensorInfo, conventions: Conventions) -> "Estimate":
        centre, radius = cls.of(stored.real, info, conventions), stored.imag
        if info.data_type.is_quantized:
            radius = radius * info.scale_array
        elif conventions.flush_subnormals:
            smallest = info.data_type.format.smallest_normal
            radius = radius + smallest * ((radius > 0) & (centre.size - radius < smallest))
        return centre.derive(centre.value, lambda: centre._carried + radius, centre._rounds)

    def stored_in(self, info: TensorInfo, integer_step: Array | float | None = None) -> Expectation:
        """As a float or quantized output. See Bound for `integer_step`."""

        def bound() -> Bound:
            if self.step_format and info.data_type is not self.conventions._float_type:
                error = self.error
            elif info.data_type is not self.conventions.accumulator:
                error = self._rounded_in(self.format)
            else:  # storing it is the last rounding, though perhaps by way of Float32
                error = self._carried if info.data_type is DataType.Float32 else self._rounded_in(FLOAT32)
            return Bound(finite_or_zero(error), error == 0, ~np.isfinite(error), integer_step=integer_step)

        return encode(self.value, info, self.conventions, bound)

    @cached_property
    def _carried(self) -> Array:
        error = np.asarray(self._find_carried(), np.float64)
        if (nan := np.isnan(error)).any():
            error = np.where(nan, np.inf, error)
        return error if error.shape == self.value.shape else np.broadcast_to(error, self.value.shape)

    def _rounded_in(self, form: Format) -> Array:
        def rounded(magnitude: Array, carried: Array) -> Array:
            size = magnitude + carried
            ulp = form.ulp(size)
            exact, rounding = carried == 0, ulp * 0.5
            if exact.any():
                exact = exact & _is_whole(size / ulp)
            if self.conventions.flush_subnormals:
                tiny = (size > 0) & (magnitude - carried < form.smallest_normal)
                exact, rounding = exact & ~tiny, _except(tiny, form.smallest_normal, rounding)
            return np.asarray(carried + _except(exact, 0.0, rounding))

        return piecewise(rounded, self.size, self._carried) if self._rounds else self._carried

    @cached_property
    def error(self) -> Array:
        """As a later step meets it: rounded, and perhaps overflowed."""
        form = self.step_format or self.format
        error = self._rounded_in(form)
        if self.size.max(initial=0.0) + _compact(error).max(initial=0.0) <= form.largest:
            return error
        return np.where(piecewise(lambda size, off: size + off > form.largest, self.size, error), np.inf, error)

    @cached_property
    def size(self) -> Array:
        """The magnitude. It is 0 for an infinity or a NaN, which decides a result whatever the rest rounds to."""
        return finite_or_zero(np.abs(self.value))

    def derive(self, value: Array, carried: Callable[[], Error], rounds: bool = False) -> "Estimate":
        return Estimate(value, self.conventions, carried, rounds)

    def step(self, value: Array, carried: Callable[[], Error]) -> "Estimate":
        """A result whose error includes its rounding in the accumulator, but not that to the `step_format`."""
        return self.derive(value, carried, rounds=self.step_format is not None)

    def lift(self, other: Operand) -> "Estimate":
        """A plain number is a float32 constant, which a narrower accumulator must round."""
        return other if isinstance(other, Estimate) else Estimate(other, self.conventions, rounds=True)

    def moved(self, move: Callable[[Array], Array]) -> "Estimate":
        """Through a function that only rearranges or selects elements, or pads them with 0."""
        return self.derive(move(self.value), lambda: move(self._carried), self._rounds)

    def or_as(self, other: "Estimate") -> "Estimate":
        """For a result that correct kernels compute by either of two formulas."""
        return self.derive(self.value, lambda: np.maximum(self.error, other.error))

    def widened(self, extra: Callable[[], Error]) -> "Estimate":
        """For roundings that a correct kernel may have and the formula does not show."""
        return self.derive(self.value, lambda: self.error + extra())

    def before_rounding(self, extra: Callable[[], Error]) -> "Estimate":
        """With a further error in the last step."""
        return self.derive(self.value, lambda: self._carried + extra(), rounds=True)

    def where(self, condition: Array, other: Operand) -> "Estimate":
        """This where the condition holds, and `other` elsewhere."""
        rest = self.lift(other)
        value = np.where(condition, self.value, rest.value)
        return self.derive(value, lambda: np.where(condition, self.error, rest.error))

    def __neg__(self) -> "Estimate":
        return self.derive(-self.value, lambda: self._carried, self._rounds)

    def __abs__(self) -> "Estimate":
        return self.derive(np.abs(self.value), lambda: self._carried, self._rounds)

    def __add__(self, other: Operand) -> "Estimate":
        term = self.lift(other)
        total = self.value + term.value

        def carried() -> Error:
            # Where float64 itself has lost the smaller term, the sum only looks exact.
            lost = np.abs(total - self.value - term.value) + np.abs(total - term.value - self.value)
            return np.asarray(self.error + term.error + finite_or_zero(lost))

        return self.derive(total, carried, rounds=True)

    def __sub__(self, other: Operand) -> "Estimate":
        return self + -self.lift(other)

    def __rsub__(self, other: Operand) -> "Estimate":
        return -self + other

    def __mul__(self, other: Operand) -> "Estimate":
        factor = self.lift(other)

        def carried() -> Error:
            error = self.size * factor.error + factor.size * self.error + self.error * factor.error
            return _except(_sign_decides(self, factor), np.inf, _except(_sign_decides(factor, self), np.inf, error))

        return self.derive(self.value * factor.value, carried, rounds=True)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Operand) -> "Estimate":
        divisor = self.lift(other)
        quotient = self.value / divisor.value

        def carried() -> Error:
            size = finite_or_zero(np.abs(quotient))
            spread = self.error + size * divisor.error
            error = np.where(spread > 0, spread / (np.abs(divisor.value) - divisor.error), 0.0)
            if (exact := spread == 0).any():
                exact = exact & is_power_of_two(divisor.size) & _is_whole(size / self.format.ulp(size))
                exact &= (size >= self.format.smallest_normal) & (1 / divisor.size >= self.format.smallest_normal)
            error += _except(exact | (size + error == 0), 0.0, sums.DIVIDE_ULPS * self.format.ulp(size + error))
            if self.step_format:  # the reciprocal may be a step of its own
                reciprocal = self.derive(1 / divisor.value, float, rounds=True)._rounded_in(self.step_format)
                error += (self.size + self.error) * reciprocal
            unknown = _may_be_zero(divisor)
            if not divisor.value.all():
                unknown = unknown | ((divisor.value == 0) & _may_be_zero(self))
            return _except(unknown, np.inf, _except(np.isnan(quotient) & np.isfinite(spread), 0.0, error))

        return self.derive(quotient, carried, rounds=self.conventions.flush_subnormals or bool(self.step_format))

    def __rtruediv__(self, other: Operand) -> "Estimate":
        return self.lift(other) / self

    def sqrt(self) -> "Estimate":
        """An error that reaches below 0 is taken to stop there, as that of a sum of squares does."""
        return self.through(np.sqrt, lambda _, root: sums.SQRT_ULPS * self.format.ulp(root) * (root > 0), lowest=0.0)

    def through(
        self, function: Callable[[Array], Array], allowance: Callable[[Array, Array], Error], lowest: float = -np.inf
    ) -> "Estimate":
        """A monotonic function, defined from `lowest` on. `allowance(|x|, |result|)` is its own error."""
        result = np.asarray(function(self.value))

        def carried() -> Error:
            ends = np.maximum(self.value - self.error, np.minimum(self.value, lowest)), self.value + self.error
            spread = np.fmax(*(_except(end == result, 0.0, np.abs(end - result)) for end in map(function, ends)))
            own = allowance(self.size + self.error, np.abs(result) + spread)
            settled = ~np.isfinite(result) & (np.isnan(spread) | (spread == 0))
            unknown = np.isinf(self.error) | ((self.value < lowest) & (ends[1] >= lowest))
            return _except(unknown, np.inf, _except(settled, 0.0, spread + own))

        return self.step(result, carried)

    def clip(self, low: float, high: float) -> "Estimate":
        """The minimum is taken last, so `high` wins over a greater `low`. NaN stays NaN."""
        clipped = self.through(lambda x: np.minimum(np.maximum(x, low), high), lambda *_: 0.0)
        if self.step_format:  # only the limits can round
            clipped = self.derive(clipped.value, partial(clipped._rounded_where, clipped.value != self.value))
        return clipped

    def _rounded_where(self, condition: Array) -> Array:
        return np.where(condition, self.error, self._carried)

    def sum(self, axes: tuple[int, ...], skips_zeros: bool = False) -> "Estimate":
        """In any order. The axes stay, with extent 1."""
        count = prod(self.value.shape[axis] for axis in axes)
        return self.summed_by(lambda x: x.sum(axes, keepdims=True), count, skips_zeros)

    def mean(self, axes: tuple[int, ...]) -> "Estimate":
        """Never exact, since Welford's running mean divides by every count in turn."""
        count = prod(self.value.shape[axis] for axis in axes)
        return self.widened(lambda: self.size * self.format.unit_roundoff).sum(axes) / count

    def summed_by(self, add_up: Callable[[Array], Array], terms: Array | int, skips_zeros: bool = False) -> "Estimate":
        """Through a function whose every result is a sum of up to `terms` of these elements.

        It `skips_zeros` if it is a plain sum, and no kernel may compute it as a running mean.
        """

        def carried() -> Error:
            count = terms
            if skips_zeros and not self._may_be_nonzero.all():
                count = sums.terms_that_round(add_up(self._may_be_nonzero), terms)
            inherited = add_up(self.error)
            quantum = 0.0 if inherited.all() else self.quantum  # it matters only where a sum could be exact
            return sums.error_of_sum(add_up(self.size), inherited, count, quantum, self.conventions)

        return self.step(add_up(self.value), carried)

    def as_factor(self) -> "Estimate":
        """As a sum of products meets it, which may be cut to the declared `operands`."""
        if not (form := operand_format(self.conventions)):
            return self
        cut = partial(cutting_error, form=form, conventions=self.conventions)
        return self.widened(lambda: piecewise(cut, self.value, self.error))

    def dot(
        self, other: "Estimate", product: Callable[[Array, Array], Array], terms: int, bias: "Estimate | None" = None
    ) -> "Estimate":
        """Through a function such as `np.matmul`, whose every result is a sum of `terms` products."""
        total = np.asarray(product(self.value, other.value))

        def carried() -> Error:
            error = _error_of_dot(self.as_factor(), other.as_factor(), product, terms, bias)
            adds_bias_later = bias is not None and self.step_format is not None
            return self.step(total, lambda: error).error if adds_bias_later else error

        return self.step(total + (0.0 if bias is None else bias.value), carried)

    @cached_property
    def _is_exact(self) -> bool:
        return not _compact(self.error).any()

    @cached_property
    def _may_be_nonzero(self) -> Array:
        return np.asarray(self.value != 0 if self._is_exact else (self.value != 0) | (self.error > 0))

    @cached_property
    def quantum(self) -> float:
        """The largest power of two of which every element is a multiple."""
        return min(common_power_of_two(self.size[box]) for box in pieces(self.size.shape))


def uncertain(centre: Array, radius: Array) -> Array:
    """An input that may be off by `radius`. As the imaginary part, that follows it through any slicing or reshaping."""
    packed = np.empty(centre.shape, np.complex128)
    packed.real, packed.imag = centre, radius
    return packed


def largest_sizes(stored: Array) -> Array:
    """The magnitudes of a float input in float32, or the most that they may be if it is `uncertain`."""
    if stored.dtype.kind == "c":
        stored = np.abs(stored.real) + stored.imag
    return np.asarray(np.abs(stored.astype(np.float32)))


def _error_of_dot(
    x: Estimate, w: Estimate, product: Callable[[Array, Array], Array], terms: int, bias: Estimate | None
) -> Array:
    start, conventions = x.lift(0.0) if bias is None else bias, x.conventions
    magnitude, inherited = product(x.size, w.size), start.error
    if not (x._is_exact and w._is_exact):
        inherited = inherited + np.abs(product(x.size + x.error, w.size + w.error) - magnitude)
        if np.isinf(x.value).any() or np.isinf(w.value).any():  # as in _sign_decides
            doubts = product(1.0 * np.isinf(x.value), 1.0 * _may_be_zero(w))
            doubts += product(1.0 * _may_be_zero(x), 1.0 * np.isinf(w.value))
            inherited = np.where(doubts > 0, np.inf, inherited)
    magnitude = magnitude + start.size

    # Most data is far from summing exactly, and a few elements show that.
    quantum = min(start.quantum, prod(common_power_of_two(each.size.flat[:256]) for each in (x, w)))
    if sums.holds_exactly(magnitude.min(initial=np.inf, where=magnitude > 0) / quantum, conventions):
        quantum = min(start.quantum, x.quantum * w.quantum)
    parts, bits = products_per_term(conventions), truncated_bits(conventions)
    addends = count = np.asarray(parts * terms + (bias is not None))
    is_exact = x._is_exact and w._is_exact and start._is_exact and quantum >= x.format.smallest_normal
    if is_exact and not bits and sums.holds_exactly(magnitude.max() / quantum, conventions):
        return np.where(sums.may_overflow(magnitude, conventions), np.inf, 0.0)
    if not (x._may_be_nonzero.all() and w._may_be_nonzero.all()):
        nonzero = product(x._may_be_nonzero.astype(np.float32), w._may_be_nonzero.astype(np.float32))
        addends = parts * nonzero + start._may_be_nonzero
        count = sums.terms_that_round(addends, count)
    error = sums.error_of_sum(magnitude, inherited, count, quantum, conventions)
    return error + sums.truncation_error(magnitude, inherited, addends, quantum, bits) if bits else error


def _compact(values: Array) -> Array:
    """Without the repeats that broadcasting made."""
    return np.asarray(values[tuple(slice(None if stride else 1) for stride in values.strides)])


def _except(condition: Array, special: float, usual: Array) -> Array:
    """As `np.where`, for a condition that seldom holds and is no larger than `usual`."""
    return np.where(condition, special, usual) if condition.any() else np.asarray(usual)


def _is_whole(real: Array) -> Array:
    return np.asarray(real - np.rint(real) == 0)  # several times quicker than `%`, and false for infinity


def _may_be_zero(number: Estimate) -> Array:
    return np.asarray(np.isinf(number.error) | ((number.error > 0) & (number.error >= np.abs(number.value))))


def _sign_decides(factor: Estimate, other: Estimate) -> Array:
    """Infinity times something that may be 0 can be either infinity, or NaN."""
    infinite = np.asarray(np.isinf(other.value))
    return np.asarray(infinite & _may_be_zero(factor)) if infinite.any() else infinite

"""What a formula is given: a NumPy-like face on an Estimate, which shows only the operations that users may rely on."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin

from armnn_py.core.conventions import NanInMax
from armnn_py.core.data_types import Array, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.reference import remainders, transcendental
from armnn_py.reference.estimate import Estimate

_Axes = int | Sequence[int] | None
_FOR_WHERE = "a comparison in a formula is for np.where alone"


class Condition:
    """The result of a comparison, which is for `np.where` alone."""

    def __init__(self, compare: np.ufunc, x: Estimate, y: Estimate) -> None:
        self._holds, self._sides = compare(x.value, y.value), (x, y)

    def __array_function__(self, function: Any, _: object, arguments: Sequence[Any], __: object) -> "Term":
        """Where rounding may tip the comparison, either branch passes."""
        if function is not np.where or len(arguments) != 3:
            raise InvalidArgumentError(_FOR_WHERE)
        x, y = self._sides
        yes, no = Term(x)._lifted(arguments[1:])
        chosen = yes.where(self._holds, no)

        def other_branch() -> Array:
            doubt = x.error + y.error
            is_close = (doubt > 0) & ~(np.abs(x.value - y.value) > doubt)
            return np.where(is_close, np.abs(yes.value - no.value) + yes.error + no.error, 0.0)

        return Term(chosen.widened(other_branch))

    def __bool__(self) -> bool:
        raise InvalidArgumentError(_FOR_WHERE)


def _greatest(x: Estimate, reduce: Callable[[np.ufunc, Array], Array]) -> Estimate:
    """A NaN among the candidates leaves the result unspecified, unless the backend has said what it does."""
    rule = x.conventions.nan_in_max

    def carried() -> Array:
        is_open = reduce(np.maximum, np.isnan(x.value)) & (rule is NanInMax.Either)
        return np.where(is_open, np.inf, reduce(np.maximum, x.error))

    return x.derive(reduce(np.fmax if rule is NanInMax.Ignore else np.maximum, x.value), carried)


def _maximum(x: Estimate, y: Estimate) -> Estimate:
    both = np.stack(np.broadcast_arrays(x.value, y.value))
    pair = x.derive(both, lambda: np.stack(np.broadcast_arrays(x.error, y.error)))
    return _greatest(pair, lambda function, values: np.asarray(function.reduce(values)))


def _exact(function: np.ufunc) -> Callable[[Estimate], Estimate]:
    """A monotonic function with no error of its own. Where that of x reaches past a jump, either side passes."""
    return lambda x: x.through(function, lambda *_: 0.0)


_OPERATIONS: dict[np.ufunc, Callable[..., Estimate]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.power: transcendental.power,
    np.remainder: remainders.mod,
    np.fmod: remainders.fmod,
    np.matmul: lambda x, y: x.dot(y, np.matmul, x.value.shape[-1]),
    np.negative: operator.neg,
    np.absolute: Estimate.__abs__,
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: 1 / x,
    np.sqrt: Estimate.sqrt,
    np.exp: transcendental.exp,
    np.expm1: transcendental.accurate_expm1,
    np.log: transcendental.log,
    np.log1p: transcendental.log1p,
    np.sin: transcendental.sin,
    np.cos: transcendental.cos,
    np.tanh: transcendental.tanh,
    **{each: _exact(each) for each in (np.floor, np.ceil, np.rint, np.sign)},
    np.maximum: _maximum,
    np.minimum: lambda x, y: -_maximum(-x, -y),
}
_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
_METHODS = (np.clip, np.max, np.mean, np.reshape, np.sum, np.transpose)


def _not_offered(name: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"a formula has no {name}; the long form, `reference=`, can compute anything")


class Term(NDArrayOperatorsMixin):
    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        _ = estimate.error  # now, since a long formula's would otherwise nest too deeply

    def _lifted(self, others: Sequence[Any]) -> list[Estimate]:
        return [each._estimate if isinstance(each, Term) else self._estimate.lift(each) for each in others]

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any, **options: Any) -> "Term | Condition":
        options.pop("out", None)  # of `x += 1`, which then binds x to the result
        if method == "__call__" and not options:
            if function in _COMPARISONS:
                return Condition(function, *self._lifted(operands))
            if function in _OPERATIONS:
                return Term(_OPERATIONS[function](*self._lifted(operands)))
        raise _not_offered(f"np.{function.__name__}" + f".{method}" * (method != "__call__"))

    def __array_function__(self, function: Any, _: object, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        if function in _METHODS and arguments[0] is self:
            return getattr(self, function.__name__)(*arguments[1:], **options)
        raise _not_offered(f"such np.{function.__name__}")

    def __array__(self, *_: object, **__: object) -> Array:
        raise _not_offered("plain arrays")

    def __bool__(self) -> bool:
        raise _not_offered("`if` on a tensor")

    @property
    def shape(self) -> Shape:
        return self._estimate.value.shape

    def erf(self) -> "Term":
        return Term(transcendental.erf(self._estimate))

    def sigmoid(self) -> "Term":
        return Term(transcendental.sigmoid(self._estimate))

    def either(self, other: "Term") -> "Term":
        """For a result that correct kernels compute in this way or in that."""
        return Term(self._estimate.or_as(other._estimate))

    def clip(self, low: Any, high: Any) -> Any:
        return np.minimum(np.maximum(self, low), high)

    def __getitem__(self, index: Any) -> "Term":
        return Term(self._estimate.moved(operator.itemgetter(index)))

    def reshape(self, *shape: Any) -> "Term":
        return Term(self._estimate.moved(operator.methodcaller("reshape", *shape)))

    def transpose(self, *axes: Any) -> "Term":
        return Term(self._estimate.moved(operator.methodcaller("transpose", *axes)))

    def sum(self, axis: _Axes = None, keepdims: bool = False) -> "Term":
        return self._reduced(Estimate.sum, axis, keepdims)

    def mean(self, axis: _Axes = None, keepdims: bool = False) -> "Term":
        return self._reduced(Estimate.mean, axis, keepdims)

    def max(self, axis: _Axes = None, keepdims: bool = False) -> "Term":
        def greatest(x: Estimate, axes: tuple[int, ...]) -> Estimate:
            return _greatest(x, lambda function, values: np.asarray(function.reduce(values, axes, keepdims=True)))

        return self._reduced(greatest, axis, keepdims)

    def _reduced(self, reduce: Callable[[Estimate, tuple[int, ...]], Estimate], axis: _Axes, keepdims: bool) -> "Term":
        rank = len(self.shape)
        axes = normalize_axis_tuple(range(rank) if axis is None else axis, rank)
        result = reduce(self._estimate, axes)
        return Term(result if keepdims else result.moved(partial(np.squeeze, axis=axes)))

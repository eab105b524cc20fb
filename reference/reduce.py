"""Reduce, Mean and ArgMinMax."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from armnn_py.core.conventions import Conventions, NanInMax
from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.reduce import (
    ArgMinMaxDescriptor,
    ArgMinMaxFunction,
    MeanDescriptor,
    ReduceDescriptor,
    ReduceOperation,
)
from armnn_py.reference import reference_for, sums
from armnn_py.reference.encoding import encode
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation, exactly
from armnn_py.reference.extremes import extreme
from armnn_py.reference.pieces import pieces
from armnn_py.reference.separable import joined
from armnn_py.reference.softmax import exponentials, online_error
from armnn_py.reference.transcendental import log

_SIGNS = {ReduceOperation.Max: 1, ReduceOperation.Min: -1}


@reference_for(ReduceDescriptor, MeanDescriptor)
def reduce(
    descriptor: ReduceDescriptor | MeanDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (source,), (target,) = info.input_infos, info.output_infos
    axes = descriptor.reduced_axes(len(source.shape))
    # One row of terms behind each element of the output.
    rows = np.moveaxis(inputs[0], axes, range(-len(axes), 0)).reshape(*target.shape, -1)
    expect = partial(_of_rows, descriptor.reduce_operation, source, target, conventions)
    return [_row_by_row(expect, rows)]


def _row_by_row(expect: Callable[[Array], Expectation], rows: Array) -> Expectation:
    boxes = [box[:-1] for box in pieces(rows.shape, whole_axes=[-1])]
    return joined(lambda box: expect(rows[box]), boxes, rows.shape[:-1])


def _of_rows(
    operation: ReduceOperation, source: TensorInfo, target: TensorInfo, conventions: Conventions, rows: Array
) -> Expectation:
    if source.data_type is DataType.Boolean:
        return exactly((np.all if operation is ReduceOperation.All else np.any)(bits_of(rows) != 0, -1))
    if source.data_type in (DataType.Signed32, DataType.Signed64):
        return _of_integers(rows.astype(np.int64), operation, source.data_type)
    if operation in _SIGNS:
        real, bound = extreme(rows, source, conventions, _fold_rows, _SIGNS[operation])
        return encode(real, target, conventions, bound)
    if operation in _FORMULAS:
        return _FORMULAS[operation](Estimate.of(rows, source, conventions)).stored_in(target)
    divisor = rows.shape[-1] if operation is ReduceOperation.Mean else 1
    step = _integer_step(divisor, source, target) if source.data_type.is_quantized else None
    return _sum_over(divisor, rows, source, conventions).stored_in(target, step)


def _integer_step(divisor: int, source: TensorInfo, target: TensorInfo) -> float:
    """LiteRT shifts by the power of two below the divisor, and leaves the rest to the multiplier.

    That may be one place less than a normalised multiplier has, so its first rounding weighs double.
    """
    coarse = source.scale / (1 << (divisor.bit_length() - 1))
    return coarse if coarse < target.scale / 2 else source.scale / divisor


def _fold_rows(rows: Array, operation: np.ufunc, start: float) -> Array:
    return np.asarray(operation.reduce(rows, -1, np.float64, initial=start))


def _total(rows: Estimate) -> Estimate:
    return rows.summed_by(lambda each: each.sum(-1), rows.value.shape[-1], skips_zeros=True)


def _sum_over(divisor: int, rows: Array, source: TensorInfo, conventions: Conventions) -> Estimate:
    def divided(terms: Estimate) -> Estimate:
        """A kernel may weight each term before it adds."""
        return _total(terms) if divisor == 1 else (_total(terms) / divisor).or_as(_total(terms * (1 / divisor)))

    result = divided(Estimate.of(rows, source, conventions))
    if not source.data_type.is_quantized:
        return result
    # It may also add stored values, and take off the offset afterwards.
    stored = Estimate(rows, conventions, rounds=True)
    return result.or_as((divided(stored) - source.offset * rows.shape[-1] / divisor) * source.scale)


def _product(rows: Estimate) -> Estimate:
    """In any order, so a partial product may be that of all the large factors, or of all the small ones."""
    form, count, value = rows.format, rows.value.shape[-1], rows.value.prod(-1)

    def carried() -> Array:
        sizes = np.where(np.isfinite(rows.value), rows.size, 1.0)
        highest, nonzero = sizes + rows.error, np.where(sizes > 0, sizes, 1.0)
        growth = sums.rounding_error(np.ones(1), np.asarray(count - 2), rows.conventions)  # count - 1 roundings
        error = highest.prod(-1) * (1 + growth) - sizes.prod(-1)

        largest = np.maximum(highest, 1).prod(-1) * (1 + growth)
        underflows = np.minimum(nonzero, 1).prod(-1) < form.smallest_normal * (1 + growth)
        lost = sums.underflow_error(np.asarray(count), rows.conventions) * largest
        error += np.where(underflows & highest.all(-1), lost, 0.0)

        digits = np.ldexp(np.frexp(nonzero)[0], 53).astype(np.int64)
        fits = sums.holds_exactly((digits / (digits & -digits)).prod(-1), rows.conventions)
        error = np.where(fits & ~underflows & ~rows.error.any(-1), 0.0, error)
        may_vanish = underflows | ((rows.error > 0) & (rows.error >= sizes)).any(-1)
        return np.where((largest > form.largest) | (may_vanish & np.isinf(rows.value).any(-1)), np.inf, error)

    return rows.derive(value, carried)


def _sum_of_squares(rows: Estimate) -> Estimate:
    return _total(rows * rows)


def _norm(rows: Estimate) -> Estimate:
    """A kernel may first divide by the largest magnitude, as BLAS's nrm2 does."""
    largest = rows.size.max(-1)
    unit = rows.derive(np.where(largest > 0, largest, 1.0), float)
    scaled = _sum_of_squares(rows / unit.moved(lambda each: each[..., np.newaxis])).sqrt() * unit
    return _sum_of_squares(rows).sqrt().or_as(scaled)


def _log_sum_exp(rows: Estimate) -> Estimate:
    """A row whose maximum is not finite has that for its result."""
    largest = rows.derive(rows.value.max(-1), lambda: rows.error.max(-1))
    shifted = rows - largest.moved(lambda each: each[..., np.newaxis])
    powers = exponentials(shifted.where(np.isfinite(largest.value)[..., np.newaxis], 0.0))
    total = _total(powers).widened(lambda: online_error(powers, -1)[..., 0])
    # TOSA's exp may lose `2 |x|` epsilons to working in base 2, which a kernel may do before it subtracts the maximum.
    return (log(total) + largest).before_rounding(lambda: 2 * rows.format.epsilon * largest.size)


_FORMULAS: dict[ReduceOperation, Callable[[Estimate], Estimate]] = {
    ReduceOperation.Prod: _product,
    ReduceOperation.L1: lambda rows: _total(abs(rows)),
    ReduceOperation.L2: _norm,
    ReduceOperation.SumSquare: _sum_of_squares,
    ReduceOperation.LogSumExp: _log_sum_exp,
}


def _of_integers(rows: Array, operation: ReduceOperation, data_type: DataType) -> Expectation:
    """Exact. Where the type's bits may not suffice, kernels wrap, saturate or widen, so anything passes."""

    def overflows(fold: np.ufunc, terms: Array) -> Array:
        whole, (lowest, highest) = fold.reduce(terms, -1), data_type.limits
        has_wrapped = np.abs(whole - fold.reduce(terms, -1, np.float64)) > 2.0**63  # by a multiple of 2**64
        return np.asarray(has_wrapped | (whole < lowest) | (whole > highest))

    if operation in _SIGNS:
        return exactly((rows.max(-1) if operation is ReduceOperation.Max else rows.min(-1)).astype(data_type.dtype))
    if operation is ReduceOperation.Prod:
        return exactly(rows.prod(-1).astype(data_type.dtype), overflows(np.multiply, rows))
    if operation in (ReduceOperation.L1, ReduceOperation.SumSquare):
        rows = np.abs(rows) if operation is ReduceOperation.L1 else rows * rows
    whole = rows.sum(-1)
    if operation is ReduceOperation.Mean:  # toward zero
        whole = (whole - np.fmod(whole, rows.shape[-1])) // rows.shape[-1]
    unspecified = overflows(np.add, np.minimum(rows, 0)) | overflows(np.add, np.maximum(rows, 0))
    return exactly(whole.astype(data_type.dtype), unspecified)


@reference_for(ArgMinMaxDescriptor)
def arg_min_max(
    descriptor: ArgMinMaxDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (source,), (target,) = info.input_infos, info.output_infos
    rows = np.moveaxis(inputs[0], descriptor.axis, -1).reshape(*target.shape, -1)
    expect = partial(_positions, descriptor.function is ArgMinMaxFunction.Max, source, target, conventions)
    return [_row_by_row(expect, rows)]


def _positions(
    greatest: bool, source: TensorInfo, target: TensorInfo, conventions: Conventions, rows: Array
) -> Expectation:
    if not source.data_type.is_float:  # a scale is positive, so stored values have the order of the real ones
        return exactly((rows.argmax(-1) if greatest else rows.argmin(-1)).astype(target.data_type.dtype))

    values = rows.astype(np.float64) * (1 if greatest else -1)
    best, nan = np.fmax.reduce(values, -1, keepdims=True), np.isnan(values)
    index, unspecified = (values == best).argmax(-1), nan.any(-1)
    if conventions.nan_in_max is NanInMax.Propagate:
        index, unspecified = values.argmax(-1), np.zeros_like(unspecified)
    elif conventions.nan_in_max is NanInMax.Ignore:
        unspecified = nan.all(-1)
    if conventions.flush_subnormals:
        tiny = np.abs(values) < source.data_type.format.smallest_normal
        unspecified |= tiny.any(-1, where=values == best) & (tiny.argmax(-1) != index)
    return exactly(index.astype(target.data_type.dtype), unspecified)

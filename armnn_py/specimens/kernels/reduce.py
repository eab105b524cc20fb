"""Reduce, Mean and ArgMinMax."""

from collections.abc import Callable, Sequence

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.reduce import (
    ArgMinMaxDescriptor,
    ArgMinMaxFunction,
    MeanDescriptor,
    ReduceDescriptor,
    ReduceOperation,
)
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for
from armnn_py.specimens.variant import Condition

Step = Callable[[Array], Array]
_FOLDS = {
    ReduceOperation.Max: np.fmax,
    ReduceOperation.Min: np.fmin,
    ReduceOperation.Prod: np.multiply,
    ReduceOperation.All: np.minimum,
    ReduceOperation.Any: np.maximum,
}


def reduces(*operations: ReduceOperation, types: tuple[DataType, ...] = ()) -> Condition:
    return lambda call: (
        call.is_layer(LayerType.Reduce, LayerType.Mean, types=types)
        and call.descriptor.reduce_operation in (operations or ReduceOperation)
    )


def places(shape: Sequence[int], axes: Sequence[int]) -> Array:
    """Flat indices, with the terms of one result in each column."""
    terms, firsts, stride = np.zeros(1, int), np.zeros(1, int), 1
    for axis in reversed(range(len(shape))):
        along = np.arange(shape[axis])[:, np.newaxis] * stride
        if axis in axes or axis - len(shape) in axes:
            terms = (along + terms).ravel()
        else:
            firsts = (along + firsts).ravel()
        stride *= shape[axis]
    return terms[:, np.newaxis] + firsts


def finite_maximum(terms: Array) -> Array:
    """Of each column, or 0 where subtracting it would make NaN of an infinity."""
    largest = np.fmax.reduce(terms)
    return np.asarray(np.where(np.isfinite(largest), largest, np.zeros_like(largest)))


def combined(steps: Float32Backend, call: Call, terms: Array) -> Array:
    if (operation := call.descriptor.reduce_operation) in _FOLDS:
        return np.asarray(_FOLDS[operation].reduce(terms))
    match operation:
        case ReduceOperation.Sum:
            return steps.add_up(terms)
        case ReduceOperation.L1:
            return steps.add_up(np.abs(terms))
        case ReduceOperation.L2:
            return np.asarray(np.sqrt(steps.add_up(terms * terms)))
        case ReduceOperation.SumSquare:
            return steps.add_up(terms * terms)
        case ReduceOperation.LogSumExp:
            shift = finite_maximum(terms)
            return np.asarray(shift + np.log(steps.add_up(np.exp(terms - shift))))
    total = steps.add_up(terms)
    if call.source.data_type is DataType.Signed64:
        return np.asarray(np.sign(total) * (np.abs(total) // len(terms)))
    return np.asarray(total / len(terms))  # float64 for integers, and so exact enough to be truncated


@kernel_for(ReduceDescriptor, MeanDescriptor)
def reduce(steps: Float32Backend, call: Call, stored: Array, combine: Step | None = None) -> list[Array]:
    terms = stored.ravel()[places(stored.shape, call.descriptor.reduced_axes(stored.ndim))]
    is_whole = call.source.data_type in (DataType.Signed32, DataType.Signed64, DataType.Boolean)
    terms = terms.astype(np.int64) if is_whole else steps.decode(terms, call.source)
    result = (combine(terms) if combine else combined(steps, call, terms)).reshape(call.target.shape)
    if call.source.data_type in (DataType.Signed64, DataType.Boolean):
        return [result.astype(call.target.data_type.dtype)]
    return [steps.to_whole(result).astype(np.int32) if is_whole else steps.encode(result, call.target)]


def first_greatest(keys: Array) -> Array:
    """Along the first axis, skipping NaN."""
    indices = np.arange(len(keys))[:, np.newaxis]
    return np.asarray(np.where(keys == np.fmax.reduce(keys), indices, len(keys) - 1).min(0))


@kernel_for(ArgMinMaxDescriptor)
def arg_min_max(steps: Float32Backend, call: Call, stored: Array, choose: Step = first_greatest) -> list[Array]:
    keys = stored.ravel()[places(stored.shape, [call.descriptor.axis])]
    keys = steps.decode(keys, call.source) if call.source.data_type.is_float else keys
    if call.descriptor.function is ArgMinMaxFunction.Min:
        keys = -keys if call.source.data_type.is_float else ~keys
    return [choose(keys).astype(call.target.data_type.dtype).reshape(call.target.shape)]

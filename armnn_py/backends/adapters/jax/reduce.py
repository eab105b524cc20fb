"""Reduce, Mean and ArgMinMax."""

from functools import partial

import jax.numpy as jnp
from jax import lax, nn

from armnn_py.backends.adapters.jax import TRANSLATIONS, Input, Traced
from armnn_py.backends.adapters.refusals import refuse_requantizing
from armnn_py.core.data_types import DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.reduce import (
    ArgMinMaxDescriptor,
    ArgMinMaxFunction,
    MeanDescriptor,
    ReduceDescriptor,
    ReduceOperation,
)

_NOT_BY_NAME = {
    ReduceOperation.L1: partial(jnp.linalg.vector_norm, ord=1),
    ReduceOperation.L2: jnp.linalg.vector_norm,
    ReduceOperation.SumSquare: lambda x, axis: jnp.square(x).sum(axis),
    ReduceOperation.LogSumExp: nn.logsumexp,
}


@TRANSLATIONS.of(ReduceDescriptor, MeanDescriptor)
def reduce(descriptor: ReduceDescriptor | MeanDescriptor, source: Input, target: TensorInfo) -> Traced:
    operation = descriptor.reduce_operation
    x = source.stored if operation in (ReduceOperation.Max, ReduceOperation.Min) else source.number
    refuse_requantizing("a reduction", source.info, target)
    if operation in (ReduceOperation.Mean, ReduceOperation.L1) and target.data_type is DataType.Signed32:
        raise UnsupportedLayerError(f"the {operation} of integers is a float")
    function = _NOT_BY_NAME.get(operation) or getattr(jnp, operation.lower())
    return function(x, axis=descriptor.reduced_axes(x.ndim)).reshape(target.shape)


@TRANSLATIONS.of(ArgMinMaxDescriptor)
def arg_min_max(descriptor: ArgMinMaxDescriptor, source: Input, target: TensorInfo) -> Traced:
    function = lax.argmax if descriptor.function is ArgMinMaxFunction.Max else lax.argmin
    return function(source.stored, descriptor.axis % source.stored.ndim, target.data_type.dtype).reshape(target.shape)

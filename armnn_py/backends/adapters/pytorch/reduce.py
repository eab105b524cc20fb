"""Reduce, Mean and ArgMinMax."""

import torch

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor, element_type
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


@TRANSLATIONS.of(ReduceDescriptor, MeanDescriptor)
def reduce(descriptor: ReduceDescriptor | MeanDescriptor, source: Input, target: TensorInfo) -> Tensor:
    refuse_requantizing("a reduction", source.info, target)
    axes = descriptor.reduced_axes(len(source.info.shape))
    return _reduced(descriptor.reduce_operation, source, axes).reshape(target.shape)


def _reduced(operation: ReduceOperation, source: Input, axes: tuple[int, ...]) -> Tensor:
    x = source.stored
    last_axes = tuple(range(x.ndim - len(axes), x.ndim))
    match operation:
        case ReduceOperation.Max:
            return x.amax(axes)
        case ReduceOperation.Min:
            return x.amin(axes)
        case ReduceOperation.Sum:
            return source.plain("sum").sum(axes, dtype=x.dtype)
        case ReduceOperation.Prod:  # it takes one axis
            return source.plain("prod").movedim(axes, last_axes).flatten(last_axes[0]).prod(-1, dtype=x.dtype)
        case ReduceOperation.All | ReduceOperation.Any | ReduceOperation.LogSumExp:
            return getattr(torch, operation.lower())(x, axes)
        case ReduceOperation.L1 | ReduceOperation.L2:
            if not x.is_floating_point():
                raise UnsupportedLayerError("vector_norm takes no integers")
            return torch.linalg.vector_norm(x, 1 if operation is ReduceOperation.L1 else 2, axes)
        case ReduceOperation.SumSquare:
            raise UnsupportedLayerError("there is no operator for SumSquare")
    if source.info.data_type is DataType.Signed32:
        raise UnsupportedLayerError("mean takes no integers")
    if source.info.data_type.is_quantized and axes != last_axes:
        raise UnsupportedLayerError("except over the last axes, mean would run on the Float32 kernel")
    return source.labelled().mean(axes)


@TRANSLATIONS.of(ArgMinMaxDescriptor)
def arg_min_max(descriptor: ArgMinMaxDescriptor, source: Input, target: TensorInfo) -> Tensor:
    function = torch.argmax if descriptor.function is ArgMinMaxFunction.Max else torch.argmin
    return function(source.stored, descriptor.axis).to(element_type(target)).reshape(target.shape)

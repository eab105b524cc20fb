"""Reduce, Mean and ArgMinMax."""

from math import prod

import numpy as np

from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node, int64s, qlinear
from armnn_py.backends.adapters.refusals import refuse_quantized, refuse_requantizing
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.reduce import ArgMinMaxDescriptor, MeanDescriptor, ReduceDescriptor, ReduceOperation

_ON_BOOLEANS = {ReduceOperation.All: ReduceOperation.Min, ReduceOperation.Any: ReduceOperation.Max}


@TRANSLATIONS.of(ReduceDescriptor, MeanDescriptor)
def reduce(descriptor: ReduceDescriptor | MeanDescriptor, source: Input, target: TensorInfo) -> Node:
    operation, axes = descriptor.reduce_operation, descriptor.reduced_axes(source.array.ndim)
    operation = _ON_BOOLEANS.get(operation, operation)
    node = Node(f"Reduce{operation}", [source, int64s(axes)], {"keepdims": descriptor.keep_dims})
    if operation in (ReduceOperation.Max, ReduceOperation.Min):
        refuse_requantizing(node.operator, source.info, target)
    elif operation is ReduceOperation.Mean and target.data_type.is_quantized:
        return _quantized_mean(source, axes, target)
    else:
        refuse_quantized(node.operator, target)
    return node.then(np.atleast_1d)


@TRANSLATIONS.of(ArgMinMaxDescriptor)
def arg_min_max(descriptor: ArgMinMaxDescriptor, source: Input, target: TensorInfo) -> Node:
    node = Node(f"Arg{descriptor.function}", [source], {"axis": descriptor.axis, "keepdims": False})
    return node.giving_indices(target).then(np.atleast_1d)


def _quantized_mean(source: Input, axes: tuple[int, ...], target: TensorInfo) -> Node:
    if axes[-1] - axes[0] >= len(axes):
        raise UnsupportedLayerError("QLinearGlobalAveragePool takes only adjacent axes")
    shape = source.info.shape
    batch, channels = prod(shape[: axes[0]]), prod(shape[axes[-1] + 1 :])
    planes = source.array.reshape((batch, -1, channels) if channels > 1 else (batch, 1, -1))
    node = qlinear("GlobalAveragePool", [source.holding(planes)], target, channels_last=channels > 1)
    return node.then(lambda means: means.reshape(target.shape))

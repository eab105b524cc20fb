"""Softmax and LogSoftmax: each row's maximum, then its total, then each element."""

from collections.abc import Iterator
from math import prod

from armnn_py.backends.webgpu.plan import Launch, Tensor, Tensors, plans
from armnn_py.backends.webgpu.pooling import along_axis
from armnn_py.layers.pooling import PoolingAlgorithm
from armnn_py.layers.softmax import LogSoftmaxDescriptor, SoftmaxDescriptor, SoftmaxLike
from armnn_py.layers.window import Window

_FILES = ("real", "functions", "softmax")


@plans(SoftmaxDescriptor, LogSoftmaxDescriptor)
def softmax(descriptor: SoftmaxLike, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    (source,), (result,) = inputs, outputs
    axis = descriptor.axis % len(source.info.shape)
    length, *inner = source.info.shape[axis:]
    whole_row = Window(axis, length, size=length, stride=1, pad_before=0, pad_after=0, positions=1)
    yield (launch := along_axis(source, whole_row, PoolingAlgorithm.Max))

    maxima, totals = launch.result, Tensor.scratch(launch.result.info.shape)
    fields, takes_log = [length, prod(inner), descriptor.beta], isinstance(descriptor, LogSoftmaxDescriptor)
    yield Launch(_FILES, [source, maxima], totals, fields, {"SUMS": True, "TAKES_LOG": False}, terms=length)
    yield Launch(_FILES, [source, maxima, totals], result, fields, {"SUMS": False, "TAKES_LOG": takes_log})

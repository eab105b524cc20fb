"""Pooling2d and Pooling3d: one pass for each axis, then one that divides and stores."""

from collections.abc import Sequence
from math import prod

import numpy as np

from armnn_py.backends.opencl.device import Device, launches
from armnn_py.core.data_types import DataType
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.pooling import (
    PaddingMethod,
    Pooling2dDescriptor,
    Pooling3dDescriptor,
    PoolingAlgorithm,
    PoolingDescriptor,
)

_MAXIMUM, _SUM, _SUM_OF_SQUARES = range(3)
_OPERATIONS = {PoolingAlgorithm.Max: _MAXIMUM, PoolingAlgorithm.Average: _SUM, PoolingAlgorithm.L2: _SUM_OF_SQUARES}


@launches(Pooling2dDescriptor, Pooling3dDescriptor)
def pooling(
    device: Device, descriptor: PoolingDescriptor, inputs: Sequence[TensorHandle], outputs: Sequence[TensorHandle]
) -> None:
    (source,), (target,) = inputs, outputs
    windows = descriptor.windows(source.info.shape)
    operation = _OPERATIONS[descriptor.pool_type]

    shape, step = list(source.info.shape), operation
    loaded = (source.buffer, source.info.data_type, source.info.offset)
    for axis, extent, size, stride, pad_before, _, positions in sorted(windows, key=lambda window: window.grows):
        shape[axis] = positions
        count, inner = prod(shape), prod(shape[axis + 1 :])
        pooled = device.allocate(4 * count)
        geometry = (extent, positions, inner, size, stride, pad_before)
        device.launch("pooling", "pool_axis", count, *loaded, pooled, count, *geometry, step)
        loaded, step = (pooled, DataType.Float32, 0), min(step, _SUM)  # only the first pass squares

    axes = []
    lengths: list[tuple[int, int]] = []
    counts_padding = descriptor.padding_method is PaddingMethod.IgnoreValue
    for window in windows:
        axes.append((window.positions, prod(shape[window.axis + 1 :]), len(lengths)))
        for start in range(-window.pad_before, window.positions * window.stride - window.pad_before, window.stride):
            real = max(0, min(start + window.size, window.extent) - max(start, 0))
            padded = min(window.size, window.extent + window.pad_after - start)
            lengths.append((real, padded if counts_padding else real))
    tables = device.upload(np.array(axes, np.int64)), len(axes), device.upload(np.array(lengths, np.float32))
    stored = target.buffer, target.info.data_type, target.info.scale, target.info.offset
    device.launch("pooling", "pool_finish", count, pooled, source.info.scale, *stored, count, operation, *tables)

"""Pooling2d and Pooling3d: a small window in one pass, and a large one in a pass for each axis."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.tuned import pooling as tuned
from armnn_py.core.data_types import Array, DataType
from armnn_py.layers.pooling import (
    PaddingMethod,
    Pooling2dDescriptor,
    Pooling3dDescriptor,
    PoolingAlgorithm,
    PoolingDescriptor,
)
from armnn_py.layers.window import Window, most_taps

# As in pooling.cl.
_OPERATIONS = {PoolingAlgorithm.Max: 0, PoolingAlgorithm.Average: 1, PoolingAlgorithm.L2: 2}
_SUM, _NO_FINISH = 1, -1
_NO_AXIS = np.array([1, 1, 1, 0, 0, 1, False, False], np.int64)
_LARGEST_OVERLAPPING, _LARGEST_IN_ONE_PASS = 32, 256
_LOADS_FOR_AN_OUTPUT = 16  # finding its place costs the general kernel as much


@launches(Pooling2dDescriptor, Pooling3dDescriptor)
def pooling(plan: Plan, descriptor: PoolingDescriptor, inputs: Handles, outputs: Handles) -> None:
    (source,), (target,) = inputs, outputs
    windows = descriptor.windows(source.info.shape)
    counts_padding = descriptor.padding_method is PaddingMethod.IgnoreValue
    shape = list(source.info.shape)
    operation = algorithm = _OPERATIONS[descriptor.pool_type]
    loaded = (source.buffer, source.info.data_type, source.info.offset, source.info.scale)

    def launch(over: Sequence[Window], is_pooled: bool, stored: tuple[Any, ...], finish: int) -> None:
        walked = [Window(each.axis, each.positions, 1, 1, 0, 0, each.positions) for each in over] if is_pooled else over
        table_fits = 4 * (sum(each.positions for each in over) + tuned.SPARE_DIVISORS) <= plan.device.largest_buffer
        if table_fits and plan.specialises(prod(shape) * (most_taps(walked) + _LOADS_FOR_AN_OUTPUT)):
            divisors = [divisors_of(window, counts_padding) for window in over]
            tuned.launch(plan, loaded, stored, tuple(shape), walked, divisors, operation, finish)
            return
        axes = [np.array([*window[1:7], is_pooled, counts_padding], np.int64) for window in over]
        count, inner = prod(shape), prod(shape[over[-1].axis + 1 :])
        geometry = (*[_NO_AXIS, _NO_AXIS, *axes][-3:], inner, count)
        plan.launch("pooling", "pool", count, *loaded, *stored, *geometry, operation, finish)

    overlaps = any(window.size > window.stride and window.positions > 1 for window in windows)
    by_axis = prod(descriptor.window) > (_LARGEST_OVERLAPPING if overlaps else _LARGEST_IN_ONE_PASS)
    for window in sorted(windows, key=lambda window: window.grows) if by_axis else ():
        shape[window.axis] = window.positions
        floats = (plan.device.allocate(4 * prod(shape)), DataType.Float32, 0, source.info.scale)
        launch([window], False, floats, _NO_FINISH)
        loaded, operation = floats, min(operation, _SUM)  # only the first pass squares
    shape = list(target.info.shape)
    launch(windows, by_axis, (target.buffer, target.info.data_type, target.info.offset, target.info.scale), algorithm)


def divisors_of(window: Window, counts_padding: bool) -> Array:
    (begin, end), (padded_begin, padded_end) = window.spans(), window.padded_spans()
    return np.where(end > begin, padded_end - padded_begin if counts_padding else end - begin, 0)

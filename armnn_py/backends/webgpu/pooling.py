"""Pooling2d and Pooling3d: a small window in one launch, and a large one in a launch for each axis."""

from collections.abc import Iterator, Sequence
from math import prod

from armnn_py.backends.webgpu.plan import PACKED_TYPES, Constants, Launch, Tensor, Tensors, plans
from armnn_py.backends.webgpu.windows import window_fields
from armnn_py.layers.pooling import (
    PaddingMethod,
    Pooling2dDescriptor,
    Pooling3dDescriptor,
    PoolingAlgorithm,
    PoolingDescriptor,
)
from armnn_py.layers.rearranging import with_entry
from armnn_py.layers.window import Window, most_taps

_FILES = ("real", "packed", "windows", "pooling")
_LARGEST_IN_ONE_LAUNCH = 32


@plans(Pooling2dDescriptor, Pooling3dDescriptor, data_types=PACKED_TYPES)
def pooling(descriptor: PoolingDescriptor, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    (source,), (result,) = inputs, outputs
    windows, algorithm, pooled = descriptor.windows(source.info.shape), descriptor.pool_type, source
    by_axis = most_taps(windows) > _LARGEST_IN_ONE_LAUNCH
    for window in sorted(windows, key=lambda window: window.positions / window.extent) if by_axis else ():
        is_squared = algorithm is PoolingAlgorithm.L2 and pooled is not source
        yield (launch := along_axis(pooled, window, PoolingAlgorithm.Average if is_squared else algorithm))
        pooled = launch.result

    counts_padding = descriptor.padding_method is PaddingMethod.IgnoreValue
    quantization = source.info.offset, source.info.scale, result.info.offset, result.info.scale
    fields = [*_geometry(source, windows), counts_padding, *quantization]
    constants: Constants = {"ALGORITHM": algorithm, "IS_POOLED": by_axis, "FINISHES": True}
    yield Launch(_FILES, [pooled], result, fields, constants, terms=1 if by_axis else most_taps(windows))


def along_axis(source: Tensor, window: Window, algorithm: PoolingAlgorithm) -> Launch:
    """Its result is new scratch memory, with the maxima, the sums or the sums of squares."""
    result = Tensor.scratch(with_entry(source.info.shape, window.axis, window.positions))
    fields = [*_geometry(source, [window]), False, source.info.offset]
    constants: Constants = {"ALGORITHM": algorithm, "IS_POOLED": False, "FINISHES": False}
    return Launch(_FILES, [source], result, fields, constants, terms=most_taps([window]))


def _geometry(source: Tensor, windows: Sequence[Window]) -> list[int]:
    shape = source.info.shape
    return [*window_fields(windows, shape), prod(shape[windows[-1].axis + 1 :]), prod(shape[windows[0].axis :])]

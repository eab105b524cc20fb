"""The layers that trade blocks of space for channels or for samples."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataLayout
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.blocks import (
    BatchToSpaceNdDescriptor,
    DepthToSpaceDescriptor,
    SpaceToBatchNdDescriptor,
    SpaceToDepthDescriptor,
)
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import Expectation, exactly


def _channels_last(stored: Array, layout: DataLayout) -> Array:
    return np.moveaxis(stored, 1, -1) if layout is DataLayout.NCHW else stored


def _in_layout(channels_last: Array, layout: DataLayout) -> Array:
    return (np.moveaxis(channels_last, -1, 1) if layout is DataLayout.NCHW else channels_last).copy()


@reference_for(SpaceToDepthDescriptor)
def space_to_depth(
    descriptor: SpaceToDepthDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    space, size = _channels_last(inputs[0], descriptor.data_layout), descriptor.block_size
    batch, rows, columns = space.shape[0], space.shape[1] // size, space.shape[2] // size
    deep = space.reshape(batch, rows, size, columns, size, -1).swapaxes(2, 3).reshape(batch, rows, columns, -1)
    return [exactly(_in_layout(deep, descriptor.data_layout))]


@reference_for(DepthToSpaceDescriptor)
def depth_to_space(
    descriptor: DepthToSpaceDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    deep, size = _channels_last(inputs[0], descriptor.data_layout), descriptor.block_size
    batch, rows, columns, _ = deep.shape
    blocks = deep.reshape(batch, rows, columns, size, size, -1).swapaxes(2, 3)
    return [exactly(_in_layout(blocks.reshape(batch, rows * size, columns * size, -1), descriptor.data_layout))]


@reference_for(SpaceToBatchNdDescriptor)
def space_to_batch(
    descriptor: SpaceToBatchNdDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    data_type, offset = info.input_infos[0].data_type, info.input_infos[0].offset
    zero = np.clip(offset, *data_type.limits) if data_type.is_quantized else 0
    space = _channels_last(inputs[0], descriptor.data_layout)
    space = np.pad(space, ((0, 0), *descriptor.pad_list, (0, 0)), constant_values=zero)
    # Each axis in turn puts its places outermost in the batch, so the first axis comes last.
    for axis, size in reversed(list(enumerate(descriptor.block_shape, 1))):
        blocks = space.reshape(*space.shape[:axis], -1, size, *space.shape[axis + 1 :])
        places = np.moveaxis(blocks, axis + 1, 0)
        space = places.reshape(-1, *places.shape[2:])
    return [exactly(_in_layout(space, descriptor.data_layout))]


@reference_for(BatchToSpaceNdDescriptor)
def batch_to_space(
    descriptor: BatchToSpaceNdDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    space = _channels_last(inputs[0], descriptor.data_layout)
    for axis, (size, (before, after)) in enumerate(zip(descriptor.block_shape, descriptor.crops, strict=True), 1):
        blocks = np.moveaxis(space.reshape(size, -1, *space.shape[1:]), 0, axis + 1)
        space = blocks.reshape(*blocks.shape[:axis], -1, *blocks.shape[axis + 2 :])
        space = space.take(np.arange(before, space.shape[axis] - after), axis)
    return [exactly(_in_layout(space, descriptor.data_layout))]

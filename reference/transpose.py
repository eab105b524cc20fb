"""Permute, Transpose, Reshape and ChannelShuffle."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.transpose import (
    AxisOrder,
    ChannelShuffleDescriptor,
    PermuteDescriptor,
    ReshapeDescriptor,
    TransposeDescriptor,
)
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import Expectation, exactly


@reference_for(PermuteDescriptor, TransposeDescriptor)
def transpose(
    descriptor: AxisOrder, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(inputs[0].transpose(descriptor.source_axes).copy())]


@reference_for(ReshapeDescriptor)
def reshape(
    descriptor: ReshapeDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(inputs[0].reshape(descriptor.target_shape).copy())]


@reference_for(ChannelShuffleDescriptor)
def channel_shuffle(
    descriptor: ChannelShuffleDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    order = np.arange(inputs[0].shape[descriptor.axis]).reshape(descriptor.num_groups, -1).T.ravel()
    return [exactly(inputs[0].take(order, descriptor.axis))]

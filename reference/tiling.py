"""Tile and BroadcastTo."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.tiling import BroadcastToDescriptor, TileDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import Expectation, exactly


@reference_for(TileDescriptor)
def tile(
    descriptor: TileDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(np.tile(inputs[0], descriptor.multiples))]


@reference_for(BroadcastToDescriptor)
def broadcast_to(
    descriptor: BroadcastToDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(np.broadcast_to(inputs[0], descriptor.broadcast_to_shape).copy())]

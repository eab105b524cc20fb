"""GroupNormalization."""

from collections.abc import Sequence
from math import prod

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.group_normalization import GroupNormalizationDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.layer_normalization import normalized
from armnn_py.reference.pieces import Index, pieces
from armnn_py.reference.separable import joined


@reference_for(GroupNormalizationDescriptor)
def group_normalization(
    descriptor: GroupNormalizationDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (target,), axis, groups = info.output_infos, descriptor.channel_axis, descriptor.num_groups
    members = target.shape[axis] // groups

    def box_of(samples: slice, some_groups: slice, whole: slice) -> Index:
        first, stop, _ = some_groups.indices(groups)
        box = [samples, *[whole] * (len(target.shape) - 1)]
        box[axis] = slice(first * members, stop * members)
        return tuple(box)

    def expect(box: Index) -> Expectation:
        piece = np.moveaxis(inputs[0][box], axis, 1)
        grouped = piece.reshape(len(piece), -1, members, prod(piece.shape[2:]))
        by_channel = (each[box[axis]].reshape(-1, members, 1) for each in inputs[1:])
        x, scale, bias = (Estimate.of(each, target, conventions) for each in (grouped, *by_channel))
        result = normalized(x, (2, 3), descriptor.epsilon, scale, bias, target.data_type)
        return result.moved(lambda each: np.moveaxis(each.reshape(piece.shape), 1, axis)).stored_in(target)

    rows = target.shape[0], groups, prod(target.shape[1:]) // groups
    return [joined(expect, [box_of(*each) for each in pieces(rows, whole_axes=[2])], target.shape)]

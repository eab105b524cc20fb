"""Slice, StridedSlice, ReverseV2 and Splitter."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.rearranging import box
from armnn_py.layers.slicing import ReverseV2Descriptor, SliceDescriptor, SplitterDescriptor, StridedSliceDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.expectation import Expectation, exactly


@reference_for(SliceDescriptor)
def plain_slice(
    descriptor: SliceDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(inputs[0][box(descriptor.begin, descriptor.size)].copy())]


@reference_for(StridedSliceDescriptor)
def strided_slice(
    descriptor: StridedSliceDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    # A range that runs down to 0 stops at -1, which a slice would count from the back.
    ranges = descriptor.ranges(inputs[0].shape)
    subscript = tuple(slice(each.start, each.stop if each.stop >= 0 else None, each.step) for each in ranges)
    return [exactly(inputs[0][subscript].copy().reshape(info.output_infos[0].shape))]


@reference_for(ReverseV2Descriptor)
def reverse(
    descriptor: ReverseV2Descriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(np.flip(inputs[0], inputs[1].tolist()).copy())]


@reference_for(SplitterDescriptor)
def splitter(
    descriptor: SplitterDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(inputs[0][view].copy()) for view in map(box, descriptor.origins, descriptor.view_sizes)]

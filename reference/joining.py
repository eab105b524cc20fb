"""Concat and Stack."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.joining import ConcatDescriptor, StackDescriptor
from armnn_py.layers.rearranging import box
from armnn_py.reference import reference_for
from armnn_py.reference.encoding import decode, decoding_bound, encode
from armnn_py.reference.expectation import AcceptedRange, Expectation, exactly


@reference_for(ConcatDescriptor)
def concat(
    descriptor: ConcatDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    sources, (target,) = info.input_infos, info.output_infos
    origins = descriptor.origins([source.shape for source in sources])

    def joined(pieces: Sequence[Array]) -> Array:
        whole = np.empty(target.shape, pieces[0].dtype)
        for origin, piece in zip(origins, pieces, strict=True):
            whole[box(origin, piece.shape)] = piece
        return whole

    if all(_is_copied(source, target) for source in sources):
        return [exactly(joined(inputs))]
    parts = [_stored_in(target, *each, conventions) for each in zip(inputs, sources, strict=True)]

    def accepted() -> AcceptedRange:
        return AcceptedRange(
            joined([part.accepted.low for part in parts]), joined([part.accepted.high for part in parts])
        )

    return [Expectation(joined([part.value for part in parts]), accepted, joined(list(map(decode, inputs, sources))))]


def _is_copied(source: TensorInfo, target: TensorInfo) -> bool:
    return not source.data_type.is_quantized or (source.scale, source.offset) == (target.scale, target.offset)


def _stored_in(target: TensorInfo, stored: Array, source: TensorInfo, conventions: Conventions) -> Expectation:
    if _is_copied(source, target):
        return exactly(stored)
    return encode(decode(stored, source), target, conventions, lambda: decoding_bound(source))


@reference_for(StackDescriptor)
def stack(
    descriptor: StackDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(np.stack(inputs, descriptor.axis))]

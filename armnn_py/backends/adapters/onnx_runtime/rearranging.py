"""The layers that move stored values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py.backends.adapters.forms import axis_of_cuts
from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node, constant, int64s, qlinear
from armnn_py.backends.adapters.refusals import requantizes
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.blocks import DepthBlocks, DepthToSpaceDescriptor, SpaceToDepthDescriptor
from armnn_py.layers.joining import ConcatDescriptor, StackDescriptor
from armnn_py.layers.padding import PadDescriptor, PaddingMode
from armnn_py.layers.slicing import ReverseV2Descriptor, SliceDescriptor, SplitterDescriptor, StridedSliceDescriptor
from armnn_py.layers.tiling import BroadcastToDescriptor, TileDescriptor
from armnn_py.layers.transpose import AxisOrder, PermuteDescriptor, ReshapeDescriptor, TransposeDescriptor

_ONLY_CUTS = "takes only views that lie end to end along one axis"
_PAST_THE_START = np.iinfo(np.int64).min
"""The end of a backward slice that takes element 0, since -1 would count from the back."""


@TRANSLATIONS.of(PermuteDescriptor, TransposeDescriptor)
def transpose(descriptor: AxisOrder, source: Input, target: TensorInfo) -> Node:
    return Node("Transpose", [source], {"perm": descriptor.source_axes or None})


@TRANSLATIONS.of(ReshapeDescriptor)
def reshape(descriptor: ReshapeDescriptor, source: Input, target: TensorInfo) -> Node:
    return Node("Reshape", [source, int64s(descriptor.target_shape)])


@TRANSLATIONS.of(DepthToSpaceDescriptor, SpaceToDepthDescriptor)
def depth_blocks(descriptor: DepthBlocks, source: Input, target: TensorInfo) -> Node:
    node = Node(str(descriptor.layer_type), [source], {"blocksize": descriptor.block_size})
    return node.channels_first(descriptor.data_layout)


@TRANSLATIONS.of(TileDescriptor)
def tile(descriptor: TileDescriptor, source: Input, target: TensorInfo) -> Node:
    return Node("Tile", [source, int64s(descriptor.multiples)])


@TRANSLATIONS.of(BroadcastToDescriptor)
def broadcast_to(descriptor: BroadcastToDescriptor, source: Input, target: TensorInfo) -> Node:
    return Node("Expand", [source, int64s(descriptor.broadcast_to_shape)])


@TRANSLATIONS.of(PadDescriptor)
def pad(descriptor: PadDescriptor, source: Input, target: TensorInfo) -> Node:
    if descriptor.padding_mode is PaddingMode.Symmetric:
        raise UnsupportedLayerError("Pad has no symmetric mode")
    if not target.shape:
        raise UnsupportedLayerError("Pad takes no scalar")
    pads = int64s(descriptor.pad_list).T.ravel()
    if descriptor.padding_mode is PaddingMode.Reflect:
        return Node("Pad", [source, pads], {"mode": "reflect"})
    return Node("Pad", [source, pads, constant(descriptor.pad_value, target)])


@TRANSLATIONS.of(SliceDescriptor)
def slice_(descriptor: SliceDescriptor, source: Input, target: TensorInfo) -> Node:
    spans = zip(descriptor.begin, descriptor.size, strict=True)
    return _slice(source, [range(begin, begin + size) for begin, size in spans])


@TRANSLATIONS.of(StridedSliceDescriptor)
def strided_slice(descriptor: StridedSliceDescriptor, source: Input, target: TensorInfo) -> Node:
    return _slice(source, descriptor.ranges(source.info.shape)).then(lambda taken: taken.reshape(target.shape))


@TRANSLATIONS.of(ReverseV2Descriptor)
def reverse(descriptor: ReverseV2Descriptor, source: Input, axes: Input, target: TensorInfo) -> Node:
    along, backward = np.array(axes.array, np.int64), np.full(axes.info.shape, -1, np.int64)
    return Node("Slice", [source, backward, np.full_like(backward, _PAST_THE_START), along, backward])


@TRANSLATIONS.of(SplitterDescriptor)
def splitter(descriptor: SplitterDescriptor, source: Input, *targets: TensorInfo) -> Node:
    axis = axis_of_cuts(source.info.shape, descriptor.view_sizes, descriptor.origins, f"Split {_ONLY_CUTS}")
    return Node("Split", [source, int64s([each.shape[axis] for each in targets])], {"axis": axis})


@TRANSLATIONS.of(ConcatDescriptor)
def concat(descriptor: ConcatDescriptor, *tensors: Any) -> Node:
    *sources, target = tensors
    shapes = [each.info.shape for each in sources]
    axis = axis_of_cuts(target.shape, shapes, descriptor.origins(shapes), f"Concat {_ONLY_CUTS}")
    if not requantizes(target, *(each.info for each in sources)):
        return Node("Concat", sources, {"axis": axis})
    node = qlinear("Concat", sources, target, axis=axis)
    return replace(node, operands=[*node.operands[-2:], *node.operands[:-2]])  # the output's come first here


@TRANSLATIONS.of(StackDescriptor)
def stack(descriptor: StackDescriptor, *tensors: Any) -> Node:
    sources = [each.holding(np.expand_dims(each.array, descriptor.axis)) for each in tensors[:-1]]
    return Node("Concat", sources, {"axis": descriptor.axis})


def _slice(source: Input, ranges: Sequence[range]) -> Node:
    if not ranges:
        raise UnsupportedLayerError("Slice takes no scalar")
    rows = [
        (each.start, each.stop if each.stop >= 0 else _PAST_THE_START, axis, each.step)
        for axis, each in enumerate(ranges)
    ]
    cut = [row for row, each, extent in zip(rows, ranges, source.info.shape, strict=True) if each != range(extent)]
    return Node("Slice", [source, *int64s(cut or rows).T])

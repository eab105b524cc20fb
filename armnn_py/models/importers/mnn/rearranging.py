"""The operators that move data. Axes count in the tensor's own order, whatever its format."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import DataLayout
from armnn_py.core.graph import Tensor
from armnn_py.models.importers.lowering import from_front
from armnn_py.models.importers.mnn.operator import Format, Operator, Translation, Value, refuse_if

_AXIS_OPTIONS = 4
_CAFFE, _TORCH = 0, 4


def _concat(op: Operator) -> Value:
    parts = [each.tensor for each in op.inputs if each.tensor]
    return Value(op.concat(parts, op.options.integer(0)) if parts else None, op.inputs[0].format)


def _split(op: Operator) -> Sequence[Tensor]:
    axis, points, source = op.options.integer(0), op.options.integers(1), op.options.byte(2)
    whole, count = op[0].shape[from_front(axis, len(op[0].shape))], op.output_count
    if source == _CAFFE:
        ends = points[: count - 1]
        return op.split(op[0], axis, np.diff((0, *ends, whole)).tolist())
    if not op.has(1) and len(points) <= 1:
        extent = points[0] if points and source == _TORCH else whole // count
        refuse_if(
            extent * count != whole or (source != _TORCH and points not in ((), (count,), (whole,))), "an uneven split"
        )
        return op.split(op[0], axis, [extent] * count)
    extents = op.numbers(1, "sizes") if op.has(1) else points
    return op.split(op[0], axis, [whole - sum(extents) - 1 if each == -1 else each for each in extents])


def _slice(op: Operator) -> Tensor | Value:
    shape = op[0].shape
    begin = tuple(n + extent if n < 0 else n for n, extent in zip(op.numbers(1, "begin"), shape, strict=True))
    axes = zip(shape, begin, op.numbers(2, "size"), strict=True)
    size = tuple(extent - first if length == -1 else length for extent, first, length in axes)
    if size == (0,):
        return Value(None, op.inputs[0].format)
    return op[0] if size == shape and not any(begin) else op.layer(ann.SliceDescriptor(begin=begin, size=size), op[0])


def _strided_slice(op: Operator) -> Tensor | Value:
    shape, options = op[0].shape, op.options
    begin, end = op.numbers(1, "begin"), op.numbers(2, "end")
    masks: dict[str, Any] = {
        f"{name}_mask": options.integer(field)
        for field, name in enumerate(("begin", "end", "ellipsis", "new_axis", "shrink_axis"), 2)
    }
    if options.integer(7) == 0:  # TensorFlow's form
        refuse_if(op.has(4), "writing into a slice")
        return op.layer(
            ann.StridedSliceDescriptor(begin=begin, end=end, stride=op.numbers(3, "strides"), **masks), op[0]
        )

    refuse_if(any(masks.values()), "a mask beside a list of axes")
    axes = op.numbers(3, "axes") if op.has(3) else range(len(begin))
    steps = op.numbers(4, "steps") if op.has(4) else (1,) * len(begin)
    bounds = [(0, extent, 1) for extent in shape]
    for axis, first, stop, step in zip(axes, begin, end, steps, strict=True):
        bounds[from_front(axis, len(shape))] = first, stop, step
    if len(shape) == 1 and not range(shape[0])[slice(*bounds[0])]:
        return Value(None, op.inputs[0].format)
    begin, end, stride = zip(*bounds, strict=True)
    return op.layer(ann.StridedSliceDescriptor(begin=begin, end=end, stride=stride), op[0])


def _pad(op: Operator) -> Tensor:
    pads, mode = op.numbers(1, "pads"), op.options.byte(0)
    refuse_if(mode > 2, "repeating the edge")
    margins = tuple(zip(pads[::2], pads[1::2], strict=True))
    if mode == 0:
        return op.pad(op[0], margins, op.numbers(2, "value")[0] if op.has(2) else 0)
    mirror = ann.PaddingMode.Reflect if mode == 1 else ann.PaddingMode.Symmetric
    return op.layer(ann.PadDescriptor(pad_list=margins, padding_mode=mirror), op[0])


def _gather(op: Operator) -> Tensor:
    """MNN ignores the axis in Gather's own options."""
    axis = op.numbers(2, "axis")[0] if op.has(2) else 0
    axis = op.options.integer(0) if op.table.byte(1) == _AXIS_OPTIONS else axis
    return op.layer(ann.GatherDescriptor(axis=axis), op[0], op[1])


def _broadcast_to(op: Operator) -> Tensor:
    refuse_if(op.options.integer(0), "aligning the shapes at the front")
    shape = np.broadcast_shapes(op[0].shape, op.numbers(1, "shape"))
    return op[0] if shape == op[0].shape else op.layer(ann.BroadcastToDescriptor(broadcast_to_shape=shape), op[0])


def _layout(op: Operator) -> DataLayout:
    return DataLayout.NHWC if op.inputs[0].format is Format.NHWC else DataLayout.NCHW


def _depth_to_space(op: Operator) -> Tensor:
    x, block, axis = op[0], op.options.integer(0), _layout(op).channel_axis
    if op.options.byte(1):  # CRD: each output channel's block is one run of channels
        x = op.extra(ann.ChannelShuffleDescriptor(num_groups=x.shape[axis] // block**2, axis=axis), x)
    return op.layer(ann.DepthToSpaceDescriptor(block_size=block, data_layout=_layout(op)), x)


def _space_to_depth(op: Operator) -> Tensor:
    refuse_if(op.options.byte(1), "the mode CRD")
    return op.layer(ann.SpaceToDepthDescriptor(block_size=op.options.integer(0), data_layout=_layout(op)), op[0])


TRANSLATIONS: dict[str, Translation] = {
    "BroadcastTo": _broadcast_to,
    "Concat": _concat,
    "DepthToSpace": _depth_to_space,
    "Gather": _gather,
    "GatherV2": _gather,
    "Pack": lambda op: op.stack(op.operands, op.options.integer(1)),
    "Padding": _pad,
    "Permute": lambda op: op.transpose(op[0], op.options.integers(0) or range(len(op[0].shape))[::-1]),
    "Slice": _split,
    "SliceTf": _slice,
    "SpaceToDepth": _space_to_depth,
    "StridedSlice": _strided_slice,
    "Tile": lambda op: op.layer(ann.TileDescriptor(multiples=op.numbers(1, "multiples")), op[0]),
    "Transpose": lambda op: op.transpose(op[0], op.numbers(1, "axes")),
    "Unpack": lambda op: op.unstack(op[0], op.options.integer(0), op.output_count),
}

"""The operators that make constants or move data. NumPy moves constants, since shape arithmetic has empty ones."""

from collections.abc import Sequence
from math import ceil, prod

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import Array, DataLayout
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.layers.blocks import DepthBlocks
from armnn_py.layers.rearranging import with_entry
from armnn_py.models.importers.lowering import Lowering
from armnn_py.models.importers.onnx.operator import Operator, Translation, distinct_axes
from armnn_py.models.importers.onnx.steps import broadcast, taken
from armnn_py.models.importers.onnx.values import Value, as_tensor, numpy_type, stored_array, within_limit

_LISTED_TYPES = {"value_int": np.int64, "value_ints": np.int64, "value_float": np.float32, "value_floats": np.float32}


def _constant(op: Operator) -> Array:
    if len(op.given) != 1 or (name := next(iter(op.given))) not in ("value", *_LISTED_TYPES):
        raise InvalidArgumentError(f"a constant given as {sorted(op.given)} is not supported")
    value = op.attribute(name)
    return stored_array(value) if name == "value" else np.array(value, _LISTED_TYPES[name])


def _constant_of_shape(op: Operator) -> Array:
    value = stored_array(op.attribute("value")).reshape(()) if "value" in op.given else np.float32(0)
    return np.broadcast_to(value, within_limit(op.numbers(0, "shape")))


def _range(op: Operator) -> Array:
    start, limit, delta = (op.array(position, "bounds").item() for position in range(3))
    (count,) = within_limit([max(ceil((limit - start) / delta), 0)])
    return np.asarray(start + delta * np.arange(count)).astype(op.dtype())


def _eye_like(op: Operator) -> Array:
    if len(op.shape()) != 2:
        raise InvalidArgumentError("its input must have rank 2")
    dtype = numpy_type(op.attribute("dtype")) if "dtype" in op.given else op.dtype()
    return np.eye(op.shape()[0], op.shape()[1], op.attribute("k"), dtype)


def _dropout(op: Operator) -> list[Value]:
    op.ignore("ratio", "seed")
    if any(op.numbers(2, "training_mode")):
        raise InvalidArgumentError("training_mode is not supported")
    if not any(op.node.output[1:]):
        return [op.value(0)]
    return [op.value(0), np.ones(op.shape(), bool if op.opset >= 10 else op.dtype())]


def _reshaped(op: Operator, shape: Sequence[int]) -> Value:
    x = op.value(0)
    return op.reshape(x, shape) if isinstance(x, Tensor) else x.reshape(shape)


def _reshape(op: Operator) -> Value:
    copies, shape = not op.attribute("allowzero"), op.numbers(1, "shape")
    return _reshaped(op, [op.shape()[axis] if copies and not extent else extent for axis, extent in enumerate(shape)])


def _flatten(op: Operator) -> Value:
    shape = op.shape()
    axis = len(shape) if op.attribute("axis") == len(shape) else op.axis()
    return _reshaped(op, (prod(shape[:axis]), prod(shape[axis:])))


def _squeeze(op: Operator) -> Value:
    shape = op.shape()
    axes = distinct_axes(op.numbers(1, "axes"), len(shape))
    if not axes and (op.has(1) or "axes" in op.given) and 1 in shape:
        raise InvalidArgumentError("runtimes disagree on whether an empty list of axes means all or none")
    if any(shape[axis] != 1 for axis in axes):
        raise InvalidArgumentError(f"its axes {axes} must have extent 1 in {list(shape)}")
    return _reshaped(op, [extent for axis, extent in enumerate(shape) if extent != 1 or (axes and axis not in axes)])


def _unsqueeze(op: Operator) -> Value:
    axes, extents = op.numbers(1, "axes"), iter(op.shape())
    new = set(distinct_axes(axes, rank := len(op.shape()) + len(axes)))
    return _reshaped(op, [1 if axis in new else next(extents) for axis in range(rank)])


def _transpose(op: Operator) -> Value:
    x = op.value(0)
    axes = op.attribute("perm", range(len(x.shape))[::-1])
    return op.transpose(x, axes) if isinstance(x, Tensor) else x.transpose(axes)


def _expand(op: Operator) -> Value:
    x = op.value(0)
    shape = within_limit(np.broadcast_shapes(x.shape, within_limit(op.numbers(1, "shape"))))
    if not isinstance(x, Tensor):
        return np.broadcast_to(x, shape)
    return broadcast(op, x, shape)


def _tile(op: Operator) -> Value:
    x, repeats = op.value(0), op.numbers(1, "repeats")
    within_limit(extent * times for extent, times in zip(x.shape, repeats, strict=True))
    return op.layer(ann.TileDescriptor(multiples=repeats), x) if isinstance(x, Tensor) else np.tile(x, repeats)


def _concat(op: Operator) -> Value:
    parts, axis = op.operands, op.axis()
    if len(arrays := [each for each in parts if not isinstance(each, Tensor)]) == len(parts):
        within_limit([sum(each.size for each in arrays)])
        return np.concatenate(arrays, axis)
    return op.concat([as_tensor(each) for each in parts if prod(each.shape)], axis)


def _split(op: Operator) -> Sequence[Value]:
    x, axis, count = op.value(0), op.axis(), len(op.node.output)
    op.choice("num_outputs", count)
    whole, most = x.shape[axis], ceil(x.shape[axis] / count)
    extents = op.numbers(1, "split") or (*[most] * (count - 1), whole - most * (count - 1))
    if len(extents) != count or sum(extents) != whole or min(extents) < 0:
        raise InvalidArgumentError(f"{count} parts of {list(extents)!s:.100} do not make up {whole}")
    if not isinstance(x, Tensor):
        return np.split(x, np.cumsum(extents[:-1]), axis)
    parts, empty = (
        iter(op.split(x, axis, list(filter(None, extents)))),
        np.empty(with_entry(x.shape, axis, 0), op.dtype()),
    )
    return [next(parts) if extent else empty for extent in extents]


def _sliced(lowering: Lowering, x: Value, ranges: Sequence[range]) -> Value:
    shape = tuple(map(len, ranges))
    if not isinstance(x, Tensor):
        return x[np.ix_(*ranges)]
    if 0 in shape:
        return np.empty(shape, x.info.data_type.dtype)
    begin, strides = tuple(each[0] for each in ranges), tuple(each.step if len(each) > 1 else 1 for each in ranges)
    if set(strides) <= {1}:
        return x if shape == x.shape else lowering.layer(ann.SliceDescriptor(begin=begin, size=shape), x)
    # A backward slice ends just past its last element, which only an index from the end can say for element 0.
    ends = zip(ranges, strides, x.shape, strict=True)
    end = tuple(each[-1] + 1 if stride > 0 else each[-1] - 1 - extent for each, stride, extent in ends)
    return lowering.layer(ann.StridedSliceDescriptor(begin=begin, end=end, stride=strides), x)


def _slice(op: Operator) -> Value:
    shape, starts, ends = op.shape(), op.numbers(1, "starts"), op.numbers(2, "ends")
    axes = distinct_axes(op.numbers(3, "axes") or range(len(starts)), len(shape))
    ranges = list(map(range, shape))
    for axis, start, end, step in zip(axes, starts, ends, op.numbers(4, "steps") or [1] * len(axes), strict=True):
        if step < 0 and end in (2**31 - 1, 2**63 - 1):
            raise InvalidArgumentError(f"runtimes disagree on whether a backward slice to {end} takes all or nothing")
        # Unlike Python, ONNX moves a backward slice's start from before the first element on to it.
        ranges[axis] = ranges[axis][max(start, -shape[axis]) : end : step]
    return _sliced(op, op.value(0), ranges)


def _pad(op: Operator) -> Value:
    shape, pads = op.shape(), op.numbers(1, "pads")
    axes = distinct_axes(op.numbers(3, "axes") or range(len(shape)), len(shape))
    given = dict(zip(axes, zip(pads[: len(axes)], pads[len(axes) :], strict=True), strict=True))
    margins = [given.get(axis, (0, 0)) for axis in range(len(shape))]
    kept = [range(max(-low, 0), extent + min(high, 0)) for extent, (low, high) in zip(shape, margins, strict=True)]
    x = as_tensor(_sliced(op.aside("Slice"), op[0], kept))
    added = tuple((max(low, 0), max(high, 0)) for low, high in margins)
    (value,) = op.numbers(2, "constant_value") or (op.attribute("value", 0),)
    if (mode := op.choice("mode", "constant", "reflect", "edge", "wrap")) in ("edge", "wrap"):
        within_limit(extent + sum(pair) for extent, pair in zip(x.shape, added, strict=True))
        for axis, pair in enumerate(added):
            x = taken(op, x, axis, np.pad(np.arange(x.shape[axis]), pair, mode))
        return x
    if not np.any(added):
        return x
    if mode == "constant":
        return op.pad(x, added, value)
    return op.layer(ann.PadDescriptor(pad_list=added, padding_mode=ann.PaddingMode.Reflect), x)


def _blocks(op: Operator, kind: type[DepthBlocks]) -> tuple[DepthBlocks, bool]:
    """The layer, and whether the channels of a block lie side by side, which is not its order."""
    descriptor = kind(block_size=op.attribute("blocksize"), data_layout=DataLayout.NCHW)
    descriptor.infer_output_shapes([op.shape()])
    return descriptor, op.choice("mode", "DCR", "CRD") == "CRD"


def _depth_to_space(op: Operator) -> Tensor:
    x, (descriptor, reordered) = op[0], _blocks(op, ann.DepthToSpaceDescriptor)
    if reordered:
        x = op.extra(ann.ChannelShuffleDescriptor(num_groups=x.shape[1] // descriptor.block_size**2, axis=1), x)
    return op.layer(descriptor, x)


def _space_to_depth(op: Operator) -> Tensor:
    descriptor, reordered = _blocks(op, ann.SpaceToDepthDescriptor)
    y = op.layer(descriptor, op[0])
    return op.extra(ann.ChannelShuffleDescriptor(num_groups=descriptor.block_size**2, axis=1), y) if reordered else y


TRANSLATIONS: dict[str, Translation] = {
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "EyeLike": _eye_like,
    "Range": _range,
    "Shape": lambda op: np.array(op.shape()[op.attribute("start") : op.attribute("end")], np.int64),
    "Size": lambda op: np.array(prod(op.shape()), np.int64),
    "Concat": _concat,
    "DepthToSpace": _depth_to_space,
    "Dropout": _dropout,
    "Expand": _expand,
    "Flatten": _flatten,
    "Identity": lambda op: op.value(0),
    "Pad": _pad,
    "Reshape": _reshape,
    "Slice": _slice,
    "SpaceToDepth": _space_to_depth,
    "Split": _split,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": _transpose,
    "Unsqueeze": _unsqueeze,
}

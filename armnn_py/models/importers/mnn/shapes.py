"""Constants, the arithmetic of shapes, and the operators that change only a shape or a format."""

from math import prod

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.graph import Tensor
from armnn_py.models.importers.lowering import Lowering, from_front
from armnn_py.models.importers.mnn.operator import (
    Format,
    Operator,
    Translation,
    Value,
    check_count,
    data_type,
    folded,
    refuse_external,
    refuse_if,
)

_FLOAT, _HALF = 1, 19
_TO_NHWC, _TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


def _const(op: Operator) -> Value:
    blob, number = op.options, op.options.integer(2, _FLOAT)
    refuse_external(blob, 9)
    if number == _HALF:
        values = blob.array(3, "u1").view("<f2").astype("f4")
    else:
        values = blob.array(7, "f4") if data_type(number) is DataType.Float32 else blob.array(5, "i4")
    return folded(values.reshape(blob.integers(0)).copy(), Format(blob.byte(1)))


def _reordered(shape: Shape, order: Shape) -> Shape:
    """Between channels first and last. MNN mixes the axes up in the ranks that this refuses."""
    refuse_if(len(shape) not in (0, 1, 2, 4), f"moving the channels in a tensor of rank {len(shape)}")
    return tuple(shape[axis] for axis in order) if len(shape) == 4 else shape


def _move_channels(op: Lowering, x: Tensor, order: Shape) -> Tensor:
    return op.transpose(x, _reordered(tuple(range(len(x.shape))), order))


def _convert_tensor(op: Operator) -> Value:
    source, target = op.inputs[0].format, Format(op.options.byte(1))  # MNN ignores the source that the file states
    if (source is Format.NHWC) == (target is Format.NHWC) or op.inputs[0].tensor is None:
        return Value(op.inputs[0].tensor, target)
    return Value(_move_channels(op, op[0], _TO_NHWC if target is Format.NHWC else _TO_NCHW), target)


def _shape(op: Operator) -> Value:
    shape, options = op[0].shape, op.options
    if op.inputs[0].format is Format.NC4HW4 and op.default_format is Format.NHWC:
        refuse_if(len(shape) != 4, f"the NHWC shape of a tensor of rank {len(shape)}")
        shape = _reordered(shape, _TO_NHWC)
    start, end = (options.integer(given + 1) if options.flag(given) else None for given in (0, 2))
    return folded(np.array(shape[start:end], "i4"), op.default_format)


def _reshape(op: Operator) -> Tensor:
    x, target = op[0], op.numbers(1, "shape") if op.has(1) else op.options.integers(0)
    through_nhwc = op.inputs[0].format is Format.NC4HW4 and op.options.byte(1) == Format.NHWC
    if through_nhwc and op.has(1):
        refuse_if(len(target) != 4, f"an NHWC shape of rank {len(target)}")
        target = _reordered(target, _TO_NCHW)
    if not (op.has(1) and op.inputs[1].format is Format.NHWC):  # TensorFlow's 0 is not a copy
        target = tuple(extent or x.shape[axis] for axis, extent in enumerate(target))
    if not through_nhwc:
        return op.reshape(x, target)
    reshaped = op.reshape(_move_channels(op.aside("NHWC"), x, _TO_NHWC), _reordered(target, _TO_NHWC))
    return _move_channels(op.aside("NCHW"), reshaped, _TO_NCHW)


def _flatten(op: Operator) -> Tensor:
    shape = op[0].shape
    first, last = (axis + len(shape) if axis < 0 else axis for axis in map(op.options.integer, (0, 1)))
    refuse_if(not 0 <= first <= (last or len(shape)), f"the axes {first} to {last}")
    if last == 0:  # ONNX's form
        return op.reshape(op[0], (prod(shape[:first]), -1))
    return op.reshape(op[0], (*shape[:first], -1, *shape[last + 1 :]))


def _listed_axes(op: Operator) -> Shape:
    return op.options.integers(0) or (op.numbers(1, "axes") if op.has(1) else ())


def _squeeze(op: Operator) -> Tensor:
    shape = op[0].shape
    axes = {from_front(axis, len(shape)) for axis in _listed_axes(op)}
    return op.reshape(op[0], [n for axis, n in enumerate(shape) if (axis not in axes if axes else n > 1)])


def _unsqueeze(op: Operator, axes: Shape) -> Tensor:
    shape = list(op[0].shape)
    for axis in sorted([from_front(axis, len(shape) + len(axes)) for axis in axes]):
        shape.insert(axis, 1)
    return op.reshape(op[0], shape)


def _range(op: Operator) -> Value:
    start, limit, step = (op.numbers(position, "bounds")[0] for position in range(3))
    check_count((limit - start) / step)
    return folded(np.arange(start, limit, step).astype(op[0].info.data_type.dtype), op.inputs[0].format)


def _fill(op: Operator) -> Value:
    shape, value = op.numbers(0, "shape"), op.aside("Reshape").reshape(op[1], ())
    return Value(op.layer(ann.BroadcastToDescriptor(broadcast_to_shape=shape), value), op.inputs[1].format)


TRANSLATIONS: dict[str, Translation] = {
    "Const": _const,
    "ConvertTensor": _convert_tensor,
    "ExpandDims": lambda op: _unsqueeze(op, op.numbers(1, "axis") if op.has(1) else (op.options.integer(2),)),
    "Fill": _fill,
    "Flatten": _flatten,
    "Identity": lambda op: op[0],
    "Range": _range,
    "Rank": lambda op: folded(np.array(len(op[0].shape), "i4"), op.default_format),
    "Reshape": _reshape,
    "Shape": _shape,
    "Size": lambda op: folded(np.array(op[0].info.num_elements, "i4"), op.default_format),
    "Squeeze": _squeeze,
    "Unsqueeze": lambda op: _unsqueeze(op, _listed_axes(op)),
}

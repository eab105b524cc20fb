"""The reductions, Softmax, and the other operators that work along an axis."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.activation import ActivationFunction
from armnn_py.layers.softmax import SoftmaxLike
from armnn_py.models.importers.onnx.operator import Operator, Translation, distinct_axes
from armnn_py.models.importers.onnx.steps import compared, counting_along, taken
from armnn_py.models.importers.onnx.values import Value, as_tensor

_OF_BOOLEANS = {"Max": ann.ReduceOperation.Any, "Min": ann.ReduceOperation.All}


def _axes(op: Operator) -> tuple[tuple[int, ...], bool]:
    """Those to reduce, and whether they are kept."""
    rank, otherwise_none = len(op.shape()), op.attribute("noop_with_empty_axes")
    axes = distinct_axes(op.numbers(1, "axes"), rank) or range(0 if otherwise_none else rank)
    return tuple(axes), bool(op.attribute("keepdims"))


def _reduce(operation: str, function: Callable[..., Any], op: Operator) -> Value:
    x, (axes, keep) = op.value(0), _axes(op)
    if not isinstance(x, Tensor) and x.dtype in (np.int64, np.float64) and (x.size or operation in ("Sum", "Prod")):
        return np.asarray(function(x, axes, keepdims=keep)).astype(x.dtype)
    if op.dtype() == np.bool_ and operation in _OF_BOOLEANS:
        return op.reduce(op[0], _OF_BOOLEANS[operation], axes, keep)
    is_whole = operation != "Mean" and op.dtype() in (np.int32, np.int64)
    x = op[0] if operation in ("Max", "Min") or is_whole else op.floats()
    return op.reduce(x, ann.ReduceOperation(operation), axes, keep)


def _sum_between(before: str | None, after: str | None, whole: str | None, op: Operator) -> Tensor:
    """In float32, since a square or a sum may overflow a narrower type where the result does not."""
    x, (axes, keep) = op.aside("Cast").cast(op.floats(), DataType.Float32), _axes(op)
    x = op.aside(before).activation(x, ActivationFunction(before)) if before else x
    x = op.reduce(x, ann.ReduceOperation.Sum, axes, keep)
    x = op.extra(ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation(after)), x) if after else x
    x = op.aside("Cast").cast(x, op[0].info.data_type)
    if whole and axes:
        operation = ann.ReduceOperation(whole)
        op.offer(x, ann.ReduceDescriptor(reduce_operation=operation, v_axis=tuple(sorted(axes)), keep_dims=keep), 0)
    return x


def _arg(function: str, op: Operator) -> Tensor:
    x, axis, keep = op[0], op.axis(), bool(op.attribute("keepdims"))
    if not op.attribute("select_last_index"):
        return op.arg_min_max(x, function, axis, DataType.Signed64, keep)
    backward = np.arange(x.shape[axis])[::-1]
    found = op.arg_min_max(taken(op.aside("Reverse"), x, axis, backward), function, axis, DataType.Signed32, keep)
    return op.extra(ann.GatherDescriptor(), as_tensor(backward), found)


def _cumulative_sum(op: Operator) -> Tensor:
    exclusive, reverse = bool(op.attribute("exclusive")), bool(op.attribute("reverse"))
    return op.layer(ann.CumSumDescriptor(axis=op.array(1, "axis").item(), exclusive=exclusive, reverse=reverse), op[0])


def _top_k(op: Operator) -> Sequence[Tensor]:
    op.ignore("sorted")  # any order will do without it, so a fixed one keeps runs comparable
    count = op.array(1, "k").item() if op.has(1) else op.attribute("k")
    descriptor = ann.TopKDescriptor(k=count, axis=op.axis(), largest=bool(op.attribute("largest", 1)), stable=True)
    return op.builder.add_several(op.name, descriptor, [op[0]], [op[0].info, TensorInfo((), DataType.Signed64)])


def viewed_as(op: Operator, shape: Sequence[int], descriptor: Descriptor, *others: Tensor) -> Tensor:
    """A layer on the first input under another shape. The result gets the input's own."""
    result = op.layer(descriptor, op.aside("Flatten").reshape(op.floats(), shape), *others)
    return op.aside("Reshape").reshape(result, op.shape())


def _rows(op: Operator) -> tuple[Sequence[int], int]:
    """A shape for the input, and the axis. Before opset 13, all the axes from the given one on count as one."""
    shape, axis = op.shape(), op.axis()
    return shape if op.opset >= 13 or prod(shape[axis + 1 :]) == 1 else (*shape[:axis], prod(shape[axis:])), axis


def _softmax(kind: type[SoftmaxLike], op: Operator) -> Tensor:
    shape, axis = _rows(op)
    return viewed_as(op, shape, kind(axis=axis))


def _hardmax(op: Operator) -> Tensor:
    shape, axis = _rows(op)
    best = op.aside("ArgMax").arg_min_max(
        op.aside("Flatten").reshape(op.floats(), shape), "Max", axis, DataType.Signed32, keep=True
    )
    is_best = compared(op.aside("Equal"), "Equal", best, counting_along(axis, len(shape), shape[axis]))
    return op.aside("Reshape").reshape(op.cast(is_best, op[0].info.data_type), op.shape())


TRANSLATIONS: dict[str, Translation] = {
    **{
        f"Reduce{name}": partial(_reduce, name, getattr(np, name.lower()))
        for name in ("Max", "Mean", "Min", "Prod", "Sum")
    },
    "ReduceL1": partial(_sum_between, "Abs", None, "L1"),
    "ReduceL2": partial(_sum_between, "Square", "Sqrt", "L2"),
    "ReduceLogSum": partial(_sum_between, None, "Log", None),
    "ReduceLogSumExp": lambda op: op.reduce(op.floats(), ann.ReduceOperation.LogSumExp, *_axes(op)),
    "ReduceSumSquare": partial(_sum_between, "Square", None, "SumSquare"),
    "ArgMax": partial(_arg, "Max"),
    "ArgMin": partial(_arg, "Min"),
    "CumSum": _cumulative_sum,
    "TopK": _top_k,
    "Hardmax": _hardmax,
    "LogSoftmax": partial(_softmax, ann.LogSoftmaxDescriptor),
    "Softmax": partial(_softmax, ann.SoftmaxDescriptor),
}

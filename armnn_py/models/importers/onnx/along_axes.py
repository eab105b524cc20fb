"""The reductions, the normalisations and Softmax."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.layers.activation import ActivationFunction
from armnn_py.layers.softmax import SoftmaxLike
from armnn_py.models.importers.onnx.operator import Operator, Translation, arithmetic, distinct_axes, unsupported
from armnn_py.models.importers.onnx.values import Value

_OF_BOOLEANS = {"Max": ann.ReduceOperation.Any, "Min": ann.ReduceOperation.All}


def _axes(op: Operator) -> tuple[tuple[int, ...], bool]:
    """Those to reduce, and whether they are kept."""
    rank, otherwise_none = len(op.shape()), op.attribute("noop_with_empty_axes")
    axes = distinct_axes(op.numbers(1, "axes"), rank) or range(0 if otherwise_none else rank)
    return tuple(axes), bool(op.attribute("keepdims"))


def _reduce(operation: str, function: Callable[..., Any], op: Operator) -> Value:
    x, (axes, keep) = op.value(0), _axes(op)
    if not isinstance(x, Tensor) and x.dtype in (np.int64, np.float64):
        return np.asarray(function(x, axes, keepdims=keep)).astype(x.dtype)
    if op.dtype() == np.bool_ and operation in _OF_BOOLEANS:
        return op.reduce(op[0], _OF_BOOLEANS[operation], axes, keep)
    is_whole = operation != "Mean" and op.dtype() in (np.int32, np.int64)
    x = op[0] if operation in ("Max", "Min") or is_whole else op.floats()
    return op.reduce(x, ann.ReduceOperation(operation), axes, keep)


def _sum_between(before: str | None, after: str | None, op: Operator) -> Tensor:
    """In float32, since a square or a sum may overflow a narrower type where the result does not."""
    x, (axes, keep) = op.aside("Cast").cast(op.floats(), DataType.Float32), _axes(op)
    x = op.aside(before).activation(x, ActivationFunction(before)) if before else x
    x = op.reduce(x, ann.ReduceOperation.Sum, axes, keep)
    x = op.extra(ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation(after)), x) if after else x
    return op.aside("Cast").cast(x, op[0].info.data_type)


def _arg(function: str, op: Operator) -> Tensor:
    return op.arg_min_max(op[0], function, op.axis(), DataType.Signed64, bool(op.attribute("keepdims")))


def _viewed_as(op: Operator, shape: Sequence[int], descriptor: Descriptor, *others: Tensor) -> Tensor:
    """A layer on the first input under another shape. The result gets the input's own."""
    result = op.layer(descriptor, op.aside("Flatten").reshape(op.floats(), shape), *others)
    return op.aside("Reshape").reshape(result, op.shape())


def _softmax(kind: type[SoftmaxLike], op: Operator) -> Tensor:
    """Before opset 13, all the axes from the given one on count as one."""
    shape, axis = op.shape(), op.axis()
    joined = shape if op.opset >= 13 or prod(shape[axis + 1 :]) == 1 else (*shape[:axis], -1)
    return _viewed_as(op, joined, kind(axis=axis))


def _planes(op: Operator) -> Sequence[int]:
    shape = op.shape()
    if len(shape) < 2:
        raise InvalidArgumentError("its input needs a batch and channels")
    return shape if len(shape) == 4 else (*shape[:2], 1, -1)


def _batch_normalization(op: Operator) -> Tensor:
    op.ignore("momentum")
    op.choice("spatial", 1)
    if op.attribute("training_mode") or any(op.node.output[1:]):
        raise InvalidArgumentError("training_mode is not supported")
    descriptor = ann.BatchNormalizationDescriptor(eps=op.attribute("epsilon"))
    return _viewed_as(op, _planes(op), descriptor, op[3], op[4], op[2], op[1])


def _standardized(op: Operator, planes: Sequence[int], parameter_shape: Sequence[int] | None = None) -> Tensor:
    """Our InstanceNormalization has one gamma and one beta, so the model's follow as layers of their own."""
    x = _viewed_as(op, planes, ann.InstanceNormalizationDescriptor(eps=op.attribute("epsilon")))
    for position, operation in (1, "Mul"), (2, "Add"):
        if op.has(position):
            parameter = op.aside("Reshape").reshape(op[position], parameter_shape or op.shape(position))
            x = arithmetic(op.aside(operation), operation, x, parameter)
    return x


def _per_channel(op: Operator) -> Sequence[int]:
    return (_planes(op)[1], *[1] * (len(op.shape()) - 2))


def _group_normalization(op: Operator) -> Tensor:
    (batch, channels, *_), groups = _planes(op), op.attribute("num_groups")
    if op.opset < 21:
        raise InvalidArgumentError("its deprecated form before opset 21 is not supported")
    if groups < 1 or channels % groups:
        raise InvalidArgumentError(f"its channels cannot form {groups} groups")
    return _standardized(op, (batch, groups, 1, -1), _per_channel(op))


def _local_response(op: Operator) -> Tensor:
    if (size := op.attribute("size")) % 2 == 0:  # the layer's window reaches equally far to either side
        raise unsupported("the even size", size)
    k, alpha, beta = map(op.attribute, ("bias", "alpha", "beta"))
    return _viewed_as(op, _planes(op), ann.NormalizationDescriptor(norm_size=size, k=k, alpha=alpha / size, beta=beta))


TRANSLATIONS: dict[str, Translation] = {
    **{
        f"Reduce{name}": partial(_reduce, name, getattr(np, name.lower()))
        for name in ("Max", "Mean", "Min", "Prod", "Sum")
    },
    "ReduceL1": partial(_sum_between, "Abs", None),
    "ReduceL2": partial(_sum_between, "Square", "Sqrt"),
    "ReduceLogSum": partial(_sum_between, None, "Log"),
    "ReduceLogSumExp": lambda op: op.reduce(op.floats(), ann.ReduceOperation.LogSumExp, *_axes(op)),
    "ReduceSumSquare": partial(_sum_between, "Square", None),
    "ArgMax": partial(_arg, "Max"),
    "ArgMin": partial(_arg, "Min"),
    "LogSoftmax": partial(_softmax, ann.LogSoftmaxDescriptor),
    "Softmax": partial(_softmax, ann.SoftmaxDescriptor),
    "BatchNormalization": _batch_normalization,
    "GroupNormalization": _group_normalization,
    "InstanceNormalization": lambda op: _standardized(op, _planes(op), _per_channel(op)),
    "LayerNormalization": lambda op: _standardized(op, (1, prod(op.shape()[: op.axis()]), 1, -1)),
    "LRN": _local_response,
}

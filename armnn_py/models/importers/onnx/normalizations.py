"""The normalisations."""

from collections.abc import Sequence
from math import prod

import armnn_py as ann
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.models.importers.onnx.along_axes import viewed_as
from armnn_py.models.importers.onnx.operator import Operator, Translation, unsupported
from armnn_py.models.importers.onnx.steps import activated, arithmetic, as_float32, compared, step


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
    return viewed_as(op, _planes(op), descriptor, op[3], op[4], op[2], op[1])


def _standardized(op: Operator, planes: Sequence[int], parameter_shape: Sequence[int] | None = None) -> Tensor:
    """Our InstanceNormalization has one gamma and one beta, so the model's follow as layers of their own."""
    x = viewed_as(op, planes, ann.InstanceNormalizationDescriptor(eps=op.attribute("epsilon")))
    for position, operation in (1, "Mul"), (2, "Add"):
        if op.has(position):
            parameter = op.aside("Reshape").reshape(op[position], parameter_shape or op.shape(position))
            x = step(op, operation, x, parameter)
    return x


def _per_channel(op: Operator) -> Sequence[int]:
    return (_planes(op)[1], *[1] * (len(op.shape()) - 2))


def _group_normalization(op: Operator) -> Tensor:
    (batch, channels, *_), groups = _planes(op), op.attribute("num_groups")
    if op.opset < 21:
        raise InvalidArgumentError("its deprecated form before opset 21 is not supported")
    if groups < 1 or channels % groups:
        raise InvalidArgumentError(f"its channels cannot form {groups} groups")
    y = _standardized(op, (batch, groups, 1, -1), _per_channel(op))
    return op.offer(y, ann.GroupNormalizationDescriptor(num_groups=groups, epsilon=op.attribute("epsilon")), 0, 1, 2)


def _layer_normalization(op: Operator) -> list[Tensor]:
    axis, epsilon = op.axis(), op.attribute("epsilon")
    y = _standardized(op, (1, prod(op.shape()[:axis]), 1, -1))
    op.offer(y, ann.LayerNormalizationDescriptor(axis=axis, epsilon=epsilon), *filter(op.has, range(3)))
    if not any(op.node.output[1:]):
        return [y]
    x, axes = as_float32(op, op[0]), range(axis, len(op.shape()))
    mean = op.aside("Mean").reduce(x, ann.ReduceOperation.Mean, axes, keep=True)
    variance = op.aside("Variance").reduce(step(op, "SqDiff", x, mean), ann.ReduceOperation.Mean, axes, keep=True)
    inverse_root = ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation.Rsqrt)
    return [y, mean, op.aside("InvStdDev").layer(inverse_root, step(op, "Add", variance, epsilon))]


def _lp_normalization(op: Operator) -> Tensor:
    """Zeros stay zeros. In float32, where the squares of a narrower type do not overflow."""
    x, is_euclidean = as_float32(op, op.floats()), op.choice("p", 2, 1) == 2
    terms = activated(op, "Square" if is_euclidean else "Abs", x)
    norm = op.aside("Sum").reduce(terms, ann.ReduceOperation.Sum, [op.axis()], keep=True)
    norm = activated(op, "Sqrt", norm) if is_euclidean else norm
    divisor = step(op, "Add", norm, as_float32(op, compared(op.aside("Equal"), "Equal", norm, 0)))
    return op.aside("Cast").cast(arithmetic(op, "Div", x, divisor), op[0].info.data_type)


def _local_response(op: Operator) -> Tensor:
    if (size := op.attribute("size")) % 2 == 0:  # the layer's window reaches equally far to either side
        raise unsupported("the even size", size)
    k, alpha, beta = map(op.attribute, ("bias", "alpha", "beta"))
    return viewed_as(op, _planes(op), ann.NormalizationDescriptor(norm_size=size, k=k, alpha=alpha / size, beta=beta))


TRANSLATIONS: dict[str, Translation] = {
    "BatchNormalization": _batch_normalization,
    "GroupNormalization": _group_normalization,
    "InstanceNormalization": lambda op: _standardized(op, _planes(op), _per_channel(op)),
    "LayerNormalization": _layer_normalization,
    "LpNormalization": _lp_normalization,
    "LRN": _local_response,
}

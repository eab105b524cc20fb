"""Reductions, normalizations, and the operators with a parameter for each channel."""

from collections.abc import Sequence
from functools import partial, reduce
from math import prod

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import DataLayout, DataType
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.importers.lowering import from_front, known_values
from armnn_py.models.importers.mnn.elementwise import arithmetic
from armnn_py.models.importers.mnn.operator import Format, Operator, Translation, refuse_external, refuse_if, stored

_REDUCTIONS = {0: "Sum", 3: "Mean", 4: "Max", 5: "Min", 6: "Prod"}


def _per_channel(op: Operator, field: int, what: str) -> Tensor:
    shape = op.image(2, 3, 4, 5).shape
    return stored(op.options.array(field, "f4"), (shape[1], *[1] * len(shape[2:])), what)


def _scale(op: Operator) -> Tensor:
    refuse_external(op.options, 3)
    scaled = arithmetic("Mul", op, op[0], _per_channel(op, 1, "scale"))
    return arithmetic("Add", op.aside("Add"), scaled, _per_channel(op, 2, "bias")) if op.options.has(2) else scaled


def _prelu(op: Operator) -> Tensor:
    shared = op.options.integer(0) == 1
    slope = stored(op.options.array(1, "f4"), [1], "slope") if shared else _per_channel(op, 1, "slope")
    return op.layer(ann.PreluDescriptor(), op[0], slope)


def _batch_norm(op: Operator) -> Tensor:
    x, options = op.image(4), op.options
    refuse_if(op.has(1), "the form whose statistics are inputs")
    refuse_if(options.has(5) or options.has(6), "the form with Adata and Bdata")
    fields = {"mean": 2, "variance": 3, "bias": 4, "slope": 1}
    statistics = (stored(options.array(field, "f4"), x.shape[1:2], what) for what, field in fields.items())
    return op.layer(ann.BatchNormalizationDescriptor(eps=options.real(7, 1e-3)), x, *statistics)


def _local_response(op: Operator) -> Tensor:
    options, size = op.options, op.options.integer(1)
    refuse_if(options.integer(0), "a region within a channel")
    refuse_if(size % 2 == 0, "a window of even size")
    alpha, beta, k = options.real(2) / size, options.real(3), options.real(4, 1)
    return op.layer(ann.NormalizationDescriptor(norm_size=size, alpha=alpha, beta=beta, k=k), op.image(4))


def _layer_norm(op: Operator) -> Tensor:
    options, rank = op.options, len(op[0].shape)
    refuse_external(options, 5)
    refuse_if(Format.NC4HW4 in (op.inputs[0].format, op.default_format), "an NC4HW4 input")
    axes, groups = [from_front(axis, rank) for axis in options.integers(0)], options.integer(4, 1)
    if groups > 1:
        refuse_if(axes and axes[-1] != rank - 1, f"grouping with the axes {axes}")
        axes = list(range(1, rank))
    refuse_if(not axes or axes != list(range(axes[0], axes[-1] + 1)), f"the list of axes {axes!s:.60}")

    shape, start, stop = op[0].shape, axes[0], axes[-1] + 1
    is_plain, is_affine = groups <= 1 and stop == rank, options.has(2) and options.has(3)

    def parameters(*extents: int) -> list[Tensor]:
        return [stored(options.array(field, "f4"), extents, "gamma or beta") for field in (2, 3) if is_affine]

    if options.flag(6):
        refuse_if(not is_plain, "useRMSNorm with groups, or on other axes than the last,")
        return _rms_norm(op, start, *parameters(*shape[start:]))

    # Each run that is normalized becomes a plane of InstanceNormalization, with the axes after it as the channels.
    length, channels = prod(shape[start:stop]) // max(groups, 1), prod(shape[stop:])
    planes = op.aside("Planes").reshape(op[0], (prod(shape[:start]) * max(groups, 1), 1, length, channels))
    result = op.layer(ann.InstanceNormalizationDescriptor(eps=options.real(1), data_layout=DataLayout.NHWC), planes)
    if is_affine:
        gamma, beta = parameters(length, 1)
        result = arithmetic("Add", op.aside("Add"), arithmetic("Mul", op.aside("Mul"), result, gamma), beta)
    result = op.aside("Reshape").reshape(result, shape)
    if is_plain:
        affine = parameters(*shape[start:]) or [constant(np.ones(shape[start:], "f4"))]
        op.builder.offer(
            result, (ann.LayerNormalizationDescriptor(axis=start, epsilon=options.real(1)), (op[0], *affine))
        )
    return result


def _rms_norm(op: Operator, axis: int, gamma: Tensor | None = None, beta: Tensor | None = None) -> Tensor:
    x, epsilon, scales = op[0], op.options.real(1), [gamma] if gamma else []
    squares = op.aside("Square").activation(x, ann.ActivationFunction.Square)
    means = op.aside("Mean").reduce(squares, ann.ReduceOperation.Mean, range(axis, len(x.shape)), keep=True)
    guarded = arithmetic("Add", op.aside("Epsilon"), means, constant(np.array(epsilon, "f4")))
    factors = [op.extra(ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation.Rsqrt), guarded), *scales]
    result = arithmetic("Mul", op, reduce(partial(arithmetic, "Mul", op.aside("Mul")), factors[:-1], x), factors[-1])
    op.builder.offer(result, (ann.RmsNormalizationDescriptor(axis=axis, epsilon=epsilon), (x, *scales)))
    if not (beta and known_values(beta, "beta").any()):
        return result
    op.builder.free_name_of(result)
    return arithmetic("Add", op, result, beta)


def _cum_sum(op: Operator) -> Tensor:
    axis, exclusive, reverse = op.numbers(1, "axis")[0], op.options.flag(0), op.options.flag(1)
    return op.layer(ann.CumSumDescriptor(axis=axis, exclusive=exclusive, reverse=reverse), op[0])


def _top_k(op: Operator) -> Sequence[Tensor]:
    """MNN sorts whatever the file says, and breaks ties in no set way."""
    axis = op.numbers(2, "axis")[0] if op.has(2) else -1
    descriptor = ann.TopKDescriptor(k=op.numbers(1, "k")[0], axis=axis, largest=op.options.flag(2, True))
    return op.builder.add_several(op.name, descriptor, [op[0]], [op[0].info, TensorInfo((), DataType.Signed32)])


def _reduction(op: Operator) -> Tensor:
    number, axes = op.options.byte(0), op.numbers(1, "axes") if op.has(1) else op.options.integers(1)
    refuse_if(number not in _REDUCTIONS, f"reduction number {number}")
    refuse_if(op.has(1) and not axes, "an empty list of axes")
    return op.reduce(
        op[0], ann.ReduceOperation(_REDUCTIONS[number]), axes or range(len(op[0].shape)), op.options.flag(3)
    )


def _arg(function: str, op: Operator) -> Tensor:
    refuse_if(op.inputs[0].format is Format.NC4HW4, "Caffe's form, on an NC4HW4 input,")
    return op.arg_min_max(op[0], function, op.options.integer(2), DataType.Signed32)


TRANSLATIONS: dict[str, Translation] = {
    "ArgMax": partial(_arg, "Max"),
    "ArgMin": partial(_arg, "Min"),
    "BatchNorm": _batch_norm,
    "CumSum": _cum_sum,
    "LRN": _local_response,
    "LayerNorm": _layer_norm,
    "PReLU": _prelu,
    "Reduction": _reduction,
    "Scale": _scale,
    "Softmax": lambda op: op.layer(ann.SoftmaxDescriptor(axis=op.options.integer(0)), op[0]),
    "TopKV2": _top_k,
}

"""Reductions, normalizations, and the operators with a parameter for each channel."""

from functools import partial
from math import prod

import armnn_py as ann
from armnn_py.core.data_types import DataLayout, DataType
from armnn_py.core.graph import Tensor
from armnn_py.models.importers.lowering import from_front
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
    refuse_if(options.flag(6), "useRMSNorm")
    axes, groups = [from_front(axis, rank) for axis in options.integers(0)], options.integer(4, 1)
    if groups > 1:
        refuse_if(axes and axes[-1] != rank - 1, f"grouping with the axes {axes}")
        axes = list(range(1, rank))
    refuse_if(not axes or axes != list(range(axes[0], axes[-1] + 1)), f"the list of axes {axes!s:.60}")

    # Each run that is normalized becomes a plane of InstanceNormalization, with the axes after it as the channels.
    shape, start, stop = op[0].shape, axes[0], axes[-1] + 1
    length, channels = prod(shape[start:stop]) // max(groups, 1), prod(shape[stop:])
    planes = op.aside("Planes").reshape(op[0], (prod(shape[:start]) * max(groups, 1), 1, length, channels))
    result = op.layer(ann.InstanceNormalizationDescriptor(eps=options.real(1), data_layout=DataLayout.NHWC), planes)
    if options.has(2) and options.has(3):
        gamma, beta = (stored(options.array(field, "f4"), (length, 1), "gamma or beta") for field in (2, 3))
        result = arithmetic("Add", op.aside("Add"), arithmetic("Mul", op.aside("Mul"), result, gamma), beta)
    return op.aside("Reshape").reshape(result, shape)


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
    "LRN": _local_response,
    "LayerNorm": _layer_norm,
    "PReLU": _prelu,
    "Reduction": _reduction,
    "Scale": _scale,
    "Softmax": lambda op: op.layer(ann.SoftmaxDescriptor(axis=op.options.integer(0)), op[0]),
}

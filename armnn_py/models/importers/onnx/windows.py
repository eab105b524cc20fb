"""The convolutions and the poolings. One spatial axis is treated as two, with a height of 1."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod, sqrt
from typing import Any, NamedTuple

import armnn_py as ann
from armnn_py.core.data_types import DataLayout, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.pooling import OutputShapeRounding, PaddingMethod, PoolingAlgorithm
from armnn_py.models.importers.onnx.operator import Operator, Translation, unsupported

_AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


class _Geometry(NamedTuple):
    """Each field has an entry for each spatial axis."""

    window: Shape
    strides: Shape
    before: Shape
    after: Shape
    dilations: Shape

    def sharing(self, totals: list[int], odd_one_after: bool) -> "_Geometry":
        smaller, larger = tuple(total // 2 for total in totals), tuple(total - total // 2 for total in totals)
        return self._replace(before=smaller if odd_one_after else larger, after=larger if odd_one_after else smaller)


def _per_axis(op: Operator, name: str, values: Shape, least: int) -> Shape:
    """`least` is also the default, and the entry for an added height."""
    count = len(op.shape()) - 2
    if not 1 <= count <= 3:
        raise InvalidArgumentError(f"an input of rank {count + 2} is not supported")
    if len(values := values or (least,) * count) != count or min(values) < least:
        raise InvalidArgumentError(f"its {name} must have an entry of at least {least} for each of {count} axes")
    return (least, *values) if count == 1 else values


def _listed(op: Operator, name: str, least: int) -> Shape:
    return _per_axis(op, name, tuple(op.attribute(name, ())), least)


def _with_height(op: Operator, x: Tensor) -> Tensor:
    return op.aside("Unsqueeze").reshape(x, (*x.shape[:2], 1, x.shape[2])) if len(x.shape) == 3 else x


def _without_height(op: Operator, y: Tensor) -> Tensor:
    return op.aside("Squeeze").reshape(y, (*y.shape[:2], y.shape[3])) if len(op.shape()) == 3 else y


def _stated_geometry(op: Operator, window: Shape) -> _Geometry:
    pads, count = tuple(op.attribute("pads", ())), len(op.shape()) - 2
    if tuple(op.attribute("kernel_shape", window)) != window:
        raise InvalidArgumentError(f"its kernel_shape is not that of its weights, {list(window)}")
    if op.choice("auto_pad", *_AUTO_PADS) != "NOTSET" and any(pads):
        raise InvalidArgumentError("it has both pads and auto_pad")
    before, after = _per_axis(op, "pads", pads[:count], 0), _per_axis(op, "pads", pads[count:], 0)
    window = _per_axis(op, "kernel_shape", window, 1)
    return _Geometry(window, _listed(op, "strides", 1), before, after, _listed(op, "dilations", 1))


def _geometry(op: Operator, x: Tensor, window: Shape) -> _Geometry:
    stated, auto_pad = _stated_geometry(op, window), op.attribute("auto_pad")
    if not auto_pad.startswith("SAME"):
        return stated
    axes = zip(x.shape[2:], stated.window, stated.strides, stated.dilations, strict=True)
    totals = [(size - 1) * spread - (extent - 1) % stride for extent, size, stride, spread in axes]
    if min(totals) < -1:
        raise InvalidArgumentError(f"its {auto_pad} gives negative pads, which some runtimes crop and others ignore")
    return stated.sharing([max(total, 0) for total in totals], auto_pad == "SAME_UPPER")


def _biases(op: Operator) -> list[Tensor]:
    return [op[2]] if op.has(2) else []


def _groups(op: Operator, *channels: int) -> int:
    groups: int = op.attribute("group")
    if groups < 1 or any(count % groups for count in channels):
        raise InvalidArgumentError(f"its channels cannot form {groups} groups")
    return groups


def convolution(
    op: Operator,
    x: Tensor,
    weights: Tensor,
    biases: Sequence[Tensor],
    like: TensorInfo | None = None,
    label: Callable[[Tensor, int], Tensor] = lambda tensor, axis: tensor,
) -> Tensor:
    """`label` may give the weights and the bias their scales, once it is known which axis has the output channels."""
    window, x, weights = weights.shape[2:], _with_height(op, x), _with_height(op, weights)
    (_, *fields), groups = _geometry(op, x, window), _groups(op, x.shape[1], weights.shape[0])
    biases = [label(each, 0) for each in biases]
    if len(x.shape) == 5:
        volumes = ann.Convolution3dDescriptor.from_axes(
            *fields, data_layout=DataLayout.NCDHW, bias_enabled=bool(biases)
        )
        return _convolution_3d(
            op, volumes, groups, x, op.aside("Transpose").transpose(weights, (2, 3, 4, 1, 0)), *biases
        )
    if groups == x.shape[1] > 1:
        depthwise = ann.DepthwiseConvolution2dDescriptor.from_axes(*fields, bias_enabled=bool(biases))
        weights = label(op.aside("Transpose").transpose(weights, (1, 2, 3, 0)), 3)
        return _without_height(op, op.layer(depthwise, x, weights, *biases, like=like))
    descriptor = ann.Convolution2dDescriptor.from_axes(*fields, bias_enabled=bool(biases))
    return _without_height(
        op, op.in_groups(descriptor, DataLayout.NCHW, groups, x, label(weights, 0), *biases, like=like)
    )


def _convolution_3d(op: Operator, descriptor: ann.Convolution3dDescriptor, groups: int, *inputs: Tensor) -> Tensor:
    """Its weights have the output channels last, which `in_groups` does not expect."""
    if groups == 1:
        return op.layer(descriptor, *inputs)
    parts = [
        op.aside("Splitter").split(each, axis, [each.shape[axis] // groups] * groups)
        for each, axis in zip(inputs, (1, 4, 0), strict=False)
    ]
    operands = enumerate(zip(*parts, strict=True))
    return op.concat([op.aside(f"group{n}").layer(descriptor, *each) for n, each in operands], 1)


def _transposed_convolution(op: Operator) -> Tensor:
    x, weights = _with_height(op, op.floats()), _with_height(op, op[1])
    geometry, groups = _stated_geometry(op, op.shape(1)[2:]), _groups(op, x.shape[1], weights.shape[0])
    if len(x.shape) == 5:
        raise InvalidArgumentError("three spatial axes are not supported")
    if max(geometry.dilations) > 1:
        raise unsupported("dilations", op.attribute("dilations"))
    geometry, extents = _cropping(op, x, geometry)

    inputs, outputs, *window = weights.shape  # the outputs are those of one group
    prepare = op.aside("Weights")
    weights = prepare.transpose(prepare.reshape(weights, (groups, -1, outputs, *window)), (0, 2, 1, 3, 4))
    weights = prepare.reshape(weights, (groups * outputs, inputs // groups, *window))
    descriptor = ann.TransposeConvolution2dDescriptor.from_axes(
        geometry.strides, geometry.before, geometry.after,
        bias_enabled=op.has(2), output_shape_enabled=True, output_shape=(x.shape[0], outputs, *extents),
    )  # fmt: skip
    return _without_height(op, op.in_groups(descriptor, DataLayout.NCHW, groups, x, weights, *_biases(op)))


def _cropping(op: Operator, x: Tensor, geometry: _Geometry) -> tuple[_Geometry, Shape]:
    """A transposed convolution's pads, and its output's height and width."""
    auto_pad = op.attribute("auto_pad")
    axes = zip(x.shape[2:], geometry.strides, geometry.window, _listed(op, "output_padding", 0), strict=True)
    whole = [(extent - 1) * stride + size + extra for extent, stride, size, extra in axes]
    if op.attribute("output_shape"):
        extents, least = _listed(op, "output_shape", 1), -1  # one more at the end is as good as output_padding
    elif auto_pad.startswith("SAME"):
        extents, least = tuple(map(prod, zip(x.shape[2:], geometry.strides, strict=True))), 0
    else:
        return geometry, tuple(n - a - b for n, a, b in zip(whole, geometry.before, geometry.after, strict=True))
    if min(totals := [full - extent for full, extent in zip(whole, extents, strict=True)]) < least:
        raise InvalidArgumentError("its auto_pad or output_shape gives negative pads")
    return geometry.sharing([max(total, 0) for total in totals], auto_pad == "SAME_UPPER"), extents


def _pooled(op: Operator, algorithm: PoolingAlgorithm, x: Tensor, geometry: _Geometry, **fields: Any) -> Tensor:
    kind = ann.Pooling3dDescriptor if len(x.shape) == 5 else ann.Pooling2dDescriptor
    y = op.layer(kind.from_axes(*geometry[:4], pool_type=algorithm, **fields), x)
    if algorithm is PoolingAlgorithm.L2:  # ours is the root of the mean square, and ONNX's of the sum
        op.choice("p", 2)
        y = op.aside("Linear").activation(y, ann.ActivationFunction.Linear, sqrt(prod(geometry.window)))
    return _without_height(op, y)


def _pooling(algorithm: PoolingAlgorithm, op: Operator) -> Tensor:
    x = _with_height(op, op[0] if algorithm is PoolingAlgorithm.Max else op.floats())
    geometry = _geometry(op, x, tuple(op.attribute("kernel_shape")))
    op.ignore("storage_order")  # it is for the indices
    if max(geometry.dilations) > 1:
        raise unsupported("dilations", op.attribute("dilations"))
    axes = list(zip(x.shape[2:], *geometry[:4], strict=True))
    # Otherwise a window could lie wholly in the padding, where the layer drops it or gives 0.
    if any(max(before, after) >= size for _, size, _, before, after in axes):
        raise InvalidArgumentError("its pads must be smaller than its kernel_shape")

    overhangs = [_overhang(*each) if op.attribute("ceil_mode") else 0 for each in axes]
    if any(overhangs) and op.attribute("auto_pad") == "VALID":
        raise InvalidArgumentError("runtimes disagree on the output's shape for ceil_mode with auto_pad VALID")
    if algorithm is PoolingAlgorithm.L2:  # as padding, the overhang leaves every window the same divisor
        padded = geometry._replace(after=tuple(map(sum, zip(geometry.after, overhangs, strict=True))))
        return _pooled(op, algorithm, x, padded, padding_method=PaddingMethod.IgnoreValue)
    return _pooled(
        op, algorithm, x, geometry,
        output_shape_rounding=OutputShapeRounding.Ceiling if any(overhangs) else OutputShapeRounding.Floor,
        padding_method=PaddingMethod.IgnoreValue if op.attribute("count_include_pad") else PaddingMethod.Exclude,
    )  # fmt: skip


def _overhang(extent: int, size: int, stride: int, before: int, after: int) -> int:
    """How far ceil_mode's extra window reaches past the padding. One that starts past the input is dropped."""
    overhang = (size - before - extent - after) % stride
    return overhang if after + overhang < size else 0


def _global_pooling(algorithm: PoolingAlgorithm, op: Operator) -> Tensor:
    x = _with_height(op, op.floats())
    ones, zeros = _per_axis(op, "strides", (), 1), _per_axis(op, "pads", (), 0)
    return _pooled(op, algorithm, x, _Geometry(x.shape[2:], ones, zeros, zeros, ones))


_POOLS = {"AveragePool": PoolingAlgorithm.Average, "LpPool": PoolingAlgorithm.L2, "MaxPool": PoolingAlgorithm.Max}
TRANSLATIONS: dict[str, Translation] = {
    "Conv": lambda op: convolution(op, op.floats(), op[1], _biases(op)),
    "ConvTranspose": _transposed_convolution,
    **{name: partial(_pooling, algorithm) for name, algorithm in _POOLS.items()},
    **{f"Global{name}": partial(_global_pooling, algorithm) for name, algorithm in _POOLS.items()},
}

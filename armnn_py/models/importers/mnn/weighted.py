"""Convolutions and matrix products."""

from functools import partial
from math import prod

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import Array, DataLayout, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.models.importers.flatbuffer import Table
from armnn_py.models.importers.lowering import known_values, same_padding
from armnn_py.models.importers.mnn.compression import scaled_weights
from armnn_py.models.importers.mnn.operator import (
    Operator,
    Translation,
    check_count,
    refuse_external,
    refuse_if,
    stored,
)
from armnn_py.models.importers.scaled_weights import ScaledWeights

_NCHW = DataLayout.NCHW
_EXPLICIT, _VALID, _SAME = range(3)
_FLOAT16_WEIGHTS = 3
_COMPRESSED = "quantization or compression of the weights"


class _Common:
    """Convolution2DCommon, with each pair as height and width. The file lists the widths first."""

    def __init__(self, table: Table) -> None:
        self.window, self.strides, self.dilations = ((table.integer(x + 1, 1), table.integer(x, 1)) for x in (2, 4, 6))
        self.pad_mode, self.groups, self.outputs = table.byte(8), table.integer(9, 1), table.integer(10)
        self.relu, self.relu6 = table.flag(12), table.flag(13)
        pads = table.integers(14) or (table.integer(1), table.integer(0)) * 2
        self.before, self.after = pads[:2], pads[2:]
        self.output_pads, self.has_output_shape = table.integers(15) or (0, 0), table.flag(16)
        refuse_if(len(pads) != 4 or (self.pad_mode == _VALID and any(pads)), f"the padding {list(pads)!s:.60}")
        refuse_if(self.pad_mode > _SAME, f"pad mode number {self.pad_mode}")
        refuse_if(min(*self.window, *self.strides, *self.dilations) < 1, "a kernel, stride or dilation below 1")

    def pads(self, shape: Shape) -> tuple[Shape, Shape]:
        if self.pad_mode != _SAME:
            return self.before, self.after
        # MNN then pads by a negative amount, and so starts inside the input.
        axes = zip(shape[2:], self.window, self.strides, self.dilations, strict=True)
        skips = any((extent - 1) % stride - (size - 1) * spread > 1 for extent, size, stride, spread in axes)
        refuse_if(skips, "SAME padding with a stride so far beyond the kernel")
        return same_padding(shape, _NCHW, self.window, self.strides, self.dilations)


def _activated(op: Operator, x: Tensor, relu: bool, relu6: bool) -> Tensor:
    if relu6:
        return op.fused_clamp(x, high=6)
    return op.fused_clamp(x) if relu else x


def _parameters(op: Operator, common: _Common) -> tuple[Array, Tensor, ScaledWeights | None]:
    """The flat weights, the bias, and the weights as they are stored if that is with scales."""
    options, scaled = op.options, None
    refuse_external(options, 6)
    weights, bias, compression = options.array(1, "f4"), options.array(2, "f4"), options.table(3)
    refuse_if(options.has(4), _COMPRESSED)
    if compression.integer(2) == _FLOAT16_WEIGHTS:
        weights = compression.array(0, "u1").view("<f2")
    elif compression:
        scaled = scaled_weights(compression, common.outputs)
        weights = known_values(scaled.real(op, op[0].info), "weights")
    if given := [known_values(each, "weights and bias") for each in op.operands[1 : -common.has_output_shape or None]]:
        weights, bias = given[0], given[1] if given[1:] else np.zeros(min(max(common.outputs, 0), given[0].size))
    return weights, stored(bias, [common.outputs], "bias"), None if given else scaled


def _channels_per_group(channels: int, groups: int) -> int:
    if groups < 1 or channels % groups:
        raise InvalidArgumentError(f"its {channels} channels cannot form {groups} groups")
    return channels // groups


def _convolution(depthwise: bool, op: Operator) -> Tensor:
    x, common = op.image(4), _Common(op.options.table(0))
    (flat, bias, scaled), groups = _parameters(op, common), x.shape[1] if depthwise else common.groups
    refuse_if(depthwise and common.outputs != groups, f"making {common.outputs} channels from {groups}")
    weights = stored(flat, (common.outputs, _channels_per_group(x.shape[1], groups), *common.window), "kernel")
    geometry = common.strides, *common.pads(x.shape), common.dilations
    if scaled and groups == 1 and {*x.shape[2:], *common.window} == {1} and not np.any(common.pads(x.shape)):
        # The converter's spelling of a matrix product, and only a product takes block scales.
        product = ann.FullyConnectedDescriptor(bias_enabled=True, transpose_weight_matrix=True)
        rows = op.aside("Flatten").reshape(x, x.shape[:2])
        result = scaled.offer(op, op.layer(product, rows, op.reshape(weights, weights.shape[:2]), bias))
        return op.aside("Reshape").reshape(_activated(op, result, common.relu, common.relu6), (*result.shape, 1, 1))
    if depthwise or groups == x.shape[1] > 1:
        each_alone = ann.DepthwiseConvolution2dDescriptor.from_axes(*geometry, bias_enabled=True)
        result = op.layer(each_alone, x, op.transpose(weights, (1, 2, 3, 0)), bias)
    else:
        descriptor = ann.Convolution2dDescriptor.from_axes(*geometry, bias_enabled=True)
        result = op.in_groups(descriptor, _NCHW, groups, x, weights, bias)
    return _activated(op, result, common.relu, common.relu6)


def _deconvolution(depthwise: bool, op: Operator) -> Tensor:
    x, common = op.image(4), _Common(op.options.table(0))
    refuse_if(common.dilations != (1, 1), "dilation")
    (flat, bias, _), groups = _parameters(op, common), x.shape[1] if depthwise else common.groups
    inputs, outputs = (_channels_per_group(each, groups) for each in (x.shape[1], common.outputs))
    weights = op.transpose(stored(flat, (groups, inputs, outputs, *common.window), "kernel"), (0, 2, 1, 3, 4))
    weights = op.reshape(weights, (common.outputs, inputs, *common.window))

    extents, same = np.array(x.shape[2:]), common.pad_mode == _SAME
    whole = (extents - 1) * common.strides + common.window
    if common.has_output_shape:  # it is in NHWC order
        wanted = np.array(op.numbers(len(op.inputs) - 1, "output shape")[1:3])
    else:
        wanted = extents * common.strides if same else whole - common.before - common.after + common.output_pads[:2]
    before = np.trunc((whole - wanted) / 2).astype(int) if same else np.array(common.before)
    descriptor = ann.TransposeConvolution2dDescriptor.from_axes(
        common.strides, tuple(before.tolist()), tuple(np.maximum(whole - before - wanted, 0).tolist()),
        bias_enabled=True, output_shape_enabled=True, output_shape=(x.shape[0], outputs, *wanted.tolist()),
    )  # fmt: skip
    return _activated(op, op.in_groups(descriptor, _NCHW, groups, x, weights, bias), common.relu, common.relu6)


def _convolution_3d(op: Operator) -> Tensor:
    x, options, common = op.image(5), op.options, op.options.table(0)
    dilations, strides, window, pads = map(common.integers, range(4))
    pad_mode, outputs, groups = common.byte(4), common.integer(6), common.integer(9, 1)
    refuse_external(options, 3)
    refuse_if(op.has(1), "a kernel that is an input")
    refuse_if(pad_mode not in (_EXPLICIT, _VALID) or len(pads) not in (3, 6), "padding that is not listed")
    refuse_if(groups != 1, "grouping")
    weights = op.transpose(stored(options.array(1, "f4"), (outputs, x.shape[1], *window), "kernel"), (2, 3, 4, 1, 0))
    descriptor = ann.Convolution3dDescriptor.from_axes(
        strides, pads[:3], pads[-3:], dilations, data_layout=DataLayout.NCDHW, bias_enabled=True
    )
    result = op.layer(descriptor, x, weights, stored(options.array(2, "f4"), [outputs], "bias"))
    return _activated(op, result, common.flag(7), common.flag(8))


def _im2col(op: Operator) -> Tensor:
    """A row for each channel and tap, and a column for each position. The converter's 3-D convolutions use it."""
    common = _Common(op.options.table(0))
    refuse_if(common.pad_mode == _SAME, "SAME padding")
    x, margins = op.image(4), ((0, 0), (0, 0), *zip(common.before, common.after, strict=True))
    x = op.extra(ann.PadDescriptor(pad_list=margins), x) if np.any(margins) else x
    batch, channels, height, width = x.shape
    axes = list(zip((height, width), common.window, common.strides, common.dilations, strict=True))
    starts = [range(0, extent - (size - 1) * spread, stride) for extent, size, stride, spread in axes]
    refuse_if(not all(starts), "a kernel larger than the padded input")
    check_count((taps := prod(common.window)) * prod(map(len, starts)))
    rows, columns = (
        np.add.outer(np.arange(size) * spread, each) for (_, size, _, spread), each in zip(axes, starts, strict=True)
    )
    places = np.add.outer(rows * width, columns).transpose(0, 2, 1, 3).reshape(taps, -1).astype("i4")
    planes = op.aside("Flatten").reshape(x, (batch, channels, -1))
    patches = op.layer(ann.GatherDescriptor(axis=2), planes, constant(places))
    ordered = op.aside("Transpose").transpose(patches, (1, 2, 0, 3)) if batch > 1 else patches
    return op.aside("Reshape").reshape(ordered, (channels * taps, -1))


def _inner_product(op: Operator) -> Tensor:
    x, options, outputs = op[0], op.options, op.options.integer(0)
    refuse_if(options.has(7), _COMPRESSED)
    refuse_if(options.flag(6), "transpose")
    refuse_if(options.integer(5) not in (0, 1), f"axis {options.integer(5)}")
    weights = stored(options.array(3, "f4"), (outputs, prod(x.shape[1:])), "matrix")
    descriptor = ann.FullyConnectedDescriptor(bias_enabled=True, transpose_weight_matrix=True)
    rows = x if len(x.shape) == 4 else op.aside("Flatten").reshape(x, (x.shape[0], -1))
    result = op.layer(descriptor, rows, weights, stored(options.array(4, "f4"), [outputs], "bias"))
    return op.aside("Reshape").reshape(result, result.shape + (1,) * (len(x.shape) - 2))


def _mat_mul(first_flag: int, op: Operator) -> Tensor:
    transposes = op.options.flag(first_flag), op.options.flag(first_flag + 1)
    result = op.layer(ann.BatchMatMulDescriptor(transpose_x=transposes[0], transpose_y=transposes[1]), op[0], op[1])
    if not op.has(2):
        return result
    bias = op.aside("Reshape").reshape(op[2], result.shape[-1:])
    return op.aside("Add").layer(ann.ElementwiseBinaryDescriptor(), result, bias)


TRANSLATIONS: dict[str, Translation] = {
    "BatchMatMul": partial(_mat_mul, 0),
    "Convolution": partial(_convolution, False),
    "Convolution3D": _convolution_3d,
    "ConvolutionDepthwise": partial(_convolution, True),
    "Deconvolution": partial(_deconvolution, False),
    "DeconvolutionDepthwise": partial(_deconvolution, True),
    "Im2Col": _im2col,
    "InnerProduct": _inner_product,
    "MatMul": partial(_mat_mul, 1),
}

"""The convolutions, FullyConnected and BatchMatMul.

The quantized ones run on QNNPACK, since the default engine saturates its sums on a CPU without VNNI.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch.nn import functional

from armnn_py.backends.adapters.forms import output_padding, weights_axes
from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.block_scales import scaled_product
from armnn_py.backends.adapters.pytorch.tensors import (
    Input,
    Tensor,
    as_quantized,
    last_axis_first,
    qnnpack,
    quantization,
)
from armnn_py.backends.adapters.refusals import require_product_scale
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.convolution import (
    Convolution2dDescriptor,
    Convolution3dDescriptor,
    ConvolutionDescriptor,
    DepthwiseConvolution2dDescriptor,
    TransposeConvolution2dDescriptor,
)
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.layers.weighted import WeightedDescriptor


@TRANSLATIONS.of(Convolution2dDescriptor, Convolution3dDescriptor, DepthwiseConvolution2dDescriptor)
def convolution(descriptor: ConvolutionDescriptor, source: Input, weights: Input, *others: Any) -> Tensor:
    (*biases, target), channel_axis = others, descriptor.data_layout.channel_axis
    kernel, bias = _arranged(descriptor, weights, "OIDHW"), _bias(source, weights, *biases)
    x, padding = source.stored.movedim(channel_axis, 1), _even_padding(descriptor)
    uneven = [
        (before - even, after - even)
        for before, after, even in zip(descriptor.pads_before, descriptor.pads_after, padding, strict=True)
    ]
    if descriptor.pads_before != descriptor.pads_after:  # as PyTorch itself does for padding="same"
        x = functional.pad(x, last_axis_first(uneven), value=source.info.offset if kernel.is_quantized else 0)
    geometry = descriptor.strides, padding, descriptor.dilations, x.shape[1] // kernel.shape[1]
    y = _apply(f"conv{len(padding)}d", Input(x, source.info), kernel, bias, geometry, target)
    return y.movedim(1, channel_axis)


@TRANSLATIONS.of(TransposeConvolution2dDescriptor)
def transposed(descriptor: TransposeConvolution2dDescriptor, source: Input, weights: Input, *others: Any) -> Tensor:
    (*biases, target), channel_axis = others, descriptor.data_layout.channel_axis
    kernel, bias = _arranged(descriptor, weights, "IOHW"), _bias(source, weights, *biases)
    windows, padding = descriptor.windows(source.info.shape, weights.info.shape), _even_padding(descriptor)
    geometry: list[Any] = [descriptor.strides, padding, output_padding(windows)]
    if kernel.is_quantized:
        geometry += [descriptor.dilations, 1]  # only the float operator has defaults
    x = Input(source.stored.movedim(channel_axis, 1), source.info)
    y = _apply("conv_transpose2d", x, kernel, bias, geometry, target).movedim(1, channel_axis)
    for window, even in zip(windows, padding, strict=True):
        y = y.narrow(window.axis, window.pad_before - even, window.extent)
    return y


@TRANSLATIONS.of(FullyConnectedDescriptor)
def linear(descriptor: FullyConnectedDescriptor, source: Input, weights: Input, *others: Any) -> Tensor:
    *biases, target = others
    rows = Input(source.stored.flatten(1), source.info)
    if descriptor.is_scaled:
        return scaled_product(descriptor, [rows, weights, *biases], (False, descriptor.transpose_weight_matrix), target)
    return _apply("linear", rows, _arranged(descriptor, weights, "OI"), _bias(source, weights, *biases), (), target)


@TRANSLATIONS.of(BatchMatMulDescriptor)
def matmul(descriptor: BatchMatMulDescriptor, x: Input, y: Input, *others: Any) -> Tensor:
    *scales, target = others
    if descriptor.is_scaled:
        return scaled_product(descriptor, [x, y, *scales], (descriptor.transpose_x, descriptor.transpose_y), target)
    if descriptor.adjoint_x or descriptor.adjoint_y:
        raise UnsupportedLayerError("no operator takes the adjugate")
    if target.data_type.is_quantized:
        raise UnsupportedLayerError("the quantized matmul would run on the Float32 kernel")
    axes = descriptor.matrix_axes
    left, right = (each.stored.movedim(axes, (-2, -1)) for each in (x, y))
    product = torch.matmul(left.mT if descriptor.transpose_x else left, right.mT if descriptor.transpose_y else right)
    return product.movedim((-2, -1), axes)


def _apply(
    operator: str, x: Input, kernel: Tensor, bias: Tensor, geometry: Sequence[Any], target: TensorInfo
) -> Tensor:
    if not kernel.is_quantized:
        return getattr(functional, operator)(x.stored, kernel, bias, *geometry)
    if (x.stored.dtype, kernel.dtype) != (torch.uint8, torch.qint8):
        raise UnsupportedLayerError("QNNPACK takes an unsigned input and signed weights")
    with qnnpack():
        packed = getattr(torch.ops.quantized, f"{operator}_prepack")(kernel, bias, *geometry)
        return getattr(torch.ops.quantized, operator)(x.labelled(), packed, *quantization(target))


def _even_padding(descriptor: ConvolutionDescriptor) -> list[int]:
    """The part that both sides have, which is all that the operators take."""
    return list(map(min, descriptor.pads_before, descriptor.pads_after))


def _arranged(descriptor: WeightedDescriptor, weights: Input, order: str) -> Tensor:
    kernel, info = weights.stored.permute(weights_axes(descriptor, order)), weights.info
    if not info.data_type.is_quantized:
        return kernel
    if info.scales:
        info = replace(info, shape=tuple(kernel.shape), quantization_dim=order.index("O"))
    return as_quantized(kernel.contiguous(), info)


def _bias(source: Input, weights: Input, bias: Input | None = None) -> Tensor:
    if bias is None:
        return None
    if bias.info.data_type is source.info.data_type:
        return bias.stored
    if bias.info.data_type.is_float:
        raise UnsupportedLayerError("the bias must have the input's type")
    require_product_scale(bias.info, source.info, weights.info)
    return as_quantized(bias.stored, bias.info).dequantize()  # it is taken as Float32, and quantized again

"""The convolutions, FullyConnected and BatchMatMul."""

from typing import Any

import numpy as np

from armnn_py.backends.adapters.forms import output_padding, weights_axes
from armnn_py.backends.adapters.onnx_model import convolution_attributes, quantization
from armnn_py.backends.adapters.onnx_runtime.block_scales import narrow_weights
from armnn_py.backends.adapters.onnx_runtime.node import CONTRIB, TRANSLATIONS, Input, Node, qlinear
from armnn_py.backends.adapters.refusals import refuse_quantized, require_product_scale
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.layers.convolution import (
    Convolution2dDescriptor,
    Convolution3dDescriptor,
    ConvolutionDescriptor,
    DepthwiseConvolution2dDescriptor,
    TransposeConvolution2dDescriptor,
)
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor


@TRANSLATIONS.of(Convolution2dDescriptor, Convolution3dDescriptor, DepthwiseConvolution2dDescriptor)
def convolution(descriptor: ConvolutionDescriptor, source: Input, weights: Input, *others: Any) -> Node:
    (*biases, target), layout = others, descriptor.data_layout
    # Constant weights are packed, and reach the kernels that a real model does.
    kernel, bias = weights.array.transpose(weights_axes(descriptor, "OIDHW")), _bias(source, weights, *biases)
    attributes = convolution_attributes(descriptor) | {
        "kernel_shape": kernel.shape[2:],
        "group": source.info.shape[layout.channel_axis] // kernel.shape[1],
    }
    if not target.data_type.is_quantized:
        return Node("Conv", [source, kernel, bias], attributes).channels_first(layout)
    operands = source, *quantization(source.info), kernel, *quantization(weights.info), *quantization(target), bias
    if layout.channel_axis == 1:
        return Node("QLinearConv", operands, attributes)
    return Node("QLinearConv", operands, attributes | {"channels_last": 1}, CONTRIB)


@TRANSLATIONS.of(TransposeConvolution2dDescriptor)
def transposed(descriptor: TransposeConvolution2dDescriptor, source: Input, weights: Input, *others: Any) -> Node:
    *biases, target = others
    refuse_quantized("ConvTranspose", target)
    lengthened = output_padding(descriptor.windows(source.info.shape, weights.info.shape))
    operands = source, weights.array.transpose(weights_axes(descriptor, "IOHW")), _bias(source, weights, *biases)
    node = Node("ConvTranspose", operands, convolution_attributes(descriptor) | {"output_padding": lengthened})
    return node.channels_first(descriptor.data_layout)


@TRANSLATIONS.of(FullyConnectedDescriptor)
def fully_connected(descriptor: FullyConnectedDescriptor, source: Input, weights: Input, *others: Any) -> Node:
    *biases, target = others
    rows = source.holding(source.array.reshape(target.shape[0], -1))
    if descriptor.is_scaled:
        return narrow_weights(descriptor, [rows, weights, *biases], (False, descriptor.transpose_weight_matrix))
    bias = _bias(source, weights, *biases)
    matrix = weights.array if descriptor.constant_weights else weights
    attributes = {"transB": descriptor.transpose_weight_matrix}
    if not target.data_type.is_quantized:
        return Node("Gemm", [rows, matrix, bias], attributes)
    operands = rows, *quantization(source.info), matrix, *quantization(weights.info), bias, *quantization(target)
    return Node("QGemm", operands, attributes, CONTRIB)


@TRANSLATIONS.of(BatchMatMulDescriptor)
def batch_matmul(descriptor: BatchMatMulDescriptor, x: Input, y: Input, *others: Any) -> Node:
    *scales, target = others
    if descriptor.is_scaled:
        return narrow_weights(descriptor, [x, y, *scales], (descriptor.transpose_x, descriptor.transpose_y))
    if descriptor.adjoint_x or descriptor.adjoint_y:
        raise UnsupportedLayerError("no operator takes the adjugate")
    axes, transposes = descriptor.matrix_axes, (descriptor.transpose_x, descriptor.transpose_y)
    factors = [each.holding(np.moveaxis(each.array, axes, (-2, -1))) for each in (x, y)]
    if target.data_type.is_quantized:
        pairs = zip(factors, transposes, strict=True)
        factors = [each.holding(each.array.swapaxes(-2, -1)) if transposed else each for each, transposed in pairs]
        node = qlinear("MatMul", factors, target, domain="")
    elif any(transposes):
        node = Node("FusedMatMul", factors, {"transA": transposes[0], "transB": transposes[1]}, CONTRIB)
    else:
        node = Node("MatMul", factors)
    return node.then(lambda product: np.moveaxis(product, (-2, -1), axes))


def _bias(source: Input, weights: Input, bias: Input | None = None) -> Array | None:
    if bias is None:
        return None
    if bias.info.data_type is DataType.Signed32:
        require_product_scale(bias.info, source.info, weights.info)
    return bias.array

"""The operators with weights or windows, and the activations that are fused into them."""

from dataclasses import replace
from math import inf

import numpy as np
import tflite

from armnn_py.core.data_types import DataLayout, DataType, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.cast import CastDescriptor
from armnn_py.layers.convolution import (
    Convolution2dDescriptor,
    Convolution3dDescriptor,
    ConvolutionDescriptor,
    DepthwiseConvolution2dDescriptor,
    TransposeConvolution2dDescriptor,
)
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.layers.pooling import Pooling2dDescriptor, PoolingAlgorithm
from armnn_py.models.importers import int64
from armnn_py.models.importers.lowering import same_padding
from armnn_py.models.importers.tflite.operator import Operator
from armnn_py.models.importers.tflite.tensors import SMALLEST_SCALE

_NHWC = DataLayout.NHWC
_CLAMPS = {
    tflite.ActivationFunctionType.RELU: (0.0, inf),
    tflite.ActivationFunctionType.RELU_N1_TO_1: (-1.0, 1.0),
    tflite.ActivationFunctionType.RELU6: (0.0, 6.0),
}


def activated(op: Operator, x: Tensor) -> Tensor:
    if not (code := op.option("FusedActivationFunction")):
        return x
    if code not in _CLAMPS:
        raise InvalidArgumentError(f"its fused activation number {code} is not supported")
    (low, high), info = _CLAMPS[code], x.info
    if info.data_type.is_quantized:  # the converter mostly makes the type's own range do the clamping
        lowest, highest = ((limit - info.offset) * info.scale for limit in info.data_type.limits)
        if low - info.scale / 2 < lowest and highest < high + info.scale / 2:
            return x
    if int64.is_int64(x):
        op.builder.free_name_of(x)
        x = int64.arithmetic(op.aside("Minimum"), "Minimum", x, high) if high < inf else x
        return int64.arithmetic(op, "Maximum", x, low)
    return op.fused_clamp(x, low, high)


def _parameters(op: Operator, x: Tensor, bias_position: int) -> list[Tensor]:
    """The weights, and the bias if there is one."""
    weights = op.weights_for(x)
    if (x.info.data_type, weights.info.data_type) == (DataType.QSymmS16, DataType.QAsymmS8):
        # The format has one int8, and only its use says that these are symmetric.
        weights = op.extra(CastDescriptor(), weights, like=replace(weights.info, data_type=DataType.QSymmS8))
    if not op.has(bias_position):
        return [weights]
    if (bias := op[bias_position]).info.data_type not in (DataType.Signed32, DataType.Signed64):
        return [weights, bias]
    # LiteRT takes the bias to have this scale, whatever the file says.
    scales = np.maximum(x.info.scale * weights.info.scale_array.ravel(), SMALLEST_SCALE).tolist()
    scaling = {"scales": scales, "quantization_dim": 0} if weights.info.scales else {"scale": scales[0]}
    info = TensorInfo(bias.shape, bias.info.data_type, **scaling)
    return [weights, constant(op.values(bias_position, "bias"), info)]


def _pads(op: Operator, shape: Shape, layout: DataLayout, *geometry: Shape) -> tuple[Shape, Shape]:
    return ((), ()) if op.option("Padding") == tflite.Padding.VALID else same_padding(shape, layout, *geometry)


def _strides(op: Operator, axes: str = "HW") -> Shape:
    return tuple(op.option(f"Stride{axis}") for axis in axes)


def _dilations(op: Operator, axes: str = "HW") -> Shape:
    return tuple(op.option(f"Dilation{axis}Factor") for axis in axes)


def _planar(op: Operator, kind: type[ConvolutionDescriptor]) -> ConvolutionDescriptor:
    strides, dilations = _strides(op), _dilations(op)
    pads = _pads(op, op[0].shape, _NHWC, op[1].shape[1:3], strides, dilations)
    return kind.from_axes(strides, *pads, dilations, data_layout=_NHWC, bias_enabled=op.has(2))


def convolution(op: Operator) -> Tensor:
    descriptor, groups = _planar(op, Convolution2dDescriptor), op[0].shape[3] // op[1].shape[3]
    return activated(op, op.in_groups(descriptor, _NHWC, groups, op[0], *_parameters(op, op[0], 2), like=op.like))


def depthwise(op: Operator) -> Tensor:
    descriptor = _planar(op, DepthwiseConvolution2dDescriptor)
    return activated(op, op.compute(descriptor, op[0], *_parameters(op, op[0], 2)))


def convolution_3d(op: Operator) -> Tensor:
    strides, dilations = _strides(op, "DHW"), _dilations(op, "DHW")
    pads = _pads(op, op[0].shape, DataLayout.NDHWC, op[1].shape[:3], strides, dilations)
    descriptor = Convolution3dDescriptor.from_axes(strides, *pads, dilations, bias_enabled=op.has(2))
    return activated(op, op.compute(descriptor, op[0], *_parameters(op, op[0], 2)))


def transposed_convolution(op: Operator) -> Tensor:
    shape, strides = (op[2].shape[0], *op.numbers(0, "output shape")[1:]), _strides(op)
    descriptor = TransposeConvolution2dDescriptor.from_axes(
        strides, *_pads(op, shape, _NHWC, op[1].shape[1:3], strides),
        data_layout=_NHWC, bias_enabled=op.has(3), output_shape_enabled=True, output_shape=shape,
    )  # fmt: skip
    return activated(op, op.compute(descriptor, op[2], *_parameters(op, op[2], 3)))


def fully_connected(op: Operator) -> Tensor:
    if op.option("WeightsFormat"):
        raise InvalidArgumentError("its weights are shuffled")
    parameters = _parameters(op, op[0], 2)
    outputs, inputs = parameters[0].shape
    rows = op.aside("Flatten").reshape(op[0], (-1, inputs))
    descriptor = FullyConnectedDescriptor(
        bias_enabled=op.has(2), transpose_weight_matrix=True, constant_weights=parameters[0].data is not None
    )
    compute = op.compute_in_16_bits if op.mixes_widths(rows) else op.compute
    result = activated(op, op.with_scaled_weights(compute(descriptor, rows, *parameters)))
    return op.aside("Reshape").reshape(result, (*op[0].shape[:-1], outputs)) if op.flag("KeepNumDims") else result


def batch_mat_mul(op: Operator) -> Tensor:
    x, y, flags = op[0], op.weights_for(op[0]), (op.flag("AdjX"), op.flag("AdjY"))  # its adjoint is a transpose
    compute = op.compute_in_16_bits if op.mixes_widths(x, y) else op.compute
    return op.with_scaled_weights(compute(BatchMatMulDescriptor(transpose_x=flags[0], transpose_y=flags[1]), x, y))


def pooling(algorithm: PoolingAlgorithm, op: Operator) -> Tensor:
    window, strides = (op.option("FilterHeight"), op.option("FilterWidth")), _strides(op)
    pads = _pads(op, op[0].shape, _NHWC, window, strides)
    descriptor = Pooling2dDescriptor.from_axes(window, strides, *pads, pool_type=algorithm, data_layout=_NHWC)
    return activated(op, op.compute(descriptor, op[0]))

"""In a graph, the layers that no one operator computes become several, as TensorFlow's converter leaves them."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import Any, Protocol

import numpy as np

from armnn_py.backends.adapters.adapter import Translations
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.graph import Tensor, constant
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.binary import (
    BinaryOperation,
    ComparisonDescriptor,
    ComparisonOperation,
    ElementwiseBinaryDescriptor,
)
from armnn_py.layers.clamp import Clamping, clamp_of
from armnn_py.layers.convolution import Convolution2dDescriptor, DepthwiseConvolution2dDescriptor
from armnn_py.layers.copying import ConstantDescriptor, DebugDescriptor, MemCopyDescriptor
from armnn_py.layers.layer_normalization import LayerNormalizationDescriptor, RowNormalizing, normalized_axes
from armnn_py.layers.normalization import BatchNormalizationDescriptor, InstanceNormalizationDescriptor
from armnn_py.layers.padding import PadDescriptor
from armnn_py.layers.pooling import OutputShapeRounding, PaddingMethod, Pooling2dDescriptor, PoolingAlgorithm
from armnn_py.layers.reduce import MeanDescriptor
from armnn_py.layers.rms_normalization import RmsNormalizationDescriptor
from armnn_py.layers.transpose import ReshapeDescriptor
from armnn_py.layers.unary import ElementwiseUnaryDescriptor, UnaryOperation


class Add(Protocol):
    def __call__(self, descriptor: Descriptor, *inputs: Tensor, output: Tensor | None = None) -> Tensor: ...


_ANY_TYPE, _FLOAT32 = Translations(), Translations()
"""Each takes `add`, the descriptor, the output and the inputs. It returns None for a form that it cannot lower.

Steps of arithmetic are only for Float32, since each would round to a narrower type.
"""
_RSQRT = ElementwiseUnaryDescriptor(operation=UnaryOperation.Rsqrt)
_NO_PADDING: dict[str, Any] = dict.fromkeys(("pad_left", "pad_right", "pad_top", "pad_bottom"), 0)


def lower(add: Add, descriptor: Descriptor, inputs: Sequence[Tensor], output: Tensor) -> bool:
    """Whether it could."""
    is_float32, kind = output.info.data_type is DataType.Float32, descriptor.layer_type
    if is_float32 and isinstance(descriptor, Clamping) and (limits := clamp_of(descriptor)):
        plain = add(replace(descriptor, clamp_min=-inf, clamp_max=inf), *inputs)
        return bool(_steps(add, plain, output, ("Maximum", limits[0]), ("Minimum", limits[1])))
    table = _FLOAT32 if is_float32 and kind in _FLOAT32 else _ANY_TYPE
    return kind in table and table[kind](add, descriptor, output, *inputs) is not None


def _steps(add: Add, x: Tensor, output: Tensor | None, *steps: tuple[str, Tensor | float]) -> Tensor:
    """Each is an operation and its second operand."""
    for number, (operation, operand) in enumerate(steps, 1):
        second = operand if isinstance(operand, Tensor) else constant(np.array(operand, np.float32))
        descriptor = ElementwiseBinaryDescriptor(operation=BinaryOperation(operation))
        x = add(descriptor, x, second, output=output if number == len(steps) else None)
    return x


@_ANY_TYPE.of(ConstantDescriptor, DebugDescriptor, MemCopyDescriptor)
def copy(add: Add, descriptor: Descriptor, output: Tensor, x: Tensor) -> Tensor:
    return add(ReshapeDescriptor(target_shape=x.shape), x, output=output)


@_ANY_TYPE.of(Convolution2dDescriptor, DepthwiseConvolution2dDescriptor)
def padded_convolution(add: Add, descriptor: Any, output: Tensor, x: Tensor, *others: Tensor) -> Tensor | None:
    if not any(descriptor.pads_before + descriptor.pads_after):
        return None
    return add(replace(descriptor, **_NO_PADDING), _padded(add, descriptor, x, x.info.offset), *others, output=output)


@_FLOAT32.of(Pooling2dDescriptor)
def padded_pooling(add: Add, descriptor: Pooling2dDescriptor, output: Tensor, x: Tensor) -> Tensor | None:
    pads, is_max = descriptor.pads_before + descriptor.pads_after, descriptor.pool_type is PoolingAlgorithm.Max
    has_empty_windows = any(pad >= size for pad, size in zip(pads, descriptor.window * 2, strict=True))
    if not any(pads) or has_empty_windows or descriptor.output_shape_rounding is OutputShapeRounding.Ceiling:
        return None
    if not is_max and descriptor.padding_method is PaddingMethod.Exclude:
        return None
    value = float(np.finfo(np.float32).min) if is_max else 0  # MAX_POOL_2D returns nothing lower anyway
    return add(replace(descriptor, **_NO_PADDING), _padded(add, descriptor, x, value), output=output)


def _padded(add: Add, descriptor: Any, x: Tensor, value: float) -> Tensor:
    pairs = zip(descriptor.pads_before, descriptor.pads_after, strict=True)
    margins = dict(zip(descriptor.data_layout.spatial_axes, pairs, strict=True))
    return add(PadDescriptor(pad_list=tuple(margins.get(axis, (0, 0)) for axis in range(4)), pad_value=value), x)


@_FLOAT32.of(ActivationDescriptor)
def activation(add: Add, descriptor: ActivationDescriptor, output: Tensor, x: Tensor) -> Tensor | None:
    a, b = descriptor.a, descriptor.b
    match descriptor.function:
        case ActivationFunction.Linear:
            return _steps(add, x, output, ("Mul", a), ("Add", b))
        case ActivationFunction.BoundedReLu:
            return _steps(add, x, output, ("Maximum", b), ("Minimum", a))
        case ActivationFunction.TanH:
            return _steps(add, add(replace(descriptor, a=1, b=1), _steps(add, x, None, ("Mul", b))), output, ("Mul", a))
    return None


@_ANY_TYPE.of(ElementwiseUnaryDescriptor)
def unary(add: Add, descriptor: ElementwiseUnaryDescriptor, output: Tensor, x: Tensor) -> Tensor | None:
    if descriptor.operation is UnaryOperation.IsNaN:
        return add(ComparisonDescriptor(operation=ComparisonOperation.NotEqual), x, x, output=output)
    if descriptor.operation is UnaryOperation.Reciprocal and x.info.data_type.is_float:
        return _steps(add, constant(np.ones((), x.info.data_type.dtype)), output, ("Div", x))
    return None


@_FLOAT32.of(BatchNormalizationDescriptor)
def batch(add: Add, descriptor: BatchNormalizationDescriptor, output: Tensor, x: Tensor, *others: Tensor) -> Tensor:
    if descriptor.data_layout.channel_axis == 1:
        others = tuple(add(ReshapeDescriptor(target_shape=(*each.shape, 1, 1)), each) for each in others)
    mean, variance, beta, gamma = others
    inverse = add(_RSQRT, _steps(add, variance, None, ("Add", descriptor.eps)))
    return _steps(add, x, output, ("Sub", mean), ("Mul", inverse), ("Mul", gamma), ("Add", beta))


@_FLOAT32.of(InstanceNormalizationDescriptor)
def instance(add: Add, descriptor: InstanceNormalizationDescriptor, output: Tensor, x: Tensor) -> Tensor:
    axes = tuple(descriptor.data_layout.spatial_axes)
    return _scaled(add, _centred(add, x, axes), output, axes, descriptor.eps, descriptor.gamma, descriptor.beta)


@_FLOAT32.of(LayerNormalizationDescriptor, RmsNormalizationDescriptor)
def rows(add: Add, descriptor: RowNormalizing, output: Tensor, x: Tensor, *others: Tensor) -> Tensor:
    axes = normalized_axes(descriptor, len(x.shape))
    if isinstance(descriptor, LayerNormalizationDescriptor):
        x = _centred(add, x, axes)
    return _scaled(add, x, output, axes, descriptor.epsilon, *others)


def _centred(add: Add, x: Tensor, axes: tuple[int, ...]) -> Tensor:
    return _steps(add, x, None, ("Sub", add(MeanDescriptor(axis=axes, keep_dims=True), x)))


def _scaled(add: Add, x: Tensor, output: Tensor, axes: tuple[int, ...], eps: float, *affine: Tensor | float) -> Tensor:
    mean_square = add(MeanDescriptor(axis=axes, keep_dims=True), _steps(add, x, None, ("Mul", x)))
    inverse = add(_RSQRT, _steps(add, mean_square, None, ("Add", eps)))
    return _steps(add, x, output, ("Mul", inverse), *zip(("Mul", "Add"), affine, strict=False))

"""Activation and Prelu."""

from math import prod

import torch
from torch.nn import functional

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor, quantization
from armnn_py.backends.adapters.refusals import refuse_requantizing
from armnn_py.core.data_types import DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.binary import PreluDescriptor

_WITHOUT_PARAMETERS = {
    ActivationFunction.Abs: torch.abs,
    ActivationFunction.Gelu: functional.gelu,
    ActivationFunction.HardSwish: functional.hardswish,
    ActivationFunction.ReLu: functional.relu,
    ActivationFunction.Sigmoid: torch.sigmoid,
    ActivationFunction.SoftReLu: functional.softplus,
    ActivationFunction.Sqrt: torch.sqrt,
    ActivationFunction.Square: torch.square,
    ActivationFunction.TanH: torch.tanh,
}


@TRANSLATIONS.of(ActivationDescriptor)
def activation(descriptor: ActivationDescriptor, source: Input, target: TensorInfo) -> Tensor:
    x, a, b = source.labelled(), descriptor.a, descriptor.b
    if descriptor.function is ActivationFunction.TanH and not a == b == 1:
        raise UnsupportedLayerError("tanh has no factors")
    if x.is_quantized:
        return _quantized(descriptor, x, source.info, target)
    match descriptor.function:
        case ActivationFunction.Linear:
            if target.data_type is not DataType.Float32:
                raise UnsupportedLayerError("add would round a and b to the tensor's type")
            return torch.add(torch.tensor(b), x, alpha=a)
        case ActivationFunction.BoundedReLu:
            return torch.clamp(x, b, a)
        case ActivationFunction.LeakyReLu:
            return functional.leaky_relu(x, a)
        case ActivationFunction.Elu:
            return functional.elu(x, a)
    return _WITHOUT_PARAMETERS[descriptor.function](x)


def _quantized(descriptor: ActivationDescriptor, x: Tensor, source: TensorInfo, target: TensorInfo) -> Tensor:
    match function := descriptor.function:
        case ActivationFunction.Sigmoid:
            return torch.ops.quantized.sigmoid(x, *quantization(target))
        case ActivationFunction.HardSwish:
            return torch.ops.quantized.hardswish(x, *quantization(target))
        case ActivationFunction.LeakyReLu:
            return torch.ops.quantized.leaky_relu(x, descriptor.a, False, *quantization(target))
        case ActivationFunction.Elu:
            return torch.ops.quantized.elu(x, *quantization(target), descriptor.a)
        case ActivationFunction.BoundedReLu:
            refuse_requantizing("clamp", source, target)
            return torch.clamp(x, descriptor.b, descriptor.a)
        case ActivationFunction.ReLu | ActivationFunction.Gelu | ActivationFunction.TanH:
            y = _WITHOUT_PARAMETERS[function](x)
            if (y.q_scale(), y.q_zero_point()) != quantization(target):
                raise UnsupportedLayerError(f"the quantized {function} chooses its output's scale and offset")
            return y
    raise UnsupportedLayerError(f"{function} has no quantized form")


@TRANSLATIONS.of(PreluDescriptor)
def prelu(descriptor: PreluDescriptor, source: Input, alpha: Input, target: TensorInfo) -> Tensor:
    axes = [axis for axis, extent in enumerate(alpha.info.shape, -len(alpha.info.shape)) if extent > 1]
    if source.info.shape != target.shape or len(axes) > 1:
        raise UnsupportedLayerError("prelu takes one alpha, or one for each index of an axis")
    slopes, batch = alpha.labelled().reshape(-1), prod(target.shape[: axes[0]]) if axes else 1
    x = source.labelled().reshape(batch, len(slopes), -1)
    y = torch.ops.quantized.prelu(x, slopes, *quantization(target)) if x.is_quantized else torch.prelu(x, slopes)
    return y.reshape(target.shape)

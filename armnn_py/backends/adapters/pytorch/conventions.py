"""What PyTorch's kernels do by habit. docs/runtimes/torch.md has the evidence."""

import os

import torch

from armnn_py.core.conventions import Conventions, NanInMax, OperandPrecision, QuantizeTies
from armnn_py.core.data_types import DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.binary import BinaryOperation
from armnn_py.layers.reduce import ReduceOperation
from armnn_py.layers.unary import UnaryOperation

_HALVES = DataType.Float16, DataType.BFloat16
# On some path, these round an intermediate result to the tensor's own type.
_IN_16_BITS = (
    LayerType.L2Normalization,
    LayerType.LogSoftmax,
    LayerType.Lstm,
    LayerType.Resize,
    LayerType.ScatterNd,
    LayerType.Softmax,
)
ON_CPU = (
    # Most kernels add the offset before they round to even, so an odd offset turns the rule round.
    Conventions(quantize_ties=QuantizeTies.Either, nan_in_max=NanInMax.Propagate)
    .where(layers=[LayerType.Cast], cast_saturates=False)
    .where(layers=[LayerType.Quantize], data_types=[DataType.QSymmS8], quantize_ties=QuantizeTies.HalfEven)
    .where(layers=[LayerType.Activation], approximate_activations=True)
    .where(operations=[UnaryOperation.Erf], data_types=_HALVES, approximate_activations=True)
    .where(operations=[ReduceOperation.LogSumExp], data_types=_HALVES, rounds_each_step=True)
    .where(layers=[LayerType.GatedActivation], operations=["Gelu"], approximate_activations=True)
    .where(layers=_IN_16_BITS, data_types=_HALVES, rounds_each_step=True)
    .where(operations=[BinaryOperation.SqDiff, UnaryOperation.Rsqrt], data_types=_HALVES, rounds_each_step=True)
    .where(operations=[BinaryOperation.FloorDiv], data_types=[DataType.Float16], rounds_each_step=True)
    # These keep a running sum or product in the output.
    .where(layers=[LayerType.TransposeConvolution2d], data_types=[DataType.Float16], accumulator=DataType.Float16)
    .where(layers=[LayerType.TransposeConvolution2d], data_types=[DataType.BFloat16], accumulator=DataType.BFloat16)
    .where(operations=[ReduceOperation.Prod], data_types=[DataType.Float16], accumulator=DataType.Float16)
    .where(operations=[ReduceOperation.Prod], data_types=[DataType.BFloat16], accumulator=DataType.BFloat16)
)

_CONVOLUTIONS = (
    LayerType.Convolution2d,
    LayerType.Convolution3d,
    LayerType.DepthwiseConvolution2d,
    LayerType.TransposeConvolution2d,
)
_OF_SEVERAL_STEPS = LayerType.L2Normalization, LayerType.Lstm, LayerType.Normalization, LayerType.ScatterNd
_ON_CUDA = (
    Conventions(nan_in_max=NanInMax.Propagate)
    .where(layers=[LayerType.Cast], cast_saturates=False)
    .where(layers=[LayerType.Quantize], quantize_ties=QuantizeTies.HalfEven)
    # A bias may be added by a kernel of its own.
    .where(
        layers=[*_CONVOLUTIONS, LayerType.FullyConnected, *_OF_SEVERAL_STEPS], data_types=_HALVES, rounds_each_step=True
    )
    .where(operations=[BinaryOperation.SqDiff, ReduceOperation.LogSumExp], data_types=_HALVES, rounds_each_step=True)
    .where(layers=[LayerType.GroupNormalization], data_types=_HALVES, rounds_each_step=True)  # in its statistics
    .where(layers=[LayerType.CumSum], data_types=[DataType.Float16], accumulator=DataType.Float16)
    .where(layers=[LayerType.CumSum], data_types=[DataType.BFloat16], accumulator=DataType.BFloat16)
    .where(layers=[LayerType.Convolution2d], data_types=[DataType.Float32], convolution="FFT")
    # An atomic addition of Float32 flushes.
    .where(
        layers=[LayerType.ScatterNd], data_types=[DataType.Float32], operations=["Add", "Sub"], flush_subnormals=True
    )
)
# They split a long sum among thread blocks, and keep the parts in the tensor's type.
_SPLIT_BY_CUDNN = LayerType.Convolution2d, LayerType.Convolution3d, LayerType.TransposeConvolution2d
_SPLIT_BY_CUBLAS = LayerType.BatchMatMul, LayerType.FullyConnected
_FP8 = DataType.Float8E4M3FN, DataType.Float8E5M2


def on_cuda() -> Conventions:
    """With the current device and settings."""
    conventions, matmul = _ON_CUDA, torch.backends.cuda.matmul
    allowed = matmul.allow_fp16_reduced_precision_reduction, matmul.allow_bf16_reduced_precision_reduction
    for data_type, in_cublas in zip(_HALVES, allowed, strict=True):
        splitting = [*_SPLIT_BY_CUDNN, *_SPLIT_BY_CUBLAS * bool(in_cublas)]
        conventions = conventions.where(layers=splitting, data_types=[data_type], accumulator=data_type)
    # The sums of FP8 products stay in the tensor core's own accumulator, whatever the result's type.
    conventions = conventions.where(
        layers=_SPLIT_BY_CUBLAS, data_types=_FP8, accumulator="Float32", accumulator_bits=13, rounds_each_step=False
    )
    if torch.backends.cuda.cudnn_sdp_enabled():
        conventions = conventions.where(layers=[LayerType.Attention], data_types=_HALVES, zeros_in_masked_rows=False)
    if layers := _layers_in_tf32():
        return conventions.where(layers=layers, data_types=[DataType.Float32], operands=OperandPrecision.TFloat32)
    return conventions


def _layers_in_tf32() -> list[LayerType]:
    if torch.cuda.get_device_capability() < (8, 0) or os.environ.get("NVIDIA_TF32_OVERRIDE") == "0":
        return []
    with_cudnn = torch.backends.cudnn.enabled
    settings = {
        _CONVOLUTIONS: "conv" if with_cudnn else "matmul",
        (LayerType.UnidirectionalSequenceLstm,): "rnn" if with_cudnn else "matmul",
        (LayerType.BatchMatMul, LayerType.FullyConnected, LayerType.Lstm): "matmul",
    }
    # This lies behind each `fp32_precision`. In some versions a module hides the public `cudnn.rnn`.
    precision = torch._C._get_fp32_precision_getter
    return [layer for layers, name in settings.items() if precision("cuda", name) == "tf32" for layer in layers]

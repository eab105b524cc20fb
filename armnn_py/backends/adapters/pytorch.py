"""PyTorch's eager CPU kernels. A new layer is one more function from tensors to a tensor."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from armnn_py.core.conventions import Conventions, NanInMax, QuantizeTies
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.factory import ArrayWorkloadFactory
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.layers.pooling import OutputShapeRounding, PaddingMethod, PoolingAlgorithm, PoolingDescriptor

try:
    import torch
except ImportError as error:
    raise BackendUnavailableError(f'{error}; install the extra: pip install ".[torch]"') from error

Tensor = Any
_QUANTIZED = {DataType.QAsymmU8: torch.quint8, DataType.QAsymmS8: torch.qint8, DataType.QSymmS8: torch.qint8}
_POOLING = (LayerType.Pooling2d, LayerType.Pooling3d)


class Torch(ArrayWorkloadFactory):
    device = f"PyTorch {torch.__version__}, CPU ({torch.backends.cpu.get_cpu_capability()})"
    conventions = (
        Conventions()
        .where(layers=[LayerType.Cast], cast_saturates=False)
        # Most kernels add the offset before they round to even, so an odd offset turns the rule round.
        .where(layers=[LayerType.Quantize, *_POOLING], quantize_ties=QuantizeTies.Either)
        .where(layers=[LayerType.Quantize], data_types=[DataType.QSymmS8], quantize_ties=QuantizeTies.HalfEven)
        .where(layers=_POOLING, nan_in_max=NanInMax.Propagate)
    )

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        if descriptor.layer_type not in TRANSLATIONS:
            raise UnsupportedLayerError(descriptor)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*quantized tensor creation functions")  # deprecated, but still offered
            try:
                output = TRANSLATIONS[descriptor.layer_type](descriptor, info, *map(_to_tensor, inputs))
            except NotImplementedError as error:  # eager mode never falls back on another type's kernel
                raise UnsupportedLayerError(str(error).splitlines()[0]) from None
        return [_to_array(output)]


# Both directions go through bytes, since torch does not know NumPy's BFloat16.
def _to_tensor(array: Array) -> Tensor:
    return torch.from_numpy(array.reshape(-1).view(np.uint8)).view(getattr(torch, array.dtype.name)).view(array.shape)


def _to_array(tensor: Tensor) -> Array:
    stored = tensor.int_repr() if tensor.is_quantized else tensor
    memory: Array = stored.flatten().contiguous().view(torch.uint8).numpy()
    return memory.view(str(stored.dtype).removeprefix("torch.")).reshape(stored.shape)


def _quantization(info: TensorInfo) -> tuple[Any, ...]:
    """Scale and zero point or, per axis, scales, zero points and the axis."""
    if info.data_type not in _QUANTIZED:
        raise UnsupportedLayerError("quantized tensors have no 16-bit type")
    lowest, highest = info.data_type.limits
    if not lowest <= info.offset <= highest:
        raise UnsupportedLayerError("the offset must fit the stored type")
    if info.scales is None:
        return info.scale, info.offset
    scales = torch.tensor(info.scales, dtype=torch.float64)
    return scales, torch.zeros_like(scales, dtype=torch.int64), info.quantization_dim


def _as_quantized(stored: Tensor, info: TensorInfo) -> Tensor:
    label = torch._make_per_channel_quantized_tensor if info.scales else torch._make_per_tensor_quantized_tensor
    return label(stored, *_quantization(info))


def cast(descriptor: Descriptor, info: WorkloadInfo, x: Tensor) -> Tensor:
    target = info.output_infos[0].data_type
    if saturates(descriptor) and target.is_float:
        raise UnsupportedLayerError("Tensor.to does not saturate")
    return x.to(getattr(torch, target.dtype.name), copy=True)


def quantize(descriptor: Descriptor, info: WorkloadInfo, x: Tensor) -> Tensor:
    (source,), (target,) = info.input_infos, info.output_infos
    if source.data_type is not DataType.Float32:
        raise UnsupportedLayerError("only Float32 can be quantized")
    function = torch.quantize_per_channel if target.scales else torch.quantize_per_tensor
    return function(x, *_quantization(target), _QUANTIZED[target.data_type])


def dequantize(descriptor: Descriptor, info: WorkloadInfo, x: Tensor) -> Tensor:
    (source,), (target,) = info.input_infos, info.output_infos
    if target.data_type is not DataType.Float32:
        raise UnsupportedLayerError("dequantize gives only Float32")
    return (x if source.data_type.is_float else _as_quantized(x, source)).dequantize()


def pooling(descriptor: PoolingDescriptor, info: WorkloadInfo, x: Tensor) -> Tensor:
    (source,), (target,) = info.input_infos, info.output_infos
    if descriptor.pool_type is PoolingAlgorithm.L2:
        raise UnsupportedLayerError("lp_pool takes the root of the sum, not of the mean")
    if source.data_type.is_quantized and (source.scale, source.offset) != (target.scale, target.offset):
        raise UnsupportedLayerError("pooling does not requantize")
    is_max = descriptor.pool_type is PoolingAlgorithm.Max
    arguments = _window(descriptor, source)
    if not is_max:
        is_small = any(each.extent < each.size for each in descriptor.windows(source.shape))
        if is_small and descriptor.layer_type is LayerType.Pooling3d and source.data_type.is_float:
            raise UnsupportedLayerError("avg_pool3d refuses an input smaller than the window, whatever the padding")
        arguments["count_include_pad"] = descriptor.padding_method is PaddingMethod.IgnoreValue
    # With no quantized 16-bit type, a maximum can still be taken of the stored integers.
    if source.data_type.is_quantized and not (is_max and source.data_type is DataType.QSymmS16):
        x = _as_quantized(x, source)
    function = getattr(torch.nn.functional, f"{'max' if is_max else 'avg'}_pool{len(descriptor.window)}d")
    # Moving the axis copies nothing, so channels-last data reaches the channels-last kernel.
    channel_axis = descriptor.data_layout.channel_axis
    return function(x.movedim(channel_axis, 1), **arguments).movedim(1, channel_axis)


def _window(descriptor: PoolingDescriptor, source: TensorInfo) -> dict[str, Any]:
    windows = descriptor.windows(source.shape)
    if descriptor.pads_before != descriptor.pads_after:
        raise UnsupportedLayerError("padding must be the same on both sides")
    if any(2 * each.pad_before > each.size for each in windows):
        raise UnsupportedLayerError("padding must be at most half the window")
    if descriptor.is_global and any(each.size != each.pad_before + each.extent + each.pad_after for each in windows):
        raise UnsupportedLayerError("a global window must fit the input exactly")
    return {
        "kernel_size": descriptor.window,
        "stride": [each.stride for each in windows],
        "padding": descriptor.pads_before,
        "ceil_mode": descriptor.output_shape_rounding is OutputShapeRounding.Ceiling,
    }


# Each takes the descriptor, the infos and then the inputs.
TRANSLATIONS: dict[LayerType, Callable[..., Tensor]] = {
    **{each.layer_type: cast for each in CASTS},
    LayerType.Dequantize: dequantize,
    LayerType.Pooling2d: pooling,
    LayerType.Pooling3d: pooling,
    LayerType.Quantize: quantize,
}

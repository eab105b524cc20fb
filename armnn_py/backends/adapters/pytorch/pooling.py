"""Pooling2d and Pooling3d."""

from typing import Any

import torch

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor, channels_first
from armnn_py.backends.adapters.refusals import refuse_requantizing, require_fitting_global_window
from armnn_py.core.data_types import DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.pooling import (
    OutputShapeRounding,
    PaddingMethod,
    Pooling2dDescriptor,
    Pooling3dDescriptor,
    PoolingAlgorithm,
    PoolingDescriptor,
)


@TRANSLATIONS.of(Pooling2dDescriptor, Pooling3dDescriptor)
def pooling(descriptor: PoolingDescriptor, source: Input, target: TensorInfo) -> Tensor:
    if descriptor.pool_type is PoolingAlgorithm.L2:
        raise UnsupportedLayerError("lp_pool takes the root of the sum, not of the mean")
    refuse_requantizing("pooling", source.info, target)
    is_max = descriptor.pool_type is PoolingAlgorithm.Max
    arguments = _window(descriptor, source.info)
    if not is_max:
        is_small = any(each.extent < each.size for each in descriptor.windows(source.info.shape))
        if is_small and descriptor.layer_type is LayerType.Pooling3d and target.data_type.is_float:
            raise UnsupportedLayerError("avg_pool3d refuses an input smaller than the window, whatever the padding")
        arguments["count_include_pad"] = descriptor.padding_method is PaddingMethod.IgnoreValue
    # With no quantized 16-bit type, a maximum can still be taken of the stored integers.
    x = source.stored if is_max and target.data_type is DataType.QSymmS16 else source.labelled()
    function = getattr(torch.nn.functional, f"{'max' if is_max else 'avg'}_pool{len(descriptor.window)}d")
    return channels_first(descriptor.data_layout, function, x, **arguments)


def _window(descriptor: PoolingDescriptor, source: TensorInfo) -> dict[str, Any]:
    windows = descriptor.windows(source.shape)
    if descriptor.pads_before != descriptor.pads_after:
        raise UnsupportedLayerError("padding must be the same on both sides")
    if any(2 * each.pad_before > each.size for each in windows):
        raise UnsupportedLayerError("padding must be at most half the window")
    require_fitting_global_window(descriptor, source)
    return {
        "kernel_size": descriptor.window,
        "stride": [each.stride for each in windows],
        "padding": descriptor.pads_before,
        "ceil_mode": descriptor.output_shape_rounding is OutputShapeRounding.Ceiling,
    }

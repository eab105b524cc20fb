"""The reasons for turning down a layer that several runtimes have in common."""

from collections.abc import Mapping
from typing import Any

from armnn_py.core.data_types import DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.pooling import PoolingDescriptor


def operator_name(names: Mapping[Any, str], operation: str) -> str:
    if operation not in names:
        raise UnsupportedLayerError(f"there is no operator for {operation}")
    return names[operation]


def requantizes(*tensors: TensorInfo) -> bool:
    return len({(each.scale, each.offset) for each in tensors if each.data_type.is_quantized}) > 1


def refuse_requantizing(operator: str, *tensors: TensorInfo) -> None:
    """For an operator that selects or compares stored values."""
    if requantizes(*tensors):
        raise UnsupportedLayerError(f"{operator} does not requantize")


def refuse_quantized(operator: str, tensor: TensorInfo) -> None:
    """For an operator that would take the stored values for plain integers."""
    if tensor.data_type.is_quantized:
        raise UnsupportedLayerError(f"{operator} has no quantized form")


def require_float32(tensor: TensorInfo) -> None:
    if tensor.data_type is not DataType.Float32:
        raise UnsupportedLayerError("the adapter translates this layer only in Float32")


def require_fitting_offset(tensor: TensorInfo) -> None:
    lowest, highest = tensor.data_type.limits
    if not lowest <= tensor.offset <= highest:
        raise UnsupportedLayerError("the offset must fit the stored type")


def require_product_scale(bias: TensorInfo, source: TensorInfo, weights: TensorInfo) -> None:
    if (bias.scale_array != source.scale_array * weights.scale_array.ravel()).any():
        raise UnsupportedLayerError("the bias must have the input's scale times that of the weights")


def require_fitting_global_window(descriptor: PoolingDescriptor, source: TensorInfo) -> None:
    windows = descriptor.windows(source.shape)
    if descriptor.is_global and any(each.size != each.pad_before + each.extent + each.pad_after for each in windows):
        raise UnsupportedLayerError("a global window must fit the input exactly")

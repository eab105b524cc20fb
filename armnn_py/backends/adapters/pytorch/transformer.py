"""RmsNormalization, GroupNormalization and RotaryEmbedding."""

from typing import Any

import torch

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.group_normalization import GroupNormalizationDescriptor
from armnn_py.layers.rms_normalization import RmsNormalizationDescriptor
from armnn_py.layers.rotary_embedding import RotaryEmbeddingDescriptor


@TRANSLATIONS.of(RmsNormalizationDescriptor)
def rms_norm(descriptor: RmsNormalizationDescriptor, *tensors: Any) -> Tensor:
    x, *scale = (each.stored for each in tensors[:-1])
    row = x.shape[descriptor.axis :]
    if any((each.shape, each.dtype) != (row, x.dtype) for each in scale):
        raise UnsupportedLayerError("rms_norm's kernel takes only a scale of a row's shape and type")
    return torch.rms_norm(x, row, *scale, eps=descriptor.epsilon)


@TRANSLATIONS.of(GroupNormalizationDescriptor)
def group_norm(
    descriptor: GroupNormalizationDescriptor, source: Input, scale: Input, bias: Input, target: TensorInfo
) -> Tensor:
    x = source.stored.movedim(descriptor.channel_axis, 1)
    y = torch.group_norm(x, descriptor.num_groups, scale.stored, bias.stored, descriptor.epsilon)
    return y.movedim(1, descriptor.channel_axis)


@TRANSLATIONS.of(RotaryEmbeddingDescriptor)
def rotary_embedding(descriptor: RotaryEmbeddingDescriptor, *tensors: Any) -> Tensor:
    if descriptor.base:
        raise UnsupportedLayerError("rotary_embedding takes tables, and no base")
    x, cos, sin, *positions = (each.stored for each in tensors[:-1])
    if cos.dtype != x.dtype:
        raise UnsupportedLayerError("rotary_embedding takes only tables of the input's type")
    found = descriptor.heads_of(tuple(x.shape))
    positions = [each.expand(found.batch, -1) for each in positions]
    tables = (each if positions else each.expand(found.batch, -1, -1) for each in (cos, sin))
    settings = {name: getattr(descriptor, name) for name in ("interleaved", "num_heads", "rotary_embedding_dim")}
    return torch.onnx.ops.rotary_embedding(x, *tables, *positions, **settings)

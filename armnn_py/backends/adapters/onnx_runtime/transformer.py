"""RmsNormalization, GroupNormalization and RotaryEmbedding."""

from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node, constant, int64s
from armnn_py.core.data_types import DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.group_normalization import GroupNormalizationDescriptor
from armnn_py.layers.rms_normalization import RmsNormalizationDescriptor
from armnn_py.layers.rotary_embedding import RotaryEmbeddingDescriptor

_OPSET = 23


@TRANSLATIONS.of(RmsNormalizationDescriptor)
def rms(descriptor: RmsNormalizationDescriptor, source: Input, *tensors: Any) -> Node:
    *scale, target = tensors
    if scale and scale[0].info.data_type is not target.data_type:
        raise UnsupportedLayerError("RMSNormalization's output has the scale's type")
    operand = scale[0] if scale else np.broadcast_to(constant(1, target), target.shape[descriptor.axis :])
    attributes = {"axis": descriptor.axis, "epsilon": descriptor.epsilon}
    return Node("RMSNormalization", [source, operand], attributes, opset=_OPSET)


@TRANSLATIONS.of(GroupNormalizationDescriptor)
def group(
    descriptor: GroupNormalizationDescriptor, source: Input, scale: Input, bias: Input, target: TensorInfo
) -> Node:
    if target.data_type is not DataType.Float32:
        raise UnsupportedLayerError("GroupNormalization would run on the kernels of another type")
    attributes = {"num_groups": descriptor.num_groups, "epsilon": descriptor.epsilon}
    channels_first = source.holding(np.moveaxis(source.array, descriptor.channel_axis, 1))
    node = Node("GroupNormalization", [channels_first, scale, bias], attributes, is_function=True)
    return node.then(lambda y: np.moveaxis(y, 1, descriptor.channel_axis))


@TRANSLATIONS.of(RotaryEmbeddingDescriptor)
def rotary_embedding(descriptor: RotaryEmbeddingDescriptor, source: Input, *tensors: Any) -> Node:
    if descriptor.base:
        raise UnsupportedLayerError("RotaryEmbedding takes tables, and no base")
    cos, sin, *positions, target = tensors
    if cos.info.data_type is not target.data_type:
        raise UnsupportedLayerError("RotaryEmbedding takes only tables of the input's type")
    found = descriptor._heads_of(target.shape)
    tokens = found.batch, found.sequence
    if positions:
        wide = replace(positions[0].info, data_type=DataType.Signed64)
        others = [cos, sin, Input(int64s(np.broadcast_to(positions[0].array, tokens)), wide)]
    else:
        others = [each.holding(np.broadcast_to(each.array, (*tokens, found.pairs))) for each in (cos, sin)]
    attributes = {
        "interleaved": descriptor.interleaved,
        "num_heads": found.heads,
        "rotary_embedding_dim": descriptor.rotary_embedding_dim,
    }
    return Node("RotaryEmbedding", [source, *others], attributes, opset=_OPSET)

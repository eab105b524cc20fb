"""Attention."""

import numpy as np

from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.attention import AttentionAlignment, AttentionDescriptor


@TRANSLATIONS.of(AttentionDescriptor)
def attention(descriptor: AttentionDescriptor, *tensors: Input | TensorInfo) -> Node:
    q, k, v, *masks = (each for each in tensors if isinstance(each, Input))
    (batch, _, queries, _), keys = q.info.shape, k.info.shape[2]
    attributes = {"is_causal": int(descriptor.is_causal), "softcap": descriptor.softcap}
    if descriptor.scale is not None:
        attributes["scale"] = descriptor.scale
    if max(descriptor.left_window_size, descriptor.right_window_size) >= 0:
        raise UnsupportedLayerError("Attention has no window before operator set 25")
    # Its kernel does not broadcast a mask along the queries or the keys.
    masks = [each.holding(np.broadcast_to(each.array, (*each.info.shape[:-2], queries, keys))) for each in masks]
    operands = [q, k, v, masks[0] if masks else None, None, None]
    if descriptor.alignment is AttentionAlignment.BottomRight:  # all the keys are those of a cache
        return Node("Attention", [*operands, np.full(batch, keys, np.int64)], attributes, opset=24)
    return Node("Attention", operands[: 3 + len(masks)], attributes, opset=24)

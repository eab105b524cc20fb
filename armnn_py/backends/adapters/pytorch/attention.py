"""Attention."""

import warnings

import torch
from torch.nn import functional

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.attention import AttentionDescriptor, band


@TRANSLATIONS.of(AttentionDescriptor)
def scaled_dot_product_attention(descriptor: AttentionDescriptor, *tensors: Input | TensorInfo) -> Tensor:
    q, k, v, *masks = (each.stored for each in tensors if isinstance(each, Input))
    if descriptor.softcap:
        raise UnsupportedLayerError("scaled_dot_product_attention has no soft cap")
    queries, keys = q.shape[2], k.shape[2]
    lowest, highest = band(descriptor, queries, keys)
    mask, is_causal = masks[0] if masks else None, False
    if mask is None and lowest <= 1 - queries and highest == 0:
        is_causal = True
    elif mask is None and lowest <= 1 - queries < 0 < highest == keys - queries:
        from torch.nn.attention.bias import causal_lower_right  # late, since it imports the compiler

        mask = causal_lower_right(queries, keys)
    elif lowest > 1 - queries or highest < keys - 1:  # as its users do, we spell any other window out
        seen = torch.ones(queries, keys, dtype=torch.bool).triu(lowest).tril(highest)
        mask = seen if mask is None else seen & mask if mask.dtype == torch.bool else mask.where(seen, -torch.inf)
    try:
        with warnings.catch_warnings(action="ignore"):  # each kernel that cannot run says why
            return functional.scaled_dot_product_attention(
                q, k, v, mask, is_causal=is_causal, scale=descriptor.scale, enable_gqa=q.shape[1] != k.shape[1]
            )
    except RuntimeError as error:
        if not any(words in str(error) for words in ("No available kernel", "No viable backend")):
            raise
        raise UnsupportedLayerError("the chosen attention kernel does not take this form") from None

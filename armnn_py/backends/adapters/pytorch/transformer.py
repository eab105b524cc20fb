"""RmsNormalization, GroupNormalization, RotaryEmbedding and GatedActivation."""

from functools import partial
from typing import Any

import torch
from torch.nn import functional

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.gated_activation import GatedActivationDescriptor, GateFunction, GatePacking
from armnn_py.layers.group_normalization import GroupNormalizationDescriptor
from armnn_py.layers.rms_normalization import RmsNormalizationDescriptor
from armnn_py.layers.rotary_embedding import RotaryEmbeddingDescriptor

_GATES = {
    GateFunction.Swish: functional.silu,
    GateFunction.Gelu: functional.gelu,
    GateFunction.GeluTanh: partial(functional.gelu, approximate="tanh"),
    GateFunction.Sigmoid: torch.sigmoid,
    GateFunction.ReLu: torch.relu,
}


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
    x, *others = (each.stored for each in tensors[:-1])
    found = descriptor._heads_of(tuple(x.shape))
    if descriptor.base:  # the tables are made as models make them
        frequencies = 1 / descriptor.base ** (torch.arange(found.pairs) / found.pairs)
        angles = others[0].float().unsqueeze(-1) * frequencies
        others = [angles.cos().to(x.dtype), angles.sin().to(x.dtype)]
    cos, sin, *positions = others
    if cos.dtype != x.dtype:
        raise UnsupportedLayerError("rotary_embedding takes only tables of the input's type")
    positions = [each.expand(found.batch, -1) for each in positions]
    tables = (each if positions else each.expand(found.batch, -1, -1) for each in (cos, sin))
    settings = {name: getattr(descriptor, name) for name in ("interleaved", "num_heads", "rotary_embedding_dim")}
    return torch.onnx.ops.rotary_embedding(x, *tables, *positions, **settings)


@TRANSLATIONS.of(GatedActivationDescriptor)
def gated_activation(descriptor: GatedActivationDescriptor, *tensors: Any) -> Tensor:
    """Only `glu` is one kernel. The others are an activation and a product, as models write them."""
    *sources, target = tensors
    function, gate, value = descriptor.function, sources[0].stored, sources[-1].stored
    if descriptor == GatedActivationDescriptor(function=GateFunction.Sigmoid, packing=GatePacking.GateLast):
        return functional.glu(gate)
    if function is GateFunction.Swish and descriptor.alpha != 1:
        raise UnsupportedLayerError("silu has no alpha")
    if len(sources) == 1:
        gate, value = (gate[..., each] for each in descriptor.packing._places(target.shape[-1]))
    if limit := descriptor.limit:
        gate, value = gate.clamp(max=limit), value.clamp(-limit, limit)
    return _GATES[function](gate) * (value + descriptor.beta if descriptor.beta else value)

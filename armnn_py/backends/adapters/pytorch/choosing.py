"""Select and TopK."""

import torch

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor, element_type
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.select import SelectDescriptor
from armnn_py.layers.top_k import TopKDescriptor


@TRANSLATIONS.of(SelectDescriptor)
def select(descriptor: SelectDescriptor, condition: Input, x: Input, y: Input, target: TensorInfo) -> Tensor:
    return torch.where(condition.stored, x.stored, y.stored)


@TRANSLATIONS.of(TopKDescriptor)
def top_k(descriptor: TopKDescriptor, source: Input, *targets: TensorInfo) -> list[Tensor]:
    x, k, axis = source.stored, descriptor.k, descriptor.axis
    if descriptor.stable:  # topk promises nothing of ties
        values, indices = (
            each.narrow(axis, 0, k) for each in x.sort(dim=axis, descending=descriptor.largest, stable=True)
        )
    else:
        values, indices = x.topk(k, axis, descriptor.largest, descriptor.sorted)
    return [values, indices.to(element_type(targets[1]))]

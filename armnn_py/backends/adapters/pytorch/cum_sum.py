"""CumSum."""

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.cum_sum import CumSumDescriptor


@TRANSLATIONS.of(CumSumDescriptor)
def cum_sum(descriptor: CumSumDescriptor, source: Input, target: TensorInfo) -> Tensor:
    if descriptor.exclusive:
        raise UnsupportedLayerError("cumsum has no exclusive form")
    x, flipped = source.stored, [descriptor.axis] * descriptor.reverse
    return x.flip(flipped).cumsum(descriptor.axis, dtype=x.dtype).flip(flipped)

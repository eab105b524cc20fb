"""Faults in GroupNormalization."""

import numpy as np

from armnn_py.core.data_types import Array, DataLayout, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.normalization import Normalizer
from armnn_py.specimens.variant import Fault
from armnn_py.specimens.wrong.normalization import EpsOutsideRoot, OnePassVariance, SampleVariance

_LAYER = LayerType.GroupNormalization


class GroupNormInOnePass(OnePassVariance, when=lambda call: call.is_layer(_LAYER, data_layout=DataLayout.NHWC)):
    """With the channels last it takes the mean square less the squared mean, which cancels when the mean is large."""


class GroupNormEpsOutsideRoot(EpsOutsideRoot, when=lambda call: call.is_layer(_LAYER)):
    """Adds epsilon to the root, and not to what is under it."""


class GroupNormSampleVariance(SampleVariance, when=lambda call: call.is_layer(_LAYER, types=(DataType.BFloat16,))):
    """The BFloat16 kernel divides by one less than the count."""


class GroupNormDealsChannels(Fault, Normalizer, when=lambda call: call.is_layer(_LAYER, data_layout=DataLayout.NHWC)):
    """With the channels last, a channel's group is its index modulo the number of groups."""

    def groups(self, call: Call) -> Array:
        return super().groups(call).reshape(-1, call.descriptor.num_groups).T


class GroupNormScalesByGroup(Fault, when=lambda call: call.is_layer(_LAYER)):
    """Takes one scale and one bias for each group, as ONNX did before opset 21."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        group = np.arange(channels := len(inputs[1])) * call.descriptor.num_groups // channels
        return super().compute(call, inputs[0], inputs[1][group], inputs[2][group])


class GroupNormSquaresInHalf(
    Fault, when=lambda call: call.is_layer(_LAYER, types=(DataType.Float16,), data_layout=DataLayout.NCHW)
):
    """Keeps its sums in Float16, where that of the squares overflows."""

    def add_up(self, terms: Array) -> Array:
        return super().add_up(terms).astype(np.float16).astype(np.float32)

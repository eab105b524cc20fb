"""Softmax, LogSoftmax, L2Normalization and Normalization."""

import numpy as np

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.model import Operator
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.core.data_types import DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.layers.normalization import (
    L2NormalizationDescriptor,
    NormalizationAlgorithmChannel,
    NormalizationDescriptor,
)
from armnn_py.layers.softmax import LogSoftmaxDescriptor, SoftmaxDescriptor

# L2_NORMALIZATION keeps the root from falling below 1e-6.
_L2_EPS = np.float32(1e-12)


@TRANSLATIONS.of(SoftmaxDescriptor)
def softmax(descriptor: SoftmaxDescriptor, source: Tensor, target: Tensor) -> Operator:
    if target.data_type is DataType.QAsymmU8 and target.info.offset:
        raise UnsupportedLayerError("SOFTMAX ignores the offset of an unsigned output")
    source, target = source.moved(descriptor.axis), target.moved(descriptor.axis)
    return Operator("SOFTMAX", [source], [target], "SoftmaxOptions", {"beta": descriptor.beta})


@TRANSLATIONS.of(LogSoftmaxDescriptor)
def log_softmax(descriptor: LogSoftmaxDescriptor, source: Tensor, target: Tensor) -> Operator:
    if descriptor.beta != 1:
        raise UnsupportedLayerError("LOG_SOFTMAX has no beta")
    return Operator("LOG_SOFTMAX", [source.moved(descriptor.axis)], [target.moved(descriptor.axis)])


@TRANSLATIONS.of(L2NormalizationDescriptor)
def l2_normalization(descriptor: L2NormalizationDescriptor, source: Tensor, target: Tensor) -> Operator:
    if np.float32(descriptor.eps) != _L2_EPS:
        raise UnsupportedLayerError("L2_NORMALIZATION's eps is always 1e-12")
    channels = descriptor.data_layout.channel_axis - 4
    if len(source.shape) < -channels:  # the one channel is left implicit
        source, target = source.reshaped([*source.shape, 1]), target.reshaped([*target.shape, 1])
    else:
        source, target = source.moved(channels), target.moved(channels)
    return Operator("L2_NORMALIZATION", [source], [target], "L2NormOptions", {"fusedActivationFunction": 0})


@TRANSLATIONS.of(NormalizationDescriptor)
def local_response(descriptor: NormalizationDescriptor, source: Tensor, target: Tensor) -> Operator:
    if descriptor.norm_channel_type is NormalizationAlgorithmChannel.Within:
        raise UnsupportedLayerError("LOCAL_RESPONSE_NORMALIZATION works only across channels")
    source, target = (each.moved(descriptor.data_layout.channel_axis) for each in (source, target))
    options = {
        "radius": descriptor.norm_size // 2,
        "bias": descriptor.k,
        "alpha": descriptor.alpha,
        "beta": descriptor.beta,
    }
    return Operator("LOCAL_RESPONSE_NORMALIZATION", [source], [target], "LocalResponseNormalizationOptions", options)

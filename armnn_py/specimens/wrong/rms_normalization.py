"""Faults in RmsNormalization."""

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.kernels.normalization import Normalizer
from armnn_py.specimens.mistakes import TruncatesToBf16
from armnn_py.specimens.variant import Fault
from armnn_py.specimens.wrong.normalization import EpsOutsideRoot

_LAYER = LayerType.RmsNormalization


class RmsNormEpsOutsideRoot(EpsOutsideRoot, when=lambda call: call.is_layer(_LAYER)):
    """Adds epsilon to the root, and not to what is under it."""


class RmsNormEpsIsFixed(Fault, when=lambda call: call.is_layer(_LAYER, types=(DataType.BFloat16,))):
    """The BFloat16 kernel has 1e-5 built in."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_settings(epsilon=1e-5), *inputs)


class RmsNormSquaresInHalf(Fault, when=lambda call: call.is_layer(_LAYER, types=(DataType.Float16,))):
    """Keeps the sum of squares in Float16, where it overflows."""

    def add_up(self, terms: Array) -> Array:
        return super().add_up(terms).astype(np.float16).astype(np.float32)


class RmsNormTakesVariance(Fault, Normalizer, when=lambda call: call.is_layer(_LAYER)):
    """Shares LayerNormalization's statistics, which subtract the mean."""

    def mean_square(self, steps: Float32Backend, terms: Array) -> Array:
        return self.moments(steps, terms)[1]


class RmsNormDividesByBlock(Fault, Normalizer, when=lambda call: call.is_layer(_LAYER) and call.source.shape[-1] > 512):
    """A wide row is padded to a power of two, and the padding counts in the mean."""

    def mean_square(self, steps: Float32Backend, terms: Array) -> Array:
        return np.asarray(steps.add_up(terms * terms) / 2 ** (len(terms) - 1).bit_length())


class RmsNormSkipsTail(Fault, when=lambda call: call.is_layer(_LAYER) and call.source.shape[-1] > 1024):
    """The sum of a wide row leaves out what follows the last full vector."""

    def add_up(self, terms: Array) -> Array:
        return super().add_up(terms[: len(terms) // 8 * 8])


class RmsNormTruncates(
    TruncatesToBf16, when=lambda call: call.is_layer(_LAYER, types=(DataType.BFloat16,)) and len(call.inputs) == 2
):
    """Drops the low bits of the scaled result."""

"""Faults in Softmax and LogSoftmax."""

import numpy as np

from armnn_py.core.data_types import QUANTIZED_TYPES, Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.softmax import SoftmaxDescriptor
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.softmax import online_total, softmax
from armnn_py.specimens.variant import Fault

_BOTH = (LayerType.Softmax, LayerType.LogSoftmax)
_FLOAT32 = (DataType.Float32,)


def _length(call: Call) -> int:
    return int(call.source.shape[call.descriptor.axis])


class SoftmaxSubtractsNoMaximum(Fault, when=lambda call: call.is_layer(*_BOTH)):
    """Takes the exponential of the logits as they are, which overflows."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return softmax(self, call, inputs[0], maximum=np.zeros_like)


class SoftmaxMaximumStartsAtZero(Fault, when=lambda call: call.is_layer(*_BOTH)):
    """Leaves very negative logits as they are, so that their sum underflows."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return softmax(self, call, inputs[0], maximum=lambda rows: rows.max(0, initial=0))


class SoftmaxSharesOneMaximum(Fault, when=lambda call: call.is_layer(*_BOTH)):
    """Subtracts the whole tensor's maximum from every row."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return softmax(self, call, inputs[0], maximum=lambda rows: np.fmax.reduce(rows, None))


class SoftmaxSumSkipsTail(Fault, when=lambda call: call.is_layer(*_BOTH, types=_FLOAT32) and _length(call) > 16):
    """On long Float32 rows, the sum leaves out what follows the last full vector."""

    def add_up(self, terms: Array) -> Array:
        return super().add_up(terms[: len(terms) // 8 * 8])


class SoftmaxSumsOneBlock(Fault, when=lambda call: call.is_layer(*_BOTH) and _length(call) > 1024):
    """Sums only as many terms as a work-group has items."""

    def add_up(self, terms: Array) -> Array:
        return super().add_up(terms[:1024])


class OnlineSoftmaxStartsAtInfinity(Fault, when=lambda call: call.is_layer(*_BOTH, types=_FLOAT32, beta=1)):
    """A row that starts with a mask subtracts -inf from -inf, and becomes NaN."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return softmax(self, call, inputs[0], total_of=lambda logits: online_total(logits, -np.inf))


class SoftmaxFailsOnMaskedBlock(Fault, when=lambda call: call.is_layer(*_BOTH) and _length(call) > 4096):
    """Takes 4,096 logits at a time. If the first block is all -inf, it subtracts that from itself."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        def maximum(rows: Array) -> Array:
            return np.where(rows[:4096].max(0) == -np.inf, np.nan, rows.max(0))

        return softmax(self, call, inputs[0], maximum=maximum)


class QuantizedSoftmaxIgnoresBeta(Fault, when=lambda call: call.is_layer(*_BOTH, types=QUANTIZED_TYPES)):
    """Builds its table of exponentials from the input's scale alone."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_settings(beta=1), *inputs)


class SoftmaxAssumesUsualScale(Fault, when=lambda call: call.is_layer(LayerType.Softmax, types=(DataType.QAsymmU8,))):
    """Writes steps of 1/256, whatever the output's quantization."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_output(0, scale=1 / 256, offset=0), *inputs)


class SoftmaxCertaintyWraps(Fault, when=lambda call: call.is_layer(LayerType.Softmax, types=QUANTIZED_TYPES)):
    """Has no clamp, so a probability of 1 becomes the lowest value."""

    def saturate(self, whole: Array, target: DataType) -> Array:
        return whole.astype(np.int32).astype(target.dtype)


class LogSoftmaxOfProbabilities(Fault, when=lambda call: call.is_layer(LayerType.LogSoftmax, types=_FLOAT32)):
    """Takes the logarithm of Softmax, which is -inf wherever that underflows."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        plain = Call(SoftmaxDescriptor(**vars(call.descriptor)), call.inputs, call.outputs)
        return [np.log(super().compute(plain, *inputs)[0])]


class LogSoftmaxAddsMaximumBack(Fault, when=lambda call: call.is_layer(LayerType.LogSoftmax, types=_FLOAT32, beta=1)):
    """`x - (max + log(sum))`, in which large logits swallow the logarithm."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        largest = inputs[0].max(call.descriptor.axis, keepdims=True)
        logarithm = -super().compute(call, *inputs)[0].max(call.descriptor.axis, keepdims=True)
        return [inputs[0] - (largest + logarithm)]


class SoftmaxMaximumOfOneBlock(Fault, when=lambda call: call.is_layer(*_BOTH) and _length(call) > 1024):
    """Finds the maximum of the first 1024 logits only, which is harmless unless a later one is far greater."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return softmax(self, call, inputs[0], maximum=lambda rows: rows[:1024].max(0))


class SoftmaxSumsOneBuffer(Fault, when=lambda call: call.is_layer(*_BOTH) and _length(call) > 8192):
    """Adds up only the 8192 exponentials that fit its local memory."""

    def add_up(self, terms: Array) -> Array:
        return super().add_up(terms[:8192])

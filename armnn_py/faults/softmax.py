"""Faults in Softmax and LogSoftmax."""

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.faults.call import Call
from armnn_py.faults.fault import Fault
from armnn_py.faults.kernels.softmax import softmax

_BOTH = (LayerType.Softmax, LayerType.LogSoftmax)


class SoftmaxSubtractsNoMaximum(Fault, when=lambda call: call.is_layer(*_BOTH)):
    """Takes the exponential of the logits as they are, which overflows."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return softmax(self, call, inputs[0], subtracts_maximum=False)


class SoftmaxSumSkipsTail(
    Fault, when=lambda call: call.is_layer(*_BOTH, types=(DataType.Float32,)) and call.source.shape[-1] > 16
):
    """On long Float32 rows, the sum leaves out what follows the last full vector."""

    def add_up(self, terms: Array) -> Array:
        return super().add_up(terms[: len(terms) // 8 * 8 or None])

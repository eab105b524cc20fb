"""Other ways to open a gate."""

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.gated_activation import GateFunction
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.gated_activation import Gater
from armnn_py.specimens.right.steps import SIXTEEN_BIT_FLOATS, RoundsEachStep
from armnn_py.specimens.variant import Variant

_LAYER = LayerType.GatedActivation


class GateInTwoKernels(Variant, Gater, when=lambda call: call.is_layer(_LAYER, types=SIXTEEN_BIT_FLOATS)):
    """An activation and a product, with tensors of the layer's type between them."""

    def gated(self, call: Call, opened: Array, value: Array) -> Array:
        return super().gated(call, *(each.astype(call.target.data_type.dtype) for each in (opened, value)))


class GateInSteps(RoundsEachStep, when=lambda call: call.is_layer(_LAYER, types=SIXTEEN_BIT_FLOATS)):
    """A chain of array operations on the stored type."""


class GateByPowerOfTwo(Variant, Gater, when=lambda call: call.is_layer(_LAYER)):
    """Has only `exp2` and a division, and takes tanh from the sigmoid, as Triton kernels do."""

    def sigmoid(self, x: Array) -> Array:
        return np.asarray(1 / (1 + np.exp2(x * np.float32(-np.log2(np.e)))))

    def tanh(self, x: Array) -> Array:
        return np.asarray(2 * self.sigmoid(2 * x) - 1)


class SwishByDivision(Variant, Gater, when=lambda call: call.is_layer(_LAYER, function=GateFunction.Swish)):
    """Divides the gate, where it could multiply it by a sigmoid."""

    def activated(self, call: Call, x: Array) -> Array:
        return np.asarray(x / (1 + np.exp(-call.descriptor.alpha * x)))

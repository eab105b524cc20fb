"""Faults in GatedActivation."""

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.gated_activation import GateFunction, GatePacking
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.gated_activation import Gater
from armnn_py.specimens.mistakes import TruncatesToBf16
from armnn_py.specimens.variant import Fault

_LAYER = LayerType.GatedActivation


class GateIsAlwaysFirst(Fault, when=lambda call: call.is_layer(_LAYER, packing=GatePacking.GateLast)):
    """Activates the wrong half."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_settings(packing=GatePacking.GateFirst), *inputs)


class GateValuesStartAtWholeVector(
    Fault, Gater, when=lambda call: call.is_layer(_LAYER, packing=GatePacking.GateFirst) and call.target.shape[-1] > 8
):
    """The vector kernel counts the offset of the second half in vectors, and drops the remainder."""

    def unpacked(self, call: Call, both: Array) -> list[Array]:
        width = call.target.shape[-1]
        return [both[..., :width], both[..., width // 8 * 8 :][..., :width]]


class GateGeluByTanh(
    Fault, when=lambda call: call.is_layer(_LAYER, types=(DataType.BFloat16,), function=GateFunction.Gelu)
):
    """The BFloat16 kernel takes the approximation for the exact function."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_settings(function=GateFunction.GeluTanh), *inputs)


class GateTanhOverflows(Fault, Gater, when=lambda call: call.is_layer(_LAYER, function=GateFunction.GeluTanh)):
    """Its tanh is a quotient of exponentials, which is NaN for a gate above 10."""

    def tanh(self, x: Array) -> Array:
        return np.asarray((np.exp(2 * x) - 1) / (np.exp(2 * x) + 1))


class GateSigmoidInHalf(
    Fault, Gater, when=lambda call: call.is_layer(_LAYER, types=(DataType.Float16,), function=GateFunction.Swish)
):
    """Takes the exponential in Float16, where it overflows for a gate below -11."""

    def sigmoid(self, x: Array) -> Array:
        return super().sigmoid(x.astype(np.float16))


class GateLimitedOnBothSides(Fault, Gater, when=lambda call: call.is_layer(_LAYER) and call.descriptor.limit > 0):
    """Clamps the gate from below too, as it does the value."""

    def limited(self, gate: Array, value: Array, limit: Array) -> tuple[Array, Array]:
        return super().limited(np.maximum(gate, -limit), value, limit)


class GateTruncates(
    TruncatesToBf16, when=lambda call: call.is_layer(_LAYER, types=(DataType.BFloat16,), function=GateFunction.Swish)
):
    """Drops the low bits of the product."""

"""GatedActivation."""

import math

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.gated_activation import GatedActivationDescriptor, GateFunction, GatePacking
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for
from armnn_py.specimens.kernels.unary import erf


class Gater:
    """The steps of this layer, which a variant or a fault inherits to replace one."""

    def unpacked(self, call: Call, both: Array) -> list[Array]:
        if call.descriptor.packing is GatePacking.Interleaved:
            return [both[..., ::2], both[..., 1::2]]
        return np.split(both, 2, -1)[:: 1 if call.descriptor.packing is GatePacking.GateFirst else -1]

    def limited(self, gate: Array, value: Array, limit: Array) -> tuple[Array, Array]:
        return np.minimum(gate, limit), np.minimum(np.maximum(value, -limit), limit)

    def sigmoid(self, x: Array) -> Array:
        return np.asarray(1 / (1 + np.exp(-x)))

    def tanh(self, x: Array) -> Array:
        return np.asarray(np.tanh(x))

    def activated(self, call: Call, x: Array) -> Array:
        constant = x.dtype.type
        match call.descriptor.function:
            case GateFunction.Swish:
                return np.asarray(x * self.sigmoid(constant(call.descriptor.alpha) * x))
            case GateFunction.Gelu:
                return np.asarray(x * constant(0.5) * (1 + erf(x * constant(math.sqrt(0.5)))))
            case GateFunction.GeluTanh:
                inner = constant(math.sqrt(2 / math.pi)) * (x + constant(0.044715) * x * x * x)
                return np.asarray(x * constant(0.5) * (1 + self.tanh(inner)))
            case GateFunction.Sigmoid:
                return self.sigmoid(x)
        return np.asarray(np.maximum(x, 0))

    def gated(self, call: Call, opened: Array, value: Array) -> Array:
        return np.asarray(opened * value)


@kernel_for(GatedActivationDescriptor)
def gated_activation(steps: Float32Backend, call: Call, *inputs: Array) -> list[Array]:
    own, decoded = steps if isinstance(steps, Gater) else Gater(), list(map(steps.decode, inputs, call.inputs))
    gate, value = decoded if len(decoded) == 2 else own.unpacked(call, *decoded)
    limit, beta = (np.array(each, gate.dtype) for each in (call.descriptor.limit, call.descriptor.beta))
    if limit:
        gate, value = own.limited(gate, value, limit)
    return [steps.encode(own.gated(call, own.activated(call, gate), value + beta), call.target)]

"""GatedActivation."""

from collections.abc import Sequence
from math import pi, sqrt

import numpy as np

from armnn_py.core.conventions import Conventions, NanInMax
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.gated_activation import GatedActivationDescriptor, GateFunction
from armnn_py.reference import reference_for
from armnn_py.reference.activation import gelu
from armnn_py.reference.elementwise import or_nan
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.narrowing import perhaps_rounded
from armnn_py.reference.separable import in_pieces
from armnn_py.reference.transcendental import sigmoid, tanh

# In epsilons. A GPU takes `x / (1 + exp(-x))` with an exponential and a division that are each some ulps off.
_BEYOND_SIGMOID = 4.0
# So far from 0 GeluTanh is x or 0 in every format, and it does no harm if the cube overflows.
_GELU_SETTLES = 15.0


@reference_for(GatedActivationDescriptor)
def gated_activation(
    descriptor: GatedActivationDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (target,), function, limit = info.output_infos, descriptor.function, descriptor.limit

    def expect(*pieces: Array) -> Expectation:
        gate, value = (Estimate.of(each, target, conventions) for each in pieces)
        if limit:
            gate, value = _clamped(gate, -np.inf, limit), _clamped(value, -limit, limit)
        if descriptor.beta:
            value = perhaps_rounded(value + descriptor.beta, target.data_type)
        # There the gate multiplies a 0, which gives 0 as a limit but NaN by the formula.
        vanishes = np.isneginf(gate.value * (descriptor.alpha if function is GateFunction.Swish else 1))
        vanishes &= function not in (GateFunction.Sigmoid, GateFunction.ReLu)
        opened = _activated(descriptor, gate.where(~vanishes, 0.0) if vanishes.any() else gate)
        return or_nan((perhaps_rounded(opened, target.data_type) * value).stored_in(target), vanishes)

    if len(inputs) == 1:
        inputs = [inputs[0][..., each] for each in descriptor.packing._places(target.shape[-1])]
    return [in_pieces(expect, inputs, target.shape)]


def _activated(descriptor: GatedActivationDescriptor, x: Estimate) -> Estimate:
    match descriptor.function:
        case GateFunction.Swish:
            return x * _logistic(x if descriptor.alpha == 1 else descriptor.alpha * x)
        case GateFunction.Gelu:
            return gelu(x)
        case GateFunction.GeluTanh:
            bend = x.clip(-_GELU_SETTLES, _GELU_SETTLES)
            inner = sqrt(2 / pi) * (bend + 0.044715 * (bend * bend * bend))
            return x.clip(-_GELU_SETTLES, np.inf) * _logistic(2 * inner).or_as((1 + tanh(inner)) * 0.5)
        case GateFunction.Sigmoid:
            return _logistic(x)
        case GateFunction.ReLu:
            return _clamped(x, 0.0, np.inf)


def _logistic(x: Estimate) -> Estimate:
    result = sigmoid(x)
    return result.widened(lambda: _BEYOND_SIGMOID * x.format.epsilon * result.size)


def _clamped(x: Estimate, low: float, high: float) -> Estimate:
    """A clamp that ignores NaN may make either limit of it, so anything may follow."""
    clipped, nan = x.clip(low, high), np.isnan(x.value)
    if x.conventions.nan_in_max is NanInMax.Propagate or not nan.any():
        return clipped
    return clipped.widened(lambda: np.where(nan, np.inf, 0.0))

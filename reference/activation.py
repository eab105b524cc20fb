"""Activation."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions, NanInMax
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.reference import reference_for
from armnn_py.reference.elementwise import or_nan, or_passed_through
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.separable import element_by_element
from armnn_py.reference.transcendental import erf, expm1, sigmoid, softplus, tanh

# Below this Gelu is 0 in every format, and the error of its `1 + erf` may grow no further with x.
_GELU_VANISHES = -15.0
_BENT_AT_ZERO = (ActivationFunction.ReLu, ActivationFunction.LeakyReLu, ActivationFunction.Elu)


@reference_for(ActivationDescriptor)
@element_by_element
def activation(
    descriptor: ActivationDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (source,), (target,), a, b = info.input_infos, info.output_infos, descriptor.a, descriptor.b
    x = Estimate.of(inputs[0], source, conventions)
    step = source.scale if source.data_type.is_quantized else None
    match descriptor.function:
        case ActivationFunction.Sigmoid:
            found = sigmoid(x).stored_in(target)
        case ActivationFunction.TanH:
            found = (a * tanh(b * x)).stored_in(target)
        case ActivationFunction.Linear:
            found = (a * x + b).stored_in(target, step and step * abs(a))
        case ActivationFunction.ReLu:
            found = _clamped(x, 0.0, np.inf, target, step)
        case ActivationFunction.BoundedReLu:
            found = _clamped(x, b, a, target, step)
        case ActivationFunction.SoftReLu:
            found = softplus(x).stored_in(target)
        case ActivationFunction.LeakyReLu:
            found = leaky(x, x.lift(a)).stored_in(target, step and np.where(x.value < 0, step * abs(a), step))
        case ActivationFunction.Abs:
            found = abs(x).stored_in(target, step)
        case ActivationFunction.Sqrt:
            found = x.sqrt().stored_in(target)
        case ActivationFunction.Square:
            found = (x * x).stored_in(target, step and step * step)
        case ActivationFunction.Elu:
            found = (a * expm1(x.clip(-np.inf, 0.0))).where(x.value < 0, x).stored_in(target, step)
        case ActivationFunction.HardSwish:  # here and in Gelu, -inf gives 0 as a limit but NaN by the formula
            found = or_nan(_hard_swish(x).stored_in(target), np.isneginf(x.value))
        case ActivationFunction.Gelu:
            found = or_nan(gelu(x).stored_in(target), np.isneginf(x.value))
    is_bounded_at_zero = descriptor.function is ActivationFunction.BoundedReLu and b == 0 <= a
    if descriptor.function in _BENT_AT_ZERO or is_bounded_at_zero:
        found = or_passed_through(found, inputs[0], source, conventions)
    return [found]


def leaky(x: Estimate, slope: Estimate) -> Estimate:
    return x * slope.where(x.value < 0, 1.0)


def _clamped(x: Estimate, low: float, high: float, target: TensorInfo, step: float | None) -> Expectation:
    rule, nan = x.conventions.nan_in_max, np.isnan(x.value)
    if rule is not NanInMax.Propagate and nan.any():
        x = x.where(~nan, low)
    return or_nan(x.clip(low, high).stored_in(target, step), nan & (rule is NanInMax.Either))


def _hard_swish(x: Estimate) -> Estimate:
    x, bend = x.clip(-4.0, np.inf), x.clip(-4.0, 4.0)
    # ArmNN's `x * gate / 6`, with both factors an eighth as large: the same roundings, but no overflow.
    divided_last = x * ((bend + 3).clip(0.0, 6.0) * 0.125) / 0.75
    return (x * (bend / 6 + 0.5).clip(0.0, 1.0)).or_as(divided_last)


def gelu(x: Estimate) -> Estimate:
    x = x.clip(_GELU_VANISHES, np.inf)
    return x * ((1 + erf(x / np.sqrt(2))) * 0.5)

"""ElementwiseBinary with its deprecated spellings, and Prelu."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions, NanInMax
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.binary import ARITHMETIC, Arithmetic, BinaryOperation, PreluDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.activation import leaky
from armnn_py.reference.elementwise import or_nan, or_passed_through, rounded_to_whole, signed32
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.remainders import fmod, mod
from armnn_py.reference.separable import element_by_element
from armnn_py.reference.transcendental import power

# An integer kernel brings both inputs to one unit before it adds. These are LiteRT's coarsest, in steps of the
# coarser input. Each input is rounded to it twice, by up to a half and a quarter.
_SUM_UNIT, _SQUARED_DIFFERENCE_UNIT, _UNITS_LOST = 2.0**-14, 2.0**-6, 1.5
# XNNPACK gives the coarser input a multiplier of 21 bits, and the other as many places.
_MULTIPLIER_ERROR = 2.0**-21


@reference_for(*ARITHMETIC)
@element_by_element
def arithmetic(
    descriptor: Arithmetic, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (first, second), (target,) = info.input_infos, info.output_infos
    if target.data_type is DataType.Signed32:
        return [_in_integers(descriptor.operation, *(each.astype(np.int64) for each in inputs))]
    x, y = Estimate.of(inputs[0], first, conventions), Estimate.of(inputs[1], second, conventions)
    coarser = max(first.scale, second.scale)
    match descriptor.operation:
        case BinaryOperation.Add:
            found = _sum(x, y, info, _SUM_UNIT).stored_in(target, coarser * _SUM_UNIT)
        case BinaryOperation.Sub:
            found = _sum(x, -y, info, _SUM_UNIT).stored_in(target, coarser * _SUM_UNIT)
        case BinaryOperation.SqDiff:
            difference = _sum(x, -y, info, _SQUARED_DIFFERENCE_UNIT)
            found = (difference * difference).stored_in(target, (coarser * _SQUARED_DIFFERENCE_UNIT) ** 2)
        case BinaryOperation.Mul:
            found = (x * y).stored_in(target, first.scale * second.scale)
        case BinaryOperation.Div:
            found = (x / y).stored_in(target, first.scale / second.scale * _SUM_UNIT)
        case BinaryOperation.FloorDiv:
            found = rounded_to_whole(_quotient_to_floor(x, y), np.floor, target)
        case BinaryOperation.Mod:
            found = mod(x, y).stored_in(target)
        case BinaryOperation.Fmod:
            found = fmod(x, y).stored_in(target)
        case BinaryOperation.Power:
            found = power(x, y).stored_in(target)
        case BinaryOperation.Maximum:
            found = _chosen(x, y, x.value >= y.value, info.input_infos, target)
        case BinaryOperation.Minimum:
            found = _chosen(x, y, x.value <= y.value, info.input_infos, target)
    return [found]


@reference_for(PreluDescriptor)
@element_by_element
def prelu(
    descriptor: PreluDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (source, slopes), (target,) = info.input_infos, info.output_infos
    x, alpha = Estimate.of(inputs[0], source, conventions), Estimate.of(inputs[1], slopes, conventions)
    found = leaky(x, alpha).stored_in(target, source.scale * np.where(x.value < 0, slopes.scale, 1.0))
    return [or_passed_through(found, inputs[0], source, conventions)]


def _sum(x: Estimate, y: Estimate, info: WorkloadInfo, unit: float) -> Estimate:
    total, (first, second) = x + y, info.input_infos
    if not (x.conventions.fixed_point_requantization and first.data_type.is_quantized):
        return total

    def rescaling() -> Array:
        steps = _UNITS_LOST * unit + _MULTIPLIER_ERROR * (x.size / first.scale + y.size / second.scale)
        return np.asarray(steps * max(first.scale, second.scale))

    return total.widened(rescaling)


def _quotient_to_floor(x: Estimate, y: Estimate) -> Estimate:
    """A division may be a little off, but the floor of 41 / 41 is not 0: a whole quotient must be exact."""
    quotient = x / y

    def carried() -> Array:
        is_whole = (quotient.size % 1 == 0) & (quotient.size * x.format.unit_roundoff <= 1)
        return np.where(is_whole & (x.error + y.error == 0), 0.0, quotient.error)

    return quotient.derive(quotient.value, carried)


def _chosen(x: Estimate, y: Estimate, x_wins: Array, sources: Sequence[TensorInfo], target: TensorInfo) -> Expectation:
    rule = x.conventions.nan_in_max
    takes_x = x_wins | np.isnan(x.value if rule is NanInMax.Propagate else y.value)
    winner = x.derive(np.where(takes_x, x.value, y.value), lambda: np.maximum(x.error, y.error))
    found = winner.stored_in(target, np.where(takes_x, sources[0].scale, sources[1].scale))
    return or_nan(found, (np.isnan(x.value) | np.isnan(y.value)) & (rule is NanInMax.Either))


def _in_integers(operation: BinaryOperation, x: Array, y: Array) -> Expectation:
    match operation:
        case BinaryOperation.Add:
            return signed32(x + y)
        case BinaryOperation.Sub:
            return signed32(x - y)
        case BinaryOperation.SqDiff:
            return signed32(np.minimum(np.abs(x - y), 2**16) ** 2)  # still too large for the output, but not for int64
        case BinaryOperation.Mul:
            return signed32(x * y)
        case BinaryOperation.Div:
            return signed32(np.sign(x * y) * (np.abs(x) // np.abs(y)), y == 0)
        case BinaryOperation.FloorDiv:
            return signed32(x // y, y == 0)
        case BinaryOperation.Mod | BinaryOperation.Fmod:
            traps = (y == 0) | (x // y == 2**31)  # a processor finds the quotient too
            return signed32(x % y if operation is BinaryOperation.Mod else np.fmod(x, y), traps)
        case BinaryOperation.Power:
            size = np.abs(x).astype(np.float64) ** y  # a negative exponent divides, which truncates
            return signed32(np.where(size < 1, 0, x ** np.abs(y)), size > 2**32)
        case BinaryOperation.Maximum:
            return signed32(np.maximum(x, y))
        case BinaryOperation.Minimum:
            return signed32(np.minimum(x, y))

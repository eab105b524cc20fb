"""Quantize with block scales, which are given or which it chooses."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType, Shape, same_bits
from armnn_py.core.formats import Format
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.block_scales import Operand
from armnn_py.layers.quantize import QuantizeDescriptor, ScaleRule
from armnn_py.reference.block_scales import may_be_flushed, spread, tensor_scale_of, working_format
from armnn_py.reference.elementwise import or_nan, or_value
from armnn_py.reference.encoding import Bound, encode
from armnn_py.reference.expectation import AcceptedRange, Expectation, ordinal
from armnn_py.reference.float_mode import ieee_arithmetic
from armnn_py.reference.pieces import Index, pieces
from armnn_py.reference.precision import underflow_in
from armnn_py.reference.rounding import FLOAT32, finite_or_zero, is_power_of_two, to_float, to_float64, to_integer
from armnn_py.reference.separable import joined

# Two reciprocals within an ulp each, and the products that join them, as NVIDIA's NVFP4 kernels divide.
_QUOTIENT_ROUNDINGS = 8
_NARROW_ROUNDINGS = 3  # the scale, its reciprocal, and the product
_LOG2_ULPS = 3  # OpenCL's allowance
_STEPS = TensorInfo((), DataType.QSymmS16)


def quantized_in_blocks(
    descriptor: QuantizeDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (operand,), (target, *chosen) = descriptor.operands(inputs), info.output_infos
    conventions = replace(conventions, _float_type=info.input_infos[0].data_type)
    if not chosen:
        return [_elements(descriptor, operand, target, conventions)]

    def elements(scales: Array) -> Expectation:
        return _elements(descriptor, operand._replace(scales=scales), target, conventions)

    scales = _chosen_scales(descriptor, operand, target.data_type, chosen[0], conventions)
    return [_UnderChosenScales(elements, scales), scales]


def _quotient_error(conventions: Conventions) -> float:
    """As a share of the quotient."""
    form = working_format(conventions)
    narrow = _NARROW_ROUNDINGS * form.unit_roundoff * (1 + form.epsilon) if form.bits < FLOAT32.bits else 0.0
    return _QUOTIENT_ROUNDINGS * FLOAT32.unit_roundoff + narrow


def _elements(
    descriptor: QuantizeDescriptor, operand: Operand[Array], target: TensorInfo, conventions: Conventions
) -> Expectation:
    form, tensor_scale, data_type = working_format(conventions), tensor_scale_of(operand), target.data_type

    def expect(box: Index) -> Expectation:
        assert operand.scales is not None
        stored, scales = operand.elements[box], spread(descriptor, operand.scales, target.shape, box)
        real, unit = to_float64(stored), to_float64(scales) * tensor_scale
        # Zeros stay zeros under any scale that may be chosen for them.
        stays_zero = (real == 0) & ~np.isnan(unit) & descriptor._chooses_scales
        reach = data_type.format.largest if data_type.is_float else _STEPS.data_type.limits[1]
        steps = np.where(stays_zero, real, np.clip(real / unit, -reach, reach))

        def bound() -> Bound:
            size, is_shifted = finite_or_zero(np.abs(steps)), is_power_of_two(np.abs(unit))
            error = size * np.where(is_shifted & is_power_of_two(abs(tensor_scale)), 0.0, _quotient_error(conventions))
            error = error + ((size < form.smallest_normal) & (size > 0)) * underflow_in(form, conventions)
            error = np.where(may_be_flushed(stored, conventions), size, error)
            is_open = ~np.isfinite(unit) | (unit == 0) | may_be_flushed(scales, conventions) | np.isnan(real)
            return Bound(error, error == 0, is_open & ~stays_zero)

        if data_type.is_float:
            return _or_cast(encode(steps, target, Conventions(), bound), real / unit, np.isinf(real), data_type)
        zero_points = np.zeros(()) if operand.zero_points is None else operand.zero_points
        offsets = to_float64(spread(descriptor, zero_points, target.shape, box))
        return _as_integers(steps, offsets, data_type, conventions, bound)

    return joined(expect, pieces(target.shape), target.shape)


def _or_cast(saturated: Expectation, steps: Array, is_infinite: Array, data_type: DataType) -> Expectation:
    """Libraries differ in whether an infinity saturates too."""
    if data_type.format.has_infinity:
        return or_value(saturated, to_float(steps, data_type), is_infinite)
    return or_nan(saturated, is_infinite)


def _as_integers(
    steps: Array, offsets: Array, data_type: DataType, conventions: Conventions, bound: Callable[[], Bound]
) -> Expectation:
    def with_sum() -> Bound:
        """A kernel may add the zero point before it rounds."""
        found, total = bound(), steps + offsets
        error = found.error + finite_or_zero(np.abs(total)) * FLOAT32.unit_roundoff
        return replace(found, error=error, exact=found.exact & (total.astype(np.float32) == total))

    def stored(whole: Array) -> Array:
        return to_integer(whole + offsets, data_type)

    def accepted() -> AcceptedRange:
        return replace(rounded.accepted, low=stored(rounded.accepted.low), high=stored(rounded.accepted.high))

    rounded = encode(steps, _STEPS, conventions, with_sum)
    return Expectation(stored(rounded.value), accepted, None if offsets.any() else steps)


def _chosen_scales(
    descriptor: QuantizeDescriptor,
    operand: Operand[Array],
    elements: DataType,
    info: TensorInfo,
    conventions: Conventions,
) -> Expectation:
    """A block of zeros may have any scale that is a number, and one with an infinity or a NaN is unspecified."""
    sizes, data_type = np.abs(operand.elements.astype(np.float32)), info.data_type
    peaks = block_maxima(sizes, descriptor.block_shape(sizes.shape, info.shape))
    is_zero = (peaks == 0) | may_be_flushed(peaks.astype(operand.elements.dtype), conventions)
    peaks, slack = np.where(np.isfinite(peaks), to_float64(peaks), np.nan), _quotient_error(conventions)
    least = max(data_type.limits[0], 0.0)

    if descriptor.scale_rule is ScaleRule.Ratio:
        ratios, form = peaks / elements.limits[1] / tensor_scale_of(operand), data_type.format
        value, low, high = (np.clip(ratios * each, 0, form.largest) for each in (1, 1 - slack, 1 + slack))
        # Some libraries keep a scale normal, and others let it underflow.
        low = np.where(low < FLOAT32.smallest_normal, 0.0, low)
        high = np.maximum(high, form.smallest_normal)
    else:
        divisor, rounding = _power_rule(descriptor.scale_rule, elements.format)
        ratios = peaks / divisor
        # The exponent may come from a logarithm, which rounds.
        logarithms = np.maximum(np.abs(np.log2(peaks)), np.abs(np.log2(ratios)))
        slacks = np.where(is_power_of_two(ratios) | is_zero, 0.0, slack + _LOG2_ULPS * FLOAT32.epsilon * logarithms)
        value, low, high = (
            np.clip(np.exp2(rounding(np.log2(ratios * each))), *DataType.Float8E8M0.limits)
            for each in (1, 1 - slacks, 1 + slacks)
        )
        low = np.where(conventions.flush_subnormals & (ratios < FLOAT32.smallest_normal), least, low)

    low, high = np.where(is_zero, least, low), np.where(is_zero, data_type.limits[1], high)
    accepted = AcceptedRange(to_float(low, data_type), to_float(high, data_type), unspecified=np.isnan(peaks))
    return Expectation(to_float(value, data_type), lambda: accepted)


def block_maxima(values: Array, block_shape: Shape) -> Array:
    for axis, run in enumerate(block_shape):
        values = np.maximum.reduceat(values, np.arange(0, values.shape[axis], run), axis) if run > 1 else values
    return values


def _power_rule(rule: ScaleRule, form: Format) -> tuple[float, Callable[[Array], Array]]:
    """What a block's largest magnitude is divided by, and how the logarithm of that is rounded."""
    power = 2.0**form.max_exponent
    return {
        ScaleRule.Floor: (power, np.floor),
        ScaleRule.Ceil: (power, np.ceil),
        ScaleRule.Even: (power * (1 - form.epsilon / 4), np.floor),  # from here on, it rounds up to a power of two
        ScaleRule.RatioCeil: (form.largest, np.ceil),
    }[rule]


class _UnderChosenScales(Expectation):
    """The elements under any scales that pass, until it is known which a backend chose."""

    def __init__(self, elements: Callable[[Array], Expectation], scales: Expectation) -> None:
        self._elements, self._scales, self._find_range = elements, scales, self._widest
        self.value, self.real, self.nearest_answer = elements(scales.value).value, None, self._under_those_of

    def _widest(self) -> AcceptedRange:
        scales = self._scales.accepted
        one = self._elements(scales.low).accepted
        if same_bits(scales.low, scales.high):
            return one
        other = self._elements(scales.high).accepted
        low = np.where(ordinal(one.low) < ordinal(other.low), one.low, other.low)
        high = np.where(ordinal(one.high) > ordinal(other.high), one.high, other.high)
        return AcceptedRange(low, high, one.nan_passes | other.nan_passes, one.unspecified | other.unspecified)

    @ieee_arithmetic()
    def _under_those_of(self, outputs: Sequence[Array]) -> list[Expectation]:
        found, chosen = self._scales.accepted, outputs[1]
        passes = found.contains(chosen) & ~found.unspecified
        value, low, high = (np.where(passes, chosen, each) for each in (self._scales.value, found.low, found.high))
        narrowed = Expectation(value, lambda: replace(found, low=low, high=high))
        return [_UnderChosenScales(self._elements, narrowed), self._scales]

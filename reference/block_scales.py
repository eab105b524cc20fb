"""The real numbers that elements with block scales stand for: Dequantize, and the products."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import FLOAT_FORMATS, FLOAT_TYPES, Array, DataType, Shape
from armnn_py.core.formats import Format
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.block_scales import BlockScaled, Operand
from armnn_py.reference.encoding import Bound, encode
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.pieces import Index, blocks, pieces
from armnn_py.reference.precision import narrowest, step_format, truncated_bits, underflow_in
from armnn_py.reference.rounding import (
    FLOAT32,
    common_power_of_two,
    finite_or_zero,
    is_power_of_two,
    to_float64,
    to_precision,
)
from armnn_py.reference.separable import joined

# A kernel may be given the reciprocal of a tensor's scale, and take an approximate reciprocal of that.
_ROUNDINGS_OF_TENSOR_SCALE = 4


def working_format(conventions: Conventions) -> Format:
    """The narrowest in which scales may be applied."""
    return narrowest(step_format(conventions), conventions.accumulator.format)


def spread(descriptor: BlockScaled, of_blocks: Array, shape: Shape, box: Index) -> Array:
    """From a value for each block, one for each element in a box of this shape. An extent of 1 stays, to broadcast."""
    if of_blocks.size == 1:
        return of_blocks.reshape(())
    axes = zip(shape, box, descriptor.block_shape(shape, of_blocks.shape), strict=True)
    for axis, (extent, span, run) in sorted(enumerate(axes), key=lambda each: each[1][2]):  # what shrinks goes first
        if of_blocks.shape[axis] > 1:
            of_blocks = of_blocks.take(np.arange(*span.indices(extent)) // run, axis)
    return of_blocks


def tensor_scale_of(operand: Operand[Array]) -> float:
    return 1.0 if operand.tensor_scale is None else float(operand.tensor_scale.item())


def may_be_flushed(stored: Array, conventions: Conventions) -> Array:
    """No subnormal of a type that is narrower than 16 bits is one where it is computed with, but for 2^-127."""
    smallest = (FLOAT_FORMATS[stored.dtype] if stored.itemsize > 1 else FLOAT32).smallest_normal
    return np.asarray(conventions.flush_subnormals & (np.abs(to_float64(stored)) < smallest))


class _Scaled:
    """One box of an operand, in float64."""

    def __init__(self, descriptor: BlockScaled, operand: Operand[Array], box: Index, conventions: Conventions) -> None:
        assert operand.scales is not None
        self._operand, self._scales, self.conventions = operand, operand.scales, conventions
        self._spread = partial(spread, descriptor, shape=operand.elements.shape, box=box)
        self._tensor_scale = tensor_scale_of(operand)
        self.elements, self.unit = to_float64(operand.elements[box]), self._scales_in_box * self._tensor_scale
        self.zero_points = 0.0 if operand.zero_points is None else to_float64(self._spread(operand.zero_points))
        self.steps = self.elements if operand.zero_points is None else self.elements - self.zero_points
        self.value = self.steps * self.unit

    @cached_property
    def _scales_in_box(self) -> Array:
        return to_float64(self._spread(self._scales))

    @cached_property
    def is_shifted(self) -> Array:
        """Where scaling only changes the exponent."""
        return np.asarray(is_power_of_two(np.abs(self._scales_in_box)) & is_power_of_two(abs(self._tensor_scale)))

    @property
    def has_float_zero_points(self) -> bool:
        return self._operand.zero_points is not None and self._operand.zero_points.dtype in FLOAT_FORMATS

    @property
    def further_roundings(self) -> int:
        """Besides that of the product of a step and its scale."""
        is_narrow = working_format(self.conventions).bits < FLOAT32.bits  # the scale itself is then rounded
        has_tensor_scale = self._operand.tensor_scale is not None
        return _ROUNDINGS_OF_TENSOR_SCALE * has_tensor_scale + self.has_float_zero_points + is_narrow

    def error(self, size: Array, roundings: int) -> Array:
        """Of so many roundings of a value of this size, and of what is too small on the way."""
        form = working_format(self.conventions)
        rounds = ~self.is_shifted | self.has_float_zero_points
        error = size * np.where(rounds, (1 + form.unit_roundoff) ** roundings - 1, 0.0)
        if roundings and (is_tiny := (size < form.smallest_normal) & (size > 0)).any():
            error = error + is_tiny * roundings * underflow_in(form, self.conventions)
        if roundings > 1 and (is_tiny := np.abs(self.unit) < form.smallest_normal).any():
            loses = is_tiny & (to_precision(self.unit, form) != self.unit)
            error = error + loses * finite_or_zero(np.abs(self.steps)) * underflow_in(form, self.conventions)
        if self.conventions.flush_subnormals:
            lost = np.where(np.isinf(self.elements), np.inf, size)  # infinity times 0 is NaN
            error = np.where(may_be_flushed(self._spread(self._scales), self.conventions), lost, error)
        return np.asarray(error)

    def reach(self) -> Array:
        """How large each element is to a sum of products, which can be larger than its value.

        A kernel may multiply by the elements and by the zero points apart. And a tensor core aligns a product by its
        factors' exponents, which for a subnormal is that of the smallest normal.
        """
        sizes = np.abs(self.elements) + np.abs(self.zero_points)
        if truncated_bits(self.conventions) and (form := FLOAT_FORMATS.get(self._operand.elements.dtype)):
            sizes = sizes + form.smallest_normal * ((sizes > 0) & (sizes < form.smallest_normal))
        return np.asarray(np.copysign(sizes * self.unit, self.value))


def dequantized_in_blocks(
    descriptor: BlockScaled, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (operand,), (target,) = descriptor.operands(inputs), info.output_infos
    conventions = replace(conventions, _float_type=target.data_type)

    def expect(box: Index) -> Expectation:
        found = _Scaled(descriptor, operand, box, conventions)

        def bound() -> Bound:
            # Storing the product is its one rounding, though perhaps by way of Float32.
            roundings = found.further_roundings + bool(found.further_roundings)
            size = finite_or_zero(np.abs(found.reach() if found.has_float_zero_points else found.value))
            detour = 0.0 if target.data_type is DataType.Float32 else to_precision(found.value, FLOAT32) - found.value
            error = found.error(size, roundings) + finite_or_zero(np.abs(detour))
            # OCP's specification leaves open what lies beyond Float32.
            is_open = np.isfinite(found.value) & (np.abs(found.value) > FLOAT32.largest)
            return Bound(finite_or_zero(error), unspecified=is_open | np.isinf(error))

        return encode(np.asarray(found.value), target, conventions, bound)

    return [joined(expect, pieces(target.shape), target.shape)]


class _Factor(Estimate):
    """Elements times their scales, whether a kernel applies those to each element or to sums of products."""

    def __init__(self, found: _Scaled, transposes: bool, partner: DataType) -> None:
        self._found, self._transposes, self._partner = found, transposes, partner
        super().__init__(found.value.swapaxes(-2, -1) if transposes else found.value, found.conventions)

    def as_factor(self) -> Estimate:
        found, reach = self._found, self._found.reach()

        def carried() -> Array:
            error = found.error(finite_or_zero(np.abs(reach)), 1 + found.further_roundings)
            if self._partner in (DataType.Float16, DataType.BFloat16):
                return np.asarray(error + _narrowing_error(found.value, error, self._partner.format, self.conventions))
            return error

        estimate = Estimate(reach, self.conventions, carried)
        factor = (estimate.moved(lambda each: each.swapaxes(-2, -1)) if self._transposes else estimate).as_factor()
        if np.any(found.zero_points):  # an element and its zero point may add up to a rounder number than either
            parts = (finite_or_zero(np.abs(each * found.unit)) for each in (found.elements, found.zero_points))
            factor.quantum = min(map(common_power_of_two, parts))
        return factor


def _narrowing_error(value: Array, error: Array, form: Format, conventions: Conventions) -> Array:
    """To be multiplied by 16-bit floats, weights may be dequantized to that type, as ONNX defines it."""
    size = finite_or_zero(np.abs(value))
    lost = np.abs(to_precision(size, form) - size) + error  # next to a tie, the other side is hardly further
    if conventions.flush_subnormals:
        lost = np.where(size < form.smallest_normal, size, lost)
    return np.where(size > form.largest, np.inf, lost)


def scaled_product(
    descriptor: BlockScaled,
    inputs: Sequence[Array],
    transposes: tuple[bool, bool],
    info: WorkloadInfo,
    conventions: Conventions,
) -> Expectation:
    """Of matrices in the last two axes, plus any bias."""
    operands, (target,) = descriptor.operands(inputs), info.output_infos
    biases, rank = descriptor._without_scales(inputs)[2:], len(target.shape)
    types = [each.data_type for each in (*info.input_infos[:2], target)]
    conventions = replace(conventions, _float_type=next(each for each in types if each in FLOAT_TYPES))

    def factor(side: int, box: Index) -> Estimate:
        operand, shape = operands[side], operands[side].elements.shape
        batch = (
            span if extent > 1 else slice(None) for span, extent in zip(box[-len(shape) : -2], shape, strict=False)
        )
        matrix = [box[-2], slice(None)] if side == 0 else [slice(None), box[-1]]
        own = (*batch, *(reversed(matrix) if transposes[side] else matrix))
        if operand.scales is not None:
            return _Factor(_Scaled(descriptor, operand, own, conventions), transposes[side], types[1 - side])
        stored = operand.elements[own]
        return Estimate.of(stored.swapaxes(-2, -1) if transposes[side] else stored, info.input_infos[side], conventions)

    def expect(box: Index) -> Expectation:
        bias = Estimate.of(biases[0][box[-1]], info.input_infos[2], conventions) if biases else None
        return factor(0, box).dot(factor(1, box), np.matmul, terms, bias).stored_in(target)

    terms = inputs[0].shape[-1 - transposes[0]]
    return joined(expect, blocks(target.shape, [rank - 2], rank - 1, terms, terms), target.shape)

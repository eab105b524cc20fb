"""The formats to which `rounds_each_step`, `operands` and `accumulator_bits` let a kernel cut its numbers."""

from dataclasses import replace
from functools import cache

import numpy as np

from armnn_py.core.conventions import Conventions, OperandPrecision
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.formats import Format, Specials

_BFLOAT16 = DataType.BFloat16.format


@cache
def _float_format(exponent_bits: int, fraction_bits: int) -> Format:
    bits, bias = 1 + exponent_bits + fraction_bits, 2 ** (exponent_bits - 1) - 1
    return Format(np.float32, bits, exponent_bits=exponent_bits, bias=bias, specials=Specials.IEEE)


_OPERAND_FORMATS = {
    OperandPrecision.TFloat32: _float_format(8, 10),
    OperandPrecision.BFloat16x3: _float_format(8, 14),  # what two truncated halves and their three products keep
    OperandPrecision.Float16: DataType.Float16.format,
    OperandPrecision.BFloat16: _BFLOAT16,
}


def narrowest(*formats: Format | None) -> Format:
    """With the least range of any, and the least precision."""
    given = [form for form in formats if form]
    return _float_format(min(form.exponent_bits for form in given), min(form.fraction_bits for form in given))


def step_format(conventions: Conventions) -> Format | None:
    """That to which each step's result may be rounded, if it is narrower than the accumulator."""
    own, accumulator = conventions._float_type, conventions.accumulator
    if not conventions.rounds_each_step or own is None or own in (accumulator, DataType.Float32):
        return None
    return narrowest(own.format, accumulator.format)


def in_steps(conventions: Conventions) -> Conventions:
    """For a layer in which every addition is a step of its own, so that no wider accumulator need hold it."""
    own = conventions._float_type
    is_coarser = own is not None and own.format.epsilon > conventions.accumulator.format.epsilon
    return replace(conventions, accumulator=own) if own and is_coarser and conventions.rounds_each_step else conventions


def operand_format(conventions: Conventions) -> Format | None:
    """That to which the factors in a sum of products may be cut, if it is less precise than the tensors."""
    own, form = conventions._float_type, _OPERAND_FORMATS.get(conventions.operands)
    return form if form and own and form.fraction_bits < own.format.fraction_bits else None


def truncated_bits(conventions: Conventions) -> int | None:
    """Those of fraction to which a sum of products may be truncated. Sums of quantized tensors never are."""
    return conventions.accumulator_bits if conventions._float_type else None


def products_per_term(conventions: Conventions) -> int:
    return 3 if conventions.operands is OperandPrecision.BFloat16x3 and operand_format(conventions) else 1


def underflow_in(form: Format, conventions: Conventions) -> float:
    """What one result may lose by being too small."""
    return form.smallest_normal if conventions.flush_subnormals else form.smallest_subnormal


def cutting_error(value: Array, error: Array, form: Format, conventions: Conventions) -> Array:
    """What a factor that is off by `error` may lose besides, when it is cut to the operands' format."""
    size = np.where(np.isfinite(value), np.abs(value), 0.0)
    if products_per_term(conventions) == 1:
        lost, overflows = _truncated_part(size, form, conventions), size + error > form.largest
    else:
        # An infinity's low half is NaN.
        lost, overflows = _lost_in_halves(size, conventions), np.abs(value) + error > _BFLOAT16.largest
    if error.any():  # which bits it has is then unknown
        lost = np.where(error > 0, 2 * form.ulp(size + error) + underflow_in(form, conventions), lost)
    return np.where(overflows, np.inf, lost)


def _truncated_part(size: Array, form: Format, conventions: Conventions) -> Array:
    """Rounding to nearest never loses more than this."""
    ulp = form.ulp(size)
    part = size - np.floor(size / ulp) * ulp
    return np.where(size < form.smallest_normal, size, part) if conventions.flush_subnormals else np.asarray(part)


def _lost_in_halves(size: Array, conventions: Conventions) -> Array:
    """The low half is cut too, and this factor bears half of the product of the low halves, which is left out."""
    low = _truncated_part(size, _BFLOAT16, conventions)
    nearest_low = np.minimum(low, np.abs(_BFLOAT16.ulp(size) - low))
    rest = np.maximum(*(_truncated_part(each, _BFLOAT16, conventions) for each in (low, nearest_low)))
    return np.asarray(rest + low * _BFLOAT16.unit_roundoff * (1 + 2 * _BFLOAT16.epsilon))

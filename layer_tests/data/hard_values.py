"""Stored values aimed at where a conversion from one type to another goes wrong.

Each aim maps 64-bit words to values, so the same aims serve fixed cases and Hypothesis.
"""

from collections.abc import Callable

import numpy as np

from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.reference.pieces import piecewise
from armnn_py.reference.rounding import to_float, to_float64, to_integer

Aim = Callable[[DataType, DataType, Array], Array]


def from_bits(bits: Array, data_type: DataType) -> Array:
    """Of each number, the low bits that the type has."""
    codes = np.asarray(bits).astype(f"u{data_type.dtype.itemsize}")
    codes &= data_type.format.code_count - 1
    return codes.view(data_type.dtype)


def nearest(real: Array, data_type: DataType) -> Array:
    """The stored values nearest to these float64."""
    if data_type is DataType.Boolean:
        return np.asarray(real != 0)
    if data_type.is_float:
        return piecewise(lambda piece: to_float(piece, data_type), real)
    return piecewise(lambda piece: to_integer(np.rint(piece), data_type), real)


def stepped(stored: Array, steps: Array, data_type: DataType) -> Array:
    """The values so many representable steps away. Integers wrap, which only finds another edge."""
    return from_bits(bits_of(stored).astype(np.uint64) + np.asarray(steps, np.int64).view(np.uint64), data_type)


def every_value(data_type: DataType) -> Array:
    return from_bits(np.arange(data_type.format.code_count), data_type)


def _field(words: Array, start: int, choices: int) -> Array:
    """A choice among so many, from the 32 bits at `start`."""
    return np.asarray((words >> np.uint64(start) & np.uint64(2**32 - 1)) % np.uint64(choices), np.int64)


def _sign(source: DataType, target: DataType, words: Array) -> Array:
    """Always 1 beside a float that has no sign, for which a negative number tests nothing."""
    return np.where(_field(words, 0, 1 + (source.format.has_sign and target.format.has_sign)), -1, 1)


def _reach(source: DataType, target: DataType) -> int:
    """The exponent up to which both types hold values."""
    return int(min(np.frexp(float(each.limits[1]))[1] for each in (source, target)))


def any_bits(source: DataType, target: DataType, words: Array) -> Array:
    """Uniform over a float's bit patterns, and over an integer's lengths."""
    if source.is_float or source.bits <= 16:
        return from_bits(words, source)
    signed = from_bits(words, source)
    return np.asarray(signed >> _field(words, 32, source.bits - 1).astype(source.dtype))


def ordinary(source: DataType, target: DataType, words: Array) -> Array:
    real = np.ldexp(1 + _field(words, 1, 2**30) * 2.0**-30, _field(words, 32, 9) - 2)
    return nearest(_sign(source, target, words) * real, source)


def ties(source: DataType, target: DataType, words: Array) -> Array:
    """Halfway between two values of the target, in every binade that the source can reach."""
    if target.is_float:
        form = target.format
        lowest = -form.bias - form.fraction_bits if source.is_float else form.fraction_bits + 1
        exponent = lowest + _field(words, 32, max(_reach(source, target) - lowest, 1))
        fraction = _field(words, 4, 2**form.fraction_bits)
        # A quarter of them where rounding up carries into the exponent.
        fraction = np.where(_field(words, 1, 4) == 3, 2**form.fraction_bits - 1, fraction)
        below = np.ldexp(1 + fraction * form.epsilon, exponent)
        gap = form.ulp(below)
        return nearest(_sign(source, target, words) * (np.floor(below / gap) + 0.5) * gap, source)
    digits = min(_reach(source, target), source.format.fraction_bits or 1) if source.is_float else 1
    whole = _field(words, 1, 2**digits) >> _field(words, 32, digits)
    return nearest(_sign(source, target, words) * (whole + 0.5), source)


def near_ties(source: DataType, target: DataType, words: Array) -> Array:
    """One bit away from a tie, for every bit: these expose double rounding and a narrow sticky mask."""
    reach = source.format.fraction_bits * 2 // 3 if source.is_float else source.bits * 5 // 8
    bit = np.where(_field(words, 50, 2) == 0, 0, _field(words, 52, max(reach, 1)))
    return stepped(ties(source, target, words), (1 - 2 * _field(words, 49, 2)) << bit, source)


def tiny(source: DataType, target: DataType, words: Array) -> Array:
    """Around and below the smallest normal of either type."""
    if not source.is_float:
        return nearest(_field(words, 0, 7) - 3.0, source)
    own, other = source.format, (target if target.is_float else source).format
    smallest = np.where(_field(words, 40, 3) == 0, own.smallest_normal, other.smallest_normal)
    depth = np.where(smallest == other.smallest_normal, other.fraction_bits, own.fraction_bits) + 3
    real = np.ldexp(smallest * (1 + _field(words, 1, 2**23) * 2.0**-23), -(_field(words, 24, 2**16) % depth))
    return nearest(_sign(source, target, words) * real, source)


def edges(source: DataType, target: DataType, words: Array) -> Array:
    """Within two steps of the limits of either type, of the point of overflow, and of zero."""
    marks = [0.5, 1.0, *(float(limit) for each in (source, target) for limit in each.limits)]
    if target.is_float:
        form = target.format
        overflow = form.largest + form.unit_roundoff * 2.0**form.max_exponent
        marks += [overflow, form.smallest_normal, form.smallest_subnormal, form.smallest_subnormal / 2]
    else:
        marks += [float(limit) + nudge for limit in target.limits for nudge in (-1, -0.5, 0.5, 1)]
    real = np.clip(
        _sign(source, target, words) * np.array(marks)[_field(words, 8, len(marks))],
        float(source.limits[0]),
        float(source.limits[1]),
    )
    return stepped(nearest(real, source), _field(words, 40, 5) - 2, source)


def powers_of_two(source: DataType, target: DataType, words: Array) -> Array:
    """Where a narrower intermediate type would wrap or lose a bit."""
    real = np.ldexp(_sign(source, target, words), _field(words, 8, min(_reach(source, source), 66)))
    return stepped(nearest(real, source), _field(words, 40, 3) - 1, source)


def overflowing(source: DataType, target: DataType, words: Array) -> Array:
    """Beyond the target's range, as far as the source goes."""
    start, stop = _reach(source, target), _reach(source, source)
    exponent = start + (_field(words, 32, max(stop - start, 1)) >> _field(words, 56, 4))
    real = _sign(source, target, words) * np.ldexp(1 + _field(words, 1, 2**30) * 2.0**-30, exponent)
    return nearest(np.clip(real, float(source.limits[0]), float(source.limits[1])), source)


def special(source: DataType, target: DataType, words: Array) -> Array:
    """Both zeros, and the highest exponent with no, one, all or any fraction bits: the infinities and the NaNs."""
    if not source.is_float:
        return edges(source, target, words)
    width = source.format.fraction_bits
    highest_exponent = source.format.sign_bit - (1 << width)
    payloads: list[Array | int] = [
        1 << _field(words, 8, width or 1),
        (1 << width) - 1,
        _field(words, 32, 1 << width),
        1,
        0,
        0,
    ]
    kind = _field(words, 1, len(payloads) + 2)
    magnitude = np.choose(kind, [*(highest_exponent | payload for payload in payloads), 0, 0])
    return from_bits(magnitude | _field(words, 0, 2) * source.format.sign_bit, source)


AIMS: dict[str, Aim] = {
    aim.__name__: aim for aim in (ordinary, ties, near_ties, tiny, edges, powers_of_two, overflowing, special, any_bits)
}


def aimed(source: DataType, target: DataType, words: Array, aim: str = "mixed") -> Array:
    """A value for each word: by one of AIMS or, if "mixed", by whichever the word picks."""
    if aim != "mixed":
        return AIMS[aim](source, target, words)
    picks = _field(words, 58, len(AIMS))
    values = np.empty(len(words), source.dtype)
    for pick, each in enumerate(AIMS.values()):
        if (chosen := picks == pick).any():
            values[chosen] = each(source, target, words[chosen])
    return values


def every_tie(source: DataType, target: DataType) -> Array:
    """Each midpoint between two values of a target of 16 bits or fewer, with both its neighbours."""
    values = to_float64(every_value(target))
    values = np.unique(values[np.isfinite(values)])
    middles = nearest((values[:-1] + values[1:]) / 2, source)
    return stepped(middles[:, np.newaxis], np.arange(-1, 2), source).ravel()


def every_step(source: DataType, target: DataType) -> Array:
    """Each value of a small target, one more past either end, and each midpoint, all with both their neighbours."""
    values = to_float64(every_value(target))
    values = np.unique(values[np.isfinite(values)])
    below, above = target.format.ulp(values[[0, -1]]) if target.is_float else (1, 1)
    values = np.array([values[0] - below, *values, values[-1] + above])
    marks = nearest(np.concatenate([values, (values[:-1] + values[1:]) / 2]), source)
    return stepped(marks[:, np.newaxis], np.arange(-1, 2), source).ravel()

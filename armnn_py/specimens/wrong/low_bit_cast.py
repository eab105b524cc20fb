"""Faults in Cast to and from the low-bit types."""

import numpy as np

from armnn_py.core.conventions import CastRounding, Conventions
from armnn_py.core.data_types import FLOAT_TYPES, INT4_TYPES, SMALL_FLOAT_TYPES, Array, DataType, bits_of
from armnn_py.core.packing import is_packed
from armnn_py.layers.cast import saturates
from armnn_py.specimens.call import Call
from armnn_py.specimens.mistakes import WrapsAround
from armnn_py.specimens.right.roundings import flushed
from armnn_py.specimens.variant import Fault

_F32, _E8M0 = (DataType.Float32,), (DataType.Float8E8M0,)
_FNUZ = (DataType.Float8E4M3FNUZ, DataType.Float8E5M2FNUZ)


class _Narrows(Fault, when=lambda call: call.casts(_F32, SMALL_FLOAT_TYPES)):
    pass


class SmallFloatByWayOfF16(_Narrows):
    """Rounds to Float16 first."""

    def narrow(self, values: Array, target: DataType) -> Array:
        return super().narrow(values.astype(np.float16).astype(np.float32), target)


class SmallFloatTiesAway(_Narrows):
    """Ties go away from zero."""

    def narrow(self, values: Array, target: DataType) -> Array:
        return super().narrow(values.astype(np.float64) * (1 + 2.0**-40), target)


class SmallFloatFlushesSubnormals(_Narrows):
    """Subnormal results become zero."""

    def narrow(self, values: Array, target: DataType) -> Array:
        return super().narrow(flushed(values, target.format.smallest_normal), target)


class SmallFloatTruncates(_Narrows):
    """Drops the low bits."""

    def narrow(self, values: Array, target: DataType) -> Array:
        step = target.format.ulp(values.astype(np.float64))
        return super().narrow(np.trunc(values / step) * step, target)


class E4M3OverflowsEarly(Fault, when=lambda call: call.casts(FLOAT_TYPES, (DataType.Float8E4M3FN,))):
    """Whatever exceeds 448 becomes NaN, even up to 464."""

    def narrow(self, values: Array, target: DataType) -> Array:
        return super().narrow(np.where(np.abs(values) > 448, np.nan, values), target)


class E4M3SaturatesAt240(
    Fault, when=lambda call: call.casts((), (DataType.Float8E4M3FN,)) and saturates(call.descriptor)
):
    """Has the limit of the FNUZ type."""

    def cast(self, call: Call, stored: Array) -> Array:
        return self.narrow(np.clip(stored.astype(np.float32), -240, 240), call.target.data_type)


class FnuzKeepsSignOfZero(Fault, when=lambda call: call.casts(FLOAT_TYPES, _FNUZ)):
    """A negative number that rounds to zero keeps its sign bit, and so is NaN."""

    def narrow(self, values: Array, target: DataType) -> Array:
        codes = bits_of(super().narrow(values, target))
        return np.where(values < 0, codes | 0x80, codes).view(target.dtype)


class E4M3WidensTopBinadeToNan(Fault, when=lambda call: call.casts((DataType.Float8E4M3FN,), FLOAT_TYPES)):
    """Takes the whole of the highest exponent for special, as IEEE does."""

    def narrow(self, values: Array, target: DataType) -> Array:
        return super().narrow(np.where(np.abs(values) >= 256, np.nan, values), target)


class E8M0Truncates(Fault, when=lambda call: call.casts(FLOAT_TYPES, _E8M0)):
    """Keeps the exponent's bits as they are."""

    def narrow(self, values: Array, target: DataType) -> Array:
        return np.asarray(bits_of(values) >> 23).astype(np.uint8).view(target.dtype)


class E8M0RoundsTheLogarithm(Fault, when=lambda call: call.casts(FLOAT_TYPES, _E8M0)):
    """Goes up from the square root of 2, and not from 1.5."""

    def narrow(self, values: Array, target: DataType) -> Array:
        return super().narrow(np.exp2(np.rint(np.log2(values.astype(np.float64)))), target)


class E8M0Wraps(Fault, when=lambda call: call.casts(FLOAT_TYPES, _E8M0) and saturates(call.descriptor)):
    """Keeps the low 8 bits of an exponent that is out of range."""

    def cast(self, call: Call, stored: Array) -> Array:
        fraction, exponent = np.frexp(stored.astype(np.float64))
        codes = np.asarray(exponent + 126 + (fraction >= 0.75)).astype(np.uint8).view(call.target.data_type.dtype)
        return np.where((fraction > 0) & (fraction < 1), codes, super().cast(call, stored))


class E8M0WidensByShifting(Fault, when=lambda call: call.casts(_E8M0, _F32)):
    """Shifts the code into Float32's exponent, so the smallest value is 0, and NaN is infinite."""

    def cast(self, call: Call, stored: Array) -> Array:
        return np.asarray(bits_of(stored).astype(np.uint32) << 23).view(np.float32)


class Int4Wraps(WrapsAround, when=lambda call: call.casts((), INT4_TYPES)):
    """Keeps the low four bits instead of saturating."""


class Int4RoundsToNearest(Fault, when=lambda call: call.casts(FLOAT_TYPES, INT4_TYPES)):
    """Rounds as Quantize does."""

    def to_whole(self, values: Array) -> Array:
        return self.round_steps(values)


class Int4Truncates(Fault, when=lambda call: call.casts(FLOAT_TYPES, INT4_TYPES)):
    """Declares that it rounds to nearest, as ONNX has it, and truncates."""

    conventions = Conventions().where(data_types=INT4_TYPES, cast_rounding=CastRounding.HalfEven)

    def to_whole(self, values: Array) -> Array:
        return np.asarray(np.trunc(values))


class Int4ReadAsUnsigned(Fault, when=lambda call: call.casts((DataType.QSymmS4,))):
    """Does not extend the sign."""

    def cast(self, call: Call, stored: Array) -> Array:
        return super().cast(call, bits_of(stored))


class PackedCastDropsOddElement(Fault, when=lambda call: call.casts(FLOAT_TYPES) and is_packed(call.target.data_type)):
    """Converts in pairs, and leaves zero in the last element of an odd number."""

    def cast(self, call: Call, stored: Array) -> Array:
        result = np.array(super().cast(call, stored))
        result.flat[result.size // 2 * 2 :] = 0
        return result

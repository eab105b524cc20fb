"""Faults in ElementwiseUnary, Floor and FakeQuantization."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.unary import codes_of
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.unary import erf, mapped
from armnn_py.specimens.mistakes import RoundsTiesToEven
from armnn_py.specimens.variant import Condition, Fault


def _is(operation: str, *types: DataType) -> Condition:
    return lambda call: call.is_layer(LayerType.ElementwiseUnary, types=types, operation=operation)


def _fakes(call: Call) -> bool:
    return call.is_layer(LayerType.FakeQuantization)


class _WrongFunction(Fault):
    @abstractmethod
    def function(self, x: Array) -> Array: ...

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return mapped(self, call, inputs[0], self.function)


class RsqrtTakesOneNewtonStep(_WrongFunction, when=_is("Rsqrt", DataType.Float32)):
    """Refines an 8-bit estimate once, where Float32 needs it twice."""

    def function(self, x: Array) -> Array:
        guess = (1 / np.sqrt(x)).astype(DataType.BFloat16.dtype).astype(np.float32)
        return np.where(np.isfinite(x * guess), guess * (1.5 - 0.5 * (x * guess * guess)), guess)


class SqrtOfZeroIsNan(_WrongFunction, when=_is("Sqrt", DataType.Float16)):
    """The Float16 kernel multiplies x by its reciprocal root."""

    def function(self, x: Array) -> Array:
        return np.asarray(x * (1 / np.sqrt(x)))


class ExpClampsItsArgument(_WrongFunction, when=_is("Exp", DataType.Float32)):
    """Stops at 88, so it never overflows."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.exp(np.minimum(x, 88)))


class LogRaisesSubnormals(_WrongFunction, when=_is("Log", DataType.Float32)):
    """Takes a subnormal as the smallest normal."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.log(np.where(x > 0, np.maximum(x, 2.0**-126), x)))


class SinReducesInFloat32(_WrongFunction, when=_is("Sin", DataType.Float32)):
    """Subtracts multiples of a rounded 2 pi."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.sin(np.fmod(x, 2 * np.pi)))


class CeilAddsOneToFloor(_WrongFunction, when=_is("Ceil", DataType.BFloat16)):
    """The BFloat16 kernel raises whole numbers too."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.floor(x) + 1)


class IntegerAbsByFloat(_WrongFunction, when=_is("Abs", DataType.Signed32)):
    """Passes Signed32 through float32, as ArmNN does."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.minimum(np.abs(x.astype(np.float32)), 2**31 - 128), np.int32)


class ErfByTanh(_WrongFunction, when=_is("Erf", DataType.Float16)):
    """The Float16 kernel borrows the formula of the approximate Gelu."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.tanh(1.1283792 * x * (1 + 0.08943 * x * x)))


class ErfClampsNan(_WrongFunction, when=_is("Erf", DataType.Float32)):
    """Clamps its argument to the polynomial's range with a minimum and a maximum that drop NaN."""

    def function(self, x: Array) -> Array:
        return erf(np.fmin(np.fmax(x, -4), 4))


class CosShiftsSin(_WrongFunction, when=_is("Cos", DataType.Float32)):
    """Takes the sine of a rounded `x + pi / 2`."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.sin(x + np.pi / 2))


class Log1pAddsOne(_WrongFunction, when=_is("Log1p")):
    """Takes `log(1 + x)`, which loses a small x."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.log(1 + x))


class Log1pOfInfinityIsNan(_WrongFunction, when=_is("Log1p", DataType.Float32)):
    """Makes up for the rounding of `1 + x` with a quotient, which is infinity over infinity at the end."""

    def function(self, x: Array) -> Array:
        return np.where(1 + x == 1, x, np.log(1 + x) * (x / (1 + x - 1)))


class Expm1SubtractsOne(_WrongFunction, when=_is("Expm1")):
    """Takes `exp(x) - 1`, which loses a small x."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.exp(x) - 1)


class Expm1SwitchesTooLate(_WrongFunction, when=_is("Expm1", DataType.Float32)):
    """Has a series only below 1e-5, although `exp(x) - 1` still cancels far above that."""

    def function(self, x: Array) -> Array:
        return np.where(np.abs(x) < 1e-5, x + x * x / 2, np.exp(x) - 1)


class ReciprocalOfZeroIsNan(_WrongFunction, when=_is("Reciprocal", DataType.Float32)):
    """Refines an estimate by Newton's step, which multiplies 0 by infinity."""

    def function(self, x: Array) -> Array:
        return np.asarray(1 / x * (2 - x * (1 / x)))


class RoundTiesAway(_WrongFunction, when=_is("Round")):
    """Is C's `round`, and not `rint`."""

    def function(self, x: Array) -> Array:
        return self.round_steps(x).astype(np.float32)


class RoundByMagicNumber(_WrongFunction, when=_is("Round", DataType.Float32)):
    """Adds and subtracts 1.5 * 2**23, which works only below 2**22."""

    def function(self, x: Array) -> Array:
        return np.asarray(x + 1.5 * 2**23 - 1.5 * 2**23)


class SignOfZeroIsOne(_WrongFunction, when=_is("Sign")):
    """Copies the sign bit to a 1."""

    def function(self, x: Array) -> Array:
        return np.where(x != x, x, np.copysign(1, x)).astype(x.dtype)


class IsNanMissesSignalling(Fault, when=_is("IsNaN")):
    """Looks for the exponent and the quiet bit."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        quiet = bits_of(np.array(np.nan, inputs[0].dtype))
        return [np.asarray(bits_of(inputs[0]) & quiet == quiet)]


class IsInfIncludesNan(_WrongFunction, when=_is("IsInf")):
    """Looks at the exponent alone."""

    def function(self, x: Array) -> Array:
        return np.asarray(~np.isfinite(x))


class IsInfIncludesLargest(_WrongFunction, when=_is("IsInf", DataType.Float16)):
    """The Float16 kernel compares with 65504, by "or equal"."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.abs(x) >= 65504)


class FloorByInt32(_WrongFunction, when=lambda call: call.is_layer(LayerType.Floor, types=(DataType.Float32,))):
    """Converts to a 32-bit integer and back, which saturates."""

    def function(self, x: Array) -> Array:
        return np.where(np.isfinite(x), np.clip(np.floor(x), -(2.0**31), 2.0**31), x)


class FloorRoundsHalfBelow(_WrongFunction, when=lambda call: call.is_layer(LayerType.Floor)):
    """Rounds `x - 0.5` to even, which lowers odd whole numbers."""

    def function(self, x: Array) -> Array:
        return np.asarray(np.rint(x - 0.5))


class FloorTailTruncates(_WrongFunction, when=lambda call: call.is_layer(LayerType.Floor, types=(DataType.Float16,))):
    """After the last full vector, the Float16 kernel rounds toward zero."""

    def function(self, x: Array) -> Array:
        return np.where(np.arange(x.size).reshape(x.shape) < x.size // 8 * 8, np.floor(x), np.trunc(x))


class FakeQuantizationDequantizes(Fault, when=_fakes):
    """Gives the real number that the code stands for, as TensorFlow's operator of this name does."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return [self.decode(super().compute(call, *inputs)[0], codes_of(call.descriptor, ()))]


class FakeQuantizationFloorsOffset(Fault, when=lambda call: _fakes(call) and call.descriptor.min > 0):
    """A negative offset is rounded down, not toward zero."""

    def encode(self, real: Array, info: TensorInfo) -> Array:
        return super().encode(real, replace(info, offset=info.offset - 1))


class FakeQuantizationTiesToEven(RoundsTiesToEven, when=_fakes):
    """Rounds ties to even without declaring it."""

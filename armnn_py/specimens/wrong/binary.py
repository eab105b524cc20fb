"""Faults in the layers that combine two broadcast inputs, and in Fused."""

from abc import abstractmethod

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, QUANTIZED_TYPES, Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.binary import Broadcasting, ComparisonOperation
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.binary import OPERATIONS, binary, operation_of, signed_as
from armnn_py.specimens.mistakes import RoundsTiesToEven, WrapsAround
from armnn_py.specimens.variant import Condition, Fault


def _is(*operations: str, types: tuple[DataType, ...] = tuple(DataType)) -> Condition:
    """With no operation named, any."""
    return lambda call: (
        isinstance(call.descriptor, Broadcasting)
        and call.source.data_type in types
        and (not operations or operation_of(call) in operations)
    )


_ANY, _QUANTIZED, _SIGNED32 = _is(), _is(types=QUANTIZED_TYPES), (DataType.Signed32,)


class BroadcastWrapsAround(Fault, when=_ANY):
    """Indexes each input modulo its size, which is right only where the leading axes repeat."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call, *(np.resize(each, call.target.shape) for each in inputs))


class BroadcastMergesRepeatingAxes(Fault, when=lambda call: _ANY(call) and len(call.target.shape) >= 4):
    """Merges the axes between two that repeat, as though they repeated too."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        first, second = inputs
        if len(repeating := [axis for axis, extent in enumerate(second.shape) if extent == 1]) > 1:
            second = second[(slice(None),) * repeating[0] + (slice(1),) * (repeating[-1] - repeating[0])]
        return super().compute(call, first, second)


class ScalarTailKeepsLastVector(Fault, when=lambda call: _ANY(call) and call.inputs[1].num_elements == 1):
    """With a scalar second input, the tail loop starts again from the last full vector's first element."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        places = np.arange(inputs[0].size).reshape(inputs[0].shape)
        body = inputs[0].size // 16 * 16
        return super().compute(call, inputs[0].take(places - min(body, 16) * (places >= body)), inputs[1])


class ScalarFirstSwapsOperands(
    Fault,
    when=lambda call: _is("Sub", "Div", "Less", types=(DataType.Float16,))(call) and call.source.num_elements == 1,
):
    """The Float16 kernel always puts a scalar second, and forgets that the order matters."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call, *inputs[::-1])


class SecondInputTakesFirstOffset(
    Fault, when=lambda call: _QUANTIZED(call) and call.source.scale == call.inputs[1].scale
):
    """Equal scales select a kernel that assumes equal offsets too."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_input(1, offset=call.source.offset), *inputs)


class SecondInputTakesFirstScale(
    Fault, when=_is(*ComparisonOperation, "Maximum", "Minimum", types=(DataType.QSymmS16,))
):
    """Compares QSymmS16 by its stored values."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_input(1, scale=call.source.scale), *inputs)


class QuantizedSumWraps(WrapsAround, when=_is("Add", "Sub", "Mul", types=(DataType.QAsymmS8,))):
    """Narrows to 8 bits without saturating."""


class BinaryTiesToEven(
    RoundsTiesToEven, when=_is("Add", "Sub", "Mul", "Div", "Maximum", "Minimum", "Prelu", types=QUANTIZED_TYPES)
):
    """Rounds ties to even without declaring it."""


class Signed32ByFloat(Fault, when=_is("Add", "Sub", "Mul", "Div", "Maximum", "Minimum", "Equal", types=_SIGNED32)):
    """Passes Signed32 through float32."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        def combine(x: Array, y: Array) -> Array:
            return OPERATIONS[operation_of(call)](x.astype(np.float32), y.astype(np.float32))

        return binary(self, call, inputs[0], inputs[1], combine)


class _WrongOperation(Fault):
    @abstractmethod
    def combine(self, x: Array, y: Array) -> Array: ...

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return binary(self, call, inputs[0], inputs[1], self.combine)


class IntegerDivFloors(_WrongOperation, when=_is("Div", types=_SIGNED32)):
    """Rounds a negative quotient down."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(x // y)


class FloorDivLowersExactQuotients(_WrongOperation, when=_is("FloorDiv", types=_SIGNED32)):
    """Subtracts 1 whenever the signs differ, without looking at the remainder."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.where((x < 0) != (y < 0), -(np.abs(x) // np.abs(y)) - 1, x // y)


class FloorDivByReciprocal(_WrongOperation, when=_is("FloorDiv", types=(DataType.Float16,))):
    """The Float16 kernel multiplies by a float32 reciprocal, so 41 over 41 gives 0."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(np.floor(x * (1 / y)))


class FmodByQuotient(_WrongOperation, when=_is("Fmod", types=FLOAT_TYPES)):
    """Takes `x - y * trunc(x / y)`, of which nothing is left at a large quotient."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.where(np.isinf(y), np.fmod(x, y), x - y * np.trunc(x / y))


class FmodByFusedQuotient(_WrongOperation, when=_is("Fmod", "Mod", types=FLOAT_TYPES)):
    """Takes `x - y * trunc(x / y)` without rounding the product, which is right until the quotient itself rounds."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        self._has_divisors_sign = operation_of(call) == "Mod"
        return super().compute(call, *inputs)

    def combine(self, x: Array, y: Array) -> Array:
        rest = np.where(np.isinf(y), np.fmod(x, y), x - y.astype(np.float64) * np.trunc(x / y)).astype(np.float32)
        return signed_as(y, rest) if self._has_divisors_sign else rest


class ModHasDividendsSign(_WrongOperation, when=_is("Mod")):
    """Is C's `%` or `fmod`."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(np.fmod(x, y))


class ModMovesZero(_WrongOperation, when=_is("Mod")):
    """Adds the divisor whenever the inputs' signs differ, even to a remainder of 0."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.where((x < 0) != (y < 0), np.fmod(x, y) + y, np.fmod(x, y))


class ModAddsDivisorFirst(_WrongOperation, when=_is("Mod")):
    """Takes `(x % y + y) % y`, whose sum rounds or overflows."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(np.fmod(np.fmod(x, y) + y, y))


class ScalarFmodMasks(
    _WrongOperation, when=lambda call: _is("Fmod", types=_SIGNED32)(call) and call.inputs[1].num_elements == 1
):
    """Keeps the low bits for a scalar power of two, which is wrong for a negative dividend."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.where((y > 0) & (y & (y - 1) == 0), x & (y - 1), np.fmod(x, y))


class XorAddsBytes(_WrongOperation, when=_is("LogicalXor")):
    """Adds the bytes as for a sum of one bit, but 2 is true as well."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(x.astype(np.uint8) + y)


class PowerByLogarithm(_WrongOperation, when=_is("Power", types=FLOAT_TYPES)):
    """Takes `exp(y * log(x))`, which is NaN for a negative base."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(np.exp(y * np.log(x)))


class SqDiffExpanded(_WrongOperation, when=_is("SqDiff", types=(DataType.Float32,))):
    """Multiplies the square out, and loses close inputs to cancellation."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(x * x - 2 * x * y + y * y)


class GreaterOrEqualIsNotLess(_WrongOperation, when=_is("GreaterOrEqual", types=FLOAT_TYPES)):
    """Is true of NaN."""

    def combine(self, x: Array, y: Array) -> Array:
        return ~(x < y)


class EqualComparesBits(_WrongOperation, when=_is("Equal", types=(DataType.BFloat16,))):
    """In BFloat16, -0 differs from 0, and a NaN equals itself."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(x.view(np.uint32) == y.view(np.uint32))


class LessBySubtraction(_WrongOperation, when=_is("Less", types=_SIGNED32)):
    """Looks at the sign of a difference that can overflow."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(x - y < 0)


class PreluAsMaximum(_WrongOperation, when=_is("Prelu", types=(DataType.Float16,))):
    """The Float16 kernel takes `max(x, alpha * x)`, which is wrong for a slope above 1."""

    def combine(self, x: Array, y: Array) -> Array:
        return np.asarray(np.maximum(x, x * y))


class FusedTailLosesItsChannel(Fault, when=lambda call: call.is_layer(LayerType.Fused, types=(DataType.Float16,))):
    """After the last full vector of a Float16 row, the addends start again from the first."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        channel = np.arange(inputs[3].size)
        body = len(channel) // 16 * 16
        return super().compute(call, *inputs[:3], inputs[3].take(np.where(channel < body, channel, channel - body)))


class FusedTakesSumsQuantization(Fault, when=lambda call: call.is_layer(LayerType.Fused) and len(call.outputs) == 2):
    """Quantizes both outputs as the first."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_output(1, scale=call.target.scale, offset=call.target.offset), *inputs)


class GateSharedBySamples(
    Fault, when=lambda call: _is("Mul")(call) and len(shape := call.inputs[1].shape) == 4 and shape[1:3] == (1, 1)
):
    """Takes a squeeze-and-excite gate of [N, 1, 1, C] for one row of channels, and gives every sample the first."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call, inputs[0], inputs[1][:1])


class EqualCountsTakenForEqualShapes(
    Fault, when=lambda call: _is("Add", "Mul")(call) and call.source.num_elements == call.inputs[1].num_elements
):
    """Runs through both inputs in step if they have as many elements, even a column and a row."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call, inputs[0], inputs[1].reshape(inputs[0].shape))


class ScalarDivisorShifts(
    Fault, when=lambda call: _is("Div", types=_SIGNED32)(call) and call.inputs[1].num_elements == 1
):
    """Divides by a scalar power of two with a shift, which rounds down and not toward zero."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        divisor = inputs[1].item()
        return binary(
            self, call, inputs[0], inputs[1], np.floor_divide if divisor > 0 and divisor.bit_count() == 1 else None
        )


class ColoursRestartInEachVector(
    Fault, when=lambda call: _is("Add", types=(DataType.QAsymmU8,))(call) and call.inputs[1].shape == (1, 1, 1, 3)
):
    """Repeats three channels through one vector of 16 bytes, and adds that same vector at every step."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call, inputs[0], np.resize(np.resize(inputs[1], 16), call.target.shape))

"""Faults in Reduce, Mean and ArgMinMax."""

from abc import abstractmethod

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, QUANTIZED_TYPES, Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.reduce import ReduceOperation
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.reduce import arg_min_max, combined, finite_maximum, first_greatest, reduce, reduces
from armnn_py.specimens.mistakes import KeepsQuantization
from armnn_py.specimens.variant import Condition, Fault

Sum, Max, Mean, Min, Prod, All, Any, L1, L2, SumSquare, LogSumExp = ReduceOperation
_BYTES = (DataType.QAsymmU8, DataType.QAsymmS8)


def _seeks(*types: DataType) -> Condition:
    return lambda call: call.is_layer(LayerType.ArgMinMax, types=types)


class _Combining(Fault):
    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return reduce(self, call, inputs[0], lambda terms: self.combine(call, terms))

    def combine(self, call: Call, terms: Array) -> Array:
        return combined(self, call, terms)


class ReduceMaxStartsAtZero(_Combining, when=reduces(Max, types=(DataType.QAsymmS8,))):
    """The maximum of negative QAsymmS8 values is 0."""

    def combine(self, call: Call, terms: Array) -> Array:
        return np.asarray(terms.max(0, initial=0))


class ReduceMinStartsFinite(_Combining, when=reduces(Min, types=(DataType.Float32,))):
    """The minimum of nothing but infinity is the largest float."""

    def combine(self, call: Call, terms: Array) -> Array:
        return np.asarray(np.fmin.reduce(terms, initial=DataType.Float32.limits[1]))


class ProductSkipsTail(_Combining, when=reduces(Prod, types=(DataType.Float16,))):
    """A Float16 product leaves out what follows the last full vector."""

    def combine(self, call: Call, terms: Array) -> Array:
        return super().combine(call, terms[: len(terms) // 8 * 8 or None])


class ReduceCountsIn16Bits(_Combining, when=reduces()):
    """Keeps the number of terms in 16 bits."""

    def combine(self, call: Call, terms: Array) -> Array:
        return super().combine(call, terms[: len(terms) % 2**16 or None])


class ReduceSumsIn16Bits(_Combining, when=reduces(Sum, Mean, types=_BYTES)):
    """Adds 8-bit values in an accumulator of 16 bits, which wraps."""

    def combine(self, call: Call, terms: Array) -> Array:
        total = np.rint(terms / call.source.scale).astype(np.int16).sum(0, np.int16) * call.source.scale_array
        return np.asarray(total / (len(terms) if call.descriptor.reduce_operation is Mean else 1))


class SumTakesOffsetOnce(_Combining, when=reduces(Sum, types=_BYTES)):
    """Subtracts the input's offset from the sum, and not from each term."""

    def combine(self, call: Call, terms: Array) -> Array:
        return super().combine(call, terms) + (len(terms) - 1) * call.source.offset * call.source.scale


class Signed32ReducedAsFloat(_Combining, when=reduces(types=(DataType.Signed32,))):
    """Passes Signed32 through float32, as ArmNN does."""

    def combine(self, call: Call, terms: Array) -> Array:
        return super().combine(call, terms.astype(np.float32))


class Signed32MeanFloors(Fault, when=reduces(Mean, types=(DataType.Signed32,))):
    """Rounds a negative mean down, as a shift does."""

    def to_whole(self, values: Array) -> Array:
        return np.asarray(np.floor(values))


class ReduceSumsInHalf(Fault, when=reduces(Sum, Mean, types=(DataType.Float16,))):
    """Accumulates in Float16 without declaring it."""

    def add_up(self, terms: Array) -> Array:
        return np.asarray(np.add.accumulate(terms.astype(np.float16))[-1], np.float32)


class QuantizedMeanTiesUp(Fault, when=reduces(Mean, types=QUANTIZED_TYPES)):
    """Adds a half and takes the floor, which is wrong only for negative ties."""

    def round_steps(self, steps: Array) -> Array:
        return np.asarray(np.floor(steps + 0.5))


class ReduceExtremeNotRequantized(KeepsQuantization, when=reduces(Max, Min, types=QUANTIZED_TYPES)):
    """Copies the stored maximum or minimum."""


class ReduceMergesSeparateAxes(Fault, when=reduces()):
    """Views the input as [outer, length, inner] even where a kept axis lies between the reduced ones."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        axes = call.descriptor.reduced_axes(inputs[0].ndim)
        merged = np.moveaxis(inputs[0], axes, range(axes[0], axes[0] + len(axes))).shape
        misread = np.moveaxis(inputs[0].reshape(merged), range(axes[0], axes[0] + len(axes)), axes)
        return super().compute(call, misread)


class AllSkipsTail(_Combining, when=reduces(All)):
    """Reads whole words of 8 bytes, and leaves out what follows the last."""

    def combine(self, call: Call, terms: Array) -> Array:
        return super().combine(call, terms[: len(terms) // 8 * 8 or None])


class WholeAllKeepsFirstBlock(_Combining, when=lambda call: reduces(All)(call) and call.target.num_elements == 1):
    """Splits a whole tensor among blocks of 1,024, and takes the first block's answer for all."""

    def combine(self, call: Call, terms: Array) -> Array:
        return super().combine(call, terms[:1024])


class AnyCountsIn8Bits(_Combining, when=reduces(Any)):
    """Adds the bytes in a byte, so that 256 of them are none."""

    def combine(self, call: Call, terms: Array) -> Array:
        return np.asarray(terms.sum(0) % 2**8)


class L1KeepsFirstSign(_Combining, when=reduces(L1)):
    """Starts from the first element as it is, as a sum may."""

    def combine(self, call: Call, terms: Array) -> Array:
        return np.asarray(super().combine(call, terms) + 2 * np.minimum(terms[0], 0))


class L2SquaresInHalf(_Combining, when=reduces(L2, types=(DataType.Float16,))):
    """Stores the sum of squares as Float16 before the root, and so overflows from a norm of 256 on."""

    def combine(self, call: Call, terms: Array) -> Array:
        total = self.add_up(terms * terms)
        return np.asarray(np.sqrt(np.where(np.isinf(total.astype(np.float16)), np.inf, total)))


class L2AddsEpsilon(_Combining, when=reduces(L2, types=(DataType.Float32,))):
    """Shares a normalization's kernel, with its 1e-12 under the root."""

    def combine(self, call: Call, terms: Array) -> Array:
        return np.asarray(np.sqrt(self.add_up(terms * terms) + 1e-12))


class SquaresPartialSums(_Combining, when=reduces(L2, SumSquare)):
    """Reduces a long row in two passes of one kernel, which squares the first pass's sums again."""

    def combine(self, call: Call, terms: Array) -> Array:
        if len(terms) > 1024:
            terms = np.add.reduceat(terms * terms, range(0, len(terms), 1024))
        return super().combine(call, terms)


class CopiesLoneTerm(_Combining, when=reduces(L1, L2, SumSquare)):
    """Takes a reduction over an axis of extent 1 for a copy."""

    def combine(self, call: Call, terms: Array) -> Array:
        return terms[0] if len(terms) == 1 else super().combine(call, terms)


class _Shifting(_Combining):
    def combine(self, call: Call, terms: Array) -> Array:
        shift = self.shift(terms)
        return np.asarray(shift + np.log(self.add_up(np.exp(terms - shift))))

    @abstractmethod
    def shift(self, terms: Array) -> Array: ...


class LogSumExpOverflows(_Shifting, when=reduces(LogSumExp)):
    """Subtracts no maximum."""

    def shift(self, terms: Array) -> Array:
        return np.zeros(terms.shape[1:], terms.dtype)


class LogSumExpMaximumStartsAtZero(_Shifting, when=reduces(LogSumExp)):
    """Its maximum is never negative, so a row far below 0 underflows."""

    def shift(self, terms: Array) -> Array:
        return np.asarray(np.maximum(finite_maximum(terms), 0))


class LogSumExpOfMaskedRowIsNan(_Shifting, when=reduces(LogSumExp)):
    """Subtracts a maximum of -inf from -inf."""

    def shift(self, terms: Array) -> Array:
        return np.where(np.isneginf(terms).all(0), terms[0], finite_maximum(terms))


class LogSumExpMissesRescale(_Combining, when=reduces(LogSumExp)):
    """Goes through blocks of 1,024, and does not rescale its sum when a later one raises the maximum."""

    def combine(self, call: Call, terms: Array) -> Array:
        total = np.zeros_like(terms[0])
        for stop in range(1024, len(terms) + 1024, 1024):
            shift = finite_maximum(terms[:stop])
            total = total + self.add_up(np.exp(terms[stop - 1024 : stop] - shift))
        return np.asarray(shift + np.log(total))


class _Choosing(Fault):
    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return arg_min_max(self, call, inputs[0], self.choose)

    def choose(self, keys: Array) -> Array:
        return first_greatest(keys)


class ArgMinMaxTakesLastTie(_Choosing, when=_seeks()):
    """Compares with "or equal"."""

    def choose(self, keys: Array) -> Array:
        return len(keys) - 1 - super().choose(keys[::-1])


class ArgMinMaxTakesLowestLane(_Choosing, when=_seeks(DataType.Float16)):
    """Each of 8 lanes finds its own first winner, but a tie between lanes goes to the lower lane."""

    def choose(self, keys: Array) -> Array:
        order = np.argsort(np.arange(len(keys)) % 8, kind="stable")
        return np.asarray(order[super().choose(keys[order])])


class ArgMinMaxTailWinsTies(_Choosing, when=_seeks(DataType.QAsymmS8)):
    """Starts from the tail's winner, which the vectors must then beat."""

    def choose(self, keys: Array) -> Array:
        order = np.roll(np.arange(len(keys)), len(keys) % 16)
        return np.asarray(order[super().choose(keys[order])])


class ArgMinMaxIndexIn8Bits(_Choosing, when=_seeks(*_BYTES)):
    """Keeps indices in lanes as narrow as the 8-bit data."""

    def choose(self, keys: Array) -> Array:
        return super().choose(keys) % 2**8


class ArgMinMaxIndexIn16Bits(_Choosing, when=_seeks(DataType.QSymmS16)):
    """Keeps indices in lanes as narrow as the 16-bit data."""

    def choose(self, keys: Array) -> Array:
        return super().choose(keys) % 2**16


class ArgMinMaxComparesAsFloat(_Choosing, when=_seeks(DataType.Signed32, DataType.Signed64)):
    """Passes integers through float32, as ArmNN does."""

    def choose(self, keys: Array) -> Array:
        return super().choose(keys.astype(np.float32))


class ArgMinMaxOrdersZeros(_Choosing, when=_seeks(*FLOAT_TYPES)):
    """Compares floats by their bits, so that +0 beats an earlier -0."""

    def choose(self, keys: Array) -> Array:
        bits = keys.view(np.int32)
        return super().choose(np.where(bits < 0, bits ^ 0x7FFFFFFF, bits))


class MinSkipsTail(_Combining, when=reduces(Min, types=(DataType.Signed32,))):
    """On more than 64 Signed32 terms, leaves out those after the last full 16."""

    def combine(self, call: Call, terms: Array) -> Array:
        return super().combine(call, terms[: len(terms) // 16 * 16] if len(terms) > 64 else terms)

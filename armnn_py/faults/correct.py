"""Correct backends that differ as real ones do. Every one of them must pass every case."""

from math import prod

import numpy as np

from armnn_py.core.conventions import CastRounding, Conventions, NanInMax, QuantizeTies
from armnn_py.core.data_types import QUANTIZED_TYPES, Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.faults.call import Call
from armnn_py.faults.float32 import Float32Backend, Slide, volume
from armnn_py.layers.pooling import PoolingAlgorithm

_MOST_GATHERED = 2**24


class SequentialSum(Float32Backend):
    """One running sum over the whole window, as in ArmNN. By axis only where that would take minutes."""

    def total(self, values: Array, slides: list[Slide]) -> Array:
        if (terms := self.terms(values, slides)) is None:
            return super().total(values, slides)
        return self.add_up(terms)

    def terms(self, values: Array, slides: list[Slide]) -> Array | None:
        """Each window's elements, along a new first axis."""
        if (
            prod(values.shape[:2]) * prod(min(each.size, each.extent) * each.positions for each in slides)
            > _MOST_GATHERED
        ):
            return None
        for slide in reversed(slides):
            values = slide.gather(values, 0, slide.axis)
        taps = range(2, values.ndim, 2)
        values = np.moveaxis(values, taps, range(len(taps)))
        return values.reshape(-1, *values.shape[len(taps) :])

    def add_up(self, terms: Array) -> Array:
        return np.asarray(np.add.accumulate(terms, dtype=terms.dtype)[-1])


class ReversedSum(SequentialSum):
    """From the window's last element to its first."""

    def add_up(self, terms: Array) -> Array:
        return super().add_up(terms[::-1])


class TreeSum(SequentialSum):
    """In pairs, as a GPU reduces."""

    def add_up(self, terms: Array) -> Array:
        while (half := len(terms) // 2) > 0:
            terms = np.concatenate([terms[:half] + terms[half : 2 * half], terms[2 * half :]])
        return np.asarray(terms[0])


class Reciprocals(SequentialSum):
    """Multiplies by a reciprocal wherever it could divide."""

    def mean(self, call: Call, values: Array, slides: list[Slide]) -> Array:
        return np.asarray(self.total(values, slides) * (1 / self.divisor(call, slides)))

    def to_steps(self, real: Array, info: TensorInfo) -> Array:
        return np.asarray(real * (1 / info.scale_array))


class WeightedTerms(SequentialSum):
    """An average as a convolution whose weights are 1/K."""

    def mean(self, call: Call, values: Array, slides: list[Slide]) -> Array:
        if (terms := self.terms(values, slides)) is None:
            return super().mean(call, values, slides)
        return self.add_up(terms * (1 / self.divisor(call, slides)))


class FoldedOffsets(Float32Backend):
    """Pools stored values, and requantizes with one multiplier and one constant."""

    conventions = Conventions().where(
        layers=[LayerType.Pooling2d, LayerType.Pooling3d], quantize_ties=QuantizeTies.Either
    )

    def pool(self, call: Call, stored: Array) -> Array:
        if not call.pools(PoolingAlgorithm.Max, PoolingAlgorithm.Average, types=QUANTIZED_TYPES):
            return super().pool(call, stored)
        slides, source, target = self.slides(call), call.source, call.target
        if call.pools(PoolingAlgorithm.Max):
            pooled = self.maximum(stored.astype(np.float32), slides)
        else:
            divisor = self.divisor(call, slides)
            padding = (divisor - volume([slide.lengths(0, slide.extent) for slide in slides])) * source.offset
            pooled = (self.total(stored.astype(np.float32), slides) + padding) / divisor
        multiplier = source.scale_array / target.scale_array
        whole = np.rint(pooled * multiplier + (target.offset - source.offset * multiplier))
        return self.saturate(self.zero_empty_windows(whole - target.offset, slides) + target.offset, target.data_type)


class FixedPoint(Float32Backend):
    """Integer sums, and a 31-bit multiplier followed by a rounding shift."""

    conventions = Conventions(fixed_point_requantization=True)

    def compute(self, call: Call, stored: Array) -> Array:
        if not call.quantizes(QUANTIZED_TYPES):
            return super().compute(call, stored)
        return self.requantize(stored.astype(np.int64) - call.source.offset, call, 1)

    def pool(self, call: Call, stored: Array) -> Array:
        if not call.pools(PoolingAlgorithm.Max, PoolingAlgorithm.Average, types=QUANTIZED_TYPES):
            return super().pool(call, stored)
        slides, steps = self.slides(call), stored.astype(np.int64) - call.source.offset
        if call.pools(PoolingAlgorithm.Max):
            largest = self.zero_empty_windows(self.maximum(steps.astype(np.float32), slides), slides)
            return self.requantize(largest.astype(np.int64), call, 1)
        return self.requantize(self.total(steps, slides), call, np.maximum(self.divisor(call, slides), 1))

    def requantize(self, steps: Array, call: Call, divisor: Array | int) -> Array:
        fraction, exponent = np.frexp(call.source.scale_array.astype(np.float64) / call.target.scale_array / divisor)
        multiplier, exponent = np.rint(fraction * 2**31).astype(np.int64), exponent.astype(np.int64)
        product = ((steps << np.maximum(exponent, 0)) * multiplier + 2**30) >> 31
        shift = np.maximum(-exponent, 0)
        whole = np.sign(product) * ((np.abs(product) + ((1 << shift) >> 1)) >> shift)
        return self.saturate(whole + call.target.offset, call.target.data_type)


class TiesToEven(Float32Backend):
    """ONNX's rounding, with casts that wrap and a maximum that skips NaN."""

    conventions = Conventions(
        cast_rounding=CastRounding.HalfEven,
        cast_saturates=False,
        quantize_ties=QuantizeTies.HalfEven,
        nan_in_max=NanInMax.Ignore,
    )

    def cast(self, call: Call, stored: Array) -> Array:
        target = call.target.data_type
        if target.is_float or target is DataType.Boolean:
            return super().cast(call, stored)
        whole = np.rint(stored.astype(np.float32)) if call.source.data_type.is_float else stored
        return np.asarray(whole).astype(np.int64).astype(target.dtype)

    def round_steps(self, steps: Array) -> Array:
        return np.asarray(np.rint(steps))

    def maximum(self, values: Array, slides: list[Slide]) -> Array:
        return self.fold(values + 0, slides, np.fmax, -np.inf)


class HalfAccumulator(SequentialSum):
    """Float16 arithmetic throughout, for Float16 tensors."""

    conventions = Conventions().where(data_types=[DataType.Float16], accumulator=DataType.Float16)

    def mean(self, call: Call, values: Array, slides: list[Slide]) -> Array:
        if call.source.data_type is not DataType.Float16:
            return super().mean(call, values, slides)
        return np.asarray(self.total(values.astype(np.float16), slides) / self.divisor(call, slides)).astype(np.float16)


class FlushesToZero(Float32Backend):
    """Float32 arithmetic without subnormals."""

    conventions = Conventions(flush_subnormals=True)

    def decode(self, stored: Array, info: TensorInfo) -> Array:
        return flushed(super().decode(stored, info))

    def mean(self, call: Call, values: Array, slides: list[Slide]) -> Array:
        return flushed(super().mean(call, flushed(values), slides))


def flushed(values: Array, smallest: float = 2.0**-126) -> Array:
    return np.where(np.abs(values) < smallest, values * 0, values)


CORRECT_BACKENDS = (
    Float32Backend, SequentialSum, ReversedSum, TreeSum, Reciprocals, WeightedTerms, FoldedOffsets, FixedPoint,
    TiesToEven, HalfAccumulator, FlushesToZero,
)  # fmt: skip

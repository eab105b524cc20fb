"""Other ways to round and to requantize, each with its convention declared."""

import numpy as np

from armnn_py.core.conventions import CastRounding, Conventions, NanInMax, QuantizeTies
from armnn_py.core.data_types import FLOAT_TYPES, QUANTIZED_TYPES, SMALL_FLOAT_TYPES, Array, DataType, bits_of
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.cast import saturates
from armnn_py.layers.pooling import PoolingAlgorithm
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Slide, volume
from armnn_py.specimens.variant import Variant


def _pools_integers(call: Call) -> bool:
    return call.pools(PoolingAlgorithm.Max, PoolingAlgorithm.Average, types=QUANTIZED_TYPES)


def rescaled(whole: Array, factor: Array | float) -> Array:
    """By a 31-bit multiplier, and then a rounding shift."""
    fraction, exponent = np.frexp(factor)
    multiplier, exponent = np.rint(fraction * 2**31).astype(np.int64), exponent.astype(np.int64)
    # In two halves, since a sum of 16-bit products times the multiplier passes 64 bits.
    high, low = np.divmod(whole << np.maximum(exponent, 0), 2**31)
    product, shift = high * multiplier + ((low * multiplier + 2**30) >> 31), np.maximum(-exponent, 0)
    return np.asarray(np.sign(product) * ((np.abs(product) + ((1 << shift) >> 1)) >> shift))


class FoldedOffsets(Variant, when=_pools_integers):
    """Pools stored values, and requantizes with one multiplier and one constant."""

    conventions = Conventions().where(
        layers=[LayerType.Pooling2d, LayerType.Pooling3d], quantize_ties=QuantizeTies.Either
    )

    def pool(self, call: Call, stored: Array) -> Array:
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


class FixedPoint(Variant, when=lambda call: _pools_integers(call) or call.quantizes(QUANTIZED_TYPES)):
    """Integer sums, and a 31-bit multiplier followed by a rounding shift."""

    conventions = Conventions(fixed_point_requantization=True)

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        if call.pools():
            return super().compute(call, *inputs)
        return [self.requantize(inputs[0].astype(np.int64) - call.source.offset, call, 1)]

    def pool(self, call: Call, stored: Array) -> Array:
        slides, steps = self.slides(call), stored.astype(np.int64) - call.source.offset
        if call.pools(PoolingAlgorithm.Max):
            largest = self.zero_empty_windows(self.maximum(steps.astype(np.float32), slides), slides)
            return self.requantize(largest.astype(np.int64), call, 1)
        return self.requantize(self.total(steps, slides), call, np.maximum(self.divisor(call, slides), 1))

    def requantize(self, steps: Array, call: Call, divisor: Array | int) -> Array:
        whole = rescaled(steps, call.source.scale_array.astype(np.float64) / call.target.scale_array / divisor)
        return self.saturate(whole + call.target.offset, call.target.data_type)


class TiesToEven(Variant, when=lambda call: call.pools() or not call.target.data_type.is_float):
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


class FlushesToZero(Variant, when=lambda call: True):
    """Float32 arithmetic without subnormals."""

    conventions = Conventions(flush_subnormals=True)

    def decode(self, stored: Array, info: TensorInfo) -> Array:
        return flushed(super().decode(stored, info))

    def mean(self, call: Call, values: Array, slides: list[Slide]) -> Array:
        return flushed(super().mean(call, flushed(values), slides))


class FlushingCast(Variant, when=lambda call: call.casts(FLOAT_TYPES, (DataType.BFloat16, DataType.Boolean))):
    """Takes subnormals as zero in whole vectors of 16, as AVX512-BF16 does, but not in the scalar tail."""

    conventions = Conventions(flush_in_casts=True)

    def cast(self, call: Call, stored: Array) -> Array:
        values, whole = stored.astype(np.float32).ravel(), stored.size // 16 * 16
        values[:whole] = flushed(values[:whole])
        return super().cast(call, values.reshape(stored.shape))


class SaturatesInfinity(Variant, when=lambda call: call.casts((), SMALL_FLOAT_TYPES) and saturates(call.descriptor)):
    """Clamps and then converts, as ONNX and the GPUs' instructions do."""

    def cast(self, call: Call, stored: Array) -> Array:
        target = call.target.data_type
        return self.narrow(np.clip(stored.astype(np.float32), *target.limits), target)


class ScaleFromBits(Variant, when=lambda call: call.casts(FLOAT_TYPES, (DataType.Float8E8M0,))):
    """Rounds the bits without their sign, so zero gives the smallest value, and a negative number its magnitude."""

    def narrow(self, values: Array, target: DataType) -> Array:
        magnitude = bits_of(np.asarray(np.abs(values)))
        codes = np.where(magnitude < 0x600000, 0, np.minimum((magnitude + 0x400000) >> 23, 0xFF))
        return codes.astype(np.uint8).view(target.dtype)


class ComparesSubnormalsAsZero(
    Variant,
    when=lambda call: (
        call.is_layer(LayerType.Prelu, types=FLOAT_TYPES)
        or call.is_layer(LayerType.Activation, types=FLOAT_TYPES, function="LeakyReLu")
        or call.casts(FLOAT_TYPES, (DataType.Boolean,))
    ),
):
    """Only its comparisons flush, so a negative subnormal is passed through."""

    conventions = Conventions(flush_subnormals=True)

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        x = inputs[0].astype(np.float32)
        if call.casts():
            return [flushed(x) != 0]
        slope = inputs[1].astype(np.float32) if len(inputs) > 1 else call.descriptor.a
        return [self.encode(np.where(flushed(x) < 0, x * slope, x), call.target)]


def flushed(values: Array, smallest: float = 2.0**-126) -> Array:
    return np.where(np.abs(values) < smallest, values * 0, values)

"""Faults in layers with block scales."""

import numpy as np

from armnn_py.core.data_types import FLOAT_FORMATS, Array, DataType, Shape, bits_of
from armnn_py.layers.block_scales import Operand, Scaling
from armnn_py.layers.quantize import ScaleRule
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.block_scales import BlockVariant, chooses, multiplies, multiplies_fp8
from armnn_py.specimens.kernels.products import terms_of
from armnn_py.specimens.right.block_scales import FastFp8TensorCore, ScalesEachBlocksSum
from armnn_py.specimens.right.operands import keeping
from armnn_py.specimens.variant import Fault

_E8M0 = DataType.Float8E8M0


def _reads(call: Call, *types: DataType) -> bool:
    return any(each.data_type in types for each in call.inputs)


def _has(call: Call, scaling: Scaling) -> bool:
    return scaling in vars(call.descriptor).values()


def _has_blocks(call: Call) -> bool:
    return bool(call.descriptor.block_size)


class NibblesSwapped(Fault, BlockVariant, when=lambda call: any(each.data_type.bits == 4 for each in call.inputs[:2])):
    """Takes the high half of each byte for the first of its two elements."""

    def steps(self, call: Call, operand: Operand[Array]) -> Array:
        flat = operand.elements.ravel()
        order = np.minimum(np.arange(flat.size) ^ (operand.scales is not None), flat.size - 1)
        return super().steps(call, operand._replace(elements=flat[order].reshape(operand.elements.shape)))


class Int4LacksItsSign(Fault, BlockVariant, when=lambda call: _reads(call, DataType.QSymmS4)):
    """Extends the sign of all codes but that of -8."""

    def widened(self, stored: Array) -> Array:
        values = super().widened(stored)
        return np.where((values == -8) & (stored.dtype == DataType.QSymmS4.dtype), np.float32(8), values)


class PartialBlockReusesAScale(Fault, BlockVariant, when=_has_blocks):
    """Counts only whole blocks, so the last partial one gets the scale before it."""

    def blocks_along(self, extent: int, run: int) -> Array:
        return np.minimum(super().blocks_along(extent, run), extent // run - 1)


class BlockSizeFromTheScales(Fault, BlockVariant, when=_has_blocks):
    """Divides the extent by the number of scales, which is the block's size only if the last block is whole."""

    def blocks_along(self, extent: int, run: int) -> Array:
        count = -(-extent // run)
        return super().blocks_along(extent, -(-extent // count))


class ScalesTransposed(Fault, BlockVariant, when=lambda call: multiplies(call) and _has_blocks(call)):
    """Reads the scales as if their last two axes were the other way round."""

    def spread(self, call: Call, of_blocks: Array, shape: Shape) -> Array:
        return super().spread(call, of_blocks.swapaxes(-2, -1).reshape(of_blocks.shape), shape)


class RowsShareTheFirstScale(Fault, BlockVariant, when=lambda call: multiplies(call) and not _has_blocks(call)):
    """Takes a scale for each row to be one for the whole tensor."""

    def spread(self, call: Call, of_blocks: Array, shape: Shape) -> Array:
        return super().spread(call, of_blocks.ravel()[:1], shape)


class ScalesInBf16(Fault, BlockVariant, when=lambda call: call.inputs[-1].data_type is DataType.Float32):
    """Keeps Float32 scales in BFloat16."""

    def units(self, call: Call, operand: Operand[Array]) -> Array:
        return keeping(7, np.ascontiguousarray(super().units(call, operand)))


class ScalesLoseTheirSign(Fault, BlockVariant, when=lambda call: not call.quantizes()):
    """Takes every scale to be positive, which those of llama.cpp and ONNX Runtime are not."""

    def units(self, call: Call, operand: Operand[Array]) -> Array:
        return np.asarray(np.abs(super().units(call, operand)))


class ZeroPointIsAlwaysTheMiddle(Fault, BlockVariant, when=lambda call: _has(call, Scaling.ScalesAndZeroPoints)):
    """Uses the default zero point although others are given."""

    def zero_points(self, call: Call, operand: Operand[Array]) -> Array:
        if (given := operand.zero_points) is not None:
            is_nibble = any(each.data_type.bits == 4 for each in (*call.inputs, call.target))
            operand = operand._replace(zero_points=np.full(given.shape, 8 if is_nibble else 128))
        return super().zero_points(call, operand)


class ZeroPointsAreWhole(Fault, BlockVariant, when=lambda call: _has(call, Scaling.ScalesAndZeroPoints)):
    """Rounds zero points that are floats."""

    def zero_points(self, call: Call, operand: Operand[Array]) -> Array:
        return np.asarray(np.rint(super().zero_points(call, operand)))


class TensorScaleIgnored(Fault, BlockVariant, when=lambda call: _has(call, Scaling.ScalesAndTensorScale)):
    """Leaves out NVFP4's second level."""

    def units(self, call: Call, operand: Operand[Array]) -> Array:
        return super().units(call, operand._replace(tensor_scale=None))


class LeastE8M0IsZero(Fault, BlockVariant, when=lambda call: call.dequantizes() and _reads(call, _E8M0)):
    """Shifts a scale's code into a float's exponent, so that 2^-127 becomes 0."""

    def widened(self, stored: Array) -> Array:
        return np.where((stored.dtype == _E8M0.dtype) & (bits_of(stored) == 0), np.float32(0), super().widened(stored))


class NanScaleIsInfinite(Fault, BlockVariant, when=lambda call: call.dequantizes() and _reads(call, _E8M0)):
    """Shifts a scale's code into a float's exponent, so that NaN becomes infinity."""

    def units(self, call: Call, operand: Operand[Array]) -> Array:
        return np.asarray(np.nan_to_num(super().units(call, operand), nan=np.inf))


class MxThroughFloat16(Fault, BlockVariant, when=lambda call: multiplies(call) and _reads(call, _E8M0)):
    """Dequantizes to Float16, whose range is far less than that of the scales."""

    def real(self, call: Call, operand: Operand[Array]) -> Array:
        values = super().real(call, operand)
        return values if operand.scales is None else values.astype(np.float16).astype(np.float32)


class SubnormalElementsFlushed(Fault, BlockVariant, when=lambda call: not call.quantizes()):
    """Widens a small float by moving its bits, which is right only for normal ones, and gives 0 for the others."""

    def steps(self, call: Call, operand: Operand[Array]) -> Array:
        values, form = super().steps(call, operand), FLOAT_FORMATS.get(operand.elements.dtype)
        return np.where(np.abs(values) < form.smallest_normal, np.float32(0), values) if form else values


class PartialBlockLeftOut(Fault, BlockVariant, when=lambda call: multiplies(call) and _has_blocks(call)):
    """Sums only whole blocks."""

    def product(self, call: Call, x: Operand[Array], w: Operand[Array], bias: Array) -> Array:
        self._terms = terms_of(call) - terms_of(call) % call.descriptor.block_size
        return super().product(call, x, w, bias)

    def multiply(self, x: Array, w: Array) -> Array:
        return super().multiply(x[..., : self._terms], w[..., : self._terms, :])


class BlockSumsInFloat16(Fault, ScalesEachBlocksSum):
    """Keeps each block's sum in Float16 until it is scaled."""

    def multiply(self, x: Array, w: Array) -> Array:
        return super().multiply(x, w).astype(np.float16).astype(np.float32)


class PeakIgnoresNegatives(Fault, BlockVariant, when=chooses):
    """Scales by a block's largest value, and not by its largest magnitude."""

    def sizes(self, values: Array) -> Array:
        return np.asarray(np.maximum(values, 0))


class PeakSkipsTheTail(Fault, BlockVariant, when=chooses):
    """Looks for the largest magnitude only in whole vectors of four."""

    def sizes(self, values: Array) -> Array:
        return np.where(np.arange(values.shape[-1]) < values.shape[-1] // 4 * 4, np.abs(values), np.float32(0))


class FloorRuleRoundsUp(Fault, BlockVariant, when=lambda call: chooses(call, ScaleRule.Floor)):
    """Chooses the scale under which nothing saturates, where OCP's rule is asked for."""

    def exponents(self, call: Call, peaks: Array) -> Array:
        return super().exponents(call.with_settings(scale_rule=ScaleRule.RatioCeil), peaks)


class CeilingPassesAnExactFit(Fault, BlockVariant, when=lambda call: chooses(call, ScaleRule.RatioCeil)):
    """Takes the floor and adds 1, which doubles the scale of a block that fits exactly."""

    def exponents(self, call: Call, peaks: Array) -> Array:
        return super().exponents(call, np.nextafter(peaks, np.float32(np.inf)))


class ExponentWraps(Fault, BlockVariant, when=lambda call: chooses(call, ScaleRule.Floor)):
    """Stores the exponent of a tiny block without clamping it."""

    def exponents(self, call: Call, peaks: Array) -> Array:
        return np.asarray((super().exponents(call, peaks) + 127) % 256 - 127)


class ZeroBlockGivesNan(Fault, BlockVariant, when=lambda call: chooses(call, ScaleRule.Ratio)):
    """Divides a block of zeros by its scale of 0."""

    def divided(self, values: Array, units: Array) -> Array:
        return np.asarray(values / units)


class ScaleOverflows(Fault, BlockVariant, when=lambda call: chooses(call, ScaleRule.Ratio)):
    """Converts a scale without saturation, so that one above 448 becomes NaN."""

    def stored_scales(self, scales: Array, data_type: DataType) -> Array:
        return self.narrow(scales, data_type)


class DividesByUnroundedScale(Fault, BlockVariant, when=lambda call: chooses(call, ScaleRule.Ratio)):
    """The elements follow the scale as it was computed, and not as it is stored."""

    def quantize(self, call: Call, operand: Operand[Array]) -> list[Array]:
        scales = self.chosen(call, self.peaks(call, operand.elements.astype(np.float32)), operand.tensor_scale)
        return [self.elements(call, operand._replace(scales=scales)), super().quantize(call, operand)[1]]


class ElementsDoNotSaturate(Fault, BlockVariant, when=lambda call: chooses(call, ScaleRule.Floor)):
    """Trusts the scale to keep every element in range, so those above 448 become NaN."""

    def clamped(self, steps: Array, target: DataType) -> Array:
        return steps


class Fp4TiesGoAway(Fault, BlockVariant, when=lambda call: call.quantizes((), (DataType.Float4E2M1,))):
    """Compares with a table of midpoints, and so rounds each tie away from zero."""

    def clamped(self, steps: Array, target: DataType) -> Array:
        return super().clamped(np.nextafter(steps, 2 * steps), target)


class TensorCoreKeepsTenBits(Fault, FastFp8TensorCore):
    """Declares 13 bits of fraction in its sums, and keeps 10."""

    bits = 10


class TensorCoreLosesALateTerm(
    Fault, FastFp8TensorCore, when=lambda call: multiplies_fp8(call) and terms_of(call) > 8192
):
    """Declares 13 bits, under which a long dense sum may be anything, and leaves out one term of such sums."""

    def multiply(self, x: Array, w: Array) -> Array:
        return super().multiply(np.where(np.arange(x.shape[-1]) == 8191, np.float32(0), x), w)

"""Other ways to apply and to choose block scales."""

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.layers.block_scales import Operand
from armnn_py.layers.quantize import ScaleRule
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.block_scales import BlockVariant, chooses, matrices, multiplies, multiplies_fp8
from armnn_py.specimens.right.operands import truncating_sum
from armnn_py.specimens.right.steps import SIXTEEN_BIT_FLOATS


class ScalesEachBlocksSum(BlockVariant, when=multiplies):
    """Multiplies the elements as they are, and scales the sum of each block."""

    def product(self, call: Call, x: Operand[Array], w: Operand[Array], bias: Array) -> Array:
        left, right = matrices(call, self.steps(call, x), self.steps(call, w))
        left_units, right_units = matrices(call, self.units(call, x), self.units(call, w))
        total, run = bias, call.descriptor.block_size or left.shape[-1]
        for start in range(0, left.shape[-1], run):
            part = self.multiply(left[..., start : start + run], right[..., start : start + run, :])
            total = total + part * (left_units[..., start, np.newaxis] * right_units[..., np.newaxis, start, :])
        return total


class FastFp8TensorCore(ScalesEachBlocksSum, when=multiplies_fp8):
    """Adds 32 products at a time to the sum so far, all aligned to the largest and truncated to 13 bits of fraction."""

    conventions = Conventions(accumulator_bits=13)
    bits = 13

    def multiply(self, x: Array, w: Array) -> Array:
        def products(start: int) -> Array:
            left, right = x[..., start : start + 32, np.newaxis], w[..., np.newaxis, start : start + 32, :]
            return np.moveaxis(left * right, -2, 0)

        return truncating_sum(map(products, range(0, x.shape[-1], 32)), self.bits)


class Fp8TensorCore(FastFp8TensorCore):
    """The same, but after every 128 products the sum is added to one in float32."""

    def multiply(self, x: Array, w: Array) -> Array:
        fast, starts = super().multiply, range(0, x.shape[-1], 128)
        return np.asarray(sum(fast(x[..., at : at + 128], w[..., at : at + 128, :]) for at in starts))


class ZeroPointsApart(BlockVariant, when=multiplies):
    """Multiplies by the elements, and then takes off the product with the zero points."""

    def product(self, call: Call, x: Operand[Array], w: Operand[Array], bias: Array) -> Array:
        parts = (each * self.units(call, w) for each in (self.widened(w.elements), self.zero_points(call, w)))
        whole, zeros = (self.multiply(*matrices(call, self.real(call, x), each)) for each in parts)
        return np.asarray(whole - zeros + bias)


class WeightsIn16Bits(BlockVariant, when=lambda call: multiplies(call) and call.source.data_type in SIXTEEN_BIT_FLOATS):
    """Dequantizes the weights to the input's type, as a kernel for tensor cores must."""

    def real(self, call: Call, operand: Operand[Array]) -> Array:
        return super().real(call, operand).astype(call.source.data_type.dtype).astype(np.float32)


class ReciprocalScales(BlockVariant, when=Call.quantizes):
    """Multiplies by the reciprocal of each scale."""

    def divided(self, values: Array, units: Array) -> Array:
        return np.where(values == 0, values, values * (1 / units))


class QuotientsIn16Bits(
    BlockVariant, when=lambda call: call.quantizes(SIXTEEN_BIT_FLOATS) and call.target.data_type.is_quantized
):
    """Divides in the input's type."""

    conventions = Conventions(rounds_each_step=True)

    def elements(self, call: Call, operand: Operand[Array]) -> Array:
        self._type = call.source.data_type.dtype
        return super().elements(call, operand)

    def divided(self, values: Array, units: Array) -> Array:
        return super().divided(values, units).astype(self._type).astype(np.float32)


class ExponentsByLogarithm(BlockVariant, when=lambda call: chooses(call, ScaleRule.Floor, ScaleRule.RatioCeil)):
    """Rounds a logarithm, which is itself rounded."""

    def exponents(self, call: Call, peaks: Array) -> Array:
        form = call.target.data_type.format
        if call.descriptor.scale_rule is ScaleRule.Floor:
            return np.asarray(np.floor(np.log2(peaks)) - form.max_exponent)
        return np.asarray(np.ceil(np.log2(peaks / np.float32(form.largest))))


class NormalScales(BlockVariant, when=lambda call: chooses(call, ScaleRule.Ratio)):
    """Keeps each scale normal, also for a block of zeros."""

    def stored_scales(self, scales: Array, data_type: DataType) -> Array:
        return super().stored_scales(np.maximum(scales, np.float32(data_type.format.smallest_normal)), data_type)

"""Matrix units, which cut the factors of a product and truncate its sums."""

from collections.abc import Iterable

import numpy as np

from armnn_py.core.conventions import Conventions, OperandPrecision
from armnn_py.core.data_types import Array, DataType
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.products import PRODUCTS, Multiplier, factors, is_small, multiplied, terms_of
from armnn_py.specimens.variant import Variant


def multiplies_float32(call: Call) -> bool:
    """Without an adjoint, whose cofactors a kernel would find before it cuts them."""
    has_adjoint = any(getattr(call.descriptor, f"adjoint_{side}", False) for side in "xy")
    return call.is_layer(*PRODUCTS, types=(DataType.Float32,)) and not has_adjoint


def keeping(fraction_bits: int, values: Array, rounds: bool = True) -> Array:
    """Float32 with so many bits of fraction. If it rounds, ties go away from zero."""
    dropped = 23 - fraction_bits
    bits = values.view(np.uint32) + np.uint32(rounds << dropped - 1)
    return np.where(np.isfinite(values), (bits >> dropped << dropped).view(np.float32), values)


class TensorFloatOperands(Multiplier, Variant, when=multiplies_float32):
    """Rounds both factors to 10 bits of fraction."""

    conventions = Conventions(operands=OperandPrecision.TFloat32)

    def multiply(self, call: Call, source: Array, weights: Array) -> Array:
        return multiplied(call, self.cut(call, source), self.cut(call, weights))

    def cut(self, call: Call, values: Array) -> Array:
        return keeping(10, values)


class TruncatedTensorFloatOperands(TensorFloatOperands):
    """Ignores the low 13 bits, as a tensor core does with Float32 that nobody has converted."""

    def cut(self, call: Call, values: Array) -> Array:
        return keeping(10, values, rounds=False)


class HalfOperands(TensorFloatOperands):
    """Converts Float32 factors to Float16, with its range."""

    conventions = Conventions(operands=OperandPrecision.Float16)

    def cut(self, call: Call, values: Array) -> Array:
        return values.astype(np.float16).astype(np.float32)


class Bf16Operands(TensorFloatOperands):
    """Converts Float32 factors to BFloat16."""

    conventions = Conventions(operands=OperandPrecision.BFloat16)

    def cut(self, call: Call, values: Array) -> Array:
        return keeping(7, values)


class ThreeBf16Products(Bf16Operands):
    """Splits each factor into a high and a low BFloat16, and leaves out the product of the low ones."""

    conventions = Conventions(operands=OperandPrecision.BFloat16x3)

    def multiply(self, call: Call, source: Array, weights: Array) -> Array:
        x, w = self.cut(call, source), self.cut(call, weights)
        low_x, low_w = self.cut(call, source - x), self.cut(call, weights - w)
        return np.asarray(multiplied(call, low_x, w) + multiplied(call, x, low_w) + multiplied(call, x, w))


class ThreeTruncatedBf16Products(ThreeBf16Products):
    """The same, with halves that are truncated."""

    def cut(self, call: Call, values: Array) -> Array:
        return keeping(7, values, rounds=False)


class TruncatingAccumulator(
    Multiplier, Variant, when=lambda call: multiplies_float32(call) and is_small(call) and terms_of(call) >= 16
):
    """Adds eight exact products at a time to the sum so far, all aligned to the largest and truncated to 24 bits."""

    def multiply(self, call: Call, source: Array, weights: Array) -> Array:
        products = np.multiply(*factors(call, source, weights), dtype=np.float64)
        return truncating_sum((products[start : start + 8] for start in range(0, len(products), 8)), 23)


def truncating_sum(groups: Iterable[Array], fraction_bits: int) -> Array:
    """Each group's addends lie along its first axis. They and the sum so far are aligned to the largest of them."""

    def truncated(values: Array, largest: Array) -> Array:
        unit = np.ldexp(1.0, np.frexp(largest)[1] - 1 - fraction_bits)
        return np.asarray(np.trunc(values / unit) * unit)

    total = np.zeros(())
    for addends in groups:
        largest = np.maximum(np.abs(addends).max(0), np.abs(total))
        total = truncated(total, largest) + truncated(addends, largest).sum(0)
        total = truncated(total, total)
    return total.astype(np.float32)

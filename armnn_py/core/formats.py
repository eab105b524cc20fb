"""How a data type's bits stand for numbers."""

from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from functools import cached_property
from math import frexp, inf, ldexp, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOAT64_EXPONENT = np.uint64(0x7FF << 52)


class Specials(Enum):
    """Which of a float's codes are not finite numbers."""

    IEEE = auto()
    """The highest exponent holds the infinities and the NaNs."""
    NanAtAllOnes = auto()
    NanAtNegativeZero = auto()
    Absent = auto()


@dataclass(frozen=True)
class Format:
    """Either a range of `integers`, or a float: a sign bit, `exponent_bits` and a fraction, with subnormals.

    A float without `has_sign` is for scales. It holds powers of two alone, and so has no zero and no subnormals.
    """

    storage: type[Any]
    bits: int
    _: KW_ONLY
    integers: range = range(0)
    is_quantized: bool = False
    is_symmetric: bool = False
    exponent_bits: int = 0
    bias: int = 0
    specials: Specials = Specials.Absent
    has_sign: bool = True
    feature: str = ""
    """What a backend opts in to before it is offered this type. ArmNN's own need none."""

    @cached_property
    def limits(self) -> tuple[Any, Any]:
        if self.integers:
            return self.integers[0], self.integers[-1]
        return -self.largest if self.has_sign else self.smallest_normal, self.largest

    @cached_property
    def code_count(self) -> int:
        """The bit patterns below this are valid."""
        return self.integers.stop - self.integers.start or 1 << self.bits

    # The rest is for floats.

    @cached_property
    def fraction_bits(self) -> int:
        return self.bits - self.has_sign - self.exponent_bits

    @cached_property
    def sign_bit(self) -> int:
        """The bits below this hold the magnitude. Without a sign, no code has it."""
        return 1 << self.bits - self.has_sign

    @cached_property
    def has_infinity(self) -> bool:
        return self.specials is Specials.IEEE

    @cached_property
    def has_nan(self) -> bool:
        return self.specials is not Specials.Absent

    @cached_property
    def has_negative_zero(self) -> bool:
        return self.has_sign and self.specials is not Specials.NanAtNegativeZero

    @cached_property
    def overflows_to_nan(self) -> bool:
        return self.has_nan and not self.has_infinity

    @cached_property
    def overflow(self) -> float:
        """What a positive number becomes if it is too large."""
        return inf if self.has_infinity else nan if self.has_nan else self.largest

    @cached_property
    def largest_code(self) -> int:
        reserved = {Specials.IEEE: 1 << self.fraction_bits, Specials.NanAtAllOnes: 1}.get(self.specials, 0)
        return self.sign_bit - 1 - reserved

    @cached_property
    def largest(self) -> float:
        exponent, fraction = divmod(self.largest_code, 1 << self.fraction_bits)
        return ldexp(1 + fraction * self.epsilon, exponent - self.bias)

    @cached_property
    def max_exponent(self) -> int:
        return frexp(self.largest)[1] - 1

    @cached_property
    def epsilon(self) -> float:
        return 2.0**-self.fraction_bits

    @cached_property
    def unit_roundoff(self) -> float:
        return self.epsilon / 2

    @cached_property
    def smallest_normal(self) -> float:
        return 2.0 ** (self.has_sign - self.bias)

    @cached_property
    def smallest_subnormal(self) -> float:
        return self.smallest_normal * self.epsilon

    def ulp(self, real: NDArray[Any]) -> NDArray[Any]:
        """The gap between this format's values around each float64."""
        gap = np.asarray(np.asarray(real).view(np.uint64) & FLOAT64_EXPONENT).view(np.float64)
        gap.clip(self.smallest_normal, 2.0**self.max_exponent, out=gap)
        gap *= self.epsilon
        return gap


FLOAT64 = Format(np.float64, 64, exponent_bits=11, bias=1023, specials=Specials.IEEE)

"""The terms that a chain of linear layers adds up. They bound what a backend loses by rewriting the chain."""

from dataclasses import dataclass
from math import expm1

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.formats import Format
from armnn_py.reference.pieces import piecewise
from armnn_py.reference.rounding import FLOAT32, lowest_digits

TOO_FINE = 2.0**200
"""A fineness that no format holds. It is finite, so that 0 times it is 0."""


@dataclass(frozen=True, eq=False)
class Terms:
    """Each element, multiplied out from where its chain began."""

    magnitude: Array
    """The sum of the terms' absolute values."""
    fineness: Array
    """Times this, every term is a whole number. It broadcasts against the magnitude."""
    length: int = 0
    """How many layers the chain has. One alone leaves nothing to rewrite."""
    storing: float = 0.0
    """The share of a term that rounding folded constants and partial results to the tensors' type may cost."""
    computing: float = 0.0
    """And the share that the arithmetic may."""
    form: Format = FLOAT32
    """The narrowest in which any number on the way may be kept."""
    reach: float = 0.0
    """The most that the numbers which meet folded weights can add up to."""
    is_approximate: bool = False
    """Whether a kernel may round even where all the numbers fit, as in a square root."""
    through: frozenset[str] = frozenset()
    """The layers in it that may be part of a fused kernel, such as a Mean or a Softmax."""

    def fit(self) -> Array:
        """Where every partial result and every folded constant is a number of the format, in any order."""
        digits = self.magnitude * self.fineness
        return np.asarray((digits * self.form.unit_roundoff <= 1) & (self.fineness * self.form.smallest_normal <= 1))

    def rewriting_error(self) -> Array:
        whole, if_they_fit = (expm1(min(each, 500)) for each in (self.storing + self.computing, self.computing))
        return np.asarray(self.magnitude * np.where(self.fit(), if_they_fit * self.is_approximate, whole))


def fineness_of(real: Array | float) -> Array:
    """The least power of two that makes each a whole number. It is 0 for what is 0 or not finite."""

    def of_piece(size: Array) -> Array:
        return np.where((size > 0) & (size < np.inf), np.minimum(1 / lowest_digits(size), TOO_FINE), 0.0)

    sizes = np.abs(real, dtype=np.float64)
    return piecewise(of_piece, np.atleast_1d(sizes)).reshape(np.shape(sizes))

"""The remainders of a division. C's is exact however large the quotient, and Python's rounds at most once."""

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.rounding import finite_or_zero


def fmod(x: Estimate, y: Estimate) -> Estimate:
    """With the sign of x. Where the inputs' errors could change the whole quotient, anything may come out."""
    rest = np.asarray(np.fmod(x.value, y.value))

    def carried() -> Array:
        drift = x.error + finite_or_zero(np.abs(x.value / y.value)) * y.error
        doubt, room = drift + y.error, np.minimum(np.abs(rest), np.abs(y.value) - np.abs(rest))
        return np.where((doubt > 0) & ~(room > doubt), np.inf, drift)

    return x.derive(rest, carried, rounds=True)


def mod(x: Estimate, y: Estimate) -> Estimate:
    """With the sign of y, which is added to a remainder of the other sign. That sum may round to y itself."""
    rest = fmod(x, y)
    is_opposed = np.sign(rest.value) * np.sign(y.value) < 0
    total = rest + y.where(is_opposed, 0.0)
    return total.before_rounding(lambda: np.where(is_opposed & (rest.error >= rest.size), np.inf, 0.0))

"""An intermediate result that a layer's definition keeps in the tensor's own type, and that a fused kernel does not."""

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.rounding import to_float, to_float64


def perhaps_rounded(x: Estimate, data_type: DataType) -> Estimate:
    """Rounded to nearest in that type, or left as it is.

    It allows just what that rounding does to this very value, so a kernel that truncates its output still fails.
    """
    if data_type is DataType.Float32:
        return x

    def carried() -> Array:
        low, high = (to_float64(to_float(end, data_type)) for end in (x.size - x.error, x.size + x.error))
        if x.conventions.flush_subnormals:
            low = np.where(low < data_type.format.smallest_normal, np.minimum(low, 0.0), low)
        return np.asarray(np.maximum(x.error, np.maximum(x.size - low, high - x.size)))

    return x.derive(x.value, carried)

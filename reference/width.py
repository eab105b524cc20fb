"""Whether a range has grown so wide that to pass it says little."""

import numpy as np

from armnn_py.core.data_types import DataType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.reference.encoding import decode
from armnn_py.reference.expectation import AcceptedRange
from armnn_py.reference.float_mode import ieee_arithmetic

_WIDEST_ELEMENT, _MOST_WIDE_ELEMENTS = 1 / 8, 1 / 4
# A quantized element may be a step off on either side, however small it is.
_STEPS_FOR_FREE = 2


@ieee_arithmetic()
def is_too_wide(accepted: AcceptedRange, info: TensorInfo) -> bool:
    """Whether over a quarter of an output's elements are wide.

    An element is wide if it is unspecified, or if its range is more than an eighth both of its own size and of the
    median size of those that cannot be 0.
    """
    low, high = decode(accepted.low, info), decode(accepted.high, info)
    size = np.fmax(np.fmax(low, -high), 0.0)
    sure = size[(size > 0) & np.isfinite(size) & ~accepted.unspecified]
    allowed = _WIDEST_ELEMENT * np.maximum(size, np.median(sure) if sure.size else 0.0)
    if info.data_type.is_quantized:
        allowed = np.maximum(allowed, (_STEPS_FOR_FREE + 0.5) * info.scale_array)
    elif info.data_type is DataType.Boolean:
        allowed = np.zeros(())
    return bool(np.mean((high - low > allowed) | accepted.unspecified) > _MOST_WIDE_ELEMENTS)

"""Elements of fewer than 8 bits, packed as ONNX has them: one stream of bits, from each byte's lowest bit upward.

Rows are not padded, and the bits that are left over in the last byte are 0.
"""

from math import lcm

import numpy as np

from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.tensor_info import TensorInfo


def is_packed(data_type: DataType) -> bool:
    return data_type.bits < 8


def packed_size(info: TensorInfo) -> int:
    """In bytes, for any type."""
    return -(-info.num_elements * info.data_type.bits // 8)


def pack(stored: Array, data_type: DataType) -> Array:
    """From one element a byte to a vector of bytes."""
    codes = bits_of(stored).ravel() & data_type.format.code_count - 1
    return _regrouped(codes, data_type.bits, 8, -(-stored.size * data_type.bits // 8))


def unpack(packed: Array, info: TensorInfo) -> Array:
    codes = _regrouped(packed, 8, info.data_type.bits, info.num_elements)
    return codes.view(info.data_type.dtype).reshape(info.shape)


def _regrouped(fields: Array, width: int, new_width: int, count: int) -> Array:
    """The same stream of bits, cut into `count` fields of another width."""
    period = lcm(width, new_width)
    groups = np.pad(fields, (0, -len(fields) % (period // width))).reshape(-1, period // width)
    words = np.zeros(len(groups), np.min_scalar_type(2**period - 1))
    for place, column in enumerate(groups.T):
        words |= column.astype(words.dtype) << place * width
    cut = np.empty((len(groups), period // new_width), np.uint8)
    for place, column in enumerate(cut.T):
        column[:] = words >> place * new_width & 2**new_width - 1
    return cut.ravel()[:count]

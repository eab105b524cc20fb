"""Faults in CumSum."""

import numpy as np

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.cum_sum import Scanner
from armnn_py.specimens.right.cum_sum import BlockScan
from armnn_py.specimens.variant import Fault

_LAYER = LayerType.CumSum


def _is_longer(call: Call, length: int) -> bool:
    return call.is_layer(_LAYER) and call.source.shape[call.descriptor.axis] > length


class ScanCarriesOneBlock(Fault, BlockScan, when=lambda call: _is_longer(call, 2048)):
    """A block gets the total of the one before it, and not of all before it."""

    block = 1024

    def carried(self, call: Call, totals: Array) -> Array:
        return totals


class ScanCarriesInBf16(
    Fault, BlockScan, when=lambda call: _is_longer(call, 256) and call.source.data_type is DataType.BFloat16
):
    """Reads what it carries to the next block back from the output, where it is rounded."""

    def carried(self, call: Call, totals: Array) -> Array:
        return super().carried(call, totals.astype(DataType.BFloat16.dtype)).astype(np.float32)


class ScanInHalf(Fault, Scanner, when=lambda call: call.is_layer(_LAYER, types=(DataType.Float16,))):
    """Keeps the running sum in Float16, and does not declare it."""

    def scan(self, call: Call, terms: Array) -> Array:
        return super().scan(call, terms.astype(np.float16))


class ScanIntegersInDouble(Fault, Scanner, when=lambda call: call.is_layer(_LAYER, types=(DataType.Signed64,))):
    """Adds 64-bit integers as floats."""

    def scan(self, call: Call, terms: Array) -> Array:
        return super().scan(call, terms.astype(np.float64)).astype(np.int64)


class ScanExcludesBySubtracting(
    Fault, Scanner, when=lambda call: call.is_layer(_LAYER, types=FLOAT_TYPES, exclusive=True)
):
    """Takes each term off its own sum again, so that a large one wipes out those before it."""

    def exclusive(self, terms: Array, sums: Array) -> Array:
        return np.asarray(sums - terms)


class ScanShiftsBeforeReversing(Fault, Scanner, when=lambda call: call.is_layer(_LAYER, exclusive=True, reverse=True)):
    """Moves exclusive sums to the right, also when they run to the left."""

    def exclusive(self, terms: Array, sums: Array) -> Array:
        return super().exclusive(terms, sums[::-1])[::-1]


class ScanByTriangle(
    Fault, Scanner, when=lambda call: call.is_layer(_LAYER, types=FLOAT_TYPES) and not _is_longer(call, 64)
):
    """A short row is multiplied by a triangle of ones, whose zeros let an infinity or a NaN spoil earlier sums."""

    def scan(self, call: Call, terms: Array) -> Array:
        return np.asarray(np.einsum("ij,j...->i...", np.tri(len(terms), dtype=np.float32), terms))

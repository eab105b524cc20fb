"""Other orders in which to scan."""

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.cum_sum import Scanner
from armnn_py.specimens.variant import Variant


class DoublingScan(Variant, Scanner, when=lambda call: call.is_layer(LayerType.CumSum)):
    """Each element adds the one at twice the distance in each round, as the threads of a warp do."""

    def scan(self, call: Call, terms: Array) -> Array:
        for distance in 2 ** np.arange((len(terms) - 1).bit_length()):
            terms = np.concatenate([terms[:distance], terms[distance:] + terms[:-distance]])
        return terms


class BlockScan(DoublingScan):
    """Scans each block, then the blocks' totals, and adds those in a last pass."""

    block = 256

    def scan(self, call: Call, terms: Array) -> Array:
        size = min(self.block, len(terms))
        padded = np.concatenate([terms, np.zeros_like(terms[: -len(terms) % size])])
        blocks = super().scan(call, padded.reshape(-1, size, *terms.shape[1:]).swapaxes(0, 1))
        carries = self.exclusive(blocks[-1], self.carried(call, blocks[-1]))
        return np.asarray((blocks + carries).swapaxes(0, 1).reshape(padded.shape)[: len(terms)])

    def carried(self, call: Call, totals: Array) -> Array:
        return Scanner().scan(call, totals)


class HalfScan(BlockScan, when=lambda call: call.is_layer(LayerType.CumSum, types=(DataType.Float16,))):
    """Float16 arithmetic throughout, for Float16 tensors."""

    conventions = Conventions(accumulator=DataType.Float16)

    def scan(self, call: Call, terms: Array) -> Array:
        return super().scan(call, terms.astype(np.float16))

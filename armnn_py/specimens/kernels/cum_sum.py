"""CumSum."""

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.cum_sum import CumSumDescriptor
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for


class Scanner:
    """The steps of this layer, which a variant or a fault inherits to replace one. They work along the first axis."""

    def scan(self, call: Call, terms: Array) -> Array:
        return np.asarray(np.add.accumulate(terms, dtype=terms.dtype))

    def exclusive(self, terms: Array, sums: Array) -> Array:
        return np.concatenate([np.zeros_like(sums[:1]), sums[:-1]])


@kernel_for(CumSumDescriptor)
def cum_sum(steps: Float32Backend, call: Call, stored: Array) -> list[Array]:
    own, is_float = steps if isinstance(steps, Scanner) else Scanner(), call.source.data_type.is_float
    axis, step = call.descriptor.axis, -1 if call.descriptor.reverse else 1
    terms = (steps.decode(stored, call.source) if is_float else stored).swapaxes(0, axis)[::step]
    sums = own.scan(call, terms)
    sums = (own.exclusive(terms, sums) if call.descriptor.exclusive else sums)[::step].swapaxes(0, axis).copy()
    return [steps.encode(sums, call.target) if is_float else sums]

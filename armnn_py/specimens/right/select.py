"""Another way to select."""

import numpy as np

from armnn_py.core.data_types import Array, bits_of
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.variant import Variant


class SelectByBitMask(Variant, when=lambda call: call.is_layer(LayerType.Select)):
    """Widens the condition to a mask of each element's bits, as a vector unit does."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        x, y = map(bits_of, inputs[1:])
        mask = np.negative(inputs[0].astype(x.dtype))
        return [np.asarray(x & mask | y & ~mask).view(inputs[1].dtype)]

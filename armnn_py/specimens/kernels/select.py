"""Select."""

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.select import SelectDescriptor
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for


@kernel_for(SelectDescriptor)
def select(steps: Float32Backend, call: Call, condition: Array, x: Array, y: Array) -> list[Array]:
    result = np.broadcast_to(y, call.target.shape).copy()
    np.copyto(result, x, where=condition)
    return [result]

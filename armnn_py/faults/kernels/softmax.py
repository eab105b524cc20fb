"""Softmax and LogSoftmax."""

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.faults.call import Call
from armnn_py.faults.float32 import Float32Backend, kernel_for
from armnn_py.layers.softmax import LogSoftmaxDescriptor, SoftmaxDescriptor


@kernel_for(SoftmaxDescriptor, LogSoftmaxDescriptor)
def softmax(steps: Float32Backend, call: Call, stored: Array, subtracts_maximum: bool = True) -> list[Array]:
    rows = np.moveaxis(steps.decode(stored, call.source), call.descriptor.axis, 0)
    shifted = (rows - rows.max(0) if subtracts_maximum else rows) * call.descriptor.beta
    total = steps.add_up(np.exp(shifted))
    real = np.exp(shifted) / total if isinstance(call.descriptor, SoftmaxDescriptor) else shifted - np.log(total)
    return [steps.encode(np.moveaxis(real, 0, call.descriptor.axis), call.target)]

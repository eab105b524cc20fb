"""Softmax and LogSoftmax."""

from math import prod

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.tuned import rows as cpu
from armnn_py.backends.opencl.tuned.gpu import rows as gpu
from armnn_py.layers.softmax import LogSoftmaxDescriptor, SoftmaxDescriptor, SoftmaxLike


@launches(SoftmaxDescriptor, LogSoftmaxDescriptor)
def softmax(plan: Plan, descriptor: SoftmaxLike, inputs: Handles, outputs: Handles) -> None:
    (source,), (target,) = inputs, outputs
    length, *inner = source.info.shape[descriptor.axis :]
    work = plan, descriptor.layer_type, inputs, outputs, length, prod(inner), descriptor.beta
    if cpu.launch(*work) or gpu.launch(*work):
        return
    rows, takes_log = source.info.num_elements // length, isinstance(descriptor, LogSoftmaxDescriptor)
    plan.launch("softmax", "softmax", rows, source, target, rows, length, prod(inner), descriptor.beta, takes_log)

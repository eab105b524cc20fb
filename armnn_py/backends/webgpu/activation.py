"""Activation."""

from collections.abc import Iterator

from armnn_py.backends.webgpu.plan import Launch, Tensors, plans
from armnn_py.layers.activation import ActivationDescriptor


@plans(ActivationDescriptor)
def activation(descriptor: ActivationDescriptor, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    fields, constants = [descriptor.a, descriptor.b], {"FUNCTION": descriptor.function}
    yield Launch(("real", "functions", "activation"), inputs, outputs[0], fields, constants)

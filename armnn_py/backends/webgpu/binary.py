"""Arithmetic on two broadcast inputs."""

from collections.abc import Iterator

from armnn_py.backends.strides import broadcast_strides
from armnn_py.backends.webgpu.plan import Launch, Tensors, plans
from armnn_py.backends.webgpu.strided import view_fields
from armnn_py.layers.binary import ARITHMETIC, Arithmetic


@plans(*ARITHMETIC)
def arithmetic(descriptor: Arithmetic, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    shape = outputs[0].info.shape
    fields = view_fields(shape, *(broadcast_strides(each.info.shape, len(shape)) for each in inputs))
    files = ("real", "functions", "strided", "binary")
    yield Launch(files, inputs, outputs[0], fields, {"OPERATION": descriptor.operation})

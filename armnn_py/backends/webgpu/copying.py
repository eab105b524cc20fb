"""Reshape, Permute, Transpose and Concat."""

from collections.abc import Iterator
from operator import mul

from armnn_py.backends.strides import dense_strides
from armnn_py.backends.webgpu.plan import Launch, Tensors, plans
from armnn_py.backends.webgpu.strided import view_fields
from armnn_py.layers.joining import ConcatDescriptor
from armnn_py.layers.transpose import AxisOrder, PermuteDescriptor, ReshapeDescriptor, TransposeDescriptor

_FILES = ("strided", "copying")


@plans(ReshapeDescriptor)
def reshape(descriptor: ReshapeDescriptor, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    yield Launch(_FILES, inputs, outputs[0], view_fields((outputs[0].info.num_elements,), (1,), (1,)))


@plans(PermuteDescriptor, TransposeDescriptor)
def transpose(descriptor: AxisOrder, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    shape, strides = outputs[0].info.shape, dense_strides(inputs[0].info.shape)
    fields = view_fields(shape, tuple(strides[axis] for axis in descriptor.source_axes), dense_strides(shape))
    yield Launch(_FILES, inputs, outputs[0], fields)


@plans(ConcatDescriptor)
def concat(descriptor: ConcatDescriptor, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    shapes, strides = [each.info.shape for each in inputs], dense_strides(outputs[0].info.shape)
    for source, shape, origin in zip(inputs, shapes, descriptor.origins(shapes), strict=True):
        fields = view_fields(shape, dense_strides(shape), strides, (0, sum(map(mul, origin, strides))))
        yield Launch(_FILES, [source], outputs[0], fields, count=source.info.num_elements)

"""Softmax and LogSoftmax."""

from collections.abc import Iterator

from armnn_py.core.data_types import DataType
from armnn_py.layer_tests.cases import invalid_layers_for
from armnn_py.layer_tests.data.tensors import picked_shape, spanning, uniform_values
from armnn_py.layer_tests.families import Picker, Sketch, family
from armnn_py.layer_tests.invalid import InvalidLayer, invalid
from armnn_py.layers.softmax import LogSoftmaxDescriptor, SoftmaxDescriptor, SoftmaxLike


@family(SoftmaxDescriptor, LogSoftmaxDescriptor, cases=36)
def axes(pick: Picker, descriptor_class: type[SoftmaxLike], data_type: DataType) -> Sketch:
    """Every rank and axis, with logits around 0 and far from it."""
    rank = pick("rank", (1, 2, 2, 3, 4, 5))
    axis = pick("axis", range(-rank, rank))
    shape = list(picked_shape(pick, rank, pick("long axis", (axis, axis, -1))))
    shape[axis] = max(shape[axis], 2)
    descriptor = descriptor_class(axis=axis, beta=pick("beta", (1.0, 1.0, 0.5, 1.7)))
    low, high = pick("logits", ((-4, 4), (-4, 4), (-20, 12), (92, 101), (-120, -110)))
    source = spanning(tuple(shape), data_type, low, high)
    target = spanning(source.shape, data_type, *((0, 1) if descriptor_class is SoftmaxDescriptor else (-16, 0)))
    words = [f"axis{axis}", f"beta{descriptor.beta:.2g}", f"upto{high}"]
    return Sketch(descriptor, [source], [target], lambda entropy: [uniform_values(entropy, source, low, high)], words)


@invalid_layers_for(SoftmaxDescriptor, LogSoftmaxDescriptor)
def invalid_softmax(descriptor_class: type[SoftmaxLike]) -> Iterator[InvalidLayer]:
    yield invalid("axis", descriptor_class(axis=2), [(2, 3)], [(2, 3)])
    yield invalid("axis", descriptor_class(axis=-3), [(2, 3)], [(2, 3)])
    yield invalid("axis", descriptor_class(), [()], [()])
    yield invalid("beta", descriptor_class(beta=0), [(2, 3)], [(2, 3)])

"""Cast and the four conversions."""

from collections.abc import Iterator

from armnn_py.backends.webgpu.plan import PACKED_TYPES, Launch, Tensors, plans
from armnn_py.core.descriptor import Descriptor
from armnn_py.layers.cast import CASTS, saturates


@plans(*CASTS, data_types=PACKED_TYPES)
def cast(descriptor: Descriptor, inputs: Tensors, outputs: Tensors) -> Iterator[Launch]:
    yield Launch(("real", "packed", "cast"), inputs, outputs[0], [saturates(descriptor)])

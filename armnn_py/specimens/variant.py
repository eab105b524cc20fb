"""The bases of every fault, and of every correct backend that differs."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.block_scales import is_scaled
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend

Condition = Callable[[Call], bool]


class Variant(Float32Backend):
    """Replaces a step of the correct backend on the calls that meet `when`, and no step on the others."""

    applies: ClassVar[Condition]
    takes_block_scales: ClassVar[bool] = False
    """Those calls have a kernel of their own, so a variant takes either only them or none of them."""
    takes_graphs: ClassVar[bool] = False
    """The same holds for whole graphs."""

    def __init_subclass__(cls, when: Condition | None = None) -> None:
        super().__init_subclass__()
        if when:
            kind = cls.takes_block_scales, cls.takes_graphs
            cls.applies = staticmethod(
                lambda call: (is_scaled(call.descriptor), call.descriptor.layer_type == "Graph") == kind and when(call)
            )

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        if type(self).applies(Call.of(descriptor, info)):
            return super().run(descriptor, inputs, info)
        return Float32Backend().run(descriptor, inputs, info)


class Fault(Variant):
    """A variant that is wrong. Its docstring says how. Any convention that it declares must not excuse it."""

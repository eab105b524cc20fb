"""A workload: one layer, bound to its tensors, ready to run."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.handles import TensorHandle
from armnn_py.core.tensor_info import WorkloadInfo


@dataclass(frozen=True)
class QueueDescriptor:
    """A layer's descriptor, with the handles that it reads and writes."""

    parameters: Descriptor
    inputs: tuple[TensorHandle, ...]
    outputs: tuple[TensorHandle, ...]

    @property
    def aliased_input(self) -> int | None:
        """Which input lends its memory to the first output. None does, unless "aliased" is in `buffer_kinds`."""
        lenders = [getattr(each, "_lender", None) for each in self.outputs[:1]]
        return next((index for index, each in enumerate(self.inputs) if each in lenders), None)

    def validate(self, info: WorkloadInfo) -> None:
        self.parameters.validate(info)
        for side, handles, infos in (
            ("inputs", self.inputs, info.input_infos),
            ("outputs", self.outputs, info.output_infos),
        ):
            held = tuple(handle.info for handle in handles)
            if held != infos:
                raise InvalidArgumentError(
                    f"QueueDescriptor: the handles in {side} hold [{', '.join(map(str, held))}], "
                    f"but the WorkloadInfo says [{', '.join(map(str, infos))}]"
                )


class Workload(ABC):
    """As in ArmNN, it is made before its handles are allocated, and making it validates the layer."""

    def __init__(self, queue: QueueDescriptor, info: WorkloadInfo) -> None:
        queue.validate(info)
        self.queue = queue
        self.info = info

    @abstractmethod
    def execute(self) -> None:
        """Compute the outputs from what the inputs hold now, and return when that is done."""


class QueuedWorkload(Workload):
    """For a device with an in-order queue, which also takes its handles' copies. A model then waits only once."""

    expected_executions = 0
    """Set by whoever knows, so that an optimisation which would pay in time comes before any is timed."""

    @abstractmethod
    def enqueue(self) -> None:
        """Start the work, after all that was enqueued before."""

    @abstractmethod
    def wait(self) -> None:
        """Return when the queue is empty."""

    def execute(self) -> None:
        self.enqueue()
        self.wait()

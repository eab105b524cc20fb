"""The reference, as a backend."""

from collections.abc import Sequence

import numpy as np

from armnn_py.backends.mem_copy import GenericMemCopy
from armnn_py.core.buffer_kinds import BUFFER_KINDS
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.factory import ArrayWorkloadFactory
from armnn_py.core.features import ALL_FEATURES
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, Workload
from armnn_py.reference import evaluate


class CpuRef(ArrayWorkloadFactory):
    """Passing proves nothing about the layers' arithmetic, since this is what it is compared with."""

    device = f"NumPy {np.__version__}"
    features = ALL_FEATURES
    buffer_kinds = BUFFER_KINDS
    thread_safe = True

    def create_workload(self, queue: QueueDescriptor, info: WorkloadInfo) -> Workload:
        if queue.parameters.layer_type is LayerType.MemCopy:
            return GenericMemCopy(queue, info)
        return super().create_workload(queue, info)

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        descriptor.validate_values(inputs, info)
        return [expected.value for expected in evaluate(descriptor, inputs, info, self.conventions)]

    def run_in_place(
        self, descriptor: Descriptor, inputs: Sequence[Array], outputs: Sequence[Array], info: WorkloadInfo
    ) -> None:
        for output, result in zip(outputs, self.run(descriptor, inputs, info), strict=True):
            output[...] = result

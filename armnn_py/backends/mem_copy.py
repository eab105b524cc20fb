"""MemCopy for a backend that does not own both handles."""

from armnn_py.core.workload import Workload
from armnn_py.workload_utils import copy_tensor_contents_generic, gather_tensor_handle_pairs


class GenericMemCopy(Workload):
    """Between handles of any backends and strides, by way of the host."""

    def execute(self) -> None:
        for source, target in gather_tensor_handle_pairs(self.queue):
            copy_tensor_contents_generic(source, target)

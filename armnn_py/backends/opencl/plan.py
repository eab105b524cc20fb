"""One workload's kernel launches, worked out once and enqueued at each execution."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import inf
from typing import Any

import numpy as np
import pyopencl as cl

from armnn_py.backends.opencl.device import Device, beyond_limit
from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.enums import NamedEnum
from armnn_py.core.handles import TensorHandle
from armnn_py.core.registry import Registry

Handles = Sequence[TensorHandle]
# PoCL compiles a kernel again for every work-group size, so each kernel has one, and guards its bounds.
GROUP_SIZE = 64
# A compute unit takes about as long for so many loads of a general kernel as the compiler takes for a program.
_LOADS_WORTH_A_BUILD = 2**27
_ELEMENTS_WORTH_A_CPU_KERNEL = 2**17  # in all executions so far; a general kernel takes a millisecond
CHECKING_EXECUTIONS = 2  # a workload that runs no more often is being checked, and its shape will not come again
_SCALARS: dict[type, Callable[[Any], np.generic]] = {
    int: np.int64,
    bool: np.int64,
    float: np.float32,
    DataType: lambda data_type: np.int32(data_type.number),
}


class Kernels(NamedEnum):
    """Which kernels the backend uses."""

    auto = "auto"
    general = "general"
    """Nothing from `tuned/`."""
    specialised = "specialised"
    """All of `tuned/` that fits the layer and the kind of device, however small the work."""
    gpu = "gpu"
    """What `specialised` gives a GPU, on any device."""


class Plan:
    def __init__(self, device: Device, kernels: Kernels, executions: int) -> None:
        self.device, self._kernels, self._executions = device, kernels, executions
        self._steps: list[Callable[[], object]] = []
        self._arguments: list[object] = []  # a kernel does not keep its buffers alive
        self.good_until = inf
        """After so many executions of the workload, it needs a new plan."""

    @property
    def uses_tuned_kernels(self) -> bool:
        return self._kernels is not Kernels.general

    @property
    def uses_cpu_kernels(self) -> bool:
        """Those that are tuned for a CPU's vectors. One build serves every shape, so they always repay it."""
        return self.device.is_cpu and self._kernels in (Kernels.auto, Kernels.specialised)

    def uses_cpu_kernel(self, elements: int) -> bool:
        """One that small layers do without, so that a run of small cases does not wait for its build."""
        due = _ELEMENTS_WORTH_A_CPU_KERNEL // elements
        return self.uses_cpu_kernels and self._has_come(due if due >= CHECKING_EXECUTIONS else 0)  # not mid-check

    def uses_gpu_kernel(self, loads: int) -> bool:
        """One from `tuned/gpu/`, which is built for one shape."""
        return not self.uses_cpu_kernels and self.specialises(loads)

    def specialises(self, loads: int) -> bool:
        """Whether to build a kernel for one shape, in place of a general one that makes so many loads.

        Nobody knows how often a workload will run. Building once the general kernel has cost as much as a build
        never wastes more than half of the time.
        """
        due = _LOADS_WORTH_A_BUILD * self.device.info.max_compute_units // max(loads, 1)
        return self._has_come(max(due, CHECKING_EXECUTIONS))

    def _has_come(self, due: int) -> bool:
        """Whether the workload has had so many executions, unless the choice of kernels is forced."""
        if self._kernels is not Kernels.auto:
            return self.uses_tuned_kernels
        if self._executions < due:
            self.good_until = min(self.good_until, due)
        return self._executions >= due

    def launch(
        self,
        file: str,
        name: str,
        work_items: int,
        *arguments: Any,
        constants: Mapping[str, int | tuple[int, ...]] | None = None,
        group_size: int = GROUP_SIZE,
        when_written: Handles = (),
    ) -> None:
        """Add a kernel. An int or a bool is passed as `long`, a float as `float`, a DataType as its `int`,
        a tuple of up to 8 ints as `long8`, and a tensor handle as the parameters of `INPUT` or `OUTPUT` in types.cl.

        The work-groups are smaller than `group_size` if the device or the built kernel asks for that.
        With `when_written`, it is left out of an execution unless one of those handles has changed.
        """
        parts = (part for each in arguments for part in _parameters(each))
        values = [_SCALARS[type(part)](part) if type(part) in _SCALARS else part for part in parts]
        if (needed := _room_for(values, self.device.info.address_bits // 8)) > self.device.info.max_parameter_size:
            raise beyond_limit("room for arguments", self.device.info.max_parameter_size, f"kernel {name}", needed)
        kernel = self.device.lend_kernel(self, file, name, tuple((constants or {}).items()))
        self.device.set_arguments(kernel, values)
        self._arguments.append(arguments)
        group_size = min(group_size, self.device.largest_group(kernel))
        sizes = (-(-work_items // group_size) * group_size,), (group_size,)
        step = partial(cl.enqueue_nd_range_kernel, self.device.queue, kernel, *sizes)
        self._steps.append(_WhenWritten(step, when_written) if when_written else step)

    def copy(self, source: TensorHandle, target: TensorHandle) -> None:
        queue, count = self.device.queue, target.info.num_bytes
        self._steps.append(partial(cl.enqueue_copy, queue, target.buffer, source.buffer, byte_count=count))

    def enqueue(self) -> None:
        for step in self._steps:
            step()


class _WhenWritten:
    def __init__(self, step: Callable[[], object], handles: Sequence[Any]) -> None:
        self._step, self._handles = step, handles
        self._seen: list[int] = []

    def __call__(self) -> None:
        if (writes := [handle.writes for handle in self._handles]) != self._seen:
            self._step()
            self._seen = writes


def _parameters(argument: Any) -> tuple[Any, ...]:
    if isinstance(argument, TensorHandle):
        return argument.buffer, argument.info.data_type, argument.info.offset, argument.info.scale
    if isinstance(argument, tuple):
        return (np.array([*argument, *[0] * (8 - len(argument))], np.int64),)
    return (argument,)


def _room_for(values: Sequence[Any], pointer_size: int) -> int:
    return sum(pointer_size if isinstance(each, cl.Buffer) else each.nbytes for each in values)


LAUNCHERS = Registry[type[Descriptor], None]()
launches = LAUNCHERS.under
"""Marks the function that adds a layer's kernels to a plan, given the descriptor and its input and output handles."""

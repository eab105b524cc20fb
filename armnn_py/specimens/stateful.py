"""Backends whose kernels are right, but which keep something that they should not. The checks of state catch them."""

import time
from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import cast

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.handles import HostTensorHandle
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.core.workload import QueueDescriptor, Workload
from armnn_py.specimens.float32 import Float32Backend

_Kernel = Callable[[list[Array]], Sequence[Array]]


class _Keeping(Float32Backend):
    def __init__(self) -> None:
        self.kept: dict[Hashable, Array] = {}


class CachesWeightsByAddress(_Keeping):
    """Packs weights once for each address, and does not notice when other weights come to lie there."""

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        source, *weights = inputs
        # Holding on to the memory keeps the system from giving it out again. A memory manager still can.
        self.kept |= {("held", each.ctypes.data): each for each in weights}
        packed = [self.kept.setdefault((each.ctypes.data, each.shape, each.dtype), each.copy()) for each in weights]
        return super().run(descriptor, [source, *packed], info)


class KeepsFirstShape(_Keeping):
    """Plans once for each descriptor, and so never writes more elements than the first workload had."""

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        first, *others = super().run(descriptor, inputs, info)
        first = first.copy()
        first.reshape(-1)[self.kept.setdefault(repr(descriptor), first).size :] = 0
        return [first, *others]


class KeepsLargestShape(_Keeping):
    """Copies the input to scratch memory that only grows, and reads it with the pitch of the longest rows so far."""

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        source, key = np.atleast_1d(inputs[0]), repr(descriptor)
        longest = self.kept[key] = max(self.kept.get(key, source), source, key=lambda each: each.shape[-1])
        read = np.resize(source, (*source.shape[:-1], longest.shape[-1]))[..., : source.shape[-1]]
        return super().run(descriptor, [read.reshape(inputs[0].shape).copy(), *inputs[1:]], info)


class SharesScratchBetweenThreads(_Keeping):
    """Stages the input in one buffer for all threads."""

    thread_safe = True

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        self.kept[info] = inputs[0].copy()
        time.sleep(0.01)  # as a call into C would, it lets other threads run
        return super().run(descriptor, [self.kept[info], *inputs[1:]], info)


class _Preparing(_Keeping):
    def prepare(self, descriptor: Descriptor, info: WorkloadInfo) -> _Kernel:
        raise NotImplementedError

    def create_workload(self, queue: QueueDescriptor, info: WorkloadInfo) -> Workload:
        super().create_workload(queue, info)  # it refuses what is invalid
        return _Workload(self.prepare(queue.parameters, info), queue, info)


class _Workload(Workload):
    def __init__(self, kernel: _Kernel, queue: QueueDescriptor, info: WorkloadInfo) -> None:
        super().__init__(queue, info)
        self._kernel = kernel

    def execute(self) -> None:
        outputs = self._kernel([cast(HostTensorHandle, each).array for each in self.queue.inputs])
        for handle, output in zip(self.queue.outputs, outputs, strict=True):
            handle.write(output)


class SharesPackedWeights(_Preparing):
    """A workload packs its weights when it first runs, into a buffer that all workloads of that shape use."""

    def prepare(self, descriptor: Descriptor, info: WorkloadInfo) -> _Kernel:
        executions = count()

        def kernel(inputs: list[Array]) -> Sequence[Array]:
            keys = [(info, index) for index in range(1, len(inputs))]
            if next(executions) == 0:
                self.kept |= {key: each.copy() for key, each in zip(keys, inputs[1:], strict=True)}
            return self.run(descriptor, [inputs[0], *(self.kept[key] for key in keys)], info)

        return kernel


class KeepsParametersInTheFactory(_Preparing):
    """Every workload runs with the parameters of the one that was made last, as with a static variable in C."""

    def prepare(self, descriptor: Descriptor, info: WorkloadInfo) -> _Kernel:
        self.latest = descriptor
        return lambda inputs: self.run(self.latest, inputs, info)


class RingIsNotCleared(_Preparing):
    """Adds each result into the next of four zeroed buffers, which are no longer zero the second time round."""

    def prepare(self, descriptor: Descriptor, info: WorkloadInfo) -> _Kernel:
        target, executions = info.output_infos[0], count()
        ring = np.zeros((4, *target.shape), target.data_type.dtype)

        def kernel(inputs: list[Array]) -> Sequence[Array]:
            first, *others = self.run(descriptor, inputs, info)
            with np.errstate(all="ignore"):
                ring[slot := next(executions) % len(ring)] += first
            return [ring[slot, ...], *others]

        return kernel


class ScalesOldOutputByZero(_Preparing):
    """Computes `result + beta * output`, as BLAS does, but reads the output even where beta is 0."""

    def create_workload(self, queue: QueueDescriptor, info: WorkloadInfo) -> Workload:
        self.target = queue.outputs[0]
        return super().create_workload(queue, info)

    def prepare(self, descriptor: Descriptor, info: WorkloadInfo) -> _Kernel:
        target = self.target

        def kernel(inputs: list[Array]) -> Sequence[Array]:
            first, *others = self.run(descriptor, inputs, info)
            with np.errstate(all="ignore"):
                scaled = 0 * target.read().astype(np.float32)
            return [np.where(np.isnan(scaled), scaled.astype(first.dtype), first), *others]

        return kernel

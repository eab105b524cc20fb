"""A context and queue, with programs built on first use."""

import re
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib.resources import files
from typing import Any

import numpy as np
import pyopencl as cl

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.handles import MappableTensorHandle, MemoryManager
from armnn_py.core.tensor_info import TensorInfo

_HUGE_PAGE = 2**21
Constants = tuple[tuple[str, int | tuple[int, ...]], ...]
"""Macros that a program is built with. A tuple of up to 8 becomes an `int8`."""


class Device:
    def __init__(self, device: cl.Device) -> None:
        self.info = device
        self.is_cpu = bool(device.type & cl.device_type.CPU)
        self.is_pocl_cpu = self.is_cpu and "PoCL" in device.platform.version
        self.largest_buffer, self.memory = device.max_mem_alloc_size, device.global_mem_size
        self.group_limit = min(device.max_work_group_size, device.max_work_item_sizes[0])
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)
        self._programs: dict[tuple[str, Constants], cl.Program] = {}
        self._idle_kernels: dict[tuple[str, str, Constants], list[cl.Kernel]] = {}
        self._typed_kernels: set[cl.Kernel] = set()
        self._options = ["-cl-std=CL1.2", "-w", *(f"-D{data_type}={data_type.number}" for data_type in DataType)]
        if device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            self._options.append("-cl-fp32-correctly-rounded-divide-sqrt")
        self.keeps_float_subnormals, self.keeps_half_subnormals = self._probe()

    def allocate(self, num_bytes: int) -> cl.Buffer:
        self._require_room(num_bytes)
        if not self.is_cpu or num_bytes < _HUGE_PAGE:
            return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, num_bytes)
        # NumPy asks the system for huge pages, and PoCL does not.
        memory = np.empty(num_bytes + 2 * _HUGE_PAGE, np.uint8)
        weakref.finalize(memory, self.queue.finish)  # a kernel may still be using it
        aligned = memory[-memory.ctypes.data % _HUGE_PAGE :][:num_bytes]
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR, hostbuf=aligned)

    def upload(self, array: Array) -> cl.Buffer:
        self._require_room(array.nbytes)
        return cl.Buffer(self.context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    def program(self, file: str, constants: Constants) -> cl.Program:
        if (key := (file, constants)) not in self._programs:
            macros = (f"#define {name} {_literal(value)}" for name, value in constants)
            source = "\n".join([*macros, _source("types"), _source(file)])
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):  # drivers chatter
                self._programs[key] = cl.Program(self.context, source).build(self._options)
        return self._programs[key]

    def lend_kernel(self, borrower: object, file: str, name: str, constants: Constants) -> cl.Kernel:
        """Its arguments are the borrower's for as long as that lives. pyopencl reads a database for each new kernel."""
        idle = self._idle_kernels.setdefault((file, name, constants), [])
        try:
            kernel = idle.pop()
        except IndexError:
            kernel = cl.Kernel(self.program(file, constants), name)
        weakref.finalize(borrower, idle.append, kernel)
        return kernel

    def set_arguments(self, kernel: cl.Kernel, values: Sequence[Any]) -> None:
        """Buffers, and NumPy's scalars and arrays. pyopencl is slow to find out which is which."""
        if kernel not in self._typed_kernels:
            kernel.set_arg_types([None if isinstance(x, cl.Buffer) else np.dtype(f"V{x.nbytes}") for x in values])
            self._typed_kernels.add(kernel)
        kernel.set_args(*values)

    def largest_group(self, kernel: cl.Kernel) -> int:
        """Raises UnsupportedLayerError if the kernel, as built, cannot run even one work item."""
        query = cl.kernel_work_group_info
        # A compiler may take local memory beyond what the kernel declares.
        if (needed := kernel.get_work_group_info(query.LOCAL_MEM_SIZE, self.info)) > self.info.local_mem_size:
            raise beyond_limit("local memory", self.info.local_mem_size, f"kernel {kernel.function_name}", needed)
        return min(self.group_limit, kernel.get_work_group_info(query.WORK_GROUP_SIZE, self.info))

    def _require_room(self, num_bytes: int) -> None:
        if num_bytes > self.largest_buffer:
            raise beyond_limit("largest buffer", self.largest_buffer, "the layer", num_bytes)

    def _probe(self) -> tuple[bool, bool]:
        """A device's flags do not show build options, which the driver or the environment may add to ours."""
        kept = np.zeros(2, np.uint32)
        buffer, kernel = self.allocate(kept.nbytes), cl.Kernel(self.program("probe", ()), "probe")
        kernel.set_args(buffer, np.uint32(1).view(np.float32), np.float32(1), np.uint32(1))
        cl.enqueue_nd_range_kernel(self.queue, kernel, (1,), (1,))
        cl.enqueue_copy(self.queue, kept, buffer)
        return bool(kept[0] and self.info.single_fp_config & cl.device_fp_config.DENORM), bool(kept[1])


def _source(file: str) -> str:
    """With the files that it includes, since drivers disagree on how to quote the path of a folder."""
    text = files(__package__).joinpath(f"{file}.cl").read_text("utf-8")
    return re.sub(r'^#include "(.+)\.cl"$', lambda found: _source(found[1]), text, flags=re.MULTILINE)


def _literal(value: int | tuple[int, ...]) -> str:
    return f"((int8){(*map(int, value), *[0] * (8 - len(value)))})" if isinstance(value, tuple) else f"{value:d}"


def beyond_limit(limit: str, has: int, user: str, needs: int) -> UnsupportedLayerError:
    return UnsupportedLayerError(f"the device's {limit} is {has} bytes, and {user} needs {needs}")


class DeviceTensorHandle(MappableTensorHandle):
    def __init__(self, device: Device, info: TensorInfo, memory_manager: MemoryManager) -> None:
        super().__init__(info, memory_manager)
        self.device = device
        self.writes = 0
        """By the host or by a workload. It tells whether something made from the contents is still good."""

    def copy_in(self, array: Array) -> None:
        self.writes += 1
        cl.enqueue_copy(self.device.queue, self.buffer, array.reshape(-1).view(np.uint8))

    def copy_out(self, array: Array) -> None:
        cl.enqueue_copy(self.device.queue, array.reshape(-1).view(np.uint8), self.buffer)

    def map(self, to_write: bool) -> AbstractContextManager[Array] | None:
        return self._mapping(to_write) if self.device.is_cpu else None

    @contextmanager
    def _mapping(self, to_write: bool) -> Iterator[Array]:
        self.writes += to_write
        if self.device.is_pocl_cpu and self.buffer.hostbuf is not None:
            # Its kernels work on this very array, and each command to map or unmap it would wake its threads.
            self.device.queue.finish()
            yield self.buffer.hostbuf.view(self.info.data_type.dtype).reshape(self.info.shape)
            return
        flags = cl.map_flags.WRITE_INVALIDATE_REGION if to_write else cl.map_flags.READ
        size, byte = (self.info.num_bytes,), np.dtype(np.uint8)
        mapping: Any = cl.enqueue_map_buffer(self.device.queue, self.buffer, flags, 0, size, byte)
        memory, _ = mapping  # pyopencl's annotation leaves out the event
        try:
            yield memory.view(self.info.data_type.dtype).reshape(self.info.shape)
        finally:
            memory.base.release(self.device.queue)

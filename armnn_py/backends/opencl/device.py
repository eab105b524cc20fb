"""A context and queue, with kernels built on first use."""

import warnings
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any, TypeVar

import numpy as np
import pyopencl as cl

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.handles import MemoryManager, TensorHandle
from armnn_py.core.tensor_info import TensorInfo

# PoCL compiles a kernel again for every work-group size, so there is one, and kernels guard their bounds.
GROUP_SIZE = 64
_SCALARS = {int: np.int64, bool: np.int64, float: np.float32, DataType: np.int32}


class Device:
    def __init__(self, device: cl.Device) -> None:
        self.info = device
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)
        self._programs: dict[str, cl.Program] = {}
        self._kernels: dict[tuple[str, str], cl.Kernel] = {}
        self._options = ["-cl-std=CL1.2", "-w", *(f"-D{data_type}={data_type.number}" for data_type in DataType)]
        if device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            self._options.append("-cl-fp32-correctly-rounded-divide-sqrt")

    def allocate(self, num_bytes: int) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, num_bytes)

    def upload(self, array: Array) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    def launch(self, file: str, name: str, work_items: int, *arguments: Any) -> None:
        """Enqueue a kernel. An int or a bool is passed as `long`, a float as `float`, a DataType as its `int`,
        a tuple of up to 8 ints as `long8`, and a tensor handle as the parameters of `INPUT` or `OUTPUT` in types.cl.
        """
        flat = [part for each in arguments for part in _parameters(each)]
        if (file, name) not in self._kernels:
            self._kernels[file, name] = cl.Kernel(self._program(file), name)
            self._kernels[file, name].set_scalar_arg_dtypes([_SCALARS.get(type(each)) for each in flat])
        values = [each.number if type(each) is DataType else each for each in flat]
        groups = -(-work_items // GROUP_SIZE)
        self._kernels[file, name](self.queue, (groups * GROUP_SIZE,), (GROUP_SIZE,), *values)

    def _program(self, file: str) -> cl.Program:
        if file not in self._programs:
            folder = files(__package__)
            source = "\n".join(folder.joinpath(f"{part}.cl").read_text("utf-8") for part in ("types", file))
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):  # drivers chatter
                self._programs[file] = cl.Program(self.context, source).build(self._options)
        return self._programs[file]


def _parameters(argument: Any) -> tuple[Any, ...]:
    if isinstance(argument, TensorHandle):
        return argument.buffer, argument.info.data_type, argument.info.offset, argument.info.scale
    if isinstance(argument, tuple):
        return (np.array([*argument, *[0] * (8 - len(argument))], np.int64),)
    return (argument,)


class DeviceTensorHandle(TensorHandle):
    def __init__(self, device: Device, info: TensorInfo, memory_manager: MemoryManager) -> None:
        super().__init__(info, memory_manager)
        self.device = device

    def copy_in(self, array: Array) -> None:
        cl.enqueue_copy(self.device.queue, self.buffer, array.reshape(-1).view(np.uint8))

    def copy_out(self, array: Array) -> None:
        cl.enqueue_copy(self.device.queue, array.reshape(-1).view(np.uint8), self.buffer)


Launcher = Callable[[Device, Any, Sequence[TensorHandle], Sequence[TensorHandle]], None]
_L = TypeVar("_L", bound=Launcher)
LAUNCHERS: dict[type[Descriptor], Launcher] = {}


def launches(*descriptors: type[Descriptor]) -> Callable[[_L], _L]:
    """Marks the function that enqueues a layer's kernels, given its input and output handles."""

    def register(function: _L) -> _L:
        LAUNCHERS.update(dict.fromkeys(descriptors, function))
        return function

    return register

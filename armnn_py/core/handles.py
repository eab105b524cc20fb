"""Tensor handles, and the memory behind them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np

from armnn_py.core.data_types import Array, Shape
from armnn_py.core.errors import InvalidArgumentError, MemoryValidationError
from armnn_py.core.tensor_info import TensorInfo


class MemoryManager:
    """Hands out a device's buffers, and hands the released ones out again."""

    def __init__(self, allocate: Callable[[int], Any]) -> None:
        self._allocate = allocate
        self._idle: defaultdict[int, list[Any]] = defaultdict(list)

    def acquire(self, num_bytes: int) -> Any:
        with suppress(IndexError):  # asking first would let another thread take the last one in between
            return self._idle.get(num_bytes, []).pop()
        return self._allocate(num_bytes)

    def release(self, buffer: Any, num_bytes: int) -> None:
        self._idle[num_bytes].append(buffer)

    def clear(self) -> None:
        """Give the idle buffers back to the device."""
        self._idle.clear()


class Placement(NamedTuple):
    """Where a tensor lies in its buffer. Both count elements, and a stride may be zero or negative."""

    start: int
    strides: Shape

    @classmethod
    def dense(cls, shape: Shape, start: int = 0) -> Self:
        return cls(start, tuple(prod(shape[axis + 1 :]) for axis in range(len(shape))))

    def span(self, shape: Shape) -> range:
        """From the lowest place of an element to the highest."""
        reaches = [(extent - 1) * stride for extent, stride in zip(shape, self.strides, strict=True)]
        below, above = sum(min(each, 0) for each in reaches), sum(max(each, 0) for each in reaches)
        return range(self.start + below, self.start + above + 1)

    def view(self, memory: Array, shape: Shape) -> Array:
        size = memory.itemsize
        return np.ndarray(shape, memory.dtype, memory, self.start * size, [each * size for each in self.strides])


class TensorHandle(ABC):
    """One tensor's memory on a backend. A subclass says how to copy in and out."""

    _lender: "TensorHandle | None" = None
    """The handle whose memory this one has, if it is a view."""

    def __init__(self, info: TensorInfo, memory_manager: MemoryManager) -> None:
        self.info = info
        self._memory_manager = memory_manager
        self._buffer: Any = None

    @property
    def buffer(self) -> Any:
        """The backend's own object for this memory."""
        if self._lender is not None:
            return self._lender.buffer
        if self._buffer is None:
            raise MemoryValidationError(f"the handle of {self.info} is not allocated: call allocate() first")
        return self._buffer

    @cached_property
    def placement(self) -> Placement:
        """Where the tensor lies in `buffer`. Unless the backend has `buffer_kinds`, it is dense and starts at 0."""
        return Placement.dense(self.info.shape)

    def _borrow(self, lender: "TensorHandle", placement: Placement) -> None:
        where = f"a view of {self.info} at {placement.start} with strides {list(placement.strides)}"
        if lender._lender is not None or lender.info.data_type is not self.info.data_type:
            raise InvalidArgumentError(f"{where} needs a parent of its own type, which is not itself a view")
        if len(placement.strides) != len(self.info.shape):
            raise InvalidArgumentError(f"{where} needs one stride for each axis")
        if (span := placement.span(self.info.shape)).start < 0 or span.stop > lender.info.num_elements:
            raise InvalidArgumentError(f"{where} reaches outside its parent, {lender.info}")
        self._lender, self.placement = lender, placement

    def allocate(self) -> None:
        if self._lender is not None:
            self._lender.allocate()
        elif self._buffer is None:
            self._buffer = self._memory_manager.acquire(self.info.num_bytes)

    def release(self) -> None:
        """Let another handle have this memory."""
        if self._buffer is not None:
            self._memory_manager.release(self._buffer, self.info.num_bytes)
            self._buffer = None

    def write(self, array: Array) -> None:
        """Copy stored values in. Nothing is converted: the type and the shape must be the tensor's."""
        if misfit := self.info.misfit(array):
            raise InvalidArgumentError(f"the array written to {self.info} {misfit}")
        if self._lender is None:
            self.copy_in(np.asarray(array, order="C"))
        else:
            self.placement.view(whole := self._lender.read(), self.info.shape)[...] = array
            self._lender.write(whole)

    def read(self) -> Array:
        """A copy of the stored values."""
        if self._lender is not None:
            return self.placement.view(self._lender.read(), self.info.shape).copy()
        array = np.empty(self.info.shape, self.info.data_type.dtype)
        self.copy_out(array)
        return array

    @abstractmethod
    def copy_in(self, array: Array) -> None:
        """Fill `self.buffer` from a contiguous array of the right size."""

    @abstractmethod
    def copy_out(self, array: Array) -> None:
        """Fill a contiguous array of the right size from `self.buffer`."""


class MappableTensorHandle(TensorHandle):
    """One of our own, whose memory the host may be able to reach without a copy."""

    @abstractmethod
    def map(self, to_write: bool) -> AbstractContextManager[Array] | None:
        """As `mapped` has it, or None if a copy is no slower."""


@contextmanager
def mapped(handle: TensorHandle, to_write: bool = False) -> Iterator[Array]:
    """Any handle's stored values, for as long as the block lasts: to read, or else to be filled entirely."""
    if isinstance(handle, MappableTensorHandle) and handle._lender is None and (mapping := handle.map(to_write)):
        with mapping as array:
            yield array
    elif type(handle) is HostTensorHandle and handle._lender is None:  # a subclass may have a layout of its own
        yield handle.array
    elif to_write:
        yield (array := np.empty(handle.info.shape, handle.info.data_type.dtype))
        handle.write(array)
    else:
        yield handle.read()


class HostTensorHandle(TensorHandle):
    """A tensor in ordinary memory."""

    @property
    def array(self) -> Array:
        """The memory itself, not a copy."""
        if isinstance(self._lender, HostTensorHandle):
            return self.placement.view(self._lender.array, self.info.shape)
        return np.ndarray(self.info.shape, self.info.data_type.dtype, self.buffer)

    def copy_in(self, array: Array) -> None:
        self.array[...] = array

    def copy_out(self, array: Array) -> None:
        array[...] = self.array


class TensorHandleFactory:
    """Makes one kind of handle, all drawing on one memory manager. By default, in ordinary memory."""

    def __init__(
        self,
        create_handle: Callable[[TensorInfo, MemoryManager], TensorHandle] = HostTensorHandle,
        allocate: Callable[[int], Any] = lambda num_bytes: np.empty(num_bytes, np.uint8),
    ) -> None:
        self._create_handle = create_handle
        self.memory_manager = MemoryManager(allocate)

    def create_tensor_handle(self, info: TensorInfo) -> TensorHandle:
        return self._create_handle(info, self.memory_manager)

"""What crosses a worker's pipes: a pickle, and after it the large arrays, straight from their own memory."""

import copyreg
import io
import mmap
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NamedTuple

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape

_LARGE = 2**16
_PIPE_BYTES = 2**20
_DTYPES = {each.number: each.dtype for each in DataType}
_NUMBERS = {dtype: number for number, dtype in _DTYPES.items()}


class Message(NamedTuple):
    pickled: bytes
    buffers: list[Any]

    def content(self) -> Any:
        return pickle.loads(self.pickled, buffers=self.buffers)

    @property
    def room(self) -> int:
        """The most that it takes up in a pipe, where each write may begin and end on a page of its own."""
        return sum(len(part) + 2 * mmap.PAGESIZE for part in (self.pickled, *self.buffers))

    def send(self, pipe: IO[bytes]) -> None:
        pickle.dump((self.pickled, list(map(len, self.buffers))), pipe, pickle.HIGHEST_PROTOCOL)
        for buffer in self.buffers:
            pipe.write(buffer)
        pipe.flush()


def packed(content: object) -> Message:
    buffers: list[pickle.PickleBuffer] = []
    return Message(pickled(content, buffers.append), [buffer.raw() for buffer in buffers])


def receive(pipe: Any) -> Message:
    """Raises EOFError if the other end has gone."""
    head, sizes = pickle.load(pipe)
    buffers = [np.empty(size, np.uint8) for size in sizes]
    if any(pipe.readinto(buffer) != len(buffer) for buffer in buffers):
        raise EOFError
    return Message(head, buffers)


def widen(pipe: IO[bytes]) -> None:
    """Through the usual 64 kB, a large array makes the two processes take thousands of turns."""
    with suppress(ImportError, AttributeError, OSError):  # Linux only, and within the user's quota
        import fcntl

        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def capacity(pipe: IO[bytes]) -> int:
    """How much can be written without waiting for the reader, or 0 if that is unknown."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        return fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)
    return 0


def pickled(content: object, set_aside: Callable[[pickle.PickleBuffer], None] | None = None) -> bytes:
    pickler = pickle.Pickler(file := io.BytesIO(), 5, buffer_callback=set_aside)
    pickler.dispatch_table = {**copyreg.dispatch_table, np.ndarray: _reduced}
    pickler.dump(content)
    return file.getvalue()


def _reduced(array: Array) -> Any:
    """NumPy would copy an array of an extension's type, such as BFloat16, and is slow to pickle any type."""
    if (number := _NUMBERS.get(array.dtype)) is None:
        return array.__reduce_ex__(5)
    # No memoryview in between: the garbage collector crashes on one that a PickleBuffer still holds.
    raw: Any = array.ravel().view(np.uint8)
    return _array, (pickle.PickleBuffer(raw) if len(raw) >= _LARGE else bytearray(raw), number, array.shape)


def _array(buffer: Any, number: int, shape: Shape) -> Array:
    return np.ndarray(shape, _DTYPES[number], buffer)

"""Host memory between two guard bands, which show whether a kernel wrote outside its tensor."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.errors import BackendError
from armnn_py.core.handles import HostTensorHandle, MappableTensorHandle
from armnn_py.core.packing import is_packed, pack, packed_size, unpack

BAND = 16384
_ALIGNMENT = 64
_MOST_SLACK = 2**24
# They change with each execution, so no stray value hides twice, and differ by side, so a copy that runs over shows.
# Round an input they are huge floats of either sign, so that a stray read spoils the result.
GUARD_BYTES = ({"input": 0x79, "output": 0xA5}, {"input": 0xF8, "output": 0x5A})


class Reach(NamedTuple):
    """How many bytes before and after a tensor a kernel wrote, as far as bands of this width show."""

    before: int
    after: int
    band: int = BAND

    def breaches(self) -> list[str]:
        """Such as "up to 4 bytes after the end"."""
        return [
            f"{'at least' if reach == self.band else 'up to'} {reach} byte{'s' * (reach > 1)} {side}"
            for side, reach in (("before the start", self.before), ("after the end", self.after))
            if reach
        ]


def require_in_bounds(places: Iterable[tuple[str, int]], reaches: Iterable[Reach]) -> None:
    breaches = [
        f"{breach} of {side} {index}"
        for (side, index), reach in zip(places, reaches, strict=True)
        for breach in reach.breaches()
    ]
    if breaches:
        raise BackendError(f"the backend wrote out of bounds: {'; '.join(breaches)}")


class GuardedBuffer:
    def __init__(self, num_bytes: int) -> None:
        # Unwatched slack beyond the bands, so that a kernel which mistakes the element size spares the heap.
        margin = BAND + min(8 * num_bytes, _MOST_SLACK)
        block = np.empty(num_bytes + 2 * margin + _ALIGNMENT, np.uint8)
        start = margin + -(block.ctypes.data + margin) % _ALIGNMENT
        self.data, self.address = block[start : start + num_bytes], block.ctypes.data + start
        self._before, self._onward = block[start - BAND : start], block[start:]

    def arm(self, byte: int, num_bytes: int | None = None) -> None:
        """With `num_bytes`, round the first so many, since a packed tensor does not fill its buffer."""
        self._after = self._onward[num_bytes or len(self.data) :][:BAND]
        self._intact = bytes([byte]) * BAND
        self._before.fill(byte)
        self._after.fill(byte)

    def reach(self) -> Reach:
        """How far the bands have changed since `arm`."""
        return Reach(self._depth(self._before, outward=-1), self._depth(self._after, outward=1))

    def _depth(self, band: Array, outward: int) -> int:
        if band.tobytes() == self._intact:
            return 0
        return int(np.flatnonzero(band[::outward] != self._intact[0])[-1]) + 1


class CHandle(HostTensorHandle, MappableTensorHandle):
    """A tensor as C sees it, in a GuardedBuffer or in ordinary memory. Of a packed type, `array` gives the bytes."""

    @property
    def array(self) -> Array:
        if self._lender is not None:
            return super().array
        if is_packed(self.info.data_type):
            return np.ndarray(packed_size(self.info), np.uint8, self.buffer.data)
        return np.ndarray(self.info.shape, self.info.data_type.dtype, self.buffer.data)

    def copy_in(self, array: Array) -> None:
        self.array[...] = pack(array, self.info.data_type) if is_packed(self.info.data_type) else array

    def copy_out(self, array: Array) -> None:
        array[...] = unpack(self.array, self.info) if is_packed(self.info.data_type) else self.array

    def map(self, to_write: bool) -> AbstractContextManager[Array] | None:
        return None if is_packed(self.info.data_type) else nullcontext(self.array)

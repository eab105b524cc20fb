"""What requests and replies hold. Numbers are little-endian, and nothing in a reply is trusted."""

import re
import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from armnn_py.backends.native import abi
from armnn_py.backends.native.guards import BAND, Reach
from armnn_py.backends.remote.frames import damaged
from armnn_py.core.data_types import Array

VERSION = 1
MOST_ABOUT_A_BACKEND = 2**18
MOST_ABOUT_A_CALL = 12 + abi.Layer.misread.size + abi.Layer.reason.size
_TEXT, _FLOATS, _INTS = range(3)
_CONTROLS = re.compile(rb"[\0-\x08\x0b-\x1f\x7f]")


class Request(IntEnum):
    Greet = 1
    Start = 2
    Supports = 3
    Prepare = 4
    Execute = 5
    Release = 6


class Outcome(IntEnum):
    Answered = 0
    Booted = 1
    Damaged = 2
    NoRoom = 3


def packed(layout: str, *values: Any) -> bytes:
    return struct.pack(f"<{layout}", *values)


class _Description:
    def __init__(self, layer: abi.Layer) -> None:
        self.parts: list[bytes] = []
        self.pool_bytes = 0
        """What the texts and arrays need in the runner's memory, which is the same on any machine."""
        self._text(layer.type)
        for field in layer.fields[: layer.num_fields]:
            self._field(field)
        for tensor in abi.tensors_of(layer):
            self._tensor(tensor)

    def _reserve(self, num_bytes: int) -> None:
        self.pool_bytes += num_bytes + -num_bytes % 8

    def _text(self, text: bytes) -> None:
        self.parts += packed("I", len(text)), text
        self._reserve(len(text) + 1)

    def _array(self, code: str, values: Sequence[float]) -> None:
        self.parts.append(packed(f"{len(values)}{code}", *values))
        self._reserve(len(self.parts[-1]))

    def _field(self, field: abi.Field) -> None:
        self._text(field.name)
        if field.text is not None:
            self.parts.append(packed("B", _TEXT))
            self._text(field.text)
        elif field.ints:
            self.parts.append(packed("BII", _INTS, field.count, field.width))
            self._array("q", field.ints[: field.count])
            self._reserve(8 * field.count)  # the runner gives them as floats too
        else:
            self.parts.append(packed("BII", _FLOATS, field.count, field.width))
            self._array("d", field.floats[: field.count])

    def _tensor(self, tensor: abi.Tensor) -> None:
        size, axis = -(-tensor.num_bytes // tensor.num_elements), tensor.quantization_dim
        self.parts.append(packed("iBfiiB", tensor.data_type, size, tensor.scale, tensor.offset, axis, tensor.rank))
        self._array("q", tensor.shape[: tensor.rank])
        if axis >= 0:
            self._array("f", tensor.scales[: tensor.shape[axis]])


def described(layer: abi.Layer) -> bytes:
    description = _Description(layer)
    counts = packed("HHHI", layer.num_fields, layer.num_inputs, layer.num_outputs, description.pool_bytes)
    return b"".join([counts, *description.parts])


def contents(array: Array, guard_byte: int) -> bytes:
    """An output is full of one byte of junk, which need not cross a slow line many times."""
    data = _words(array).astype(f"<u{array.itemsize}", copy=False).tobytes()
    is_one_byte = data[0] == data[-1] and data.count(data[0]) == len(data)
    return packed("B?", guard_byte, is_one_byte) + (data[:1] if is_one_byte else data)


def _words(array: Array) -> Array:
    return array.reshape(-1).view(f"u{array.itemsize}")


class Reader:
    def __init__(self, reply: bytes | bytearray) -> None:
        self._rest = memoryview(reply)

    def raw(self, count: int) -> memoryview:
        if count > len(self._rest):
            raise damaged("it is too short")
        taken, self._rest = self._rest[:count], self._rest[count:]
        return taken

    def numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(f"<{layout}", self.raw(struct.calcsize(f"<{layout}")))

    def number(self, code: str) -> int:
        return self.numbers(code)[0]

    def text(self) -> bytes:
        """Without the characters that would steer a terminal."""
        return _CONTROLS.sub(b"?", self.raw(self.number("I")))

    def finish(self) -> None:
        if self._rest:
            raise damaged("it is too long")


class Greeting(NamedTuple):
    abi_version: int
    id_text: bytes
    features: bytes


def read_greeting(reply: Reader) -> Greeting:
    """What follows the version of the wire format."""
    return Greeting(reply.number("i"), reply.text(), reply.text())


def read_backend(reply: Reader) -> tuple[int, abi.Backend]:
    status, device, reason = reply.number("i"), reply.text(), reply.text()
    rows = [abi.Convention(*(reply.text() for _ in abi.Convention._fields_)) for _ in range(reply.number("I"))]
    return status, abi.Backend(device, reason, (abi.Convention * len(rows))(*rows), len(rows))


class Call(NamedTuple):
    status: int
    misread: bytes
    reason: bytes


def read_call(reply: Reader) -> Call:
    return Call(reply.number("i"), reply.text(), reply.text())


def most_about_an_execution(arrays: Sequence[Array]) -> int:
    return MOST_ABOUT_A_CALL + 4 + sum(9 + array.nbytes for array in arrays)


def read_execution(reply: Reader, arrays: Sequence[Array], num_inputs: int) -> tuple[Call, list[Reach]]:
    """Fills the outputs among the arrays, and any input that the kernel has changed."""
    if (call := read_call(reply)).status != abi.OK:
        return call, []
    band, reaches = reply.number("I"), []
    for index, array in enumerate(arrays):
        before, after, is_sent = reply.numbers("IIB")
        if not (max(before, after, 1) <= band <= BAND and (index >= num_inputs) <= is_sent <= 1):
            raise damaged("what it says of a tensor cannot be true")
        if is_sent:
            _words(array)[:] = np.frombuffer(reply.raw(array.nbytes), f"<u{array.itemsize}")
        reaches.append(Reach(before, after, band))
    return call, reaches

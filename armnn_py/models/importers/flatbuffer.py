"""Reads a flatbuffer's tables by field number, so that no schema's generated code is needed."""

import struct
from typing import Any, Self

import numpy as np

from armnn_py.core.data_types import Array, Shape


class Table:
    """Fields count from 0 in the schema's order, and a union takes two: its type, then its table.

    An absent table is false, and has the default in every field. Reading outside the file raises.
    """

    def __init__(self, content: bytes, position: int | None) -> None:
        self._content, self._position = content, position

    @classmethod
    def root(cls, content: bytes) -> Self:
        return cls(content, struct.unpack_from("<I", content)[0])

    def __bool__(self) -> bool:
        return self._position is not None

    def has(self, field: int) -> bool:
        return self._find(field) is not None

    def integer(self, field: int, default: int = 0) -> int:
        return int(self._scalar(field, "i", default))

    def byte(self, field: int, default: int = 0) -> int:
        return int(self._scalar(field, "B", default))

    def flag(self, field: int, default: bool = False) -> bool:
        return bool(self.byte(field, default))

    def real(self, field: int, default: float = 0.0) -> float:
        return float(self._scalar(field, "f", default))

    def array(self, field: int, kind: str) -> Array:
        """Of a NumPy type such as "f4". It is read-only, and empty if it is absent."""
        if (start := self._target(field)) is None:
            return np.empty(0, kind)
        return np.frombuffer(self._content, f"<{kind}", self._read("I", start), start + 4)

    def integers(self, field: int) -> Shape:
        return tuple(self.array(field, "i4").tolist())

    def text(self, field: int) -> str:
        return self._text_at(self._target(field))

    def texts(self, field: int) -> list[str]:
        return list(map(self._text_at, self._targets(field)))

    def table(self, field: int) -> "Table":
        return Table(self._content, self._target(field))

    def tables(self, field: int) -> list["Table"]:
        return [Table(self._content, position) for position in self._targets(field)]

    def _read(self, code: str, position: int) -> Any:
        if position < 0:  # struct would count it from the end
            raise IndexError("an offset leads out of the file")
        return struct.unpack_from(f"<{code}", self._content, position)[0]

    def _find(self, field: int) -> int | None:
        if self._position is None:
            return None
        directory, entry = self._position - self._read("i", self._position), 4 + 2 * field
        offset = self._read("H", directory + entry) if entry < self._read("H", directory) else 0
        return self._position + offset if offset else None

    def _scalar(self, field: int, code: str, default: float) -> Any:
        return default if (position := self._find(field)) is None else self._read(code, position)

    def _target(self, field: int) -> int | None:
        return None if (position := self._find(field)) is None else position + self._read("I", position)

    def _targets(self, field: int) -> list[int]:
        first = (self._target(field) or 0) + 4
        return [first + 4 * index + offset for index, offset in enumerate(self.array(field, "u4").tolist())]

    def _text_at(self, position: int | None) -> str:
        if position is None:
            return ""
        text = self._read(f"{self._read('I', position)}sx", position + 4)  # a zero byte ends it
        return str(text.decode(errors="replace"))

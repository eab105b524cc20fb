"""Reads a flatbuffer's tables by field number, so that no schema's generated code is needed."""

from typing import Any, Self

import numpy as np
from flatbuffers import encode, packer, table

from armnn_py.core.data_types import Array


class Table:
    """Fields count from 0 in the schema's order, and a union takes two: its type, then its table.

    Types are NumPy's codes, such as "i4". Reading past the end of the file raises.
    """

    def __init__(self, content: bytes, position: int) -> None:
        self._content, self._table = content, table.Table(content, position)

    @classmethod
    def root(cls, content: bytes) -> Self:
        return cls(content, encode.Get(packer.uoffset, content, 0))

    def _offset(self, field: int) -> int:
        return int(self._table.Offset(4 + 2 * field))

    def has(self, field: int) -> bool:
        return self._offset(field) != 0

    def scalar(self, field: int, kind: str, default: Any = 0) -> Any:
        offset = self._offset(field)
        return np.frombuffer(self._content, f"<{kind}", 1, self._table.Pos + offset).item() if offset else default

    def array(self, field: int, kind: str) -> Array:
        """Read-only, and empty if it is absent."""
        if not (offset := self._offset(field)):
            return np.empty(0, kind)
        return np.frombuffer(self._content, f"<{kind}", self._table.VectorLen(offset), self._table.Vector(offset))

    def text(self, field: int) -> str:
        return self.array(field, "u1").tobytes().decode(errors="replace")

    def table(self, field: int) -> "Table | None":
        offset = self._offset(field)
        return Table(self._content, self._table.Indirect(self._table.Pos + offset)) if offset else None

    def tables(self, field: int) -> list["Table"]:
        return [Table(self._content, self._table.Indirect(position)) for position in self._positions(field)]

    def texts(self, field: int) -> list[str]:
        return [self._table.String(position).decode(errors="replace") for position in self._positions(field)]

    def _positions(self, field: int) -> range:
        count = len(self.array(field, "u4"))
        start = self._table.Vector(self._offset(field)) if count else 0
        return range(start, start + 4 * count, 4)

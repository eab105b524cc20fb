"""A folder of files that can be made again, which is kept within a size."""

import hashlib
import io
import os
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_CHECKSUM_BYTES = 4
_BLOCK_BYTES = 4096  # the least that a file takes up
_SPARED_BYTES = 500 * 10**6  # of the disk, for the reports and for what a backend compiles


class DiskCache:
    """Whatever is missing, damaged or cannot be written is a miss. Several processes may share the folder."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most_bytes = folder, most_bytes
        self._opened = time.time() - 0.02  # a file's clock lags by a tick
        self._oldest_last: list[Path] = []
        self._free, self._written = 0, most_bytes
        """Since the folder was last counted."""

    def get(self, key: str) -> memoryview | None:
        with suppress(OSError), io.FileIO(self._path(key)) as file:
            stored = memoryview(file.readall())
            if stored[:_CHECKSUM_BYTES] == _checksum(key, content := stored[_CHECKSUM_BYTES:]):
                with suppress(OSError):  # the folder may be read-only
                    os.utime(file.name)
                return content
        return None

    def put(self, key: str, make_content: Callable[[], bytes]) -> None:
        """A full cache does not even ask for the content."""
        with suppress(OSError):
            if self._make_room(_BLOCK_BYTES):
                content = make_content()
                if self._make_room(size := _on_disk(_CHECKSUM_BYTES + len(content))):
                    self._free, self._written = self._free - size, self._written + size
                    with Path(self._path(key)).open("wb") as file:
                        file.writelines([_checksum(key, content), content])

    def _path(self, key: str) -> str:
        return f"{self._folder}{os.sep}{hashlib.sha256(key.encode()).hexdigest()}"

    def _make_room(self, size: int) -> bool:
        """What this run has used stays. Otherwise a run that needs more than the cache holds would never hit."""
        if self._written > self._most_bytes // 8:  # others may have written as much
            self._written = 0
            self._take_stock()
        while self._free < size and self._oldest_last:
            with suppress(FileNotFoundError):
                if (status := (path := self._oldest_last.pop()).stat()).st_mtime < self._opened:
                    path.unlink()
                    self._free += _on_disk(status.st_size)
        return self._free >= size

    def _take_stock(self) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        found = {}
        for path in self._folder.iterdir():
            with suppress(FileNotFoundError):
                found[path] = path.stat()
        self._oldest_last = sorted(found, key=lambda path: -found[path].st_mtime)
        used = sum(_on_disk(each.st_size) for each in found.values())
        self._free = min(self._most_bytes - used, shutil.disk_usage(self._folder).free - _SPARED_BYTES)


def _checksum(key: str, content: bytes | memoryview) -> bytes:
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES)


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK_BYTES) * _BLOCK_BYTES

"""What can be known of a library without loading it, which only a worker may do."""

import mmap
import re
from pathlib import Path

from armnn_py.core.errors import InvalidArgumentError

HEADER = Path(__file__).parent / "include" / "armnn_py.h"
_SUFFIX = re.compile(r"\.(so(\.\d+)*|dylib|dll)\Z", re.IGNORECASE)
_ID = re.compile(rb"armnn-py backend id: ([\w-]{1,64})\0")  # as ARMNN_PY_BACKEND writes it


def names_a_library(name: str) -> bool:
    return bool(_SUFFIX.search(name))


def library_id(path: Path) -> str:
    """The id that the library gives or, if it gives none, `mine` for libmine.so."""
    try:
        with path.open("rb") as file:
            if path.stat().st_size:  # an empty file cannot be mapped
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                    if found := _ID.search(content):
                        return found[1].decode()
    except OSError as error:
        raise InvalidArgumentError(f"backend {path}: {error.strerror}") from None
    return _SUFFIX.sub("", path.name).removeprefix("lib") or path.name

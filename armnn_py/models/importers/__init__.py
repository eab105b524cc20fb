"""Reads model files. Each format's module has `load(content, builder)`, which gives the graph."""

import struct
from collections.abc import Callable, Collection, Iterable, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TypeVar

from armnn_py.core.data_types import Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph
from armnn_py.models.graph import GraphBuilder, unused_name

_T = TypeVar("_T")
_FORMATS = (".mnn", ".onnx", ".tflite")
# What following a damaged file's offsets and indices ends in.
_SIGNS_OF_DAMAGE = (struct.error, ArithmeticError, LookupError, TypeError, ValueError, AttributeError)


def load_model(path: str | PathLike[str], sizes: Sequence[Shape] = ()) -> Graph:
    """With these input sizes, or the model's own. Raises InvalidArgumentError, naming the file and the cause."""
    path = Path(path)
    suffix, content = path.suffix.lower(), path.read_bytes()
    if suffix not in _FORMATS:
        raise InvalidArgumentError(f"{path}: a model's name must end in {' or '.join(_FORMATS)}")
    try:
        graph: Graph = import_module(f"{__name__}.{suffix[1:]}").load(content, GraphBuilder(sizes, path))
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{path}: {error}") from None
    except _SIGNS_OF_DAMAGE as error:
        raise InvalidArgumentError(f"{path}: is not a whole {suffix} model ({error!s:.100})") from error
    return graph


def by_distinct_names(entries: Iterable[_T], name_of: Callable[[_T], str]) -> dict[str, _T]:
    found: dict[str, _T] = {}
    for each in entries:
        found[unused_name(name_of(each), found)] = each
    return found


def require_operators(found: Iterable[str], known: Collection[str]) -> None:
    """Call this before translating any, so that one message lists all that are missing."""
    if missing := sorted(set(found).difference(known)):
        raise InvalidArgumentError(f"these operators are not supported: {', '.join(map(ascii, missing)):.1000}")

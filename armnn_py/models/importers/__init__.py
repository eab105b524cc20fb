"""Reads model files. Each format's module has `load(content, builder, gaps)`, which gives the graph."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TypeVar

from armnn_py.core.data_types import Array, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph
from armnn_py.models.graph import GraphBuilder, unused_name
from armnn_py.models.importers.gaps import SIGNS_OF_DAMAGE, Gaps, MissingOperatorsError, Remainder

_T = TypeVar("_T")
_FORMATS = (".mnn", ".onnx", ".tflite")


def load_model(path: str | PathLike[str], sizes: Sequence[Shape] = ()) -> Graph:
    """With these input sizes, or the model's own. Raises InvalidArgumentError, naming the file and the cause."""
    builder = GraphBuilder(sizes, path := Path(path))
    return _read(path, builder, Gaps(builder))


def load_remainder(
    path: Path, sizes: Sequence[Shape], feed: Callable[[Graph], list[Array]], falls_back: bool = True
) -> Remainder:
    """With the inputs that `feed` gives. The model's own runtime may stand in for operators that have no layers."""
    builder = GraphBuilder(sizes, path)
    gaps = Gaps(builder, feed, falls_back)
    return gaps.remainder(_read(path, builder, gaps))


def _read(path: Path, builder: GraphBuilder, gaps: Gaps) -> Graph:
    suffix, content = path.suffix.lower(), path.read_bytes()
    if suffix not in _FORMATS:
        raise InvalidArgumentError(f"{path}: a model's name must end in {' or '.join(_FORMATS)}")
    try:
        graph: Graph = import_module(f"{__name__}.{suffix[1:]}").load(content, builder, gaps)
    except MissingOperatorsError as error:
        raise MissingOperatorsError(f"{path}: {error}") from None
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{path}: {error}") from None
    except SIGNS_OF_DAMAGE as error:
        raise InvalidArgumentError(f"{path}: is not a whole {suffix} model ({error!s:.100})") from error
    return graph


def by_distinct_names(entries: Iterable[_T], name_of: Callable[[_T], str]) -> dict[str, _T]:
    found: dict[str, _T] = {}
    for each in entries:
        found[unused_name(name_of(each), found)] = each
    return found

"""A graph case as files that a runtime's maintainers can run without this library."""

import re
from pathlib import Path

from armnn_py.backends.adapters.model_files import port_names, write_model
from armnn_py.core.conventions import Conventions
from armnn_py.files.npy import write_npy
from armnn_py.judging.case import Case
from armnn_py.system.files import replacing

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.+-]{1,60}")


def save_as_model(path: Path, case: Case, conventions: Conventions) -> None:
    """The model in the format of the path's suffix, and beside it STEM.input.NAME.npy and STEM.expected.NAME.npy.

    If a name would not do for a file, as one with a slash, `~` and its position stand for it.
    Raises UnsupportedLayerError, and writes nothing, if the format cannot spell a layer.
    """
    model = write_model(graph := case.graph, path.suffix)
    expected = [each.value for each in case.expectations(conventions)]
    for kind, names, arrays in zip(("input", "expected"), port_names(graph), (case.inputs, expected), strict=True):
        for position, name in enumerate(names):  # the constants, which come after the inputs, are in the model
            label = name if _PLAIN_NAME.fullmatch(name) else f"~{position}"
            write_npy(path.with_suffix(f".{kind}.{label}.npy"), arrays[position])
    with replacing(path) as file:
        file.write(model)

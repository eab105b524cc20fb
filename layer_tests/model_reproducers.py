"""A graph case as files that a runtime's maintainers can run without this library."""

from pathlib import Path

from armnn_py.backends.adapters.model_files import port_names, write_model
from armnn_py.core.conventions import Conventions
from armnn_py.files.npy import write_npy
from armnn_py.judging.case import Case
from armnn_py.system.files import replacing


def save_as_model(path: Path, case: Case, conventions: Conventions) -> None:
    """The model in the format of the path's suffix, and beside it STEM.input.NAME.npy and STEM.expected.NAME.npy.

    Raises UnsupportedLayerError, and writes nothing, if the format cannot spell a layer.
    """
    model = write_model(graph := case.graph, path.suffix)
    expected = [each.value for each in case.expectations(conventions)]
    for kind, names, arrays in zip(("input", "expected"), port_names(graph), (case.inputs, expected), strict=True):
        for name, array in zip(names, arrays, strict=False):  # the constants, which come last, are in the model
            write_npy(path.with_suffix(f".{kind}.{name}.npy"), array)
    with replacing(path) as file:
        file.write(model)

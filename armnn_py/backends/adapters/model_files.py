"""Graphs as the files that runtimes read. Writing one needs no runtime."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.graph import Graph, Node

_WRITERS = {".onnx": "onnx_writer", ".tflite": "lite_rt.writer"}


def write_model(graph: Graph, suffix: str) -> bytes:
    """As `.onnx` or `.tflite`. Raises UnsupportedLayerError if the writer cannot spell a layer."""
    try:
        writer = import_module(f"{__package__}.{_WRITERS[suffix]}")
    except ImportError as error:
        raise UnsupportedLayerError(f'{error}; install the extra: pip install ".[onnx]"') from error
    model: bytes = writer.write(graph)
    return model


def model_format(factory: WorkloadFactory) -> str | None:
    """The suffix of the files that this backend's runtime is given, if it is given any."""
    return next(iter(getattr(factory, "model_formats", ())), None)


def port_names(graph: Graph) -> tuple[list[str], list[str]]:
    """Those of a written model's inputs and outputs: the graph's own, as far as they are distinct."""
    names: list[str] = []
    for name in (*graph.inputs, *graph.outputs):
        while not name or name in names:
            name += "_"
        names.append(name)
    return names[: len(graph.inputs)], names[len(graph.inputs) :]


@contextmanager
def blaming(node: Node) -> Iterator[None]:
    try:
        yield
    except UnsupportedLayerError as error:
        raise UnsupportedLayerError(f"{node.descriptor.layer_type}: {error}") from None

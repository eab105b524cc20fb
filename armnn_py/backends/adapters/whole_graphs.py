"""What the adapters share whose runtimes take a whole graph, and optimise it."""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from armnn_py.backends.adapters.adapter import Adapter
from armnn_py.backends.adapters.model_files import port_names, write_model
from armnn_py.backends.device_choice import OPTIMISE_VARIABLE
from armnn_py.core.data_types import Array
from armnn_py.core.errors import BackendUnavailableError
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.core.tensor_info import TensorInfo

Compiled = Callable[[Sequence[Array]], Sequence[Array]]


class ModelFile(NamedTuple):
    source: Path | bytes
    """The user's file, or what we wrote."""
    inputs: dict[str, TensorInfo]
    """Under their names in the model, and in the graph's order."""
    outputs: dict[str, TensorInfo]

    def in_shape(self, outputs: Sequence[Array]) -> list[Array]:
        return in_shape(outputs, self.outputs.values())


def in_shape(arrays: Iterable[Array], tensors: Iterable[TensorInfo]) -> list[Array]:
    """Layers and formats differ on whether a lone number has an axis. Any other difference is left to be seen."""
    pairs = zip(arrays, tensors, strict=True)
    return [array.reshape(info.shape) if {array.shape, info.shape} == {(), (1,)} else array for array, info in pairs]


class GraphAdapter(Adapter):
    model_formats: ClassVar[tuple[str, ...]] = ()
    """The suffixes of the files that the runtime reads. A graph is written in the first."""

    def __init__(self) -> None:
        setting = os.environ.get(OPTIMISE_VARIABLE) or "1"
        if setting not in ("0", "1"):
            raise BackendUnavailableError(f"{OPTIMISE_VARIABLE} must be 0 or 1, not {setting!r:.40}")
        self.optimises = setting == "1"
        if not self.optimises:
            self.device += f", {OPTIMISE_VARIABLE}=0"

    @abstractmethod
    def compile_whole(self, graph: Graph) -> Compiled:
        """Hands the graph to the runtime in one piece."""

    def compile_layer(self, piece: Graph) -> Compiled:
        """One layer of a graph, as `alone` gives it."""
        return self.compile_whole(piece)

    def compile_graph(self, graph: Graph) -> Compiled:
        """Few runtimes have a switch for their optimisations. But none can fuse layers that it gets one at a time."""
        if self.optimises:
            return self.compile_whole(graph)
        pieces = {node: alone(node) for node in graph.nodes}
        compiled = {node: self.compile_layer(piece) for node, piece in pieces.items()}

        def run(inputs: Sequence[Array]) -> list[Array]:
            arrays = dict(zip(graph.inputs.values(), inputs, strict=True))

            def array_of(tensor: Tensor) -> Array:
                return arrays[tensor] if tensor.data is None else tensor.data

            for node, piece in pieces.items():
                arrays.update(zip(node.outputs, compiled[node]([*map(array_of, piece.inputs.values())]), strict=True))
            return list(map(array_of, graph.outputs.values()))

        return run

    def model_of(self, graph: Graph) -> ModelFile:
        """The graph's own file, if the runtime reads it."""
        source: Path | bytes
        if graph.file and graph.file.suffix.lower() in self.model_formats:
            source, names = graph.file, (list(graph.inputs), list(graph.outputs))
        else:
            source, names = write_model(graph, self.model_formats[0]), port_names(graph)
        inputs, outputs = (
            {name: tensor.info for name, tensor in zip(side, tensors.values(), strict=True)}
            for side, tensors in zip(names, (graph.inputs, graph.outputs), strict=True)
        )
        return ModelFile(source, inputs, outputs)


def alone(node: Node) -> Graph:
    """It has an input even if all are constant, so that nothing is folded."""
    fed = dict.fromkeys(each for each in node.inputs if each.data is None) or node.inputs[:1]
    inputs = {f"input{index}": tensor for index, tensor in enumerate(fed)}
    return Graph(inputs, {f"output{index}": tensor for index, tensor in enumerate(node.outputs)}, (node,))

"""Runs a model layer by layer on a runtime that must build each layer, so that building is timed apart."""

from collections.abc import Sequence
from statistics import fmean
from time import perf_counter
from typing import Any, NamedTuple

from armnn_py.backends.adapters.whole_graphs import Compiled, GraphAdapter, alone
from armnn_py.core.data_types import Array
from armnn_py.core.graph import Graph, Node
from armnn_py.models.executor import Executor
from armnn_py.system.supervision import watched


class WholeTimes(NamedTuple):
    building_milliseconds: float
    milliseconds: float


class PrebuiltExecutor(Executor):
    """Each layer is a model of its own, with its weights as constants."""

    factory: GraphAdapter

    def __init__(self, graph: Graph, factory: GraphAdapter, *settings: Any) -> None:
        super().__init__(graph, factory, *settings)
        self.on_cpu.clear()  # a runtime takes more layers in a model than its adapter translates alone
        self._built: dict[Node, tuple[Graph, Compiled]] = {}
        began = perf_counter()
        for node in graph.nodes:
            with self._blaming(node):
                self._built[node] = (piece := alone(node)), factory.compile_layer(piece)
        self.building_milliseconds = 1000 * (perf_counter() - began)

    def _execute(self, node: Node, waits: bool) -> None:
        if node not in self.on_cpu:
            piece, run = self._built[node]
            with self._blaming(node):
                for tensor, result in zip(node.outputs, run([*map(self.read, piece.inputs.values())]), strict=True):
                    self._write(tensor, result)
        if node in self.on_cpu:
            super()._execute(node, waits)

    def time_whole(self, inputs: Sequence[Array], runs: int) -> WholeTimes:
        """Of the model as a user runs it, after a warm-up. Raises UnsupportedLayerError."""

        def timed(function: Any, argument: object) -> tuple[Any, float]:
            doing = f"{self.factory.backend_id} ran the whole model"
            with watched(f"while {doing}", self._timeout), self._failing("on the whole model"):
                began = perf_counter()
                return function(argument), 1000 * (perf_counter() - began)

        run, building = timed(self.factory.compile_graph, self.graph)
        _, *times = (timed(run, inputs)[1] for _ in range(runs + 1))
        return WholeTimes(building, fmean(times))

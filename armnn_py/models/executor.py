"""Runs a model on a backend: as the backend compiles it, or layer by layer with CpuRef standing in."""

from collections.abc import Mapping, Sequence

from armnn_py.core.chain import Chain, Observer
from armnn_py.core.conventions import IntegerRules
from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError, UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.graph import Graph, Node
from armnn_py.executing.execution import run_compiled
from armnn_py.executing.isolation import call_on
from armnn_py.judging.case import Case
from armnn_py.models.forms import in_later_forms
from armnn_py.models.graph import reference_outputs, rules_for
from armnn_py.models.narrowed import require_int32_suffices
from armnn_py.system.supervision import watched


def run_graph(factory: WorkloadFactory, graph: Graph, inputs: Sequence[Array] | Mapping[str, Array]) -> list[Array]:
    """One array for each of `graph.outputs`. The inputs go by their names, or in the order of `graph.inputs`."""
    if isinstance(inputs, Mapping):
        if inputs.keys() != graph.inputs.keys():
            raise InvalidArgumentError(f"the graph's inputs are {list(graph.inputs)}, not {list(inputs)}")
        inputs = [inputs[name] for name in graph.inputs]
    checked = Case.of_graph("run_graph", graph, inputs).inputs[: len(inputs)]
    require_int32_suffices(graph := in_later_forms(graph, factory), checked)
    return call_on(factory, run_compiled, graph, checked)


class Executor(Chain):
    def __init__(
        self,
        graph: Graph,
        factory: WorkloadFactory,
        cpu_fallback: bool = False,
        runs: int = 1,
        timeout: float | None = None,
        integer_rules: IntegerRules | None = None,
    ) -> None:
        self._timeout, self._integer_rules, self._cpu_fallback = timeout, integer_rules, cpu_fallback
        self.on_cpu: dict[Node, str] = {}
        """The layers that the backend lacks, with its reasons."""
        super().__init__(graph, factory, runs)

    def run(self, inputs: Sequence[Array], observe: Observer | None = None) -> list[Array]:
        with watched(f"while {self.factory.backend_id} ran the model", self._timeout):
            outputs = super().run(inputs, observe)
        # Only now, since a backend may turn a layer down as late as when it runs, and the message lists all.
        if self.on_cpu and not self._cpu_fallback:
            raise UnsupportedLayerError(self.lacking() + ". --cpu-fallback runs them on CpuRef.")
        return outputs

    def _execute(self, node: Node, waits: bool) -> None:
        if node not in self.on_cpu:
            super()._execute(node, waits)
        if node in self.on_cpu:
            rules = rules_for(node, self.factory, self._integer_rules)
            results = reference_outputs(node, list(map(self.read, node.inputs)), rules)
            for tensor, result in zip(node.outputs, results, strict=True):
                self._write(tensor, result)

    def _declined(self, node: Node, reason: str) -> None:
        self.on_cpu[node] = reason

    def lacking(self) -> str:
        reasons = dict.fromkeys(f"{node.descriptor.layer_type} ({reason})" for node, reason in self.on_cpu.items())
        counts = f"{len(self.on_cpu)} of the {len(self.graph.nodes)} layers"
        return f"{self.factory.backend_id} lacks {counts}: {'; '.join(reasons)}"

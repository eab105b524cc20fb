"""Runs a model as its user would, and judges the outputs."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace

from armnn_py.core.conventions import Conventions, IntegerRules
from armnn_py.core.data_types import Array, same_bits
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory, checked_outputs
from armnn_py.core.graph import Graph, Node
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.executing.isolation import call_on, time_for
from armnn_py.executing.worker import portable
from armnn_py.judging.case import Case
from armnn_py.judging.measures import work
from armnn_py.models.evaluations import Evaluations
from armnn_py.models.executor import Executor
from armnn_py.models.graph import rules_for
from armnn_py.models.judged_output import JudgedOutput
from armnn_py.models.partition import compile_around
from armnn_py.reference.expectation import facing

# Past these, the carried range takes too long, and has long since grown too wide.
_MOST_LAYERS_CARRIED = 32
_MOST_WORK_CARRIED = 10**8
_RUNS = 2
_TIMES_THE_LAYERS_DRIFT = 4


@dataclass(frozen=True)
class Judgement:
    outputs: Sequence[JudgedOutput] = ()
    error: str = ""
    """Why it did not run."""
    lacks_layers: bool = False
    """Whether that is the error."""
    on_cpu: Sequence[str] = ()
    """The layers for which CpuRef stood in."""
    declined: str = ""
    """Why the backend would not take it whole, so that it ran layer by layer."""
    run: int = 0
    """Which one the outputs are of."""

    @property
    def faults(self) -> list[str]:
        later = ", though the first run was right" * bool(self.run)
        return [self.error] if self.error else [each.fault + later for each in self.outputs if not each.is_right]

    @property
    def caveats(self) -> list[str]:
        weak = [each for each in self.outputs if each.is_right and each.weakness]
        lines = [f"The verdict on output {each.name!r} says little: {each.weakness}." for each in weak]
        if self.declined:
            lines.append(f"The backend declined the whole model, so that ran layer by layer: {self.declined}")
        return lines

    def as_json(self) -> dict[str, object]:
        return {"right": not self.faults, "outputs": {each.name: each.as_json() for each in self.outputs}}


@dataclass(frozen=True)
class WholeModelJudge:
    factory: WorkloadFactory
    tolerance: float | None = None
    lacked: Collection[str] = ()
    """The names of the layers that the backend declined alone."""
    cpu_fallback: bool = False
    integer_rules: IntegerRules | None = None

    def judge(self, graph: Graph, inputs: Sequence[Array]) -> Judgement:
        try:
            with time_for(_RUNS * _work(graph)):
                runs, how = self._run(graph, inputs)
        except Exception as error:
            said = str(portable(error)) or type(error).__name__
            return Judgement(error=said, lacks_layers=isinstance(error, UnsupportedLayerError))
        first, *others = (
            replace(how, outputs=self._judged(graph, inputs, outputs, how.on_cpu), run=number)
            for number, outputs in enumerate(runs)
        )
        return next((each for each in (first, *others) if each.faults), first)

    def _run(self, graph: Graph, inputs: Sequence[Array]) -> tuple[list[list[Array]], Judgement]:
        """In as few pieces as the backend takes. It may take a layer in a graph that it declines alone."""
        lacked = [node.name for node in graph.nodes if node.name in self.lacked]
        for on_cpu in ([], lacked) if lacked and self.cpu_fallback else ([],):
            try:
                runs = call_on(self.factory, _run_compiled, graph, inputs, set(on_cpu), self.integer_rules)
            except UnsupportedLayerError as reason:
                declined = str(reason) or "it gave no reason"
            else:
                return runs, Judgement(on_cpu=on_cpu)
        return [self._layer_by_layer(graph, inputs)], Judgement(declined=declined, on_cpu=lacked)

    def _layer_by_layer(self, graph: Graph, inputs: Sequence[Array]) -> list[Array]:
        return call_on(self.factory, _run_layers, graph, inputs, self.cpu_fallback, self.integer_rules)

    def _judged(
        self, graph: Graph, inputs: Sequence[Array], outputs: Sequence[Array], on_cpu: Collection[str]
    ) -> list[JudgedOutput]:
        def conventions_for(node: Node) -> Conventions:
            if node.name in on_cpu:
                return Conventions(integer_rules=rules_for(node, self.factory, self.integer_rules))
            return self.factory.conventions

        answers = dict(zip(graph.outputs.values(), outputs, strict=True))
        evaluations = Evaluations(graph, inputs, conventions_for, answers)
        compared = zip(graph.outputs.items(), outputs, evaluations.expected, strict=True)
        judged = [JudgedOutput(name, tensor.info, actual, expected) for (name, tensor), actual, expected in compared]

        if self.tolerance is not None:
            for each in judged:
                each.allow_share(self.tolerance)
        elif _can_carry_range(graph) and not on_cpu:
            carried = Case.of_graph("model", graph, inputs).expectations(self.factory.conventions)
            for each, expectation in zip(judged, facing(outputs, carried), strict=True):
                each.hold_to(expectation)
        if all(each.rule == "range" for each in judged):
            return judged

        for honest in evaluations:
            for each, output in zip(judged, honest, strict=True):
                each.allow_as_much_as(output)
            if all(each.is_right for each in judged):  # further ones could only allow more
                return judged
        if self.tolerance is not None:  # it is each layer's, and their errors add up
            with suppress(Exception), time_for(_work(graph)):
                for each, output in zip(judged, self._layer_by_layer(graph, inputs), strict=True):
                    each.allow_as_much_as(output, _TIMES_THE_LAYERS_DRIFT)
        return judged


def _can_carry_range(graph: Graph) -> bool:
    return len(graph.nodes) <= _MOST_LAYERS_CARRIED and _work(graph) <= _MOST_WORK_CARRIED


def _work(graph: Graph) -> int:
    return sum(work(node.descriptor, node.info) for node in graph.nodes)


def _run_compiled(
    factory: WorkloadFactory, graph: Graph, inputs: Sequence[Array], lacked: Collection[str], rules: IntegerRules | None
) -> list[list[Array]]:
    """The outputs of each run, unless it repeats the first's. A run can spoil what the next one needs."""
    info = WorkloadInfo((), tuple(each.info for each in graph.outputs.values()))
    run = compile_around(factory, graph, lacked, rules)
    first, *others = (deepcopy([*checked_outputs(run([each.copy() for each in inputs]), info)]) for _ in range(_RUNS))
    return [first, *(each for each in others if not all(map(same_bits, each, first)))]


def _run_layers(
    factory: WorkloadFactory, graph: Graph, inputs: Sequence[Array], cpu_fallback: bool, rules: IntegerRules | None
) -> list[Array]:
    return Executor(graph, factory, cpu_fallback, integer_rules=rules).run(inputs)

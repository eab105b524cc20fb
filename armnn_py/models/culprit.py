"""The smallest part of a model that fails, although each of its layers is right."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from armnn_py.backends.adapters.model_files import model_format
from armnn_py.core.data_types import Array
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.graph import Graph
from armnn_py.executing.isolation import call_on
from armnn_py.files.case_files import save_failure
from armnn_py.judging.case import Case
from armnn_py.judging.description import indented
from armnn_py.judging.record import command_line
from armnn_py.judging.runner import run_case
from armnn_py.judging.subgraphs import fewest_layers
from armnn_py.layer_tests.model_reproducers import save_as_model
from armnn_py.models.whole_model import Judgement, WholeModelJudge
from armnn_py.reports.summary import counted

_SEARCH_SECONDS = 300
_MOST_NAMED = 20
_WRITTEN_FORMATS = (".onnx", ".tflite")


@dataclass
class Culprit:
    lines: list[str]
    layers: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)

    def as_json(self) -> dict[str, object] | None:
        return {"layers": self.layers, "files": list(map(str, self.files))} if self.layers else None


def find_culprit(
    judge: WholeModelJudge, graph: Graph, inputs: Sequence[Array], whole: Judgement, folder: Path, options: list[str]
) -> Culprit:
    """And save it. `options` give `replay` the backend."""
    judgements: dict[object, Judgement] = {}

    def fails(part: Case) -> bool:
        layers = part.graph
        found = judgements[part.descriptor] = judge.judge(layers, part.inputs[: len(layers.inputs)])
        return bool(found.faults) and bool(found.error) == bool(whole.error) and not found.lacks_layers

    case = Case.of_graph(graph.file.stem if graph.file else "model", graph, inputs)  # which has no file
    if not fails(case):
        return Culprit([_why_none(judgements[case.descriptor])])
    case = fewest_layers(case, fails, judge.factory.conventions, _SEARCH_SECONDS)

    nodes, fault = case.graph.nodes, judgements[case.descriptor].faults[0].splitlines()[0]
    named = [f"{node.name} ({node.descriptor.layer_type})" for node in nodes[:_MOST_NAMED]]
    named += [f"and {len(nodes) - _MOST_NAMED} more"] * (len(nodes) > _MOST_NAMED)
    heading = f"The smallest subgraph found to fail has {counted(len(nodes), 'layer')}: {fault}."
    culprit = Culprit([heading, *indented(named)], [node.name for node in nodes])
    try:
        culprit.files += [path := save_failure(folder, judge.factory.backend_id, case)]
        culprit.files += _save_model(path, case, graph.file, judge.factory)
    except OSError as error:
        culprit.lines.append(f"  not saved: {error}")
        return culprit
    culprit.lines.append(f"  saved: {shlex.join(map(str, culprit.files))}")
    if _passes_as_a_case(judge.factory, case):
        culprit.lines.append("  `replay` passes it, since it judges by the accepted range alone.")
    else:
        culprit.lines.append(f"  repeat: {command_line('replay', str(path), *options)}")
    return culprit


def _why_none(rewritten: Judgement) -> str:
    if rewritten.declined or rewritten.lacks_layers:
        return "No subgraph can be named, since the backend takes the file but declines the same layers as a graph."
    if rewritten.faults:
        return f"No subgraph can be named, since without the file it fails in another way: {rewritten.faults[0]}"
    return (
        "Only the file itself fails: the same layers are right when the backend gets them as a graph. "
        "So the fault depends on how the file spells them, or it comes and goes, or our importer misreads the file."
    )


def _save_model(beside: Path, part: Case, source: Path | None, factory: WorkloadFactory) -> list[Path]:
    """In the format that the backend's runtime was given, or else the model's own, or any that can spell the layers."""
    wanted = call_on(factory, model_format) or (source.suffix.lower() if source else None)
    for suffix in sorted(_WRITTEN_FORMATS, key=lambda each: each != wanted):
        with suppress(UnsupportedLayerError):
            save_as_model(path := beside.with_suffix(suffix), part, factory.conventions)
            return [path]
    return []


def _passes_as_a_case(factory: WorkloadFactory, case: Case) -> bool:
    with suppress(Exception):  # which `replay` will show too
        return run_case(factory, case).passed
    return False

"""What `backend-test` does: each layer on the reference's inputs, and then the whole model on the backend's own."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import isfinite
from pathlib import Path
from typing import NamedTuple

from armnn_py.core.conventions import IntegerRules
from armnn_py.core.data_types import Array
from armnn_py.core.graph import Graph, Tensor
from armnn_py.core.layer_type import LayerType
from armnn_py.files.case_files import save_failure
from armnn_py.judging.case import Case
from armnn_py.judging.record import Record, command_line
from armnn_py.judging.runner import run_case
from armnn_py.models.culprit import find_culprit
from armnn_py.models.differences import gaps
from armnn_py.models.graph import reference_outputs, rules_for
from armnn_py.models.importers.gaps import Remainder
from armnn_py.models.mnn_rule import CaseWithTolerance, largest_finite
from armnn_py.models.whole_model import WholeModelJudge
from armnn_py.reference.encoding import decode
from armnn_py.reports.summary import Summary, counted
from armnn_py.running.run import Run


class _Drift(NamedTuple):
    difference: float
    largest_value: float

    def __str__(self) -> str:
        apart, largest = self
        share = f", which is {apart / largest:.3g} of its largest value" if apart and largest else ""
        return f"up to {apart:.3g}{share}"

    def as_json(self) -> dict[str, float | None]:
        return {name: value if isfinite(value) else None for name, value in self._asdict().items()}


class ModelCheck:
    def __init__(
        self,
        run: Run,
        graph: Graph,
        inputs: Sequence[Array],
        tolerance: float | None,
        cpu_fallback: bool,
        integer_rules: IntegerRules | None = None,
    ) -> None:
        self._integer_rules = integer_rules
        self._run, self._graph, self._inputs = run, graph, inputs
        self._tolerance, self._cpu_fallback = tolerance, cpu_fallback
        (self._backend,) = run.backends
        self._expected = dict(zip(graph.inputs.values(), inputs, strict=True))
        self._records: list[Record] = []

    def layers(self, folder: Path) -> Iterator[Record]:
        """Checks each in turn, and saves the wrong ones as case files."""
        for case in self._cases():
            self._records.append(record := Record(self._backend.id, str(case.layer_type), case.name))
            record.describe(case)
            self._run.check(self._backend, record, partial(run_case, case=case))
            if record.failed:
                try:
                    path = save_failure(folder, record.backend, case)
                    record.command = command_line("replay", str(path), *self._run.options(self._backend))
                except OSError as error:
                    record.command = f"(not saved: {error})"
            yield record

    def _cases(self) -> Iterator[Case]:
        make = Case if self._tolerance is None else partial(CaseWithTolerance, tolerance=self._tolerance)
        factory = self._run.factory(self._backend)
        for node, unneeded in self._graph.last_uses().items():
            inputs, rules = list(map(self._value, node.inputs)), rules_for(node, factory, self._integer_rules)
            self._expected.update(zip(node.outputs, reference_outputs(node, inputs, rules), strict=True))
            yield make(node.name, node.descriptor, node.info, inputs)
            for tensor in unneeded:
                del self._expected[tensor]

    def _value(self, tensor: Tensor) -> Array:
        return self._expected[tensor] if tensor.data is None else tensor.data

    def conclude(self, selection: str, folder: Path, loaded: Remainder) -> Summary:
        """Once all layers are checked. It runs the whole model, and saves the part at fault if there is one."""
        notes, caveats, objections = [], [], []
        facts: dict[str, object] = {}
        if self._tolerance is not None:
            facts["mnn_tolerance"] = self._tolerance
            caveats.append(f"MNN's rule with tolerance {self._tolerance:g} was used: this is not a conformance result.")

        lacked = [each.case for each in self._records if not each.checked]
        wrong = [f"  {each.case} ({each.layer}): {each.headline}" for each in self._records if each.failed]
        factory = self._run.factory(self._backend)
        judge = WholeModelJudge(factory, self._tolerance, frozenset(lacked), self._cpu_fallback, self._integer_rules)
        whole = judge.judge(self._graph, self._inputs)
        facts["whole_model"] = about_whole = whole.as_json()
        caveats += whole.caveats + loaded.caveats
        subject = "The rest of the model" if loaded.gaps else "The whole model"
        if loaded.gaps:
            facts["unchecked_operators"] = [gap._asdict() for gap in loaded.gaps]
            about_whole["right"] = about_whole["right"] and None
        if whole.error:
            objections.append(f"{subject} did not run: {whole.error}")
        else:
            drifts = self._drifts([each.actual for each in whole.outputs])
            notes += [f"End to end, output {name!r} drifts by {drift}." for name, drift in drifts.items()]
            facts["drift"] = {name: drift.as_json() for name, drift in drifts.items()}
            objections += [f"{subject} is wrong: {fault}." for fault in whole.faults]
        if whole.faults and not (wrong or whole.lacks_layers):
            culprit = find_culprit(judge, self._graph, self._inputs, whole, folder, self._run.options(self._backend))
            objections += culprit.lines
            about_whole["subgraph"] = culprit.as_json()

        notes += [f"Not checked, and run on CpuRef: {name}" for name in whole.on_cpu]
        if lacked and not (whole.on_cpu or whole.error):
            caveats.append(f"Only as part of the whole model did the backend take {counted(len(lacked), 'layer')}.")
        layers, right = counted(len(self._records), "layer"), len(self._records) - len(lacked)
        notes += [f"Wrong: {len(wrong)} of {layers}.", *wrong] if wrong else [f"Right: {right} of {layers}."]
        notes += [f"{subject} is right."] * (not whole.faults and not wrong)
        if len(lacked) == len(self._records) and not (whole.on_cpu or whole.faults):  # then that is what was checked
            self._records.append(record := Record(self._backend.id, str(LayerType.Graph), selection))
            self._run.check(self._backend, record, lambda factory: None)
        selected = [(self._backend.id, node.name) for node in self._graph.nodes]
        return self._run.conclude(
            self._records,
            selected=selected,
            selection=selection,
            notes=notes,
            caveats=caveats,
            objections=objections,
            facts=facts,
        )

    def _drifts(self, outputs: Sequence[Array]) -> dict[str, _Drift]:
        drifts = {}
        for (name, tensor), output in zip(self._graph.outputs.items(), outputs, strict=True):
            actual, expected = decode(output, tensor.info), decode(self._value(tensor), tensor.info)
            drifts[name] = _Drift(float(gaps(actual, expected).max()), largest_finite(expected))
        return drifts

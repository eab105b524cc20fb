"""The graph of a case file, whose steps refer to tensors by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError, unknown_name
from armnn_py.core.graph_descriptor import GraphDescriptor, Step
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.files.json_input import checked, inside
from armnn_py.files.layer_entries import descriptor_of, implied_outputs
from armnn_py.files.tensor_entries import TensorEntry, info_json
from armnn_py.judging.graph_names import tensor_names

MOST_STEPS = 10_000


class _Step(BaseModel, strict=True):
    name: str | None = None
    layer: str
    descriptor: dict[str, Any] = {}
    inputs: list[str]
    outputs: list[Any]


class _Named(BaseModel, strict=True, extra="ignore"):
    name: str


class _Output(_Named):
    tensor: str | None = None


def graph_json(descriptor: GraphDescriptor, info: WorkloadInfo) -> dict[str, Any]:
    """All but the tensors' values."""
    graph, count = descriptor.graph(info), len(descriptor.input_names)
    named = tensor_names(graph)
    by_number: dict[int, str] = {}
    for step, node in zip(descriptor.steps, graph.nodes, strict=True):
        by_number |= {number: named[each] for number, each in zip(step.inputs, node.inputs, strict=True)}
    by_number |= {number: named[graph.outputs[name]] for name, number in descriptor.outputs}
    by_number |= dict(enumerate(descriptor.input_names))
    given = [
        {"name": by_number.get(number, f"(unused {number})"), **info_json(each)}
        for number, each in enumerate(info.input_infos)
    ]
    steps = [
        {
            "name": node.name,
            "layer": node.descriptor.layer_type,
            "descriptor": node.descriptor._settings(),
            "inputs": [named[each] for each in node.inputs],
            "outputs": [{"name": named[each], **info_json(each.info)} for each in node.outputs],
        }
        for node in graph.nodes
    ]
    outputs = [
        {"name": name, **({"tensor": named[each]} if named[each] != name else {}), **info_json(each.info)}
        for name, each in graph.outputs.items()
    ]
    return {"inputs": given[:count], "constants": given[count:], "steps": steps, "outputs": outputs}


class GraphReader:
    def __init__(self, folder: Path, max_elements: int) -> None:
        self._folder, self._max_elements = folder, max_elements
        self._numbers: dict[str, int] = {}
        self._infos: list[TensorInfo] = []

    def read(
        self, inputs: list[Any], constants: list[Any], steps: list[Any], outputs: list[Any]
    ) -> tuple[GraphDescriptor, list[TensorEntry], list[TensorEntry]]:
        """With the case's inputs and outputs."""
        if len(steps) > MOST_STEPS:
            raise InvalidArgumentError(f"steps has {len(steps)} entries; the limit is {MOST_STEPS}")
        given = [self._define("inputs", *each) for each in enumerate(inputs)]
        input_names = tuple(self._numbers)
        given += [self._define("constants", *each) for each in enumerate(constants)]
        if not given:
            raise InvalidArgumentError("inputs and constants are both empty")
        made = []
        for index, entry in enumerate(steps):
            with inside(f"steps[{index}]"):
                made.append(self._step(checked(_Step, entry)))
        results = [self._output(*each) for each in enumerate(outputs)]
        descriptor = GraphDescriptor(input_names=input_names, steps=(*made,), outputs=(*(each for each, _ in results),))
        return descriptor, given, [tensor for _, tensor in results]

    def _define(self, side: str, index: int, entry: Any) -> TensorEntry:
        with inside(f"{side}[{index}]"):
            if (name := checked(_Named, entry).name) in self._numbers:
                raise InvalidArgumentError(f"name is {name!r:.100}, which an earlier tensor has")
        tensor = TensorEntry(side, index, _without(entry, "name"), self._folder, self._max_elements)
        self._numbers[name] = len(self._infos)
        self._infos.append(tensor.info)
        return tensor

    def _number(self, name: str) -> int:
        if name not in self._numbers:
            raise unknown_name("tensor", name, self._numbers, "it must be an input, a constant or an earlier result")
        return self._numbers[name]

    def _step(self, entry: _Step) -> Step:
        descriptor = descriptor_of(entry.layer, entry.descriptor)
        with inside("inputs"):
            numbers = tuple(map(self._number, entry.inputs))
        sources = tuple(self._infos[number] for number in numbers)
        results = [self._define("outputs", *each) for each in enumerate(_spelt_out(entry, descriptor, sources))]
        for index in (index for index, each in enumerate(results) if each.has_values):
            raise InvalidArgumentError(f"outputs[{index}] has values, which only the graph's own outputs may have")
        descriptor.validate(info := WorkloadInfo(sources, tuple(each.info for each in results)))
        name = next(reversed(self._numbers)) if entry.name is None else entry.name
        return Step(name, descriptor, numbers, info.output_infos)

    def _output(self, index: int, entry: Any) -> tuple[tuple[str, int], TensorEntry]:
        entry = {"name": entry} if isinstance(entry, str) else entry
        with inside(f"outputs[{index}]"):
            output = checked(_Output, entry)
            number = self._number(output.name if output.tensor is None else output.tensor)
        entry = info_json(info := self._infos[number]) | _without(entry, "name", "tensor")
        if (tensor := TensorEntry("outputs", index, entry, self._folder, self._max_elements)).info != info:
            raise InvalidArgumentError(f"outputs[{index}] is {tensor.info}, but its tensor is {info}")
        return (output.name, number), tensor


def _spelt_out(entry: _Step, descriptor: Descriptor, sources: Sequence[TensorInfo]) -> list[Any]:
    """A name alone will do for an output whose type the layer fixes."""
    if not any(isinstance(each, str) for each in entry.outputs):
        return entry.outputs
    implied = implied_outputs(descriptor, sources, "outputs gives only a name, and this layer needs a data_type too")
    if len(implied) != len(entry.outputs):
        raise InvalidArgumentError(f"outputs must number {len(implied)}, not {len(entry.outputs)}")
    pairs = zip(entry.outputs, implied, strict=True)
    return [{"name": each, **info} if isinstance(each, str) else each for each, info in pairs]


def _without(entry: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in entry.items() if name not in names}

"""Cases and mismatches as text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from tabulate import tabulate

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import bits_of
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.enums import Operation
from armnn_py.core.graph import Graph
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import Comparison
from armnn_py.judging.graph_names import tensor_names
from armnn_py.reference.expectation import is_float

WORST_SHOWN = 5
_LAYERS_SHOWN = 40
_VALUES_SHOWN = 4


def table(rows: Iterable[Sequence[object]], headers: Sequence[str] = ()) -> list[str]:
    return tabulate(list(rows), headers, tablefmt="simple" if headers else "plain", disable_numparse=True).splitlines()


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def number(stored: Any) -> str:
    """Digits enough to tell a stored value from its neighbours."""
    array = np.asarray(stored)
    with np.errstate(invalid="ignore"):
        return str(array.astype(np.float32)) if is_float(array) else str(int(array))


def hexadecimal(stored: Any) -> str:
    array = np.asarray(stored)
    return f"0x{int(bits_of(array)):0{array.itemsize * 2}X}"


def _layer_rows(case: Case) -> Iterator[tuple[str, str]]:
    yield "descriptor", repr(case.descriptor)
    yield from ((f"input {index}", str(info)) for index, info in enumerate(case.info.input_infos))
    yield from ((f"output {index}", str(info)) for index, info in enumerate(case.info.output_infos))


def _graph_rows(graph: Graph) -> Iterator[tuple[str, str]]:
    names, shown = tensor_names(graph), graph.nodes[:_LAYERS_SHOWN]
    yield from ((f"input {n}", f"{name}: {each.info}") for n, (name, each) in enumerate(graph.inputs.items()))
    for tensor in dict.fromkeys(each for node in shown for each in node.inputs):
        if (data := tensor.data) is not None:
            values = f" = {', '.join(map(number, data.flat))}" if data.size <= _VALUES_SHOWN else ""
            yield "constant", f"{names[tensor]}: {tensor.info}{values}"
    for node in shown:
        arguments = ", ".join([*(names[each] for each in node.inputs), *_settings_made(node.descriptor)])
        results, infos = (", ".join(map(str, each)) for each in (map(names.get, node.outputs), node.info.output_infos))
        yield "layer", f"{results} = {node.descriptor.layer_type}({arguments}): {infos}"
    if len(shown) < len(graph.nodes):
        yield "...", f"and {len(graph.nodes) - len(shown)} more layers"
    for index, (name, tensor) in enumerate(graph.outputs.items()):
        yield f"output {index}", name if names[tensor] == name else f"{name} = {names[tensor]}"


def _settings_made(descriptor: Descriptor) -> Iterator[str]:
    """Those that differ from their defaults, and the choice of function."""
    for field in fields(descriptor):
        if (value := getattr(descriptor, field.name)) != field.default or isinstance(value, Operation):
            yield f"{field.name}={np.float32(value) if isinstance(value, float) else value!s}"


def describe_case(case: Case, conventions: Conventions) -> list[str]:
    rows = [("case", case.name), *(_graph_rows(case.graph) if case._is_graph else _layer_rows(case))]
    if (in_force := conventions.in_force(case.descriptor, case.info)) != Conventions():
        rows.append(("declared", repr(in_force)))
    return indented(table(rows))


def describe_mismatch(output: int, comparison: Comparison) -> list[str]:
    actual, expected, accepted = comparison.actual, comparison.expected.value, comparison.expected.accepted
    nan_passes = np.broadcast_to(accepted.nan_passes, actual.shape)
    rows = []
    for index in comparison.worst(WORST_SHOWN):
        low, high = number(accepted.low[index]), number(accepted.high[index])
        span = low if low == high else f"{low} to {high}"
        span += " or nan" if nan_passes[index] and low != "nan" else ""
        bits = hexadecimal(actual[index]), hexadecimal(expected[index])
        rows.append((str(list(index)), number(actual[index]), number(expected[index]), span, *bits))
    headers = ("index", "actual", "expected", "accepted", "actual bits", "expected bits")
    title = f"output {output}: {comparison.wrong_count} of {actual.size} wrong; the worst:"
    return indented([title, *indented(table(rows, headers))])

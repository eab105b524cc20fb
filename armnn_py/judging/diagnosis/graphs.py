"""What a wrong graph shows: whether its layers are right alone, and to which other graph its output is the answer."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.judging.case import Case
from armnn_py.judging.diagnosis.evidence import DESCRIBES, EXPLAINS, FITS, LOCATES, Evidence, Finding
from armnn_py.judging.diagnosis.hints import Hints
from armnn_py.judging.graph_names import kind_of
from armnn_py.judging.measures import work
from armnn_py.judging.subgraphs import Parts, rewired
from armnn_py.layers.cast import CASTS
from armnn_py.reference import evaluate
from armnn_py.reference.rounding import to_float64

_MOST_LAYERS = 40
_MOST_WORK = 2**24  # each lookalike is a run of the reference
_MOST_LOOKALIKES = 80
_MOST_SHOWN = 2
_Lookalikes = Iterator[tuple[str, str, Graph]]
"""The cause, the same with the steps' names, and the other graph."""


def of_graph(evidence: Evidence) -> Iterator[Finding]:
    parts = Parts(evidence.case, evidence.conventions)
    wrong = [name for name, each in zip(parts.graph.outputs, evidence.comparisons, strict=True) if each.wrong_count]
    if len(wrong) < (count := len(parts.graph.outputs)):
        detail = f"of the {count} outputs, only {', '.join(wrong)} {'is' if len(wrong) == 1 else 'are'} wrong"
        yield Finding("only some of the outputs are wrong", DESCRIBES, detail)
    trials = min(_MOST_WORK // max(work(evidence.case.descriptor, evidence.case.info), 1), _MOST_LOOKALIKES)
    if not trials or len(parts.graph.nodes) > _MOST_LAYERS:
        return
    yield from (alone := list(_each_alone(evidence, parts)))
    if all(each.weight < LOCATES for each in alone):
        found = (
            Finding(cause, EXPLAINS, detail)
            for cause, detail, other in islice(_lookalikes(parts), trials)
            if _answers(evidence, other)
        )
        yield from islice(found, _MOST_SHOWN)


def _each_alone(evidence: Evidence, parts: Parts) -> Iterator[Finding]:
    if evidence.run is None:
        return
    all_ran = True
    for node in parts.graph.nodes:
        try:
            result = evidence.run(parts.alone(node))
        except Exception:  # that is for the layer's own cases to report
            all_ran = False
            continue
        all_ran &= result.supported
        if result.supported and not result.passed:
            kind = kind_of(node.descriptor)
            yield Finding(f"its {kind} is wrong alone too", LOCATES, f"{_title(parts, node)} is wrong alone too")
            # With the layer's own causes, by which the summary joins the graph to that layer's failures.
            for each in result.findings[:_MOST_SHOWN]:
                if each.weight > FITS:
                    yield each._replace(detail=f"{_title(parts, node)}: {each.text}")
            return
    if all_ran:
        yield Finding("each layer is right alone", DESCRIBES)


def _answers(evidence: Evidence, other: Graph) -> bool:
    """Whether all the outputs are right for the other graph, which rejects the right ones."""
    with suppress(InvalidArgumentError):
        case = Case.of_graph("other", other, evidence.case.inputs[: len(other.inputs)])
        case.descriptor.validate(case.info)
        assert not callable(case.data)
        found = evaluate(case.descriptor, case.data, case.info, evidence.conventions)
        shown, comparison = found[evidence.output], evidence.comparison
        return bool(
            _is_nearer(evidence, shown.value)  # which spares most of the ranges
            and all(each.accepted.contains(given).all() for each, given in zip(found, evidence.outputs, strict=True))
            and not shown.accepted.contains(comparison.expected.value).all()
        )
    return False


def _is_nearer(evidence: Evidence, value: Array) -> bool:
    comparison = evidence.comparison
    arrays = comparison.actual, comparison.expected.value, value
    actual, expected, other = (to_float64(each[comparison.wrong]) for each in arrays)
    is_same = (other == actual) | (np.isnan(other) & np.isnan(actual))
    return bool((is_same | (np.abs(other - actual) < np.abs(expected - actual) / 2)).mean() > 0.5)


def _title(parts: Parts, node: Node) -> str:
    """By its result, as the failure's list of layers shows it."""
    return f"{kind_of(node.descriptor)} {parts.names[node.outputs[0]]!r}"


def _lookalikes(parts: Parts) -> _Lookalikes:
    """The commonest mistakes come first."""
    for mistakes in (_dropped, _other_operands, _overwritten, _other_settings):
        for node in parts.graph.nodes:
            yield from mistakes(parts, node)


def _with_node(graph: Graph, node: Node, other: Node) -> Graph:
    return replace(graph, nodes=tuple(other if each is node else each for each in graph.nodes))


def _with_tensor(graph: Graph, tensor: Tensor, other: Tensor, after: Node) -> Graph:
    """From that node on, the other tensor stands in for the one."""
    start = graph.nodes.index(after) + 1
    nodes = (*graph.nodes[:start], *(rewired(each, {tensor: other}) for each in graph.nodes[start:]))
    return Graph(graph.inputs, {name: other if each is tensor else each for name, each in graph.outputs.items()}, nodes)


def _dropped(parts: Parts, node: Node) -> _Lookalikes:
    result, kind = node.outputs[0], kind_of(node.descriptor)
    for source in dict.fromkeys(node.inputs):
        if source.info == result.info and source.data is None:
            other = _with_tensor(parts.graph, result, source, node)
            yield f"matches the graph without its {kind}", f"matches the graph without {_title(parts, node)}", other
    first = next((each for each in parts.graph.nodes if each.outputs == node.inputs), None)
    is_conversion = isinstance(node.descriptor, CASTS) or kind in ("Quantize", "Dequantize")
    if first and is_conversion and (source := first.inputs[0]).info == result.info:
        cause = f"matches the graph without its {kind_of(first.descriptor)} and {kind}"
        detail = f"matches the graph without {_title(parts, first)} and {_title(parts, node)}"
        yield cause, detail, _with_tensor(parts.graph, result, source, node)


def _changed(parts: Parts, node: Node, change: str, other: Node, cause: str = "") -> tuple[str, str, Graph]:
    """`change` has a place for the layer. `cause` is for one whose figures differ from case to case."""
    cause, detail = cause or change.format(f"its {kind_of(node.descriptor)}"), change.format(_title(parts, node))
    return f"matches the graph with {cause}", f"matches the graph with {detail}", _with_node(parts.graph, node, other)


def _other_operands(parts: Parts, node: Node) -> _Lookalikes:
    if len(node.inputs) == 2 and kind_of(node.descriptor) not in ("Add", "Mul"):
        yield _changed(parts, node, "the operands of {} swapped", replace(node, inputs=node.inputs[::-1]))
    if not node.descriptor._is_elementwise:
        return
    target = node.outputs[0].shape
    for tensor in node.inputs:
        if tensor.data is None or tensor.info.scales:
            continue
        if kind_of(node.descriptor) == "Power" and tensor is node.inputs[1]:
            two = Tensor(tensor.info, np.full_like(tensor.data, 2))
            yield _changed(parts, node, "an exponent of 2 in {}", rewired(node, {tensor: two}))
        padded = tensor.data.reshape((1,) * (len(target) - len(tensor.shape)) + tensor.shape)
        for one, other in combinations(range(len(target)), 2):
            if target[one] == target[other] and padded.shape[one] != padded.shape[other]:
                data, axis = padded.swapaxes(one, other).copy(), one if padded.shape[one] == 1 else other
                turned = rewired(node, {tensor: Tensor(replace(tensor.info, shape=data.shape), data)})
                change = f"the constant of {{}} along axis {axis}"
                yield _changed(parts, node, change, turned, "a constant along another axis")


def _overwritten(parts: Parts, node: Node) -> _Lookalikes:
    """A memory plan gave the node's result the buffer of a tensor that was still needed."""
    graph, result = parts.graph, node.outputs[0]
    index = graph.nodes.index(node)
    later = {*graph.outputs.values(), *(each for other in graph.nodes[index + 1 :] for each in other.inputs)}
    for tensor in [*graph.inputs.values(), *(each for other in graph.nodes[:index] for each in other.outputs)]:
        if tensor in later and tensor.info == result.info:
            what = f"{_title(parts, node)} overwrites {parts.names[tensor]}"
            detail = f"matches the graph in which {what}, which is still needed"
            yield "a layer overwrites a tensor that is still needed", detail, _with_tensor(graph, tensor, result, node)


def _other_settings(parts: Parts, node: Node) -> _Lookalikes:
    hints = Hints(Case(node.name, node.descriptor, node.info, ()))
    for name, value in hints.other_settings():
        if name not in ("function", "operation"):  # there are many, and they would use up the trials
            for setting, case in hints.with_settings(f"{name}={value}", **{name: value}):
                yield _changed(parts, node, f"{setting} in {{}}", replace(node, descriptor=case.descriptor))
    rank = len(node.inputs[0].shape)
    for name in ("axis", "v_axis"):
        if isinstance(axes := getattr(node.descriptor, name, None), tuple) and len(axes) == 1:
            for axis in sorted(set(range(rank)) - {axes[0]}):
                other = replace(node, descriptor=replace(node.descriptor, **{name: (axis,)}))
                yield _changed(parts, node, f"{{}} along axis {axis}", other, "a reduction along another axis")

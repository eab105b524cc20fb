"""Graphs in case files and exports."""

import json
from dataclasses import replace

import numpy as np
import pytest
from toy_graphs import ADD, NEGATE, X, case_of, padded

import armnn_py as ann
from armnn_py.files.export import export_cases
from armnn_py.files.graph_entries import MOST_STEPS
from armnn_py.files.verification import with_frozen_ranges

PAIR = {"shape": [2], "data_type": "Float32"}


def by_hand():
    return {
        "name": "by hand",
        "layer": "graph",
        "inputs": [{"name": "x", **PAIR, "data": [1, -2]}],
        "constants": [{"name": "bias", **PAIR, "data": [3, 1]}],
        "steps": [
            {"layer": "Addition", "inputs": ["x", "bias"], "outputs": ["sum"]},
            {"layer": "Activation", "descriptor": {"function": "ReLu"}, "inputs": ["sum"], "outputs": ["y"]},
        ],
        "outputs": [{"name": "y", "data": [4, 0]}, "sum"],
    }


def loaded(folder, entry):
    (folder / "graph.json").write_text(json.dumps({"format": 1, "cases": [entry]}))
    return ann.load_cases(folder / "graph.json")[0]


def test_a_graph_loads_again_as_it_was(tmp_path):
    graph = case_of([("c0", NEGATE, "x"), ("y", ADD, "c0", X)]).graph  # with a step named like a constant
    result, constant = graph.outputs["y"], graph.nodes[1].inputs[1]
    odd = replace(graph, outputs={"x": result, "again": result, "given": graph.inputs["x"], "constant": constant})
    cases = [padded(2, 2), ann.Case.of_graph("odd", odd, [X])]
    ann.save_cases(tmp_path / "graphs.json", cases)
    for case, again in zip(cases, ann.load_cases(tmp_path / "graphs.json"), strict=True):
        assert (again.descriptor, again.info) == (case.descriptor, case.info)
        assert all(map(np.array_equal, again.inputs, case.inputs))


def test_a_graph_is_short_to_write_by_hand(tmp_path):
    case = loaded(tmp_path, by_hand())
    assert [node.name for node in case.graph.nodes] == ["sum", "y"]
    assert [each.value.tolist() for each in case.expectations(ann.Conventions())] == [[4, 0], [4, -1]]
    assert (case.outputs[0].tolist(), case.outputs[1]) == ([4, 0], None)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("steps 0 inputs", ["x", "y"], r"steps\[0\]: inputs: unknown tensor 'y'"),
        ("steps 0 inputs", [0, 1], r"steps\[0\]: inputs\[0\] should be a valid string"),
        ("steps 0 inputs", [], r"steps\[0\]: AdditionDescriptor: inputs must number 2"),
        ("steps 0 layer", "Graph", r"steps\[0\]: layer: graphs do not nest"),
        ("steps 0 outputs", ["x"], r"steps\[0\]: outputs\[0\]: name is 'x', which an earlier tensor has"),
        ("steps 0 outputs", [], r"steps\[0\]: .*outputs must number 1"),
        ("steps 0 outputs", [{"name": "sum", **PAIR, "shape": [3]}], r"steps\[0\]: .*shape must be \[2\]"),
        ("steps 0 outputs", [{"name": "sum", **PAIR, "shape": [2**29]}], r"steps\[0\]: outputs\[0\]: .*the limit"),
        ("steps 0 outputs", [{"name": "sum", **PAIR, "data": [1, 2]}], r"outputs\[0\] has values"),
        ("steps 1 descriptor", {"funktion": 1}, r"steps\[1\]: descriptor: unknown field 'funktion'"),
        ("steps 1", {"layer": "Cast", "inputs": ["sum"], "outputs": ["y"]}, r"steps\[1\]: .*needs a data_type"),
        ("steps 1 name", "sum", "two steps have the same name"),
        ("steps", [0] * (MOST_STEPS + 1), "steps has 10001 entries; the limit is 10000"),
        ("constants 0", {"name": "bias", **PAIR}, r"constants\[0\]: needs either data"),
        ("inputs 0", PAIR, r"inputs\[0\]: name is missing"),
        ("layer", "Grpah", "layer must be Graph if there are steps"),
        ("outputs", [], "has no output"),
        ("outputs 1", "total", r"outputs\[1\]: unknown tensor 'total'"),
        ("outputs 0 shape", [1, 2], r"outputs\[0\] is Float32\[1, 2\], but its tensor is Float32\[2\]"),
        ("conventions", {"where": [{"layers": 3}]}, r"conventions: where\[0\]: layers should be a valid list"),
    ],
)
def test_a_slip_is_refused_with_its_place(tmp_path, place, value, message):
    part = entry = by_hand()
    *path, last = (int(each) if each.isdigit() else each for each in place.split())
    for key in path:
        part = part[key]
    part[last] = value
    with pytest.raises(ann.InvalidArgumentError, match=message):
        loaded(tmp_path, entry)


def test_an_export_keeps_conventions_that_differ_from_step_to_step(tmp_path):
    declared = ann.Conventions().where(layers=["Addition"], data_types=["Float32"], flush_subnormals=True)
    export_cases(tmp_path, [padded(1, 1)], declared, inline_limit=0)
    frozen = with_frozen_ranges(*ann.load_cases(tmp_path / "toy.json"))
    assert frozen.conventions == declared
    assert frozen.holds_for(declared.where(layers=["Softmax"], approximate_activations=True))
    assert not frozen.holds_for(ann.Conventions())

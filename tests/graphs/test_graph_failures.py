"""What is said of a graph that fails, alone and in a run."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support import command
from toy_graphs import ADD, MULTIPLY, NEGATE, RELU, SUBTRACT, LosesRelu, X, case_of, padded

import armnn_py as ann
from armnn_py.judging.record import Record
from armnn_py.reports.grouping import group_failures
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.wrong.graph_memory import InPlaceDespiteLaterReader

ROW = ann.Tensor(ann.TensorInfo((3,), "Float32"), X[0])


def changing(change):
    """A backend that is right in each layer, and changes the last node of a graph."""

    class Changing(Float32Backend):
        def compile_graph(self, graph):
            return super().compile_graph(replace(graph, nodes=(*graph.nodes[:-1], change(graph.nodes[-1]))))

    return Changing()


def as_column(node):
    column = ann.Tensor(ann.TensorInfo((3, 1), "Float32"), ROW.data.reshape(3, 1))
    return replace(node, inputs=(node.inputs[0], column))


def with_last(case, **changes):
    graph = case.graph
    last = graph.nodes[-1]
    changes["inputs"] = (last.inputs[0], *changes["inputs"])
    return ann.Case.of_graph("toy", replace(graph, nodes=(*graph.nodes[:-1], replace(last, **changes))), [X])


@pytest.mark.parametrize(
    ("backend", "case", "diagnosis"),
    [
        (LosesRelu(), padded(1, 1), "matches the graph without ReLu 'b0'"),
        (
            changing(lambda node: replace(node, inputs=node.inputs[::-1])),
            case_of([("minus", NEGATE, "x"), ("y", SUBTRACT, "minus", X.T)]),
            "matches the graph with the operands of Sub 'y' swapped",
        ),
        (
            changing(as_column),
            with_last(case_of([("minus", NEGATE, "x"), ("y", ADD, "minus", X)]), inputs=[ROW]),
            "matches the graph with the constant of Add 'y' along axis 0",
        ),
        (
            changing(lambda node: replace(node, descriptor=ann.SoftmaxDescriptor(axis=1))),
            case_of([("minus", NEGATE, "x"), ("y", ann.SoftmaxDescriptor(axis=0), "minus")]),
            "matches the graph with axis=1 in Softmax 'y'",
        ),
        (
            InPlaceDespiteLaterReader(),
            case_of([("minus", NEGATE, "x"), ("twice", ADD, "minus", X.T), ("y", MULTIPLY, "twice", "minus")]),
            "matches the graph in which Add 'twice' overwrites minus, which is still needed",
        ),
        (
            LosesRelu(),
            case_of([("less", SUBTRACT, "x", X.T), ("y", RELU, "less"), ("z", RELU, "x")], ["y", "z"]),
            "of the 2 outputs, only y is wrong",
        ),
    ],
)
def test_a_wrong_rewrite_is_named(backend, case, diagnosis):
    message = ann.run_case(backend, case).message
    assert f"diagnosis: {diagnosis}\n" in f"{message}\n"
    assert "diagnosis: each layer is right alone" in message


def test_a_layer_that_is_wrong_alone_is_blamed_and_no_convention_is_advised():
    class SwapsOperands(Float32Backend):
        def run(self, descriptor, inputs, info):
            return super().run(descriptor, inputs[::-1], info)

    result = ann.run_case(SwapsOperands(), padded(1, 1))
    assert [each.text for each in result.findings[:2]] == [
        "Sub 'less': swaps its two inputs",
        "Sub 'less' is wrong alone too",
    ]
    assert "right alone" not in result.message
    assert result._fits == []


def test_the_summary_finds_the_pair_of_layers_that_the_failures_share():
    records = []
    for index in range(8):
        for first, second in (SUBTRACT, RELU), (ADD, RELU), (SUBTRACT, NEGATE):
            steps = [("a", first, "x", X.T + index), ("b", second, "a"), ("c", SUBTRACT, "b", X), ("d", RELU, "x")]
            case = case_of([*steps, ("e", ADD, "c", "d")][: 2 + 3 * (index % 2)], name=f"toy-{len(records)}")
            records.append(record := Record("LosesRelu", "Graph", case.name))
            record.fill(ann.run_case(LosesRelu(), case))
    (group,) = group_failures(records)
    assert (group.rules[0].conditions, len(group.records)) == (["ReLu after Sub"], 8)


def test_graphs_go_through_an_export_and_into_the_reports(tmp_path):
    ann.save_cases(tmp_path / "graphs.json", [case := padded(1, 1)])
    assert command(tmp_path, "export", "frozen", "graphs.json", "--inline-limit=0").returncode == 0
    (tmp_path / "results").mkdir()
    for backend, status in (Float32Backend(), 0), (LosesRelu(), 1):
        np.save(tmp_path / "results/toy.output0.npy", ann.run_graph(backend, case.graph, [X])[0])
        done = command(tmp_path, "verify", "frozen", "results", "--report=report.json", "--report=report.html")
        assert done.returncode == status, done.stdout + done.stderr
    report = json.loads((tmp_path / "report.json").read_text())["backends"]["Board"]
    assert report["cases"] == {"Graph": {"toy": "mismatch"}}
    assert report["failures"][0]["cause"] == "matches the graph without its ReLu"
    assert "less = Subtraction(a0, c0)" in (tmp_path / "report.html").read_text()

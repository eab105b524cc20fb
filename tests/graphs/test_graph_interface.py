"""Graph, run_graph and compile_graph, and a graph as a case."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT

import armnn_py as ann
from armnn_py.backends.registry import find_backend
from armnn_py.executing.isolation import IsolatedFactory
from armnn_py.specimens.float32 import Float32Backend

INFO = ann.TensorInfo((4,), "Float32")
X = np.float32([1, -2, 3, 4])


def doubled_and_added(descriptor=None):
    """`x * 2 + x`"""
    x, two, doubled, y = ann.Tensor(INFO), ann.Tensor(INFO, np.full(4, 2, np.float32)), *map(ann.Tensor, [INFO] * 2)
    first = ann.Node("double", ann.MultiplicationDescriptor(), (x, two), (doubled,))
    return ann.Graph(
        {"x": x}, {"y": y}, (first, ann.Node("add", descriptor or ann.AdditionDescriptor(), (doubled, x), (y,)))
    )


def compiling(function):
    return type("Compiling", (Float32Backend,), {"compile_graph": lambda self, graph: function})()


def test_by_default_a_graph_is_a_chain_of_workloads():
    for factory in Float32Backend(), IsolatedFactory(find_backend("CpuRef")):
        for inputs in [X], {"x": X}:
            assert ann.run_graph(factory, doubled_and_added(), inputs)[0].tolist() == (3 * X).tolist()


def test_a_model_is_a_graph_that_knows_its_file():
    graph = ann.load_model(str(path := ROOT / "examples/tiny.tflite"))
    inputs = [np.ones(each.info.shape, each.info.data_type.dtype) for each in graph.inputs.values()]
    outputs = ann.run_graph(ann.create_factory("CpuRef"), graph, inputs)
    assert (graph.file, [each.shape for each in outputs]) == (path, [each.shape for each in graph.outputs.values()])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"z": X}, r"inputs are \['x'\]"),
        ([X, X], "has 1 inputs, not 2"),
        ([X[1:]], "has shape"),
        ([X.astype(float)], "float64"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(inputs, message):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        ann.run_graph(Float32Backend(), doubled_and_added(), inputs)


def test_a_graph_that_cannot_run_is_refused():
    graph = doubled_and_added()
    for broken, message in (
        (replace(graph, nodes=graph.nodes[::-1]), "no tensor . among"),
        (replace(graph, nodes=graph.nodes[1:]), "neither an input"),
        (doubled_and_added(ann.FloorDescriptor()), "step 'add'.*inputs must number 1"),
    ):
        with pytest.raises(ann.InvalidArgumentError, match=message):
            ann.run_graph(Float32Backend(), broken, [X])


def test_a_case_keeps_its_graph():
    case = pickle.loads(pickle.dumps(ann.Case.of_graph("mine", doubled_and_added(), [X])))
    assert [node.name for node in case.graph.nodes] == ["double", "add"]
    assert ann.run_graph(Float32Backend(), case.graph, [X])[0].tolist() == (3 * X).tolist()


def test_what_compile_graph_returns_is_judged():
    case, kept = ann.Case.of_graph("mine", doubled_and_added(), [X]), []

    def keeps_its_first_result(inputs):
        kept.append(inputs[0] * 3)
        return kept[:1]

    assert ann.run_case(compiling(lambda inputs: [inputs[0] * 3]), case).passed
    assert not ann.run_case(compiling(lambda inputs: [inputs[0] * 4]), case).passed
    assert not ann.run_case(compiling(keeps_its_first_result), case).passed
    assert "changed input 0" in ann.run_case(compiling(lambda x: [np.multiply(x[0], 3, x[0])]), case).headline


def test_a_graph_with_a_later_form_is_offered_only_with_its_feature():
    class Old(Float32Backend):
        features = ()

        def compile_graph(self, graph):
            raise AssertionError

    graph = doubled_and_added(ann.AdditionDescriptor(clamp_min=0))
    assert "FusedClamp" in ann.run_case(Old(), ann.Case.of_graph("mine", graph, [X])).headline
    with pytest.raises(ann.UnsupportedLayerError, match="FusedClamp"):
        ann.run_graph(Old(), graph, [X])

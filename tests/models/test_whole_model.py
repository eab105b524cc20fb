"""`backend-test`'s verdict on a whole model, and its search for the subgraph at fault."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, command, write_backend

import armnn_py as ann
from armnn_py.core.graph import constant
from armnn_py.models.culprit import find_culprit
from armnn_py.models.graph import GraphBuilder
from armnn_py.models.inputs import find_inputs
from armnn_py.models.whole_model import WholeModelJudge
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.right.operands import (
    TensorFloatOperands,
    ThreeTruncatedBf16Products,
    TruncatedTensorFloatOperands,
    TruncatingAccumulator,
)
from armnn_py.specimens.right.sums import ReversedSum

TINY = ROOT / "examples/tiny.tflite"
WIDTH = 16
TANH = ann.ActivationDescriptor(function="TanH", a=1.0, b=1.0)
ABS = ann.ActivationDescriptor(function="Abs")
FOLDS_WRONGLY = """
def compile_graph(self, graph):
    run, names = super().compile_graph(graph), {node.name for node in graph.nodes}
    return lambda inputs: [each * (1.01 if {"branch", "residual"} <= names else 1) for each in run(inputs)]
"""


def network(depth=20, data_type="Float32", special=None, head=None, activation=TANH):
    """Too deep for a carried range. At the depth `special`, Abs stands in for TanH."""
    builder, random = GraphBuilder(), np.random.default_rng(0)
    info = ann.TensorInfo((), data_type, **({"scale": 1 / 50} if data_type == "QAsymmS8" else {}))
    (x,) = builder.add_inputs({"x": ((8, WIDTH), info)}).values()
    for level in range(depth):
        weights = random.normal(0, 1.1 / WIDTH**0.5, (WIDTH, WIDTH))
        if info.data_type.is_quantized:
            weights = constant(np.rint(weights * 97).astype(np.int8), ann.TensorInfo(weights.shape, data_type, 1 / 97))
        else:
            weights = constant(weights.astype(info.data_type.dtype))
        x = builder.add(f"product{level}", ann.FullyConnectedDescriptor(), x, weights)
        x = builder.add(f"activation{level}", ABS if level == special else activation, x)
    return builder.finish({"y": head(builder, x) if head else x})


def classes(builder, x):
    descriptor = ann.ArgMinMaxDescriptor(function="Max", axis=1)
    return builder.add("classes", descriptor, x, like=ann.TensorInfo((), "Signed32"))


def judged(factory, graph, **settings):
    return WholeModelJudge(factory, **settings).judge(graph, find_inputs(graph)[0])


def culprit_of(factory, graph, folder, **settings):
    judge, (inputs, _) = WholeModelJudge(factory, **settings), find_inputs(graph)
    whole = judge.judge(graph, inputs)
    assert whole.faults
    return find_culprit(judge, graph, inputs, whole, folder, [])


class Spoils(Float32Backend):
    def __init__(self, spoil):
        self.spoil = spoil

    def compile_graph(self, graph):
        run = super().compile_graph(graph)
        return lambda inputs: list(map(self.spoil, run(inputs)))


class LosesFusedAbs(Float32Backend):
    """Only between two products, and like real optimisers, not if it would have to show what it has fused away."""

    def compile_graph(self, graph):
        nodes = list(graph.nodes)
        for index, (before, node, after) in enumerate(zip(nodes, nodes[1:], nodes[2:], strict=False), 1):
            is_joined = node.inputs == before.outputs and after.inputs[:1] == node.outputs
            if (
                node.descriptor == ABS
                and is_joined
                and {*node.inputs, *node.outputs}.isdisjoint(graph.outputs.values())
            ):
                nodes[index] = self.fused(node)
        return super().compile_graph(replace(graph, nodes=tuple(nodes)))

    def fused(self, node):
        return replace(node, descriptor=ann.ActivationDescriptor(function="ReLu"))


class SkipsRounding(Float32Backend):
    def compile_graph(self, graph):
        def run(inputs):
            builder = GraphBuilder()
            wide = {tensor: constant(np.float32(x)) for tensor, x in zip(graph.inputs.values(), inputs, strict=True)}
            for node in graph.nodes:
                sources = (wide.get(each) or constant(np.float32(each.data)) for each in node.inputs)
                wide[node.outputs[0]] = builder.add(node.name, node.descriptor, *sources)
            return [wide[each].data.astype(each.info.data_type.dtype) for each in graph.outputs.values()]

        return run


@pytest.mark.parametrize(
    ("backend", "data_type"),
    [
        *((each, "Float32") for each in (ReversedSum, TensorFloatOperands, TruncatedTensorFloatOperands)),
        *((SkipsRounding, each) for each in ("Float16", "BFloat16")),
        (Float32Backend, "QAsymmS8"),
    ],
)
def test_a_correct_backend_passes_a_deep_model(backend, data_type):
    whole = judged(backend(), network(data_type=data_type))
    assert (whole.faults, whole.outputs[0].rule) == ([], "evaluations")


@pytest.mark.parametrize("backend", [TruncatedTensorFloatOperands, ThreeTruncatedBf16Products, TruncatingAccumulator])
def test_errors_that_all_go_toward_zero_pass_although_no_mean_evens_them_out(backend):
    def head(builder, x):
        for _ in range(32):  # too many for a carried range
            x = builder.add("sizes", ABS, x)
        for level in range(4):
            weights = np.random.default_rng(level).uniform(0, 1, (x.shape[1], 64)).astype(np.float32)
            x = builder.add("positive", ann.FullyConnectedDescriptor(), x, constant(weights))
        return builder.add("mean", ann.MeanDescriptor(axis=(1,)), x)

    whole = judged(backend(), network(0, head=head))
    assert (whole.faults, whole.outputs[0].rule) == ([], "evaluations")


def test_a_precision_that_was_not_declared_fails():
    factory = TensorFloatOperands()
    factory.conventions = ann.Conventions()
    assert "'y' drifts by" in judged(factory, network()).faults[0]


@pytest.mark.parametrize(("data_type", "factor"), [("Float32", 1.0002), ("Float16", 1.1), ("QAsymmS8", -1)])
def test_a_small_fault_fails_a_deep_model(data_type, factor):
    assert judged(Spoils(lambda y: (y * factor).astype(y.dtype)), network(data_type=data_type)).faults


@pytest.mark.parametrize("depth", [1, 20])
def test_one_nan_fails(depth):
    assert judged(Spoils(lambda y: np.where(y == y.max(), np.nan, y)), network(depth)).faults


def test_the_root_of_what_is_zero_but_for_rounding_may_or_may_not_be_nan():
    def head(builder, x):
        mean = ann.MeanDescriptor(axis=(1,), keep_dims=True)
        centred = builder.add("centred", ann.SubtractionDescriptor(), x, builder.add("mean", mean, x))
        zero = builder.add("zero", mean, centred)
        return builder.add("root", ann.ElementwiseUnaryDescriptor(operation="Sqrt"), zero)

    whole = judged(Spoils(lambda y: np.where(np.isnan(y), 0, np.nan).astype(y.dtype)), network(head=head))
    assert (whole.faults, "of its 8 elements may or may not be numbers" in whole.caveats[0]) == ([], True)


def test_a_small_model_is_held_to_its_carried_range():
    (output,) = judged(Float32Backend(), network(1)).outputs
    assert (output.rule, output.is_right) == ("range", True)


def test_integer_rules_leave_no_room():
    graph, factory = (
        network(data_type="QAsymmS8", activation=ann.ActivationDescriptor(function="ReLu")),
        ann.create_factory("CpuRef"),
    )
    factory.conventions = ann.Conventions(integer_rules="TFLite")
    (output,) = judged(factory, graph).outputs
    assert (output.rule, output.distance, output.allowed) == ("evaluations", 0, 0)


def test_an_index_may_change_only_in_a_close_contest():
    def tied(builder, x):
        """Two columns that are equal but for rounding."""
        column = builder.add("mean", ann.MeanDescriptor(axis=(1,), keep_dims=True), x)
        pair = builder.add("pair", ann.MultiplicationDescriptor(), column, constant(np.float32([3, 7])))
        return classes(builder, builder.add("back", ann.DivisionDescriptor(), pair, constant(np.float32([3, 7]))))

    def one_changed(indices):
        return indices ^ (np.arange(len(indices)) == 0)

    assert not judged(ReversedSum(), network(head=classes)).faults
    assert judged(Spoils(one_changed), network(head=classes)).faults == ["1 of 8 elements of 'y' differ, and 0 may"]
    close = judged(Spoils(one_changed), network(head=tied))
    assert not close.faults
    assert "The verdict on output 'y' says little" in close.caveats[0]


def test_a_second_run_must_be_right_too():
    factors = iter([1, 2])
    assert judged(Spoils(lambda y: y * next(factors)), network(2)).faults[0].endswith("the first run was right")


@pytest.mark.parametrize("level", [0, 9, 18])
def test_the_search_ends_at_the_fused_layers(level, tmp_path):
    culprit = culprit_of(LosesFusedAbs(), network(special=level), tmp_path)
    assert culprit.layers == [f"product{level}", f"activation{level}", f"product{level + 1}"]
    (case,) = ann.load_cases(culprit.files[0])
    assert [ann.run_case(each(), case).passed for each in (LosesFusedAbs, Float32Backend)] == [False, True]


def test_the_search_finds_what_does_not_compile(tmp_path):
    class Raises(LosesFusedAbs):
        def fused(self, node):
            raise RuntimeError("no such kernel")

    culprit = culprit_of(Raises(), network(4, special=1), tmp_path)
    assert (culprit.layers, "no such kernel" in culprit.lines[0]) == (["product1", "activation1", "product2"], True)


def test_layers_beside_those_on_cpuref_are_still_fused(tmp_path):
    class LacksTanh(LosesFusedAbs):
        def is_layer_supported(self, descriptor, info):
            return descriptor != TANH

    settings = {"lacked": {f"activation{level}" for level in (0, 2, 3)}, "cpu_fallback": True}
    whole = judged(LacksTanh(), network(3, special=0), lacked={"activation1", "activation2"})
    assert (whole.lacks_layers, "--cpu-fallback" in whole.error) == (True, True)
    whole = judged(LacksTanh(), network(1), **settings)
    assert (whole.faults, whole.on_cpu, whole.declined) == ([], ["activation0"], "")
    culprit = culprit_of(LacksTanh(), network(4, special=1), tmp_path, **settings)
    assert culprit.layers == ["product1", "activation1", "product2"]


def test_it_says_if_only_the_file_fails(tmp_path):
    class MisreadsFiles(Float32Backend):
        def compile_graph(self, graph):
            return (Spoils(np.negative) if graph.file else super()).compile_graph(graph)

    culprit = culprit_of(MisreadsFiles(), replace(network(2), file=Path("model.onnx")), tmp_path)
    assert (culprit.lines[0].startswith("Only the file itself fails"), culprit.as_json()) == (True, None)


def test_it_says_if_the_backend_declines_the_whole():
    class Declines(Float32Backend):
        def compile_graph(self, graph):
            raise ann.UnsupportedLayerError("too many layers")

    whole = judged(Declines(), network(2))
    assert (whole.faults, whole.caveats[0].endswith("layer by layer: too many layers")) == ([], True)


def test_a_tolerance_may_add_up_over_the_layers_but_excuses_no_fusion():
    class Lossy(LosesFusedAbs):
        def run(self, descriptor, inputs, info):
            return [each * 1.009 for each in super().run(descriptor, inputs, info)]

    assert not judged(Lossy(), network(4), tolerance=0.01).faults
    assert judged(Lossy(), network(4, special=1), tolerance=0.01).faults


def test_a_backend_may_take_only_whole_graphs(tmp_path):
    body = """
    def is_layer_supported(self, descriptor, info):
        return False

    def compile_graph(self, graph):
        return Float32Backend().compile_graph(graph)
    """
    write_backend(tmp_path, body)
    done = command(tmp_path, "backend-test", TINY, "mine.py:Mine")
    assert (done.returncode, "Only as part of the whole model did the backend take 9" in done.stdout) == (0, True)


def test_the_command_fails_names_the_subgraph_and_saves_it(tmp_path):
    write_backend(tmp_path, FOLDS_WRONGLY)
    done = command(tmp_path, "backend-test", TINY, "mine.py:Mine", "--report=r.json")
    assert done.returncode == 1
    assert "Right: 8 of 8 layers.\nWrote r.json.\nThe whole model is wrong: " in done.stdout
    assert "\n  branch (DepthwiseConvolution2d)\n  residual (ElementwiseBinary)\n  saved: " in done.stdout
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["succeeded"], report["whole_model"]["right"]) == (False, False)
    assert report["whole_model"]["subgraph"]["layers"] == ["branch", "residual"]
    assert command(tmp_path, *shlex.split(done.stdout.partition("repeat: armnn-py ")[2])).returncode == 1

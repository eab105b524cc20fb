"""A model's layers merge into the later forms that a backend takes, and give the same outputs."""

import numpy as np
import pytest
from support import ROOT, command, write_backend

import armnn_py as ann
from armnn_py.core.graph import constant
from armnn_py.models.executor import Executor
from armnn_py.models.forms import in_later_forms
from armnn_py.models.graph import GraphBuilder
from armnn_py.models.importers.lowering import Lowering
from armnn_py.specimens.float32 import Float32Backend

SPLIT = ["Splitter", "Convolution2d", "Convolution2d", "Concat"]
TINY = ROOT / "examples/tiny.tflite"


def model():
    """Two groups of two channels, ReLU6, and then the channels that the second input lists."""
    builder = GraphBuilder()
    declared = {"x": ((1, 4, 1, 1), ann.TensorInfo((), "Float32")), "at": ((2,), ann.TensorInfo((), "Signed64"))}
    x, at = builder.add_inputs(declared).values()
    weights, op = (
        constant(np.float32([[1, 1], [1, -1], [1, 1], [-1, 1]]).reshape(4, 2, 1, 1)),
        Lowering(builder, "conv"),
    )
    y = op.fused_clamp(op.in_groups(ann.Convolution2dDescriptor(), ann.DataLayout.NCHW, 2, x, weights), high=6)
    return builder.finish({"y": y, "picked": Lowering(builder, "pick").indexed(ann.GatherDescriptor(axis=1), y, at)})


def layers_on(factory):
    graph = in_later_forms(model(), factory)
    outputs = Executor(graph, factory).run([np.float32([1, 2, 3, 5]).reshape(1, 4, 1, 1), np.int64([3, 0])])
    assert [each.ravel().tolist() for each in outputs] == [[3, 0, 6, 2], [2, 3]]
    assert [node.name for node in graph.nodes if node.outputs[0] in graph.outputs.values()] == ["conv", "pick"]
    return [node.descriptor.layer_type for node in graph.nodes]


@pytest.mark.parametrize(
    ("features", "layers"),
    [
        ((), [*SPLIT, "Activation", "Cast", "Gather"]),
        (["FusedClamp", "Signed64Indices"], [*SPLIT, "Activation", "Gather"]),
        (["GroupedConvolution"], ["Convolution2d", "Activation", "Cast", "Gather"]),
        (ann.ALL_FEATURES, ["Convolution2d", "Gather"]),
    ],
)
def test_each_feature_spares_its_layers(features, layers):
    factory = Float32Backend()
    factory.features = features
    assert layers_on(factory) == layers


def test_a_backend_that_declines_a_form_gets_the_plain_layers():
    class NoGroups(Float32Backend):
        def is_layer_supported(self, descriptor, info):
            return getattr(descriptor, "groups", 1) == 1

    assert layers_on(NoGroups()) == [*SPLIT, "Activation", "Gather"]


def test_backend_test_finds_a_dropped_clamp_only_where_it_is_declared(tmp_path):
    drops = "def clamp(self, call, stored, limits): return stored\n"
    write_backend(tmp_path, drops)
    done = command(tmp_path, "backend-test", TINY, "mine.py:Mine")
    assert (done.returncode, "diagnosis: drops the fused clamp" in done.stdout) == (1, True)
    write_backend(tmp_path, f"{drops}features = ()", "old.py")
    done = command(tmp_path, "backend-test", TINY, "old.py:Mine")
    assert (done.returncode, "Right: 9 of 9 layers" in done.stdout) == (0, True)


def test_dumps_hold_the_same_tensors_whatever_the_features(tmp_path):
    write_backend(tmp_path, "features = ()")
    assert "with its features" in command(tmp_path, "run", TINY).stdout
    for backend in ("CpuRef", "mine.py:Mine"):
        assert command(tmp_path, "run", TINY, "--dump=1", f"--backend={backend}").returncode == 0
        (tmp_path / "output").rename(tmp_path / backend[:3])
    assert (tmp_path / "Cpu/.order").read_text() == (tmp_path / "min/.order").read_text()
    assert command(tmp_path, "check-dir", "Cpu", "min").returncode == 0


def test_a_query_that_exits_does_not_pass_for_success(tmp_path):
    write_backend(tmp_path, "def is_layer_supported(self, descriptor, info): raise SystemExit(0)")
    done = command(tmp_path, "run", TINY, "--backend=mine.py:Mine")
    assert (done.returncode, "Mine failed in layer" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("error", "features", "layer"),
    [
        (None, (), "RmsNormalization"),
        (ann.UnsupportedLayerError, (), "L2Normalization"),
        (ann.UnsupportedLayerError, ann.ALL_FEATURES, "L2Normalization"),
        (KeyError, (), "L2Normalization"),
        (KeyError, ann.ALL_FEATURES, "RmsNormalization"),  # so that the error is reported
    ],
)
def test_a_new_layer_goes_only_to_a_backend_that_runs_it(error, features, layer):
    class SaysYesToAll(ann.ArrayWorkloadFactory):
        def run(self, descriptor, inputs, info):
            if error:
                raise error(descriptor)
            return inputs

    SaysYesToAll.features, builder = features, GraphBuilder()
    (x,) = builder.add_inputs({"x": ((2, 1), ann.TensorInfo((), "Float32"))}).values()
    y = builder.offer(builder.add("y", ann.L2NormalizationDescriptor(), x), (ann.RmsNormalizationDescriptor(), (x,)))
    (node,) = in_later_forms(builder.finish({"y": y}), SaysYesToAll()).nodes
    assert node.descriptor.layer_type == layer

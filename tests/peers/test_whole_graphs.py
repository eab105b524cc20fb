"""The writers of .onnx and .tflite, and the adapters that hand a whole graph to their runtime."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import ROOT, command

import armnn_py as ann
from armnn_py.backends.adapters.model_files import model_format, port_names, write_model
from armnn_py.backends.registry import find_backend
from armnn_py.core.graph import Node, Tensor, constant
from armnn_py.executing.isolation import IsolatedFactory, call_on
from armnn_py.layer_tests import default_cases

onnx = pytest.importorskip("onnx")

TINY = ROOT / "examples/tiny.tflite"
FORMATS = {
    "OnnxRuntime": ".onnx",
    "MNN": ".onnx",
    "OpenVINO": ".onnx",
    "LiteRT": ".tflite",
    "XNNPACK": ".tflite",
    "TFLiteMicro": ".tflite",
    "JAX": None,
}


def start(name):
    try:
        return IsolatedFactory(find_backend(name))
    except ann.BackendUnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module", params=FORMATS)
def factory(request):
    yield (started := start(request.param))
    started.close()


def floats(*shape):
    return Tensor(ann.TensorInfo(shape, ann.DataType.Float32))


def one_layer(descriptor, inputs, output):
    fed = {f"x{index}": each for index, each in enumerate(inputs) if each.data is None}
    return ann.Graph(fed, {"y": output}, (Node("only", descriptor, tuple(inputs), (output,)),))


def inputs_of(graph):
    generator = np.random.default_rng(0)
    return [generator.standard_normal(each.shape, np.float32) for each in graph.inputs.values()]


def on_reference(graph, inputs):
    return ann.run_graph(ann.create_factory("CpuRef"), graph, inputs)


def assert_like_the_reference(factory, graph, truth=None):
    inputs = inputs_of(graph)
    for found, wanted in zip(ann.run_graph(factory, graph, inputs), on_reference(truth or graph, inputs), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5, strict=True)


def convolution_plus_row():
    """The row is as long as there are channels, so it looks like a bias."""
    x, y, z = floats(1, 3, 4, 4), floats(1, 4, 4, 4), floats(1, 4, 4, 4)
    weights, row = (constant(np.arange(np.prod(shape), dtype=np.float32).reshape(shape)) for shape in [(4, 3, 1, 1), 4])
    convolution = ann.Convolution2dDescriptor(data_layout=ann.DataLayout.NCHW)
    nodes = Node("product", convolution, (x, weights), (y,)), Node("sum", ann.AdditionDescriptor(), (y, row), (z,))
    return ann.Graph({"x": x}, {"z": z}, nodes)


@cache
def one_of_each_pattern():
    cases = [each for each in default_cases("Graph", features=ann.ALL_FEATURES) if "-Float32-usual-" in each.name]
    return list({each.name.split("-")[1]: each for each in cases}.values())


@pytest.mark.parametrize("suffix", [".onnx", ".tflite"])
def test_a_written_model_is_read_back_as_the_same_function(suffix, tmp_path):
    path, checked = tmp_path / f"model{suffix}", 0
    for case in one_of_each_pattern():
        graph, inputs = case.graph, case.inputs[: len(case.graph.inputs)]
        try:
            path.write_bytes(write_model(graph, suffix))
            read = ann.load_model(path)
        except (ann.UnsupportedLayerError, ann.InvalidArgumentError):
            # A .tflite has no Erf. In ONNX, SpaceToBatchNd passes through rank 6, which no layer takes.
            assert suffix == ".tflite" or "SpaceToBatchNd" in repr(case.descriptor), case.name
            continue
        if suffix == ".onnx":
            onnx.checker.check_model(path, full_check=True)
        assert (list(read.inputs), list(read.outputs)) == port_names(graph)
        for found, wanted in zip(on_reference(read, inputs), on_reference(graph, inputs), strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4, err_msg=case.name)
        checked += 1
    assert checked > 0.8 * len(one_of_each_pattern()) > 10


def test_a_quantized_layer_lies_between_dequantize_and_quantize_with_its_weights_already_in_order():
    x, y = (Tensor(ann.TensorInfo((1, 2), ann.DataType.QAsymmS8, 0.5, 3)) for _ in "xy")
    per_axis = ann.TensorInfo((2, 2), ann.DataType.QSymmS8, scales=(0.25, 0.5), quantization_dim=1)
    graph = one_layer(ann.FullyConnectedDescriptor(clamp_min=0), [x, constant(np.eye(2, dtype=np.int8), per_axis)], y)
    model = onnx.ModelProto.FromString(write_model(graph, ".onnx"))
    spelt = ["DequantizeLinear", "DequantizeLinear", "Gemm", "Relu", "QuantizeLinear"]
    assert [each.op_type for each in model.graph.node] == spelt


@pytest.mark.parametrize(("function", "opset"), [("ReLu", 18), ("Gelu", 20)])
def test_the_opset_rises_only_if_it_must(function, opset):
    graph = one_layer(ann.ActivationDescriptor(function=function), [floats(3)], floats(3))
    assert onnx.ModelProto.FromString(write_model(graph, ".onnx")).opset_import[0].version == opset


@pytest.mark.parametrize("suffix", [".onnx", ".tflite"])
def test_a_layer_without_a_spelling_is_named(suffix):
    with pytest.raises(ann.UnsupportedLayerError, match=r"^FakeQuantization: "):
        write_model(one_layer(ann.FakeQuantizationDescriptor(), [floats(2, 3)], floats(2, 3)), suffix)


def test_writing_needs_no_runtime():
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["onnxruntime", "ai_edge_litert"]))
import armnn_py as ann
from armnn_py.backends.adapters.model_files import write_model
assert all(write_model(ann.load_model({str(TINY)!r}), suffix) for suffix in (".onnx", ".tflite"))
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_each_says_which_format_it_takes(factory):
    assert call_on(factory, model_format) == FORMATS[factory.backend_id]


def test_a_model_runs_as_its_file_and_as_we_write_it(factory):
    graph = ann.load_model(TINY)
    assert_like_the_reference(factory, graph)
    assert_like_the_reference(factory, replace(graph, file=None))


def test_a_file_runs_at_the_graph_s_size(factory):
    graph = ann.load_model(TINY, [(2, *next(iter(ann.load_model(TINY).inputs.values())).shape[1:])])
    if factory.backend_id == "TFLiteMicro":
        with pytest.raises(ann.UnsupportedLayerError, match="its own size"):
            assert_like_the_reference(factory, graph)
    else:
        assert_like_the_reference(factory, graph)


def test_it_is_the_file_that_runs(factory, tmp_path):
    if not (suffix := FORMATS[factory.backend_id]):
        pytest.skip("it reads no file")
    ours, in_file = (
        one_layer(ann.ActivationDescriptor(function=each), [floats(2, 3)], floats(2, 3)) for each in ("Abs", "ReLu")
    )
    (path := tmp_path / f"model{suffix}").write_bytes(write_model(in_file, suffix))
    assert_like_the_reference(factory, replace(ours, file=path), in_file)


def test_outputs_may_repeat_and_be_inputs_and_an_input_may_go_unread(factory):
    graph = one_layer(ann.ActivationDescriptor(function="ReLu"), [floats(2, 3)], y := floats(2, 3))
    inputs = {"unread": floats(5), **graph.inputs}
    assert_like_the_reference(factory, replace(graph, inputs=inputs, outputs={"y": y, "again": y, "x0": inputs["x0"]}))


def test_optimisations_are_on_unless_they_are_turned_off(monkeypatch):
    """MNN's converter takes the row for a bias."""
    optimising = start("MNN")
    with pytest.raises(AssertionError):
        assert_like_the_reference(optimising, convolution_plus_row())
    optimising.close()
    monkeypatch.setenv("ARMNN_PY_OPTIMISE", "0")
    plain = ann.create_factory("MNN")
    assert plain.device.endswith(", ARMNN_PY_OPTIMISE=0")
    assert_like_the_reference(plain, convolution_plus_row())


def test_the_switch_is_checked_and_is_in_the_command_that_repeats_a_failure(monkeypatch):
    from armnn_py.running.run import Run

    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("ARMNN_PY_OPTIMISE", "0")
    assert Run().command("replay") == "ARMNN_PY_OPTIMISE=0 armnn-py replay"
    monkeypatch.setenv("ARMNN_PY_OPTIMISE", "off")
    with pytest.raises(ann.BackendUnavailableError, match="must be 0 or 1"):
        ann.create_factory("OnnxRuntime")


def test_time_profile_keeps_building_apart(tmp_path):
    pytest.importorskip("onnxruntime")
    assert "whole model : " in command(tmp_path, "time-profile", TINY, 1, "OnnxRuntime", "--json=t.json").stdout
    figures = json.loads((tmp_path / "t.json").read_text())
    assert "includes_building" not in figures
    assert figures["building_milliseconds"] > 0
    assert figures["whole"].keys() == {"building_milliseconds", "milliseconds"}

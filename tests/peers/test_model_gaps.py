"""Operators that have no layers are all listed, and the model's own runtime can stand in for them."""

import json
import sys

import numpy as np
import pytest
import tflite_models as lite
from onnx_models import Fed, several, w, x
from support import command, write_backend

import armnn_py as ann
from armnn_py.models.executor import Executor
from armnn_py.models.importers import load_remainder


def with_domain(model, name):
    model.proto.opset_import.add(domain=name, version=1)
    return model


def remainder(model, folder, sizes=()):
    (path := folder / "model.onnx").write_bytes(model.proto.SerializeToString())
    return load_remainder(path, sizes, lambda graph: list(model.inputs.values()))


def outputs_of(rest):
    return dict(
        zip(rest.graph.outputs, Executor(rest.graph, ann.create_factory("CpuRef")).run(rest.inputs), strict=True)
    )


def test_one_message_lists_what_is_missing_and_the_refused_forms_behind_it(tmp_path):
    text = """a = Det(x) b = Reshape(a, s) [one] c = LRN<size = 2>(b) [two] d = LRN<size = 2>(c)
    [late] e = Tile(d, n) f = com.example.Relu(e) g = Relu(f) y = Unique(g)"""
    with pytest.raises(ann.InvalidArgumentError) as caught:
        several(text, x=x(4, 2, 2), s=[1, 4, 1, 1], n=Fed(np.int64([1, 1, 1, 2]))).load(tmp_path)
    missing, even, repeats, rest = str(caught.value).split("; ")
    assert missing.endswith("these operators are not supported: 'Det', 'Unique', 'com.example.Relu'")
    assert (even[:22], repeats[:12]) == ("LRN 'one' and 1 more: ", "Tile 'late':")
    assert "1 more could not be examined" in rest


def test_what_follows_a_missing_constant_is_not_blamed(tmp_path):
    model = several("d = Det(m) s = Cast<to = 7>(d) y = Reshape(x, s)", x=x(2, 2), m=np.float32([[[4]]]))
    with pytest.raises(ann.InvalidArgumentError, match=r"'Det'; the form of 2 more could not be examined"):
        model.load(tmp_path)
    rest = remainder(model, tmp_path)
    assert ([*rest.graph.inputs], outputs_of(rest)["y"].shape) == (["x"], (4,))


@pytest.mark.parametrize("runtime", ["ONNX Runtime", "ONNX's reference evaluator"])
def test_the_runtime_gives_further_inputs_and_both_sides_are_kept(runtime, tmp_path, monkeypatch):
    model = several("a = Relu(x) [det] b = Det(a) c = Neg(b) y = Mul(c, k)", x=x(3, 2, 2, low=0), k=w(3))
    (expected,) = model.in_onnx_runtime()
    if runtime != "ONNX Runtime":
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    rest = remainder(model, tmp_path)
    assert (rest.runtime, rest.gaps, rest.graph.file) == (runtime, [("Det", "det", "")], None)
    assert ([node.name for node in rest.graph.nodes], [*rest.graph.inputs]) == (["a", "c", "y"], ["x", "det"])
    np.testing.assert_allclose(outputs_of(rest)["y"], expected, rtol=1e-5)


def test_shapes_that_depend_on_values_other_domains_and_types_without_layers(tmp_path):
    text = """r = Relu(x) n = NonZero(r) f = Cast<to = 1>(n) g = com.microsoft.Inverse(x) s = SequenceConstruct(f, f)
    j = ConcatFromSequence<axis = 0>(s) m = ReduceSum<keepdims = 0>(j) y = Mul(g, m)"""
    model = with_domain(several(text, x=x(3, 3)), "com.microsoft")
    model.inputs["x"] = w(4, 4)
    rest = remainder(model, tmp_path, [(4, 4)])
    assert [gap.name for gap in rest.gaps] == list("ngsj")
    total = 2 * np.sum(np.nonzero(model.inputs["x"] > 0))
    np.testing.assert_allclose(outputs_of(rest)["y"], np.linalg.inv(model.inputs["x"]) * total, rtol=1e-3)


def test_what_a_body_reads_is_checked_too(tmp_path):
    text = """a = Relu(x) m = ReduceMax<keepdims = 0>(x) c = Greater(m, zero)
    b = If<then_branch = t () => (float[3] u) { u = Neg(a) }, else_branch = e () => (float[3] v) { v = Abs(a) }>(c)
    y = Exp(b)"""
    model = several(text, x=x(3), zero=np.float32(0))
    rest = remainder(model, tmp_path)
    assert [node.name for node in rest.graph.nodes if ":" not in node.name] == list("amcy")
    np.testing.assert_allclose(outputs_of(rest)["y"], *model.in_onnx_runtime(), rtol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = com.example.Relu(x) y = Det(a)", r"'Det', 'com.example.Relu'\. No runtime .* ONNX Runtime says: "),
        ("y = Det(x)", r"'Det'\. Nothing else is left to check"),
    ],
)
def test_a_fallback_that_cannot_work_says_why(text, message, tmp_path):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        remainder(with_domain(several(text, x=x(2, 2)), "com.example"), tmp_path)


def test_a_whole_model_needs_no_runtime(tmp_path):
    rest = remainder(several("y = Relu(x)", x=x(2)), tmp_path)
    assert (rest.caveats, rest.runtime, rest.graph.file.name) == ([], "", "model.onnx")


def tflite_with_gaps():
    source, (a, b, c, d) = lite.fed(lite.floats(2, 3)), (lite.result("FLOAT32", (2, 3)) for _ in range(4))
    return lite.Model(
        lite.op("NEG", [source], [a]),
        lite.op("ATAN2", [a, source], [b]),
        lite.op(
            "GATHER", [b, lite.const([[2, 0, 1], [1, 1, 0]], "INT32")], [c], GatherOptions={"axis": 1, "batchDims": 1}
        ),
        lite.op("EXP", [c], [d]),
    )


def test_litert_stands_in(tmp_path):
    model = tflite_with_gaps()
    with pytest.raises(ann.InvalidArgumentError, match=r"'ATAN2'; GATHER 't4': batch_dims is not supported$"):
        model.load(tmp_path)
    rest = load_remainder(model.save(tmp_path), (), lambda graph: model.inputs)
    assert (rest.runtime, [node.name for node in rest.graph.nodes]) == ("LiteRT", ["t1", "t5"])
    np.testing.assert_allclose(outputs_of(rest)["t5"], *model.in_litert(), rtol=1e-5)


def test_backend_test_checks_the_rest_only_when_asked_and_says_what_it_left(tmp_path):
    path = tflite_with_gaps().save(tmp_path)
    done = command(tmp_path, "backend-test", path, "CpuRef")
    assert (done.returncode, "--cpu-fallback` checks the rest" in done.stderr) == (2, True)
    assert command(tmp_path, "run", path, "--cpu-fallback").returncode == 2

    done = command(tmp_path, "backend-test", path, "CpuRef", "--cpu-fallback", "--report=report.json")
    said = ["Not checked, and computed by LiteRT: ATAN2 't2'", "no verdict on the whole model", "Right: 2 of 2 layers"]
    assert (done.returncode, [each for each in said if each not in done.stdout]) == (0, [])
    assert "whole model is right" not in done.stdout
    report = json.loads((tmp_path / "report.json").read_text())
    assert ([each["name"] for each in report["unchecked_operators"]], report["whole_model"]["right"]) == (
        ["t2", "t4"],
        None,
    )

    write_backend(tmp_path, "def run(self, descriptor, inputs, info): return [-inputs[0]]")
    done = command(tmp_path, "backend-test", path, "mine.py:Mine", "--cpu-fallback")
    assert (done.returncode, "Wrong: 1 of 2 layers.\n  t5 " in done.stdout) == (1, True)

import sys
from contextlib import suppress
from math import sqrt

import numpy as np
import pytest
from onnx_forms import BYTES, IDS, IMAGE, POSITIVE, REDUCTIONS, REFUSED, ROWS, TRANSLATED, TYPES, WHOLES
from onnx_models import Fed, Model, f32, one, onnx, several, w

import armnn_py as ann
from armnn_py.models.executor import Executor
from armnn_py.models.forms import in_later_forms
from armnn_py.models.importers import load_model

LATEST = ("Expm1", "Log1p")  # ONNX Runtime cannot run their opset
GELU_CONSTANTS = {"root": f32(sqrt(2)), "inverse": f32(sqrt(0.5)), "one": f32(1), "half": f32(0.5)}
GELUS = [
    "d = Div(x, root) e = Erf(d) s = Add(e, one) p = Mul(x, s) y = Mul(p, half)",
    "p = Mul(half, x) d = Mul(inverse, x) e = Erf(d) s = Add(one, e) y = Mul(p, s)",
    "d = Div(x, root) e = Erf(d) s = Add(e, one) p = Mul(s, half) y = Mul(x, p)",
]


def small_network():
    return several(
        """[conv] c = Conv<pads=[1,1,1,1], group=2>(x, k, b) [relu] r = Relu(c)
        [pool] p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r) g = GlobalAveragePool(p)
        s = Shape<end=1>(g) t = Concat<axis=0>(s, m) f = Reshape(g, t) y = Softmax(f)""",
        x=IMAGE, k=w(2, 2, 1, 1), b=w(2), m=[-1],
    )  # fmt: skip


def layer_types(graph):
    return [node.descriptor.layer_type for node in graph.nodes]


@pytest.mark.parametrize("model", TRANSLATED, ids=lambda model: model.proto.graph.node[-1].op_type + "-")
def test_each_form_agrees_with_onnx_runtime(model, tmp_path):
    model.assert_agrees(model.load(tmp_path))


@pytest.mark.parametrize("layer_type", WHOLES)
def test_a_later_layer_goes_only_to_a_backend_that_has_it(layer_type, tmp_path):
    for model in WHOLES[layer_type]:
        graph = model.load(tmp_path)
        assert not any(node.descriptor._features(node.info) for node in graph.nodes)
        assert layer_types(graph) != [layer_type]
        assert layer_types(in_later_forms(graph, ann.create_factory("CpuRef"))) == [layer_type]


@pytest.mark.skipif(onnx.defs.onnx_opset_version() < 29, reason="needs opset 29")
@pytest.mark.parametrize("kind", ["GeGLU", "SwiGLU"])
def test_a_gated_activation_is_one_layer(kind, tmp_path):
    graph = one(kind, ROWS, ROWS, opset=29).load(tmp_path)
    assert layer_types(in_later_forms(graph, ann.create_factory("CpuRef"))) == ["GatedActivation"]


def with_functions(main, *functions):
    opsets = 'opset_import: ["": 21, "own": 1]'
    bodies = "".join(f'<domain: "own", {opsets}> {each} ' for each in functions)
    text = f"<ir_version: 10, {opsets}> main (float[2, 4, 9] x) => (float[2, 4, 9] y) {{ {main} }} {bodies}"
    return Model(onnx.parser.parse_model(text), {"x": ROWS.array})


def test_a_models_own_functions_are_inlined(tmp_path):
    model = with_functions(
        "[first] t = own.twice<slope = 0.5>(x) [second] y = own.leak(t)",
        "twice <slope> (a) => (b) { t = own.leak<slope: float = @slope>(a) b = Add(t, t) }",
        "leak <slope: float = 0.25> (a) => (b) { t = Neg(a) b = LeakyRelu<alpha: float = @slope>(t) }",
    )
    model.assert_agrees(graph := model.load(tmp_path))
    assert [node.name for node in graph.nodes] == ["first:t:t", "first:t", "first", "second:t", "second"]


def test_a_function_that_calls_itself_is_refused(tmp_path):
    with pytest.raises(ann.InvalidArgumentError, match="'again' is recursive"):
        with_functions("y = own.again(x)", "again (a) => (b) { b = own.again(a) }").load(tmp_path)


@pytest.mark.parametrize("message", REFUSED)
def test_other_forms_are_refused_by_name(message, tmp_path):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        REFUSED[message].load(tmp_path)


@pytest.mark.parametrize("to", [TYPES.UINT8, TYPES.INT8, TYPES.INT16])
def test_a_cast_between_integers_wraps(to, tmp_path):
    wide = np.int32([-(2**31), -32769, -129, -1, 128, 256, 32768, 2**31 - 1])
    for operand in BYTES, *(Fed(wide.astype(each)) for each in (np.uint8, np.int16, np.int32, np.int64)):
        model = one("Cast", operand, to=to)
        model.assert_agrees(model.load(tmp_path))


@pytest.mark.parametrize("kind", REDUCTIONS)
def test_a_reduction_over_no_axes_keeps_its_other_steps(kind, tmp_path):
    model = one(kind, POSITIVE, noop_with_empty_axes=1)
    model.assert_agrees(model.load(tmp_path))


@pytest.mark.parametrize("mode", ["constant", "reflect"])
@pytest.mark.parametrize(("operand", "value"), [(POSITIVE, f32(-np.inf)), (POSITIVE, f32(np.nan)), (IDS, 2**53 + 1)])
def test_a_pad_value_need_not_be_a_finite_float32(operand, value, mode, tmp_path):
    model = one("Pad", operand, [1, 0, 1, 2], value, mode=mode)
    model.assert_agrees(model.load(tmp_path))


@pytest.mark.parametrize("text", GELUS)
def test_an_exported_gelu_is_one_layer(text, tmp_path):
    model = several(text, 11, x=ROWS, **GELU_CONSTANTS)
    model.assert_agrees(graph := model.load(tmp_path))
    assert layer_types(graph) == ["Activation"]


def test_a_gelu_keeps_the_axes_that_its_constants_add(tmp_path):
    model = several(GELUS[0], x=ROWS, **GELU_CONSTANTS | {"one": f32([[[[1]]]])})
    model.assert_agrees(model.load(tmp_path))


@pytest.mark.parametrize(
    "change",
    [("x, root", "root, x"), ("x, root", "x, inverse"), ("e, one", "e, half"), ("x, s", "d, s"), ("half", "one")],
)
def test_what_only_resembles_a_gelu_keeps_its_erf(change, tmp_path):
    model = several(GELUS[0].replace(*change), x=ROWS, **GELU_CONSTANTS)
    model.assert_agrees(graph := model.load(tmp_path))
    assert "Activation" not in layer_types(graph)


@pytest.mark.skipif(onnx.defs.onnx_opset_version() < 29, reason="needs opset 29")
@pytest.mark.parametrize("kind", LATEST)
def test_the_latest_operators_keep_small_values(kind, tmp_path):
    graph = one(kind, Fed(values := f32([1e-8, -0.5, 2])), opset=29).load(tmp_path)
    (output,) = Executor(graph, ann.create_factory("CpuRef")).run([values])
    np.testing.assert_allclose(output, getattr(np, kind.lower())(values), rtol=1e-6)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("scales", [[1, 1, 2, 3], [1, 2, 2, 1]])
def test_a_usual_resize_is_a_resize_layer(mode, scales, tmp_path):
    assert layer_types(one("Resize", IMAGE, None, f32(scales), mode=mode).load(tmp_path)) == ["Resize"]


def test_a_given_size_reaches_the_shape_arithmetic_and_layers_keep_their_names(tmp_path):
    model = small_network()
    for each in model.proto.graph.input[0].type.tensor_type.shape.dim:
        each.dim_param = f"open{each.dim_value}"
    with pytest.raises(ann.InvalidArgumentError, match="give its size"):
        model.load(tmp_path)
    model.inputs["x"] = w(3, 4, 5, 6)
    model.assert_agrees(graph := model.load(tmp_path, [(3, 4, 5, 6)]))
    assert [node.name for node in graph.nodes][3:] == ["conv", "relu", "pool", "g", "f", "y"]


def test_a_cut_file_is_refused_and_a_damaged_one_raises_nothing_else(tmp_path):
    content, path = small_network().proto.SerializeToString(), tmp_path / "damaged.onnx"
    for place, mask in enumerate(np.random.default_rng(1).integers(1, 256, len(content))):
        path.write_bytes(content[:place])
        with pytest.raises(ann.InvalidArgumentError, match=r"is not a whole \.onnx model"):
            load_model(path)
        path.write_bytes(content[:place] + bytes([content[place] ^ mask]) + content[place + 1 :])
        with suppress(ann.InvalidArgumentError):
            load_model(path)


def test_without_onnx_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "armnn_py.models.importers.onnx", raising=False)
    with pytest.raises(ann.InvalidArgumentError, match=r'install the extra: pip install "\.\[onnx\]"$'):
        small_network().load(tmp_path)

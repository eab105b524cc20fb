"""External weights, unsorted nodes and Float16 models."""

import os

import numpy as np
import pytest
from onnx_models import Model, onnx, several, w, x

import armnn_py as ann


def external(folder, **entries):
    """A product whose weights lie at byte 8 of `data/weights`."""
    model = several("y = MatMul(x, w)", x=x(2, 3), w=w(3, 4))
    (folder / "data").mkdir(parents=True)
    split = Model(onnx.ModelProto.FromString(model.proto.SerializeToString()), model.inputs)
    (tensor,) = split.proto.graph.initializer
    (folder / "data/weights").write_bytes(bytes(8) + tensor.raw_data + bytes(4))
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": "data/weights", "offset": "8", **entries}.items():
        tensor.external_data.add(key=key, value=value)
    return model, split


@pytest.mark.parametrize("entries", [{}, {"length": "48"}, {"location": "./link"}])
def test_weights_are_read_from_the_models_folder(entries, tmp_path):
    model, split = external(tmp_path, **entries)
    (tmp_path / "link").symlink_to("data/weights")
    model.assert_agrees(split.load(tmp_path))


def test_what_onnx_saves_apart_is_read_attributes_included(tmp_path):
    model = several("c = Constant<value = float[1] {0}>() m = MatMul(x, w) y = Add(m, c)", x=x(2, 3), w=w(3, 4))
    model.proto.graph.node[0].attribute[0].t.CopyFrom(onnx.numpy_helper.from_array(w(4), "c"))
    copy, path = onnx.ModelProto.FromString(model.proto.SerializeToString()), tmp_path / "m.onnx"
    onnx.save(copy, path, save_as_external_data=True, location="all", size_threshold=0, convert_attribute=True)
    assert (tmp_path / "all").stat().st_size == 64
    model.assert_agrees(ann.load_model(path))


@pytest.mark.parametrize(
    "location", ["../data/weights", "data/../data/weights", "{}/data/weights", "out", "up/weights"]
)
def test_no_file_outside_the_folder_is_read(location, tmp_path):
    external(tmp_path)
    folder = tmp_path / "model"
    _, split = external(folder, location=location.format(folder))
    (folder / "out").symlink_to(tmp_path / "data/weights")
    (folder / "up").symlink_to(tmp_path / "data")
    with pytest.raises(ann.InvalidArgumentError, match=r"tensor 'w': .* only files inside the model's folder"):
        split.load(folder)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "lost"}, "lost', but there is no such file"),
        ({"location": "pipe"}, "no such file"),
        ({"location": "data"}, "no such file"),
        ({"location": "loop"}, "cannot be read|no such file"),
        ({"location": "n" * 300}, "cannot be read|no such file"),
        ({"location": ""}, "no file to read it from"),
        ({"offset": "16"}, "ends at byte 64 of .*weights', which has only 60"),
        ({"offset": "-1"}, "must be counts"),
        ({"length": "44"}, "take 48 bytes, but its length is given as 44"),
    ],
)
def test_bad_external_data_is_named(entries, message, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(ann.InvalidArgumentError, match=message):
        external(tmp_path, **entries)[1].load(tmp_path)


def test_nodes_may_come_in_any_order_and_a_sorted_file_keeps_its_own(tmp_path):
    model = several("a = Relu(x) b = Neg(x) c = Abs(a) d = Exp(b) y = Sub(c, d)", x=x(5))
    assert [node.name for node in model.load(tmp_path).nodes] == list("abcdy")
    model.proto.graph.node.reverse()
    model.assert_agrees(model.load(tmp_path))


@pytest.mark.parametrize("text", ["z = Neg(b) a = Add(x, b) b = Relu(a) y = Abs(z)", "a = Add(x, a) y = Abs(a)"])
def test_a_cycle_is_refused_by_one_of_its_nodes(text, tmp_path):
    with pytest.raises(ann.InvalidArgumentError, match=r"a cycle: '[ab]' needs its own result"):
        several(text, x=x(5)).load(tmp_path)


def test_a_float16_model_as_onnx_runtimes_converter_leaves_it(tmp_path):
    text = "c = Conv(h, k) r = Relu(c) m = MatMul(r, w) s = Softmax(m) h = Cast<to = 10>(x) y = Cast<to = 10>(s)"
    model = several(text, x=x(1, 2, 4, 4), k=np.float16(w(3, 2, 1, 1) / 4), w=np.float16(w(4, 5) / 8))
    graph = model.load(tmp_path)
    assert {node.outputs[0].info.data_type for node in graph.nodes} == {ann.DataType.Float16}
    model.assert_agrees(graph)

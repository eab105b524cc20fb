"""`backend-test` on two models that a shipping optimiser gets wrong, although it is right in each layer."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import command


def save(path, shape, nodes, **constants):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in "xy")
    tensors = [numpy_helper.from_array(np.asarray(value, np.float32), name) for name, value in constants.items()]
    made = [helper.make_node(kind, inputs, [name], name, **attributes) for name, kind, inputs, attributes in nodes]
    graph = helper.make_graph(made, path.stem, [x], [y], tensors)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def fourth_power_norm(path):
    """A LayerNormalization but for its exponent."""
    nodes = [
        ("first", "Tanh", ["x"], {}),
        ("mean", "ReduceMean", ["first"], {"axes": [-1]}),
        ("centred", "Sub", ["first", "mean"], {}),
        ("power", "Pow", ["centred", "four"], {}),
        ("moment", "ReduceMean", ["power"], {"axes": [-1]}),
        ("safe", "Add", ["moment", "epsilon"], {}),
        ("root", "Sqrt", ["safe"], {}),
        ("normal", "Div", ["centred", "root"], {}),
        ("scaled", "Mul", ["normal", "gamma"], {}),
        ("shifted", "Add", ["scaled", "beta"], {}),
        ("y", "Tanh", ["shifted"], {}),
    ]
    save(path, [1, 4, 8], nodes, four=4, epsilon=1e-5, gamma=np.linspace(0.5, 1, 8), beta=np.linspace(-1, 1, 8))


def convolution_and_row(path):
    """The row is as long as a bias."""
    nodes = [
        ("first", "Tanh", ["x"], {}),
        ("convolution", "Conv", ["first", "weights", "bias"], {"kernel_shape": [1, 1]}),
        ("/block/sum", "Add", ["convolution", "row"], {}),
        ("y", "Tanh", ["/block/sum"], {}),
    ]
    weights = np.sin(np.arange(16)).reshape(4, 4, 1, 1)
    save(path, [1, 4, 4, 4], nodes, weights=weights, bias=np.cos(np.arange(4)), row=np.linspace(-1, 1, 4))


@pytest.mark.parametrize(
    ("write", "wrong", "right", "needed"),
    [
        (fourth_power_norm, "OnnxRuntime", "MNN", {"mean", "power", "normal"}),
        (convolution_and_row, "MNN", "OnnxRuntime", {"convolution", "/block/sum"}),
    ],
)
def test_a_wrong_fusion_is_named_and_saved(write, wrong, right, needed, tmp_path):
    write(tmp_path / "m.onnx")
    assert command(tmp_path, "backend-test", "m.onnx", right).returncode == 0
    done = command(tmp_path, "backend-test", "m.onnx", wrong, "--report=r.json")
    assert (done.returncode, "\nRight: " in done.stdout) == (1, True)
    subgraph = json.loads((tmp_path / "r.json").read_text())["whole_model"]["subgraph"]
    assert needed <= set(subgraph["layers"])
    assert "y" not in subgraph["layers"]
    case, model = subgraph["files"]
    assert command(tmp_path, "replay", case, "--backend", wrong).returncode == 1
    onnx.checker.check_model(tmp_path / model)

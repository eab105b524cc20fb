"""A failing random graph becomes a model that shows the bug with the runtime alone."""

import numpy as np
import pytest
from support import command

onnxruntime = pytest.importorskip("onnxruntime")


def test_a_failure_is_saved_as_a_model_with_its_inputs_and_expected_outputs(tmp_path):
    target = "--case", "Graph-ReciprocalProduct-Float32-fuzz", "--seed", "1", "--time", "30s", "--save", str(tmp_path)
    assert command(tmp_path, "fuzz", "--graphs", "--backend", "OnnxRuntime", *target).returncode == 1
    (model,), (_,) = tmp_path.glob("*.onnx"), tmp_path.glob("*.json")

    def agrees(level):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = level
        session = onnxruntime.InferenceSession(model, options)
        fed = {each.name: np.load(model.with_suffix(f".input.{each.name}.npy")) for each in session.get_inputs()}
        (output,), (found,) = session.get_outputs(), session.run(None, fed)
        expected = np.load(model.with_suffix(f".expected.{output.name}.npy"))
        return found.shape == expected.shape and np.allclose(found, expected)

    assert agrees(onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL)
    assert not agrees(onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL)

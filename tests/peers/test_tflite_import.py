"""The .tflite importer, on the models in which the LiteRT adapter runs the suite's cases."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.layer_tests import default_cases
from armnn_py.models.executor import Executor
from armnn_py.models.importers import load_model

pytest.importorskip("ai_edge_litert")
from armnn_py.backends.adapters.lite_rt.factory import LiteRT
from armnn_py.backends.adapters.lite_rt.model import Operator, one_operator_model
from armnn_py.backends.adapters.lite_rt.tensor import Tensor

NOT_IMPORTED = {"DetectionPostProcess", "Lstm", "QLstm", "QuantizedLstm", "ScatterNd", "UnidirectionalSequenceLstm"}
CASES_OF_A_LAYER = 60


def operator_of(case):
    tensors = *map(Tensor.of, case.info.input_infos, case.inputs), *map(Tensor.of, case.info.output_infos)
    operator = LiteRT.translations[case.layer_type](case.descriptor, *tensors)
    constants = {"FILL": (0,), "FULLY_CONNECTED": (2,)}.get(operator.name, ())  # as in real models
    inputs = [each.constant() if each and index in constants else each for index, each in enumerate(operator.inputs)]
    return replace(operator, inputs=inputs)


def imported(operator, folder):
    (path := folder / "model.tflite").write_bytes(one_operator_model(operator))
    return load_model(path)


def run(graph, operator):
    fed = [each.for_operator() for each in operator.inputs if each and not each.is_constant]
    outputs = Executor(graph, ann.create_factory("CpuRef")).run(fed)
    return [tensor.for_layer(output) for tensor, output in zip(operator.outputs, outputs, strict=True)]


@pytest.mark.parametrize("layer", sorted(LiteRT.translations.keys() - NOT_IMPORTED))
def test_an_operator_becomes_the_layer_that_it_was_made_from(tmp_path, layer):
    cases, checked = default_cases(layer), 0
    for case in cases[:: len(cases) // CASES_OF_A_LAYER + 1]:
        with suppress(ann.UnsupportedLayerError):
            operator = operator_of(case)
            for output, expected in zip(
                run(imported(operator, tmp_path), operator), case.expectations(ann.Conventions()), strict=True
            ):
                assert expected.accepted.contains(output).all(), case.name
            checked += 1
    assert checked


@pytest.mark.parametrize(
    ("activation", "data_type", "offset", "layers", "result"),
    [
        (1, "Float32", 0, 2, [0, 0, 4, 100]),
        (2, "Float32", 0, 2, [-1, 0, 1, 1]),
        (3, "QAsymmS8", 0, 2, [0, 0, 4, 6]),
        (1, "QAsymmS8", -128, 1, [0, 0, 4, 100]),
    ],
)
def test_fused_activations(tmp_path, activation, data_type, offset, layers, result):
    info = ann.TensorInfo((4,), data_type)
    x = Tensor.of(info, np.array([-5, 0, 2, 50], info.data_type.dtype))
    target = Tensor.of(replace(info, offset=offset))
    operator = Operator("ADD", [x, x.constant()], [target], "AddOptions", {"fusedActivationFunction": activation})
    graph = imported(operator, tmp_path)
    assert (len(graph.nodes), [int(each) - offset for each in run(graph, operator)[0]]) == (layers, result)


def test_a_missing_operator_is_named(tmp_path):
    x, y = (Tensor.of(ann.TensorInfo((4,), "Float32")) for _ in range(2))
    with pytest.raises(ann.InvalidArgumentError, match="these operators are not supported: 'COS'"):
        imported(Operator("COS", [x], [y]), tmp_path)

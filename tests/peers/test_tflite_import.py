"""The .tflite importer, on the models in which the LiteRT adapter runs the suite's cases."""

from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from first_release import LAYERS, FirstRelease, additions_in

import armnn_py as ann
from armnn_py.layer_tests import default_cases
from armnn_py.models.executor import Executor
from armnn_py.models.forms import in_later_forms
from armnn_py.models.importers import load_model

pytest.importorskip("ai_edge_litert")
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from armnn_py.backends.adapters.lite_rt.factory import LiteRT, operator_for
from armnn_py.backends.adapters.lite_rt.model import Operator, one_operator_model
from armnn_py.backends.adapters.lite_rt.tensor import Tensor

NOT_IMPORTED = {"DetectionPostProcess", "Lstm", "QLstm", "QuantizedLstm", "ScatterNd", "UnidirectionalSequenceLstm"}
CASES_OF_A_LAYER = 60
INTEGERS = "QAsymmU8", "QAsymmS8", "QSymmS16", "Signed32", "Signed64"


def operator_of(case):
    operator = operator_for(case.descriptor, case.inputs, case.info)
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


def in_litert(operator):
    interpreter = Interpreter(
        model_content=one_operator_model(operator),
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    interpreter.allocate_tensors()
    for index, each in enumerate(operator.inputs):
        if not each.is_constant:
            interpreter.set_tensor(index, each.for_operator())
    interpreter.invoke()
    return interpreter.get_tensor(len(operator.inputs))


def assert_agrees(operator, folder):
    np.testing.assert_array_equal(run(imported(operator, folder), operator)[0], in_litert(operator), strict=True)


def fed(values, data_type, *quantization):
    stored = np.asarray(values).astype(ann.DataType(data_type).dtype)
    return Tensor.of(ann.TensorInfo(stored.shape, data_type, *quantization), stored)


def wrapped(x, dtype):
    """The operator is not the layer here. An int64 that narrows first saturates at the ends of int32."""
    return (x if dtype == np.int64 else x.astype(np.int64).clip(-(2**31), 2**31 - 1)).astype(dtype)


def cast(x, data_type):
    return Operator("CAST", [x], [Tensor.of(ann.TensorInfo(x.shape, data_type))])


@pytest.mark.parametrize("layer", sorted(LiteRT.translations.keys() - NOT_IMPORTED))
def test_an_operator_becomes_the_layer_that_it_was_made_from(tmp_path, layer):
    cases, checked, old = default_cases(layer), 0, FirstRelease()
    for case in cases[:: len(cases) // CASES_OF_A_LAYER + 1]:
        with suppress(ann.UnsupportedLayerError):
            operator = operator_of(case)
            outputs = run(graph := imported(operator, tmp_path), operator)
            assert layer not in LAYERS or not additions_in(in_later_forms(graph, old)), case.name
            if layer == "Cast" and {case.inputs[0].dtype.kind, outputs[0].dtype.kind} <= set("iu"):
                assert np.array_equal(outputs[0], wrapped(case.inputs[0], outputs[0].dtype)), case.name
            else:
                for output, expected in zip(outputs, case.expectations(ann.Conventions()), strict=True):
                    assert expected.accepted.contains(output).all(), case.name
            checked += 1
    assert checked


@pytest.mark.parametrize(
    ("layer", "features"),
    [
        ("Convolution2d", {"FusedClamp", "GroupedConvolution", "Int16x8", "Signed64Bias"}),
        ("DepthwiseConvolution2d", {"FusedClamp", "Int16x8", "Signed64Bias"}),
        ("TransposeConvolution2d", {"FusedClamp", "Int16x8", "Signed64Bias"}),
        ("FullyConnected", {"FusedClamp", "Int16x8", "Signed64Bias"}),
        ("Pooling2d", {"FusedClamp"}),
        ("Addition", {"FusedClamp"}),
        ("Gather", {"Signed64Indices"}),
        ("GatherNd", {"Signed64Indices"}),
        ("Reduce", {"OnnxReductions", "Signed64Reductions"}),
        ("ElementwiseUnary", {"OnnxElementwise"}),
        ("ElementwiseBinary", {"FusedClamp", "OnnxElementwise"}),
    ],
)
def test_an_operator_keeps_its_later_form(tmp_path, layer, features):
    found = set()
    for case in default_cases(layer, features=LiteRT.features, max_bytes="50kB"):
        with suppress(ann.UnsupportedLayerError):
            if case.features:
                plain = imported(operator := operator_of(case), tmp_path)
                merged = in_later_forms(plain, ann.create_factory("CpuRef"))
                assert not features_of(plain) & {"FusedClamp", "GroupedConvolution", "Signed64Indices"}
                found |= features_of(merged)
                (expected,) = case.expectations(ann.Conventions())
                for graph in plain, merged:
                    assert expected.accepted.contains(run(graph, operator)[0]).all(), case.name
    assert found == features


def features_of(graph):
    return {each for node in graph.nodes for each in node.descriptor._features(node.info)}


@pytest.mark.parametrize(
    ("activation", "data_type", "offset", "layers", "result"),
    [
        (1, "Float32", 0, 2, [0, 0, 4, 100]),
        (2, "Float32", 0, 2, [-1, 0, 1, 1]),
        (3, "Signed32", 0, 3, [0, 0, 4, 6]),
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
    with pytest.raises(ann.InvalidArgumentError, match="these operators are not supported: 'ZEROS_LIKE'"):
        imported(Operator("ZEROS_LIKE", [x], [y]), tmp_path)


@pytest.mark.parametrize(("source", "target"), list(permutations(INTEGERS, 2)))
def test_a_cast_between_integers_wraps(tmp_path, source, target):
    edges = [sign * 2**bits + step for bits in (0, 7, 8, 15, 16, 24, 30) for sign in (-1, 1) for step in (-1, 0, 1)]
    assert_agrees(cast(fed([*edges, -(2**31), 2**31 - 1], source), target), tmp_path)


@pytest.mark.parametrize("target", INTEGERS[:-1])
def test_a_cast_of_a_constant_wraps_from_beyond_int32(tmp_path, target):
    assert_agrees(cast(fed([2**40 + 200, -(2**63), 2**63 - 1], "Signed64").constant(), target), tmp_path)


def test_a_cast_of_a_float_saturates(tmp_path):
    assert_agrees(cast(fed([-300.7, -1.5, 200, 3e9], "Float32"), "QAsymmS8"), tmp_path)


@pytest.mark.parametrize("name", ["MEAN", "SUM", "REDUCE_PROD"])
@pytest.mark.parametrize(("data_type", "offsets"), [("QAsymmS8", (3, -9)), ("QSymmS16", (0, 0))])
def test_a_reduction_over_no_axes_has_its_own_quantization(tmp_path, name, data_type, offsets):
    x = fed([[-128, 7, 20], [50, 100, 127]], data_type, 0.5, offsets[0])
    target = Tensor.of(replace(x.info, scale=0.3, offset=offsets[1]))
    operator = Operator(name, [x, Tensor.integers([])], [target], "ReducerOptions", {"keepDims": False})
    assert_agrees(operator, tmp_path)
    assert [each.info for each in imported(operator, tmp_path).outputs.values()] == [target.info]


def test_a_scalar_has_no_axes_to_reduce(tmp_path):
    x, options = fed(3, "Float32"), {"keepDims": False}
    assert_agrees(Operator("MEAN", [x, Tensor.integers([0])], [Tensor.of(x.info)], "ReducerOptions", options), tmp_path)


@pytest.mark.parametrize(
    ("data_type", "value"),
    [("Float32", -np.inf), ("Float32", np.nan), ("Float16", np.inf), ("Signed32", 2**24 + 1), ("Signed64", 2**63 - 1)],
)
def test_a_pad_value_need_not_be_a_finite_float32(tmp_path, data_type, value):
    x, target = fed(np.arange(12).reshape(2, 2, 3), data_type), Tensor.of(ann.TensorInfo((3, 2, 6), data_type))
    pads = Tensor.integers([[0, 1], [0, 0], [2, 1]])
    operator = Operator("PADV2", [x, pads, fed(value, data_type).constant()], [target])
    assert_agrees(operator, tmp_path)
    assert imported(operator, tmp_path).nodes[-1].name == "output0"  # so that its dump holds the model's tensor

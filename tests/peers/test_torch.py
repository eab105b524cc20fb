"""The default suite finds PyTorch's live bugs, and passes its sound paths."""

import sys
from dataclasses import replace
from fnmatch import fnmatch
from importlib.util import find_spec

import numpy as np
import pytest
from peer_checks import (
    assert_all_supported_pass,
    assert_names_its_extra,
    assert_rounds_twice_to_bfloat16,
    assert_unsupported,
    findings_of,
)
from support import unsized_cases

import armnn_py as ann
from armnn_py.layer_tests.buffers import buffers_are_taken
from armnn_py.layer_tests.samples import Samples
from armnn_py.layers.lstm import TANH

pytestmark = pytest.mark.skipif(find_spec("torch") is None, reason="needs the torch extra")
BACKEND = "Torch"


@pytest.mark.parametrize(
    "pattern",
    [
        "Cast-Float32-to-*-255-*ties",
        "Cast-*-scalar-*",
        "Convert*-255-*",
        "Pooling?d-*-k3x3*-s2x2*-plain*",
        "Pooling3d-Max-*-nonfinite",
        "Quantize-Float32-to-*-ties-*",
        "*quantize-*-3x17x5-*-axis?",
        "Convolution3d-*-integers-*",
        "DepthwiseConvolution2d-*-NHWC-*-same-*",
        "BatchNormalization-*",
        "Pad-*Reflect*",
    ],
)
def test_sound_paths_pass(results, pattern):
    assert_all_supported_pass(results(pattern))


def test_rounding_twice_to_bfloat16_is_found(results):
    assert_rounds_twice_to_bfloat16(results)


@pytest.mark.parametrize("pattern", ["ElementwiseBinary-SqDiff-Float16-broadcast-*", "Reduce-Prod-Float16-axes-*"])
def test_steps_in_16_bits_pass_only_as_declared(pattern):
    declared, plain = ann.create_factory(BACKEND), ann.create_factory(BACKEND)
    plain.conventions = ann.Conventions()
    cases = [case for case in unsized_cases(ann.LayerType(pattern.partition("-")[0])) if fnmatch(case.name, pattern)]
    assert all(ann.run_case(declared, case).passed for case in cases)
    assert not all(ann.run_case(plain, case).passed for case in cases)


def test_a_plain_lstm_agrees_in_every_float_type():
    plain = {"activation_func": TANH, "clipping_thres_cell": 0.0}
    factory, checked = ann.create_factory("Torch"), set()
    for case in unsized_cases(ann.LayerType.Lstm, ann.LayerType.UnidirectionalSequenceLstm):
        if "cifg0peep0proj0norm0" in case.name:
            result = ann.run_case(factory, replace(case, descriptor=replace(case.descriptor, **plain)))
            if result.supported:
                result.assert_passed()
                checked.add(case.info.input_infos[0].data_type)
    assert checked == {"Float32", "Float16", "BFloat16"}


def test_a_quantized_convolution_leaves_the_engine_as_it_was():
    factory = ann.create_factory("Torch")
    settings = sys.modules["torch"].backends.quantized
    before = settings.engine
    cases = [case for case in unsized_cases(ann.LayerType.Convolution2d) if "-QAsymmU8-" in case.name]
    assert any(ann.run_case(factory, case).passed for case in cases)
    assert settings.engine == before


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("Pooling2d-L2-*-global-*", "root of the sum"),
        ("Pooling2d-Max-Float32-*-p0x0+1x1-*", "same on both sides"),
        ("Pooling3d-Average-BFloat16-*-global-*", "not implemented"),
        ("LargeTensorsAveragePooling3dTest", "smaller than the window"),
        ("BatchMatMul-QAsymmU8-*", "Float32 kernel"),
        ("Lstm-*-cifg1*", "no coupled gates"),
    ],
)
def test_what_the_runtime_lacks_is_unsupported(results, pattern, reason):
    assert_unsupported(results(pattern), reason)


def test_a_view_reaches_pytorch_as_one():
    from armnn_py.backends.adapters.pytorch.factory import _to_tensor

    whole = np.arange(24, dtype=np.float32)
    tensor = _to_tensor(whole.reshape(4, 6)[1:, ::2].T, "cpu")
    assert (tensor.storage_offset(), tensor.stride(), tensor.data_ptr()) == (6, (2, 6), whole[6:].ctypes.data)


@pytest.mark.parametrize("layer", ["Activation", "Subtraction", "Softmax"])
def test_operators_run_in_place(layer):
    samples = Samples(lambda: unsized_cases(layer))
    assert buffers_are_taken(ann.create_factory(BACKEND), samples, "aliased") is None


def test_the_findings_script_shows_the_bugs():
    printed = findings_of("torch")
    assert "right 16908288, returned 16777216" in printed
    assert "right 100, returned 90" in printed
    assert "INTERNAL ASSERT FAILED" in printed


def test_a_missing_runtime_names_its_extra(monkeypatch):
    assert_names_its_extra(monkeypatch, BACKEND, "torch", "pytorch")

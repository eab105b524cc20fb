"""The default suite finds ONNX Runtime's live bugs, and passes its sound paths."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from support import wrong_elements

import armnn_py as ann

pytestmark = pytest.mark.skipif(find_spec("onnxruntime") is None, reason="needs the onnxruntime extra")
BACKEND = "OnnxRuntime"


@pytest.mark.parametrize(
    "pattern",
    [
        "Cast-Float32-to-*-255-*ties",
        "Cast-*-scalar-*",
        "Convert*-255-*",
        "Pooling?d-*-k3x3*-s1x1*-plain*",
        "Pooling?d-*-global-*plain*",
        "Quantize-Float??-to-*-ties-qexact",
        "*quantize-*-3x17x5-*-axis?",
        "*Convolution?d-Float32-*-k3x3-s2x2-*",
        "Convolution2d-QAsymmS8-*-k1x1-*-peraxis-*",
        "Softmax-Q*-qusual-*",
        "StridedSlice-Float32-*",
        "*Lstm-Float32-*",
    ],
)
def test_sound_paths_pass(results, pattern):
    checked = [result for result in results(pattern) if result.supported]
    assert checked
    for result in checked:
        result.assert_passed()


def test_rounding_twice_to_bfloat16_is_found(results):
    (result,) = results("Cast-Signed32-to-BFloat16-255-near_ties")
    returned, expected = wrong_elements(result)
    assert "by way of Float32" in result.message
    assert (np.abs(expected) > 2**24).all()  # below that, Float32 holds every integer
    assert returned.size


def test_the_floor_of_max_pooling_is_found(results):
    (result,) = results("Pooling3d-Max-Float32-NCDHW-*-k3x5x9-global-nonfinite")
    returned, expected = wrong_elements(result)
    assert set(returned) == {float(np.finfo(np.float32).min)}
    assert set(expected) == {-np.inf}


def test_a_nan_that_erases_the_maximum_is_found(results):
    (result,) = results("Pooling2d-Max-Float32-NCHW-*-k2x2-s1x1-nonfinite")
    returned, expected = wrong_elements(result)
    assert returned.size
    assert (returned < expected).all()


def test_the_overhang_is_counted_only_by_the_quantized_average(results):
    def all_pass(data_type):
        return all(results(f"Pooling2d-Average-{data_type}-*-k2x2-s2x2-Ceiling-IgnoreValue-*"))

    assert all_pass("Float32")
    assert not all_pass("QAsymmU8")


def test_bilinear_resize_is_found_to_truncate(results):
    wrong = [result for result in results("Resize-Bilinear-QAsymmU8-factors-*") if result.supported and not result]
    assert wrong
    for returned, expected in map(wrong_elements, wrong):
        assert (returned == expected - 1).all()


def test_a_nan_that_outlasts_its_window_is_found(results):
    (result,) = results("Normalization-Across-NCHW-Float32-*-nan-*")
    returned, expected = wrong_elements(result)
    assert returned.size
    assert np.isnan(returned).all()
    assert np.isfinite(expected).all()


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("Pooling2d-Average-Float16-*-global-*", "kernel of another type"),
        ("Pooling2d-L2-*-global-*", "root of the sum"),
        ("Pooling2d-Max-QAsymmU8-*-qhalved", "does not requantize"),
        ("Quantize-Float16-to-QAsymmU8-*-qsame", "scale must be a Float16"),
        ("Convolution2d-BFloat16-*-k1x1-*-f32bias-*", "no kernel for this type"),
        ("Subtraction-QAsymmU8-*", "no quantized form"),
        ("ScatterNd-Float16-*-Add-*", "only updates 16-bit floats"),
    ],
)
def test_what_the_runtime_lacks_is_unsupported(results, pattern, reason):
    found = results(pattern)
    assert not any(result.supported for result in found)
    assert any(reason in result.headline for result in found)


def test_the_findings_script_shows_the_bugs():
    script = Path(__file__).parents[2] / "examples/findings/onnxruntime.py"
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert "right [100.0, 100.0], returned [100, 50]" in printed
    assert "right [0, 255], returned [0, 254]" in printed


def test_a_missing_runtime_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delitem(sys.modules, "armnn_py.backends.adapters.onnx_runtime.factory", raising=False)
    with pytest.raises(ann.BackendUnavailableError, match=r'pip install "\.\[onnxruntime\]"'):
        ann.create_factory("OnnxRuntime")

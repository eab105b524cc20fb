"""Arm NN 20.08 through the C interface: the suite passes what it gets right, and finds what it gets wrong."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from armnn_py.backends.native.files import HEADER

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    not (Path("/usr/include/armnn/ArmNN.hpp").exists() and shutil.which("make") and shutil.which("g++")),
    reason="needs libarmnn-dev, make and g++",
)


def make(folder, *targets):
    command = ["make", "-s", "-C", ROOT / "examples" / "armnn", f"OUT={folder}", f"ARMNN_PY_INCLUDE={HEADER.parent}"]
    return subprocess.check_output([*command, *targets], env=os.environ | {"CXXFLAGS": "-O0"}, text=True)


def test_the_suite_finds_the_float16_ties_and_passes_the_rest(tmp_path):
    make(tmp_path)
    cases = [
        "Convert*-255-ties",
        "Pooling2d-*-global-plain*",
        "Pooling2d-*-k3x3-s2x2-p0x0+1x1-*plain*",
        "Quantize-Float32-*-ties-qexact",
        "Dequantize-*-to-Float32-256-exhaustive-qsame",
    ]
    layers = ["ConvertFp32ToFp16", "ConvertFp32ToBf16", "Pooling2d", "Quantize", "Dequantize"]
    selection = [*(f"--case={case}" for case in cases), *(f"--layer={layer}" for layer in layers)]
    command = [sys.executable, "-m", "armnn_py", "test", "--backend", "./libarmnn_backend.so", *selection]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    assert re.search(r"^ConvertFp32ToFp16 +1 mismatch$", done.stdout, re.MULTILINE)
    assert "round-half-away-from-zero" in done.stdout
    for layer in layers[1:]:
        assert re.search(rf"^{layer} +\d+ passed$", done.stdout, re.MULTILINE)


def test_arm_nn_alone_gives_what_the_page_says(tmp_path):
    page = (ROOT / "docs" / "runtimes" / "armnn.md").read_text()
    findings = re.findall(r"(.+): right (.+), returned (.+)", make(tmp_path, "findings"))
    assert len(findings) == 16
    for what, right, returned in findings:
        assert returned != right
        if what != "Quantize to per-axis":  # which varies
            assert f"| {right} | {returned} |" in page

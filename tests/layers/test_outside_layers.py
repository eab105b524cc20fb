"""A layer from a user's file, through every command."""

import os
import shlex
import shutil
import subprocess

import pytest
from support import ROOT, command
from toy_converters import read

from armnn_py.backends.native.files import HEADER

RIGHT, WRONG = "--backend=softsign.py:Right", "--backend=softsign.py:Wrong"
IN_C = """
#include <math.h>
#include <armnn_py.h>
ARMNN_PY_BACKEND("InC");
armnn_py_status armnn_py_start(armnn_py_backend *backend) {
    static const armnn_py_convention flushes = {"flush_subnormals", "true", "Softsign", NULL};
    backend->conventions = &flushes, backend->num_conventions = 1;
    return ARMNN_PY_OK;
}
armnn_py_status armnn_py_execute(armnn_py_layer *layer) {
    if (!armnn_py_layer_is(layer, "Softsign")) return ARMNN_PY_UNSUPPORTED;
    const float *x = layer->inputs[0].data, gain = armnn_py_float(layer, "gain");
    for (int64_t i = 0; i < layer->inputs[0].num_elements; i++)
        ((float *)layer->outputs[0].data)[i] = x[i] * gain / (fabsf(x[i]) + 1);
    return ARMNN_PY_OK;
}
"""


@pytest.fixture
def folder(tmp_path):
    shutil.copy(ROOT / "examples/softsign.py", tmp_path)
    return tmp_path


def test_it_is_tested_diagnosed_and_reported_by_several_workers(folder):
    done = command(folder, "test", RIGHT, WRONG, "--layer=Softsign", "-n2", "--report=r.json", "--report=r.html")
    right, wrong = map(read(folder / "r.json")["backends"].get, ("Right", "Wrong"))
    assert (done.returncode, right["counts"]["passed"], sum(right["counts"].values())) == (1, 48, 56)
    assert wrong["failures"][0]["cause"] == "wrong only for negative inputs"
    assert "Softsign" in (folder / "r.html").read_text()


def test_it_is_fuzzed_shrunk_and_replayed(folder):
    found = command(folder, "fuzz", WRONG, "--layer=Softsign", "--seed=1").stdout
    repeat = shlex.split(next(line for line in found.splitlines() if line.startswith("  repeat:")))[2:]
    done = command(folder, *repeat)
    assert (done.returncode, "1 of 1 elements are wrong" in done.stdout) == (1, True)
    done = command(folder, "replay", repeat[1], "--backend=CpuRef")
    assert (done.returncode, "'Softsign'" in done.stderr, "--backend FILE:CLASS" in done.stderr) == (2, True, True)


def test_it_is_exported_and_replayed(folder):
    assert "Wrote 35 cases" in command(folder, "export", "frozen", RIGHT, "--layer=Softsign").stdout
    assert [command(folder, "replay", "frozen", each, "--in-process").returncode for each in (RIGHT, WRONG)] == [0, 1]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_c_library_gets_it_from_conftest(folder):
    (folder / "softsign.py").rename(folder / "conftest.py")
    (folder / "in.c").write_text(IN_C)
    subprocess.run(["cc", "-shared", "-fPIC", "-I", HEADER.parent, "in.c", "-o", "in.so"], cwd=folder, check=True)
    done = command(
        folder, "test", "-k", "Softsign", "--backend=./in.so", "--backend=conftest.py:Right", "--report=r.json"
    )
    assert done.returncode == 0, done.stdout
    assert [each["counts"]["passed"] >= 35 for each in read(folder / "r.json")["backends"].values()] == [True, True]
    assert command(folder, "fuzz", "--layer=Softsign", "--backend=./in.so", "--time=0.2s").returncode == 0


def test_an_entry_point_brings_it(folder):
    (folder / "mine-1.dist-info").mkdir()
    (folder / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (folder / "mine-1.dist-info/entry_points.txt").write_text("[armnn_py.layers]\nmine = softsign\n")
    installed = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])}
    assert "\nSoftsign\n" in command(folder, "layers", env=installed).stdout
    (folder / "softsign.py").write_text("raise SystemExit(0)")
    done = command(folder, "layers", env=installed)
    assert (done.returncode, "'softsign' cannot be loaded" in done.stderr) == (2, True)

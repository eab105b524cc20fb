"""`armnn-py test` and its relatives, run as a user runs them."""

import os
import shlex

import pytest
from support import command, write_backend

FEW = ("--layer", "Pooling2d", "--case", "Pooling2d-Max-Float32-NCHW-*-s*")


def test_layers_are_listed_one_a_line(tmp_path):
    assert {"Cast", "ConvertFp32ToBf16", "Pooling3d"} <= set(command(tmp_path, "layers").stdout.splitlines())


@pytest.mark.parametrize("workers", ["0", "2"])
def test_many_failures_become_one_cause_with_a_command_that_repeats_it(tmp_path, workers):
    fault = "armnn_py.specimens.wrong.pooling_geometry:LaterBatchesAreStale"
    done = command(tmp_path, "test", *FEW, "--backend", fault, "-n", workers)
    assert done.returncode == 1
    assert " with batch > 1; the other " in done.stdout
    assert " pass\n  diagnosis: wrong only after the first batch\n" in done.stdout
    assert 1 <= done.stdout.count("  repeat: ") <= 3

    repeat = next(line for line in done.stdout.splitlines() if line.startswith("  repeat: "))
    again = command(tmp_path, *shlex.split(repeat)[2:])
    assert again.returncode == 1
    assert again.stdout.splitlines()[-1].startswith("1 failed")


def test_the_loose_rule_passes_more_and_says_so(tmp_path):
    arguments = "test", "--backend", "armnn_py.specimens.wrong.cast:Bf16Truncates", "--case", "ConvertFp32ToBf16Test"
    assert command(tmp_path, *arguments).returncode == 1
    loose = command(tmp_path, *arguments, "--tolerance", "armnn")
    assert (loose.returncode, "loose tolerance" in loose.stdout) == (0, True)


def test_a_backend_that_supports_nothing_does_not_pass(tmp_path):
    write_backend(tmp_path, "def run(self, *_): raise ann.UnsupportedLayerError('not today')")
    done = command(tmp_path, "test", "--backend", "mine.py:Mine", "--backend", "CpuRef", "-k", "ConvertFp32ToBf16")
    assert done.returncode == 1
    assert "Nothing was checked on Mine" in done.stdout
    assert "unsupported: not today" in done.stdout


def test_a_named_backend_that_cannot_start_is_an_error(tmp_path):
    write_backend(tmp_path, "def __init__(self): raise OSError('no board attached')")
    done = command(tmp_path, "test", "--backend", "mine:Mine", *FEW)
    assert done.returncode == 1
    assert "Mine cannot start: OSError: no board attached" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--backend", "OpenCl2"], "did you mean OpenCL?"),
        (["--backend", "absent.py:Mine"], "there is no file"),
        (["--backend", "mine.py:Mien"], "did you mean Mine?"),
        (["--backend", "mine.py"], "needs its class"),
        (["--backend", "os:PathLike"], "not a subclass of WorkloadFactory"),
        (["--layer", "Poling3d"], "did you mean Pooling3d?"),
        (["--layer", "ConvertFp32ToBf16", "-k", "nothing"], "no case was selected"),
    ],
)
def test_bad_usage_gets_one_line(tmp_path, arguments, complaint):
    write_backend(tmp_path, "pass")
    done = command(tmp_path, "test", *arguments)
    assert (done.returncode, len(done.stderr.strip().splitlines())) == (2, 1)
    assert complaint in done.stderr


def test_without_a_device_the_run_goes_on_and_says_why(tmp_path):
    environment = os.environ | {"ARMNN_PY_OPENCL_DEVICE": "abacus"}
    done = command(tmp_path, "test", "--layer", "ConvertFp32ToBf16", env=environment)
    assert done.returncode == 0
    assert "OpenCL was not checked, because it cannot start" in done.stdout
    assert "No independent backend was checked" in done.stdout
    assert command(tmp_path, "test", "--layer", "Cast", "--backend", "GpuAcc", env=environment).returncode == 1


def test_armnns_names_select_their_tests(tmp_path):
    names = "CastFloat32ToInt82dTest or SimpleL2Pooling3dInt16Test or ComparePooling3dUint8Test"
    done = command(tmp_path, "test", "--backend", "CpuRef", "-k", names, "--layer=Cast", "--layer=Pooling3d")
    assert done.stdout.splitlines()[-1].startswith("7 passed")  # 1, 2 layouts and IgnorePadding's, 3 algorithms

"""Versions of one small backend, and ways to run it, for the tests of reports and known failures."""

import os
import subprocess
import sys

import numpy as np
from click.testing import CliRunner

import armnn_py as ann
from armnn_py.cli import main
from armnn_py.conformance.case import Case
from armnn_py.conformance.files.case_files import save_cases

MARKUP = "<script>document.title='taken'</script><img src=x> & {{ 7 * 7 }} \"é\""
PREFIX = "ConvertFp32ToBf16-Float32-to-BFloat16-"
TIES, NEAR_TIES, SHORT_TIES = f"{PREFIX}255-ties", f"{PREFIX}255-near_ties", f"{PREFIX}3-ties"


class Right(ann.ArrayWorkloadFactory):
    backend_id = "Toy"
    device = "Toy board"

    def run(self, descriptor, inputs, info):
        return [self.convert(inputs[0]).view(ann.DataType.BFloat16.dtype)]

    def convert(self, x):
        return x.astype(ann.DataType.BFloat16.dtype)


class Truncating(Right):
    backend_id = "Toy"

    def convert(self, x):
        return (x.view(np.uint32) >> 16).astype(np.uint16) if x.size > 3 else super().convert(x)


class Narrow(Right):
    backend_id = "Toy"

    def convert(self, x):
        if x.size > 3:
            raise ann.UnsupportedLayerError("too long")
        return super().convert(x)


class Dying(Right):
    backend_id = "Toy"

    def convert(self, x):
        return os._exit(3) if x.size > 3 else super().convert(x)


class Interrupted(Right):
    backend_id = "Toy"

    def convert(self, x):
        if x.size > 3:
            raise KeyboardInterrupt
        return super().convert(x)


class Rude(Right):
    backend_id = "<b>Rude</b>"
    device = MARKUP

    def convert(self, x):
        raise RuntimeError(MARKUP + "\udc80") if x.size > 3 else ann.UnsupportedLayerError(MARKUP)


def backend(name):
    return f"--backend={__file__}:{name}"


def suite(folder, name, *arguments, cases=(TIES, NEAR_TIES, SHORT_TIES)):
    """`armnn-py test` on a few cases, in a process of its own."""
    selection = ["--layer=ConvertFp32ToBf16", *(f"--case={case}" for case in cases)]
    command = [sys.executable, "-m", "armnn_py", "test", backend(name), "--in-process", *selection, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_cases(path, **sizes):
    """By default a case `long`, which only Right passes, and a case `short`."""
    cases = []
    for name, size in (sizes or {"long": 64, "short": 2}).items():
        source, target = (ann.TensorInfo((size,), each) for each in (ann.DataType.Float32, ann.DataType.BFloat16))
        data = np.linspace(1.1, 9.9, size, dtype=np.float32)
        cases.append(Case(name, ann.CastDescriptor(), ann.WorkloadInfo((source,), (target,)), [data]))
    save_cases(path, cases)
    return path


def replay(folder, name, *arguments):
    return cli("replay", write_cases(folder / "cases.json"), backend(name), "--in-process", *arguments)


def assert_refused(result, cause):
    assert result.exit_code == 2, result.output
    assert len(result.output.splitlines()) == 1, result.output
    assert cause in result.output

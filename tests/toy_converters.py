"""Versions of one small backend, and ways to run it, for the tests of reports and known failures."""

import json
import os
import signal
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from click.testing import CliRunner
from forking import run_module

import armnn_py as ann
from armnn_py.cli import main
from armnn_py.files.case_files import save_cases
from armnn_py.judging.case import Case

MARKUP = "<script>document.title='taken'</script><img src=x> & {{ 7 * 7 }} \"é\""
PREFIX = "ConvertFp32ToBf16-Float32-to-BFloat16-"
TIES, NEAR_TIES, SHORT_TIES = f"{PREFIX}255-ties", f"{PREFIX}255-near_ties", f"{PREFIX}3-ties"


class Right(ann.ArrayWorkloadFactory):
    backend_id = "Toy"
    device = "Toy board"

    def run(self, descriptor, inputs, info):
        if inputs[0].dtype != np.float32:
            raise ann.UnsupportedLayerError(descriptor)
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


class Killing(Truncating):
    """Kills the pytest-xdist worker that it serves, once for each file `kill*` in the folder."""

    backend_id = "Toy"

    def convert(self, x):
        if x.size > 3 and "PYTEST_XDIST_WORKER" in os.environ:
            for token in Path().glob("kill*"):
                with suppress(FileNotFoundError):  # another worker was quicker
                    token.unlink()
                    served = next(each for each in psutil.Process().parents() if each.pid != os.getsid(each.pid))
                    os.kill(served.pid, signal.SIGKILL)
                    os._exit(1)
        return super().convert(x)


class OnCards(Right):
    """Card 1 truncates, and there is no card 2."""

    backend_id = "Toy"

    def __init__(self):
        if os.environ["TOY_CARD"] == "2":
            raise OSError("no such card")

    def convert(self, x):
        return Truncating().convert(x) if os.environ["TOY_CARD"] == "1" else super().convert(x)


class Needle(Right):
    """Wrong for one input, and only in a long tensor."""

    backend_id = "Toy"

    def convert(self, x):
        return super().convert(np.where(x.view(np.uint32) == 0x40312345, 0, x) if x.size > 1000 else x)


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


def suite(folder, name, *arguments, cases=(TIES, NEAR_TIES, SHORT_TIES), isolated=False, **variables):
    """`armnn-py test` on a few cases, in a process of its own."""
    selection = ["--layer=ConvertFp32ToBf16", *(f"--case={case}" for case in cases)]
    command = ["test", backend(name), *["--in-process"] * (not isolated), *selection]
    outside = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_XDIST")}
    return run_module("armnn_py", [*command, *arguments], folder, outside | variables)


def read(path):
    return json.loads(path.read_bytes())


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

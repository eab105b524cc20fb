"""Every command that gives a verdict, crossed with every way for a run to go wrong."""

import json
import os
import re
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from forking import Forked
from support import ROOT
from toy_converters import SHORT_TIES, cli, read, write_cases

import armnn_py as ann
from armnn_py.reports.verdict import PlainResult, Verdict

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the keeper")

PACKAGE = Path(ann.__file__).parent
KNOWN = "[Other]\n" + "".join(f"case-{number}  # of another backend\n" for number in range(20))
SIGNALS = {"Ctrl-C": signal.SIGINT, "SIGTERM": signal.SIGTERM}
# It goes wrong only once, which must be enough.
BACKEND = """
import ctypes, os, sys, time
import numpy as np
import armnn_py as ann
from armnn_py.specimens.float32 import Float32Backend

WAY = os.environ["WAY"]
if WAY == "exit on import": sys.exit(0)
if WAY == "C's exit on import": ctypes.CDLL(None).exit(0)

class Mine(Float32Backend):
    def run(self, descriptor, inputs, info):
        outputs = super().run(descriptor, inputs, info)
        if WAY == "everything declined": raise ann.UnsupportedLayerError("not today")
        if os.path.exists("once"): return outputs
        open("once", "w").close()
        if WAY == "wrong value": return [np.where(each == 77, 1, 77).astype(each.dtype) for each in outputs]
        if WAY == "exception": 1 / 0
        if WAY == "crash": ctypes.string_at(0)
        if WAY in ("hang", "Ctrl-C", "SIGTERM"): time.sleep(600)
        if WAY == "exit in a kernel": sys.exit(0)
        if WAY == "C's exit in a kernel": ctypes.CDLL(None).exit(0)
        return outputs
"""
CAUSES = {
    "wrong value": ("are wrong",),
    "exception": ("ZeroDivisionError",),
    "crash": ("crashed with SIGSEGV",),
    "hang": ("gave no answer in 1 s",),
    "exit on import": ("called sys.exit(0)",),
    "exit in a kernel": ("status 0", "sys.exit(0)", "SystemExit: 0"),
    "everything declined": ("Nothing was checked", "not today"),
    "empty selection": ("typo",),
    "Ctrl-C": ("stopped before its end",),
    "SIGTERM": ("stopped before its end",),
    "full disk": ("File too large", "No space left"),
    "C's exit on import": ("ended its process with status 0",),
    "C's exit in a kernel": ("ended its process with status 0",),
}
WAYS = list(CAUSES)[:-2]
FILES = "--report=report.json --known-failures=known.txt --update"
SUITE = f"--layer=ConvertFp32ToBf16 --case={SHORT_TIES} {FILES}"
# Each with what empties its selection.
WITH_A_BACKEND = {
    "test": (f"test {SUITE}", "--case=typo"),
    "replay": (f"replay cases.json {FILES}", "--case=typo"),
    "fuzz": ("fuzz --layer=ConvertFp32ToBf16 --time=0.2s", "--case=typo"),
    "conventions": (f"conventions --layer=ConvertFp32ToBf16 --case={SHORT_TIES}", "--case=typo"),
    "shrink": ("shrink cases.json --time=0.2s", "--case=typo"),
    "sweep": ("sweep Float16 Float32", "--layer=typo"),
    "bench": ("bench cases.json --case=short --rounds=1", "--case=typo"),
    "backend-test": ("backend-test tiny.tflite --report=report.json", "--size=typo"),
}
# Each reads the file `input`. The signal comes while it waits for that.
WITHOUT_A_BACKEND = {
    "verify": ("verify export results --report=report.json --update --known-failures=input", "known.txt"),
    "merge": (f"merge input {FILES}", "shard.json"),
    "check-file": ("check-file one/x input", "other/x"),
    "check-dir": ("check-dir one other --order=input", "order"),
    "faults": ("faults input --fault=Bf16Truncates", "cases.json"),
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    (folder / "mine.py").write_text(BACKEND)
    (folder / "known.txt").write_text(KNOWN)
    shutil.copy(ROOT / "examples/tiny.tflite", folder)
    cases = write_cases(folder / "cases.json")
    assert cli("replay", cases, "--backend=CpuRef", "--report", folder / "report.json").exit_code == 0
    assert cli("export", folder / "export", cases).exit_code == 0
    for name in ("results", "one", "other"):
        (folder / name).mkdir()
    for case in ann.load_cases(cases):
        case.inputs[0].astype(ann.DataType.BFloat16.dtype).tofile(folder / f"results/{case.name}.output0.bin")
    for name, text in {"one/x": "1 2", "other/x": "1 2", "order": "x"}.items():
        (folder / name).write_text(text)
    shard = f"test --backend=CpuRef --layer=ConvertFp32ToBf16 --case={SHORT_TIES} --shard=1/1 --report=shard.json"
    assert run(folder, shard, "right")[0] == 0
    return folder


@pytest.fixture
def folder(template, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(template, tmp_path, dirs_exist_ok=True))


def run(folder, line, way, module="armnn_py"):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        if "--report" not in line:
            os.dup2(os.open("/dev/full", os.O_WRONLY), 1)

    variables = os.environ | {"WAY": way, "PYTHONDONTWRITEBYTECODE": "1"}
    prepare = fill_the_disk if way == "full disk" else None
    with Forked(module, line.split(), folder, variables, joins_errors=True, prepare=prepare) as process:
        if way in SIGNALS:
            waiting = wait_for_the_work(folder, process)
            (os.killpg if way == "Ctrl-C" else os.kill)(process.pid, SIGNALS[way])
        (output,) = process.communicate(timeout=120)
        if way in SIGNALS and waiting:
            os.close(waiting)
    return process.returncode, output


def wait_for_the_work(folder, process):
    while process.poll() is None and not (folder / "once").exists():
        time.sleep(0.02)
        try:
            return os.open(folder / "input", os.O_WRONLY | os.O_NONBLOCK)  # succeeds once it is being read
        except OSError:
            continue
    return None


def assert_no_false_green(folder, line, way, status, output, causes=()):
    assert status in (1, 2, 4), output
    assert any(cause in output for cause in causes or CAUSES[way]), output
    our_frame = rf"{re.escape(str(PACKAGE))}/(?!specimens/|\S+: KeyboardInterrupt)"  # pytest says where that came
    assert not re.search(f"Traceback|INTERNALERROR|{our_frame}", output), output
    assert (folder / "known.txt").read_text().startswith(KNOWN)
    assert not [path.name for path in folder.rglob(".*") if path.suffix in (".partial", ".lock")]
    for path in folder.rglob("*.json*"):
        json.loads(path.read_bytes())
    if "--report" in line and "--size=typo" not in line:
        assert not (folder / "report.json").exists() or not read(folder / "report.json")["succeeded"]
        assert "long" in next(folder.glob("report.json*")).read_text()  # its passes are still there


def line_for(name, way):
    line, emptying = WITH_A_BACKEND[name]
    return f"{line} --backend=mine.py:Mine" + {"empty selection": f" {emptying}", "hang": " --timeout=1"}.get(way, "")


@pytest.mark.parametrize("way", ["right", *WAYS])
@pytest.mark.parametrize("name", WITH_A_BACKEND)
def test_a_command_with_a_backend(folder, name, way):
    status, output = run(folder, line := line_for(name, way), way)
    if way == "right":
        assert status == 0, output
    else:
        assert_no_false_green(folder, line, way, status, output)


@pytest.mark.parametrize(
    ("name", "way"),
    [
        *(("test", way) for way in ("exception", "crash", "hang", "exit in a kernel", "C's exit in a kernel")),
        *(("replay", way) for way in ("C's exit on import", "SIGTERM")),
        *(("sweep", way) for way in ("exception", "exit in a kernel", "C's exit in a kernel")),
        *((name, "exit in a kernel") for name in ("replay", "fuzz", "shrink", "bench", "backend-test")),
    ],
)
def test_without_a_worker(folder, name, way):
    line = f"{line_for(name, way)} --in-process"
    assert_no_false_green(folder, line, way, *run(folder, line, way))


@pytest.mark.parametrize("way", ["exit on import", "C's exit on import", "C's exit in a kernel", "SIGTERM"])
def test_pytest_itself(folder, way):
    options = f"{SUITE} --backend=mine.py:Mine --in-process".replace("--", "--armnn-")
    status, output = run(folder, f"--pyargs armnn_py.layer_tests {options}", way, module="pytest")
    assert_no_false_green(folder, "--report", way, status, output)


@pytest.mark.parametrize(
    ("name", "way"), [("run", "hang"), ("run", "exit on import"), ("time-profile", "C's exit in a kernel")]
)
def test_a_model_that_is_only_run(folder, name, way):
    line = f"{name} tiny.tflite --backend=mine.py:Mine" + " --timeout=1" * (way == "hang")
    assert_no_false_green(folder, line, way, *run(folder, line, way))


@pytest.mark.parametrize("way", ["right", *SIGNALS, "full disk"])
@pytest.mark.parametrize("name", WITHOUT_A_BACKEND)
def test_a_command_without_a_backend(folder, name, way):
    line, file = WITHOUT_A_BACKEND[name]
    if way in SIGNALS:
        os.mkfifo(folder / "input")
    else:
        line = line.replace("input", file)
    status, output = run(folder, line, way)
    if way == "right":
        assert status == 0, output
    else:
        assert_no_false_green(folder, line, way, status, output)


def decline_all():
    for path in list(Path("results").iterdir()):
        path.rename(path.with_suffix("").with_suffix(".unsupported"))


@pytest.mark.parametrize(
    ("name", "spoil", "more", "cause"),
    [
        ("verify", lambda: np.zeros(64, "u2").tofile("results/long.output0.bin"), "", "are wrong"),
        ("verify", lambda: Path("results/long.output0.bin").unlink(), "", "is missing"),  # the board crashed or hung
        ("verify", lambda: os.truncate("results/long.output0.bin", 7), "", "too short"),
        ("verify", decline_all, "", "Nothing was checked"),
        ("verify", list, "--case=long --case=typo", "--case 'typo'"),
        ("check-file", lambda: Path("other/x").write_text("1 3"), "", "Different"),
        ("check-file", lambda: [Path(each).write_text("") for each in ("one/x", "other/x")], "", "no "),
        ("check-dir", lambda: Path("other/x").write_text("1 3"), "", "Different"),
        ("check-dir", lambda: Path("other/.unfinished").touch(), "", "did not finish"),
        ("check-dir", lambda: [Path(each).unlink() for each in ("one/x", "other/x")], "", "hold no files"),
        ("faults", list, "--tolerance=armnn", "MISSED"),
        ("faults", list, "--case=long --case=typo", "--case 'typo'"),
        ("faults", list, "--fault=typo", "--fault 'typo'"),
    ],
)
def test_files_that_tell_of_a_run_gone_wrong(folder, name, spoil, more, cause):
    line, file = WITHOUT_A_BACKEND[name]
    spoil()
    done = cli(*line.replace("input", file).split(), *more.split())
    assert_no_false_green(folder, line, "", done.exit_code, done.output, [cause])


@pytest.mark.parametrize("way", [way for way in WAYS if way != "full disk"])
def test_a_merge_of_a_shard_that_went_wrong(folder, way):
    """The file held a shard that passed."""
    run(folder, line_for("test", way).replace(FILES, "--shard=1/1 --report=shard.json"), way)
    done = cli(*(line := f"merge shard.json {FILES}").split())
    assert_no_false_green(folder, line, way, done.exit_code, done.output, [*CAUSES[way], "stopped before its end"])


def test_each_condition_of_a_success_counts():
    passed, selected = PlainResult("a", False, "Toy"), [("Toy", "a")]
    assert Verdict([passed], selected, ["Toy"]).succeeded
    for verdict in (
        Verdict([passed], selected, stopped=True),
        Verdict([passed], selected * 2),
        Verdict([passed], selected, ["Toy", "Other"]),
        Verdict([passed._replace(is_evidence=False)], selected),
        Verdict([passed._replace(failed=True)], selected),
        Verdict([], []),
    ):
        assert not verdict.succeeded

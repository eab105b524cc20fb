import os
import platform
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import pytest
from support import ROOT, command, row_case, write_backend

import armnn_py as ann
from armnn_py.backends.registry import find_backend
from armnn_py.executing.isolation import IsolatedFactory, call_on

THREE = ("--layer", "ConvertFp32ToBf16", "--case", "*-[124]-mixed")
ON_THE_SECOND = """
def run(self, descriptor, inputs, info):
    if inputs[0].size == 2:
        ctypes.CDLL(None).printf(b"about to fail\\n")
        {}
    return super().run(descriptor, inputs, info)
"""


@pytest.mark.parametrize(
    ("misdeed", "report"),
    [
        ("ctypes.string_at(0)", "crashed with SIGSEGV"),
        ("os.abort()", "crashed with SIGABRT"),
        ("os._exit(0)", "ended its process with status 0"),
        ("raise SystemExit(0)", "ended its process with status 0"),
        ("time.sleep(600)", "gave no answer in 5 s"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_one_case_fails_and_the_run_goes_on(tmp_path, misdeed, report):
    write_backend(tmp_path, ON_THE_SECOND.format(misdeed))
    done = command(tmp_path, "test", *THREE, "--backend", "mine.py:Mine", "--timeout", "5")
    assert done.returncode == 1
    for text in (report, "about to fail", "2 passed, 1 error"):
        assert text in done.stdout


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_factory_registered_in_the_users_conftest(tmp_path, workers):
    write_backend(tmp_path, ON_THE_SECOND.format("os.abort()"), "conftest.py")
    with (tmp_path / "conftest.py").open("a") as conftest:
        conftest.write("LIBRARY = ctypes.CDLL(None)\nann.register_backend(Mine)\n")
    done = command(tmp_path, "test", *THREE, "-k", "Mine", "-n", workers)
    assert "crashed with SIGABRT" in done.stdout
    assert "2 passed, 1 error" in done.stdout


def test_a_factory_defined_inside_a_hook(tmp_path):
    (tmp_path / "conftest.py").write_text(
        "import armnn_py as ann\nfrom armnn_py.specimens.float32 import Float32Backend\n"
        "def pytest_configure():\n    @ann.register_backend\n    class Local(Float32Backend): pass\n"
    )
    assert command(tmp_path, "test", *THREE, "--backend", "local").returncode == 0


def test_on_request_the_backend_runs_in_process(tmp_path):
    write_backend(tmp_path, "def __init__(self): self.device = f'beside pytest: {\"pytest\" in os.sys.modules}'")
    arguments = "test", *THREE, "--backend", "mine.py:Mine"
    for option, in_process in (("--in-process", True), ("--pdb", True), ("-q", False)):
        assert f"beside pytest: {in_process}\n" in command(tmp_path, *arguments, option).stdout


WHERE_IT_RUNS = """
def __init__(self):
    self.device = f"forked: {'click' in os.sys.modules}, {os.environ.get('CARD')}, {os.path.basename(os.getcwd())}"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks it")
@pytest.mark.parametrize(
    ("set_up", "device"),
    [
        ("pass", "forked: True, None, test_"),
        ("os.environ['CARD'] = '2'", "forked: False, 2, test_"),
        ("os.makedirs('inner'); os.chdir('inner')", "forked: False, None, inner"),
    ],
)
def test_the_template_is_a_fork_of_the_command_unless_it_would_miss_what_a_conftest_did(tmp_path, set_up, device):
    write_backend(tmp_path, WHERE_IT_RUNS)
    (tmp_path / "conftest.py").write_text(f"import os\n{set_up}")
    assert device in command(tmp_path, "test", *THREE, "--backend", f"{tmp_path}/mine.py:Mine").stdout


def test_a_worker_ends_in_good_order(tmp_path):
    write_backend(tmp_path, "def __init__(self): import atexit; atexit.register(os.mkdir, 'ended')")
    assert command(tmp_path, "test", *THREE, "--backend", "mine.py:Mine").returncode == 0
    assert (tmp_path / "ended").exists()


def test_the_stand_in_offers_the_full_route():
    factory, case = IsolatedFactory(find_backend("CpuRef")), row_case([1, 3, 2], 2)
    assert factory.is_layer_supported(case.descriptor, case.info)
    assert factory.run(case.descriptor, case.inputs, case.info)[0].ravel().tolist() == [3, 3]
    factory.close()
    assert ann.run_case(factory, case).passed  # it starts again


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("sent", "workers"), [(signal.SIGINT, "0"), (signal.SIGINT, "2"), (signal.SIGKILL, "0")])
def test_no_worker_outlives_the_run(tmp_path, sent, workers):
    write_backend(tmp_path, ON_THE_SECOND.format("open('pid', 'w').write(str(os.getpid())); time.sleep(600)"))
    program = [sys.executable, "-m", "armnn_py", "test", *THREE, "--backend", "mine.py:Mine", "-n", workers]
    with subprocess.Popen(
        program,
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as run:
        pid_file = tmp_path / "pid"
        assert wait_until(lambda: pid_file.exists() and pid_file.read_text())
        os.killpg(run.pid, sent)  # as a terminal does
    assert run.returncode != 0
    assert wait_until(lambda: is_gone(pid_file.read_text()))


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="sets x86-64's MXCSR")
@pytest.mark.parametrize("where", [[], ["--in-process"]])
def test_a_backend_that_flushes_subnormals_does_not_corrupt_the_reference(tmp_path, where):
    fast_math = (
        "mode = (ctypes.c_uint32 * 8)(); c = ctypes.CDLL(None); c.fegetenv(mode); mode[7] |= 0x8040; c.fesetenv(mode)"
    )
    arguments = (
        "test",
        "--backend",
        "mine.py:Mine",
        "--layer",
        "Pooling2d",
        "--case",
        "*-Float32-NCHW-*-k2x2-*-wide",
        *where,
    )
    write_backend(tmp_path, fast_math)
    assert "consistent with flush_subnormals=True" in command(tmp_path, *arguments).stdout
    write_backend(tmp_path, f"{fast_math}\nconventions = ann.Conventions(flush_subnormals=True)")
    assert command(tmp_path, *arguments).returncode == 0


def test_only_the_last_output_is_shown_and_only_with_its_failure(tmp_path):
    write_backend(
        tmp_path,
        """
        def run(self, descriptor, inputs, info):
            size = inputs[0].size
            for line in range(20_000):
                os.write(1, f"size {size}, line {line}\\n".encode())
            return [-each if size == 2 else each for each in super().run(descriptor, inputs, info)]
        """,
    )
    done = command(tmp_path, "test", *THREE, "--backend", "mine.py:Mine", "-s")
    output = done.stdout + done.stderr
    assert "size 2, line 19999" in output
    assert not any(text in output for text in ("size 1,", "size 4,", "line 19900", "\0"))


def flood(factory):
    for _ in range(400):
        os.write(1, b"x" * 2**16)


def test_a_flood_costs_no_memory(capfd):
    factory = IsolatedFactory(find_backend("CpuRef"))
    tracemalloc.start()
    try:
        call_on(factory, flood)
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()
        factory.close()
    assert capfd.readouterr() == ("", "")


WITH_HELPERS = """
def __init__(self):
    for detached in (False, True):
        if not (pid := os.fork()):
            if detached: os.setsid()
            time.sleep(600)
            os._exit(0)
        with open("helpers", "a") as file: print(pid, file=file)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("misdeed", "option", "report"),
    [
        ("ctypes.string_at(0)", "--timeout=500", "crashed with SIGSEGV"),
        ("time.sleep(600)", "--timeout=2", "1 case: the backend gave no answer in 2 s"),
        ("os.kill(os.getpid(), 15); time.sleep(600)", "--in-process", "stopped before its end"),
        ("pass", "--in-process", "3 passed"),
    ],
)
def test_a_backends_helpers_neither_delay_the_verdict_nor_outlive_the_run(tmp_path, misdeed, option, report):
    write_backend(tmp_path, WITH_HELPERS + ON_THE_SECOND.format(misdeed))
    assert report in command(tmp_path, "test", *THREE, "--backend", "mine.py:Mine", option, timeout=120).stdout
    assert all(map(is_gone, (tmp_path / "helpers").read_text().split()))


def test_a_device_may_be_any_text(tmp_path):
    write_backend(tmp_path, r"device = 'board \udc80'")
    for arguments in (["test", *THREE, "--report=r.html"], ["run", ROOT / "examples/tiny.tflite"]):
        done = command(tmp_path, *arguments, "--backend=mine.py:Mine", env=os.environ | {"PYTHONIOENCODING": "utf-8"})
        assert (done.returncode, r"board \udc80" in done.stdout) == (0, True), done.stderr

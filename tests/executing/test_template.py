import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import armnn_py as ann
from armnn_py.backends.registry import find_backend
from armnn_py.executing import processes
from armnn_py.executing.isolation import IsolatedFactory, call_on
from armnn_py.running.warming import warm_up
from armnn_py.system.template import _surroundings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has templates")
ROOT = Path(__file__).parents[2]
ANCESTORS = "os.getpid(), os.getppid(), psutil.Process(os.getppid()).ppid()"


class Expression(str):
    """It arrives as a function, so that no worker has to import this file, and pytest with it."""

    def __reduce__(self):
        modules = ", ".join(f"{name}=__import__({name!r})" for name in ("ctypes", "os", "psutil", "sys"))
        return eval, (f"lambda factory, {modules}: ({self})", {})


def ask(factory, expression):
    return call_on(factory, Expression(expression))


def worker():
    return closing(IsolatedFactory(find_backend("CpuRef")))


def template_of(factory):
    return ask(factory, ANCESTORS)[2]


def test_a_restart_and_a_second_backend_are_clean_forks_of_one_template():
    with worker() as first, worker() as second:
        template = template_of(first)
        ask(first, "setattr(sys, 'was_here', True)")
        with pytest.raises(ann.BackendError, match="crashed with SIGSEGV"):
            ask(first, "ctypes.string_at(0)")
        assert template_of(first) == template_of(second) == template != os.getpid()
        assert not ask(first, "hasattr(sys, 'was_here')")


def test_a_fork_gets_the_path_and_pytests_variables_of_the_moment(monkeypatch, tmp_path):
    with worker() as before:
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PYTEST_SOMETHING", "new")
        with worker() as after:
            assert template_of(after) == template_of(before)
            assert (ask(after, "sys.path"), ask(after, "os.getenv('PYTEST_SOMETHING')")) == (sys.path, "new")


def test_a_template_is_replaced_without_harm_to_its_forks(monkeypatch):
    with worker() as before:
        pid, _, template = ask(before, ANCESTORS)
        monkeypatch.setenv("CARD", "2")
        with worker() as after:
            assert [ask(each, "os.getenv('CARD')") for each in (before, after)] == [None, "2"]
            assert (psutil.pid_exists(template), ask(before, ANCESTORS)[0]) == (False, pid)
            os.kill(template := template_of(after), signal.SIGKILL)
        with worker() as last:
            assert template_of(last) != template


def test_what_a_new_process_would_inherit_is_watched(monkeypatch, tmp_path):
    import resource

    seen, limits = [_surroundings()], resource.getrlimit(resource.RLIMIT_NOFILE)
    mask = os.umask(0o137)
    try:
        seen.append(_surroundings())
        resource.setrlimit(resource.RLIMIT_NOFILE, (limits[0] - 1, limits[1]))
        seen.append(_surroundings())
        os.putenv("SET_BY_A_LIBRARY", "1")  # which os.environ misses
        seen.append(_surroundings())
        monkeypatch.chdir(tmp_path)
        seen.append(_surroundings())
    finally:
        os.umask(mask)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        os.unsetenv("SET_BY_A_LIBRARY")
    assert len(set(map(repr, seen))) == 5


def test_an_interpreter_that_cannot_start_says_why(monkeypatch, tmp_path):
    monkeypatch.setattr(processes, "_template", None)
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    with pytest.raises(ann.BackendUnavailableError, match=r"(?s)did not start.*encodings"):
        worker()


def test_a_system_without_templates_starts_an_interpreter(monkeypatch):
    monkeypatch.setattr(processes, "HAS_KEEPERS", False)
    with worker() as factory:
        assert ask(factory, ANCESTORS)[1] == os.getpid()
        with pytest.raises(ann.BackendError, match=r"(?s)crashed with SIGSEGV.*string_at"):
            ask(factory, "ctypes.string_at(0)")


KILLED = """
import os, time
from armnn_py.executing.processes import new_process
process, _ = new_process()
if not (helper := os.fork()):  # it keeps every pipe open
    time.sleep(600)
print(helper, flush=True)
time.sleep(600)
"""


def test_neither_a_template_nor_a_fork_outlives_an_owner_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", KILLED], stdout=subprocess.PIPE) as owner:
        helper = int(owner.stdout.readline())
        started = [each for each in psutil.Process(owner.pid).children(recursive=True) if each.pid != helper]
        owner.kill()
    try:
        for _ in range(600):
            started = psutil.wait_procs(started, 0.05)[1]
            if not (running := list(filter(is_running, started))):
                break
        assert running == []
    finally:
        os.kill(helper, signal.SIGKILL)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("folder", "options", "is_warmed"),
    [
        (ROOT, {}, True),
        (ROOT, {"file_or_dir": ["layer_tests/test_layers.py::test_layer"]}, True),
        (ROOT, {"file_or_dir": ["tests"]}, False),
        (ROOT.parent, {}, False),
        (ROOT.parent, {"armnn_backend": ["Mine"]}, True),
        (ROOT, {"armnn_backend": ["CpuRef"]}, False),
        (ROOT, {"armnn_in_process": True}, False),
        (ROOT, {"numprocesses": 2}, False),
    ],
)
def test_only_a_pytest_that_will_need_a_template_starts_one(monkeypatch, folder, options, is_warmed):
    started, option = [], {"file_or_dir": [], "armnn_backend": [], "armnn_in_process": False} | options
    monkeypatch.setattr(processes, "start_template", lambda: started.append(True))
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    monkeypatch.chdir(folder)
    warm_up(SimpleNamespace(known_args_namespace=SimpleNamespace(**option)), bool(option["armnn_backend"]))
    assert started == [True] * is_warmed

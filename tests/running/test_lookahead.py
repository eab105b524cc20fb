import json
import os
from contextlib import closing

import numpy as np
from support import command, write_backend

from armnn_py.backends.registry import create_factory, find_backend
from armnn_py.executing.isolation import IsolatedFactory, call_on, last_output
from armnn_py.judging.record import Pass
from armnn_py.judging.runner import run_case
from armnn_py.layer_tests import default_cases
from armnn_py.layer_tests.catalogue import every_case_of
from armnn_py.running import own_checks

# Those whose shape tells a backend which one it has.
_BY_SHAPE = {case.info.input_infos[0].shape: case.name for case in default_cases("Floor", max_bytes="10kB")}
SHAPES, NAMES = list(_BY_SHAPE)[:12], list(_BY_SHAPE.values())[:12]
NOTES_EACH_CASE = f"""
    def create_workload(self, queue, info):
        self.number = {SHAPES}.index(info.input_infos[0].shape)
        print("case", self.number)
        with open("seen", "a") as file:
            print(self.number, file=file)
        return super().create_workload(queue, info)
"""


def run(folder, *arguments):
    chosen = [f"--case={name}" for name in NAMES]
    done = command(folder, "test", "--backend", "mine.py:Mine", *chosen, "--report", "r.json", *arguments)
    (backend,) = json.loads((folder / "r.json").read_text())["backends"].values()
    return done, [backend["cases"]["Floor"].get(name) for name in NAMES], (folder / "seen").read_text().split()


def test_the_worker_is_ahead_of_pytest_in_pytests_order(tmp_path):
    write_backend(tmp_path, NOTES_EACH_CASE)
    (tmp_path / "conftest.py").write_text("""
import pathlib, time

def pytest_runtest_logreport(report):
    if report.when == "call":  # the first waits for all the others
        while len(pathlib.Path("seen").read_text().split()) < 12 and time.time() < deadline:
            time.sleep(0.01)
        assert time.time() < deadline

def pytest_collection_modifyitems(items):
    global deadline
    deadline = time.time() + 120
    items.sort(key=lambda item: item.name)
""")
    done, outcomes, seen = run(tmp_path)
    assert (done.returncode, set(outcomes)) == (0, {"passed"})
    assert [NAMES[int(number)] for number in seen] == sorted(NAMES)


def test_each_failure_and_what_it_printed_belong_to_their_own_case(tmp_path):
    faults = """
    def run(self, descriptor, inputs, info):
        if self.number in (2, 3):
            ctypes.string_at(0)
        if self.number == 5:
            raise ValueError("five")
        if self.number == 7:
            time.sleep(600)
        (output,) = super().run(descriptor, inputs, info)
        return [output + 9 * (self.number == 9)]
    """
    write_backend(tmp_path, NOTES_EACH_CASE + faults)
    done, outcomes, seen = run(tmp_path, "--timeout", "2", "--all-failures")
    failed = {number: outcome for number, outcome in enumerate(outcomes) if outcome != "passed"}
    assert failed == {2: "error", 3: "error", 5: "error", 7: "error", 9: "mismatch"}
    assert sorted(map(int, seen)) == list(range(12))  # each of them once
    sections = done.stdout.partition("= FAILURES =")[2].partition("= armnn-py =")[0].split("_ test_layer[")[1:]
    shown = [[number for number in range(12) if f"case {number}\n" in section] for section in sections]
    assert sorted(shown) == [[number] for number in failed]


def test_a_case_that_is_marked_to_be_skipped_never_reaches_the_backend(tmp_path):
    write_backend(tmp_path, NOTES_EACH_CASE)
    (tmp_path / "conftest.py").write_text(f"""
import pytest

def pytest_collection_modifyitems(items):
    for item in items:
        if item.name.endswith("{NAMES[4]}]"):
            item.add_marker(pytest.mark.skip)
""")
    _, _, seen = run(tmp_path)
    assert sorted(map(int, seen)) == [number for number in range(12) if number != 4]


def test_a_case_that_draws_its_data_is_judged_by_what_the_backend_got(tmp_path):
    (tmp_path / "own.py").write_text("""
import dataclasses, random, numpy as np, armnn_py as ann

@dataclasses.dataclass(frozen=True, kw_only=True)
class Same(ann.Descriptor):
    pass

info = ann.WorkloadInfo(*[[ann.TensorInfo((1,), "Float32")]] * 2)
cases = [ann.Case(f"drawn{each}", Same(), info, lambda: [np.float32([random.random()])]) for each in range(4)]
ann.register_layer("Same", Same, reference=lambda descriptor, x: (x, 0), cases=cases)

class A(ann.ArrayWorkloadFactory):
    def run(self, descriptor, inputs, info):
        return inputs

class B(A):
    pass
""")
    (tmp_path / "conftest.py").write_text("""
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.name)  # which parts each case's backends
""")
    done = command(tmp_path, "test", "--backend=own.py:A", "--backend=own.py:B", "--layer=Same", "--case=Same-drawn?")
    assert (done.returncode, "8 passed" in done.stdout) == (0, True), done.stdout


def _echo(factory, array):
    print(array.size)
    return array


def _end(factory):
    os._exit(3)


def test_large_requests_and_answers_never_leave_both_ends_waiting():
    factory = IsolatedFactory(find_backend("CpuRef"), timeout=60)
    arrays, requests = [np.full(size, size % 251, np.uint8) for size in [1, 70_000, 300_000, 5_000_000] * 5], []
    for array in arrays:
        requests.append(factory.send_ahead(_echo, array) or factory.send(_echo, array))
    for array, request in zip(arrays, requests, strict=True):
        assert np.array_equal(request.answer(), array)
        assert last_output(factory)[-1].split()[-1] == str(array.size)


def test_what_waits_behind_a_death_is_lost_and_not_failed():
    factory, array = IsolatedFactory(find_backend("CpuRef")), np.ones(3)
    before, fatal, after = factory.send_ahead(_echo, array), factory.send_ahead(_end), factory.send_ahead(_echo, array)
    assert call_on(factory, _echo, array).sum() == 3
    assert [each.wait() for each in (before, fatal, after)] == [True, True, False]
    assert (before.outcome[0], fatal.outcome[0]) == (True, False)


def _with_wrong_output(layer):
    """The worker calls this, so only its CpuRef is spoilt."""
    cpu_ref = find_backend("CpuRef").load()
    right = cpu_ref.run

    def run(self, descriptor, inputs, info):
        if inputs[0].shape == SHAPES[-1]:
            os._exit(3)
        return [each + 9 * (each.shape == SHAPES[1]) for each in right(self, descriptor, inputs, info)]

    cpu_ref.run = run
    return every_case_of(layer)


def test_cpu_refs_worker_vouches_only_for_what_it_has_passed(monkeypatch):
    monkeypatch.setattr(own_checks, "_WORTH_LISTING", 1)
    monkeypatch.setattr(own_checks, "_BATCH", 4)
    cases = list(map({case.name: case for case in default_cases("Floor")}.get, NAMES))
    with closing(own_checks.OwnChecks(find_backend("CpuRef"), cases, _with_wrong_output)) as checks:
        passes = list(map(checks.pass_of, cases))
    right = [Pass.of(run_case(create_factory("CpuRef"), case)) for case in cases]
    assert passes == [right[0], None, *right[2:8], None, None, None, None]

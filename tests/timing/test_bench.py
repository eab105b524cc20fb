import re
import time

import numpy as np
import pytest
from click.testing import CliRunner
from support import command, make_case, write_backend
from test_docs import blocks

import armnn_py as ann
from armnn_py.cli import main
from armnn_py.core.errors import BackendError
from armnn_py.layer_tests.timed_cases import elements, sized_cases, timed_cases
from armnn_py.layers import descriptor_classes
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.timing import turns
from armnn_py.timing.bench import bench
from armnn_py.timing.bench_table import BenchTable
from armnn_py.timing.turns import Timing, alternate, take_turn

CASE = make_case(ann.CastDescriptor(), np.arange(1, 100) / 7, "Float32", "Float16")
TIME = r"[\d.]+ [mu]?s"


@pytest.fixture
def clock(monkeypatch):
    """Time passes only when a test adds to it."""
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(turns, "_await_idle_threads", lambda: None)
    return now


@pytest.fixture
def folder(tmp_path):
    ann.save_cases(tmp_path / "cases.json", [CASE])
    return tmp_path


def test_only_the_run_is_timed_and_every_run_is_poisoned_and_checked(clock):
    steps = []

    def step(name, seconds):
        def do(*results):
            steps.append((name, *results))
            clock[0] += seconds
            return name

        return do

    samples = take_turn(step("poison", 2**-8), step("run", 2**-10), step("check", 2**-7))
    assert set(samples) == {2**-10}
    assert steps == [("poison",), ("run",), ("check", "run")] * (len(samples) + 1)


def test_turns_alternate_after_a_warm_up_and_one_that_fails_has_no_time():
    order = []

    def turn(name, results):
        return lambda: order.append(name) or results.pop(0)

    turns = {"a": turn("a", [[9], [1], [2], [3, 4]]), "b": turn("b", [[9], [1], None]), "c": turn("c", [None])}
    assert alternate(turns, 3) == {"a": Timing([1, 2, 3, 4])}
    assert "".join(order) == "abc" + "ab" + "ba" + "a"


@pytest.mark.parametrize(
    ("samples", "text"),
    [([0.0009, 0.001, 0.0013], "1.00 ms +-10%"), ([12.34], "12.3 s"), ([0.0009999], "1.00 ms"), ([2e-4], "200 us")],
)
def test_a_timing_as_text(samples, text):
    assert str(Timing(samples)) == text


def changing(change, execution):
    """A backend that calls `change(workload, execute)` in place of one execution, counted over all its workloads."""

    class Changing(Float32Backend):
        executions = 0

        def create_workload(self, queue, info):
            workload = super().create_workload(queue, info)
            execute = workload.execute

            def counted():
                self.executions += 1
                change(workload, execute) if self.executions == execution else execute()

            workload.execute = counted
            return workload

    return Changing()


def skip(workload, execute):
    pass


def spoil_one_element(workload, execute):
    execute()
    workload.queue.outputs[0].array[50] += 1


@pytest.mark.parametrize("execution", [1, 2, 3, 24, 30, 65])
@pytest.mark.parametrize("change", [skip, spoil_one_element])
def test_one_wrong_execution_leaves_no_time(clock, change, execution):
    verdicts = bench({"wrong": changing(change, execution), "right": Float32Backend()}, CASE, 2, "strict")
    assert isinstance(verdicts["right"], Timing)
    assert verdicts["wrong"].supported
    assert not verdicts["wrong"].passed


def test_compiling_is_not_timed(clock):
    def compile_first(workload, execute):
        clock[0] += 100
        execute()

    assert max(bench({"slow": changing(compile_first, 3)}, CASE, 1, "strict")["slow"].samples) == 0


def test_a_late_refusal_is_an_error(clock):
    def refuse(workload, execute):
        raise ann.UnsupportedLayerError("no more")

    assert isinstance(bench({"late": changing(refuse, 30)}, CASE, 1, "strict")["late"], BackendError)


@pytest.mark.parametrize("layer", descriptor_classes())
def test_every_layer_has_cases_that_tell_a_result_from_zeros(layer):
    cases = timed_cases(layer)
    assert len({case.name for case in cases}) == len(cases) > 0
    for case in cases:
        case.descriptor.validate(case.info)
    for case in sized_cases(layer, stretch=1 / 14):
        if case.info.data_types[0] in (ann.DataType.Float32, ann.DataType.QAsymmS8):
            (expected,) = case.expectations(ann.Conventions())
            assert not expected.accepted.unspecified.any(), case.name
            assert expected.accepted.contains(np.zeros_like(expected.value)).mean() < 0.6, case.name


def test_quantized_probabilities_do_not_all_round_to_zero():
    cases = [case for case in timed_cases(ann.LayerType.Softmax) if "QAsymmU8" in case.name]
    assert min(case.expectations(ann.Conventions())[0].accepted.low.max() for case in cases) > 2


def test_cases_stretch():
    for layer in descriptor_classes():
        for small, large in zip(sized_cases(layer), sized_cases(layer, 10), strict=True):
            assert 5 < elements(large) / elements(small) <= 10, small.name


def test_the_command_compares_with_the_first_backend():
    arguments = "bench --backend cpuref --backend armnn_py.specimens.float32:Float32Backend --case *-QAsymmU8-rows*"
    done = CliRunner().invoke(main, [*arguments.split(), "--layer", "Mean", "--rounds", "1", "--in-process"])
    assert done.exit_code == 0, done.output
    assert re.search(
        rf"\nMean-QAsymmU8-rows-512x768 +{TIME}.* {TIME}.* (times faster|times slower|as fast)\n\n", done.output
    )
    assert " CpuRef, by the geometric mean of 1 case." in done.output


@pytest.mark.parametrize(
    ("seconds", "cell", "sentence"),
    [
        (310, "310 times slower", "310 times slower than First"),
        (12345.6, "12,346 times slower", "12,346 times slower than First"),
        (1.01, "1.01 times slower", "1.01 times slower than First"),
        (1 / 4.02, "4.02 times faster", "4.02 times faster than First"),
        *((each, "as fast", "as fast as First") for each in (0.996, 1, 1.004)),
    ],
)
def test_a_ratio_is_in_words_and_never_below_one(seconds, cell, sentence):
    lines = []
    table = BenchTable(["First", "Mine"], 10, lines.append)
    table.add(CASE, {"First": Timing([1]), "Mine": Timing([seconds])}, {"First": "", "Mine": ""})
    table.conclude()
    assert re.fullmatch(rf"example +1.00 s +[\d.,]+ m?s +{cell}", lines[3])
    assert lines[-1] == f"Mine is {sentence}, by the geometric mean of 1 case."


def test_two_builds_of_one_backend_and_the_command_that_repeats_a_failure(folder):
    write_backend(folder, "pass", "old.py")
    write_backend(folder, "def run(self, *layer): return [each * 2 for each in super().run(*layer)]", "new.py")
    done = command(folder, "bench", "cases.json", "--backend", "old.py:Mine", "--backend", "new.py:Mine", "--rounds", 1)
    assert done.returncode == 1
    assert re.search(rf"\nexample +{TIME}.* WRONG\n", done.stdout)
    assert "99 of 99 elements are wrong" in done.stdout
    assert "repeat: armnn-py bench --backend new.py:Mine cases.json --case example\n" in done.stdout


@pytest.mark.parametrize(("ending", "said"), [("os.abort()", "crashed with SIGABRT"), ("time.sleep(99)", "no answer")])
def test_a_crash_or_a_hang_while_timing_costs_one_case(tmp_path, ending, said):
    other = make_case(ann.CastDescriptor(), [1.5], "Float32", "BFloat16")
    ann.save_cases(tmp_path / "cases.json", [CASE, ann.Case("next", other.descriptor, other.info, other.inputs)])
    body = f"""
        runs = 0
        def run(self, descriptor, inputs, info):
            self.runs += inputs[0].size > 1
            if self.runs == 4: {ending}
            return super().run(descriptor, inputs, info)
    """
    write_backend(tmp_path, body)
    done = command(tmp_path, "bench", "cases.json", "--backend", "mine.py:Mine", "--rounds", 1, "--timeout", 2)
    assert done.returncode == 1
    assert re.search(rf"\nexample +ERROR\nnext +{TIME}", done.stdout)
    assert said in done.stdout


def test_a_backend_that_was_never_timed_fails_the_run(folder):
    write_backend(folder, "def run(self, *layer): raise ann.UnsupportedLayerError('only on Sundays')")
    done = command(folder, "bench", "cases.json", "--backend", "CpuRef", "--backend", "mine.py:Mine", "--rounds", 1)
    assert done.returncode == 1
    assert re.search(rf"\nexample +{TIME}.* unsupported\n", done.stdout)
    assert "Mine: 1 case unsupported: only on Sundays\nNothing was checked on Mine." in done.stdout


def test_the_guide_saves_a_case_that_can_be_timed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("reference/bench.md", "python")[0], {})
    done = CliRunner().invoke(main, ["bench", "cases.json", "--backend", "CpuRef", "--rounds", "1"])
    assert done.exit_code == 0
    assert re.search(rf"\nlogits +{TIME}", done.output)


@pytest.mark.parametrize(
    "arguments",
    ["", "--backend none", "--backend CpuRef --layer none", "--backend CpuRef --layer Mean --case none",
     "--backend CpuRef none.json", "--backend CpuRef --rounds 0", "--backend CpuRef --layer Mean --timeout 0"],
)  # fmt: skip
def test_bad_usage(arguments):
    done = CliRunner().invoke(main, ["bench", *arguments.split()])
    assert (done.exit_code, done.output.count("\n")) == (2, 1)

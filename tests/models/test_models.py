"""The graph, the executor, and `run`, `time-profile` and `backend-test`."""

import json
import shlex

import numpy as np
import pytest
from support import ROOT, command, write_backend
from toy_converters import assert_refused, cli

import armnn_py as ann
from armnn_py.core.graph import constant
from armnn_py.models.dumps import Dump, dump_run, harmless
from armnn_py.models.executor import Executor
from armnn_py.models.graph import GraphBuilder
from armnn_py.models.importers import load_model
from armnn_py.models.values import read_values
from armnn_py.specimens.float32 import Float32Backend

TINY = ROOT / "examples/tiny.tflite"
FLOAT = ann.TensorInfo((), "Float32")
LACKS_SOFTMAX = """
def run(self, descriptor, inputs, info):
    if descriptor.layer_type in ("Softmax", "Pooling2d"):
        raise ann.UnsupportedLayerError("not yet")
    return super().run(descriptor, inputs, info)
"""
WRONG_IN_ONE_LAYER = """
def run(self, descriptor, inputs, info):
    (output,) = super().run(descriptor, inputs, info)
    return [output * (1.01 if descriptor.layer_type == "DepthwiseConvolution2d" else 1)]
"""


def inputs_of(sizes, *declared):
    found = GraphBuilder(sizes).add_inputs({f"in{index}": (shape, FLOAT) for index, shape in enumerate(declared)})
    return [tensor.shape for tensor in found.values()]


def test_sizes_fill_what_the_model_leaves_open():
    assert inputs_of((), (None, 3)) == [(1, 3)]
    assert inputs_of([(2, 9)], (None, None), (None, 4), (None, None)) == [(2, 9), (1, 4), (2, 9)]
    assert inputs_of([(2, 9), (5,)], (1, 3), (None,)) == [(2, 9), (5,)]
    for sizes, cause in (((), r"is 1x\?: give its size"), ([(4,)], "cannot be 4"), ([(1, 2)] * 2, "2 sizes")):
        with pytest.raises(ann.InvalidArgumentError, match=cause):
            inputs_of(sizes, (1, None))
    with pytest.raises(ann.InvalidArgumentError, match="more than the limit"):
        inputs_of([(2**20, 2**20)], (1, None))


def chain(length):
    """x + 3 + 3 + ..., and the first sum as a second output."""
    builder = GraphBuilder()
    (x,) = builder.add_inputs({"x": ((5,), FLOAT)}).values()
    three = builder.add("folded", ann.AdditionDescriptor(), constant(np.float32(1)), constant(np.float32(2)))
    builder.add("unused", ann.FloorDescriptor(), x)
    sums = [x := builder.add("add", ann.AdditionDescriptor(), x, three) for _ in range(length)]
    return builder.finish({"last": sums[-1], "first": sums[0]})


def test_constants_are_folded_and_unused_layers_dropped():
    assert [node.name for node in chain(3).nodes] == ["add", "add~2", "add~3"]


def test_buffers_are_reused_but_no_output_is_overwritten():
    factory, allocated = Float32Backend(), []
    factory.tensor_handle_factory = ann.TensorHandleFactory(allocate=lambda n: allocated.append(n) or np.empty(n, "u1"))
    executor, other = Executor(chain(20), factory), Executor(chain(4), factory)
    assert allocated.count(20) == 2 * 4  # the input, the first output, and two that take turns
    for start in (0, 100):
        other.run([np.zeros(5, np.float32)])
        assert [each[0] for each in executor.run([np.full(5, start, np.float32)])] == [start + 60, start + 3]


def test_tensors_stay_on_the_device_between_layers(monkeypatch):
    executor, reads = Executor(chain(6), Float32Backend()), []
    monkeypatch.setattr(ann.TensorHandle, "read", lambda handle: reads.append(handle))
    executor.run([np.zeros(5, np.float32)])
    assert len(reads) == 2


def test_names_cannot_leave_the_folder_or_overwrite_each_other(tmp_path):
    names = ["../up", "/abs", "a/b", "a_b", "A_B", "a_b~2", "..", ".order", "-rf", "x\n\0", "é" * 400, "è" * 400]
    dump = Dump(folder := tmp_path / "output", "")
    for number, name in enumerate(names):
        dump.write(name, np.array(number))
    files = (folder / ".order").read_text().split()
    assert list(tmp_path.iterdir()) == [folder]
    assert [read_values(folder / file).item() for file in files] == list(range(len(names)))
    assert len({file.lower() for file in files}) == len(names)


def test_run_reads_its_input_and_replaces_an_earlier_dump(tmp_path):
    assert "seeded random values" in command(tmp_path, "run", TINY, 2, 2, 0, 1, "1x16x16x3").stdout
    at_random = read_values(tmp_path / "output.txt")
    assert (tmp_path / "output/Input_residual_1").exists()

    (tmp_path / "input_0.txt").write_text("0.25, " * 768)
    done = command(tmp_path, "run", "--model", TINY, "--dump", 1, "--forward", "cpuref", "--npy")
    assert "from input_0.txt" in done.stdout
    assert np.load(tmp_path / "output.npy").sum() == pytest.approx(1)
    assert not np.allclose(np.load(tmp_path / "output.npy"), at_random)
    order = (tmp_path / "output/.order").read_text().split()
    assert order[:3] == ["stem_Convolution2d_0.npy", "stem_0.npy", "branch_0.npy"]
    assert {path.name for path in (tmp_path / "output").iterdir()} == {".order", *order}
    assert "output/ is not from this run" in command(tmp_path, "run", TINY).stdout

    (tmp_path / "output/notes").write_text("mine")
    done = command(tmp_path, "run", TINY, 1, 1)
    assert (done.returncode, len(list((tmp_path / "output").iterdir()))) == (2, len(order) + 2)
    assert "'notes'" in done.stderr


@pytest.mark.parametrize("forward", ["2", "Nonesuch"])
def test_a_missing_forward_type_lists_those_that_are_there(tmp_path, forward):
    done = command(tmp_path, "run", TINY, 1, 0, forward)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "Available: CpuRef (0)" in done.stderr


def test_a_damaged_model_is_refused_in_one_line(tmp_path):
    whole, path = TINY.read_bytes(), tmp_path / "cut.tflite"
    for content in (b"not a model at all", *(whole[:length] for length in range(0, len(whole) - 16, 97))):
        path.write_bytes(content)
        with pytest.raises(ann.InvalidArgumentError, match=r"cut\.tflite: "):
            load_model(path)
    done = command(tmp_path, "run", path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_a_layer_that_the_backend_lacks_runs_on_cpuref_only_when_asked(tmp_path):
    write_backend(tmp_path, LACKS_SOFTMAX)
    for tool in (("run", TINY, 1, 0), ("backend-test", TINY)):
        done = command(tmp_path, *tool, "mine.py:Mine")
        assert done.returncode == 1
        assert "lacks 3 of the 8 layers: Pooling2d (not yet); Softmax (not yet)" in done.stdout + done.stderr
        assert not (tmp_path / "output.txt").exists()
    done = command(tmp_path, "backend-test", TINY, "mine.py:Mine", "--cpu-fallback")
    assert (done.returncode, done.stdout.count("run on CpuRef")) == (0, 3)
    assert "Softmax (CpuRef)" in command(tmp_path, "time-profile", TINY, 1, "mine.py:Mine", "--cpu-fallback").stdout


def test_time_profile_counts_calls_and_operations(tmp_path):
    printed = command(tmp_path, "time-profile", TINY, 3, 0, "--json", "p.json", "--trace", "t.json").stdout
    profile, trace = (json.loads((tmp_path / name).read_text()) for name in ("p.json", "t.json"))
    expected = [2048 * 27, 2048 * 9, 2048, 512 * 9, 128 * 9, 128, 4 * 128, 4]
    assert [round(layer["mflops"] * 1e6) for layer in profile["layers"]] == expected
    assert {each["type"]: each["calls"] for each in profile["types"]}["Pooling2d"] == 2
    assert printed.splitlines()[-1] == f"total time : {profile['milliseconds']:.3f} ms, total mflops : 0.082"
    assert sum(event["dur"] for event in trace["traceEvents"]) == pytest.approx(3000 * profile["milliseconds"])


def test_backend_test_names_the_one_wrong_layer(tmp_path):
    write_backend(tmp_path, WRONG_IN_ONE_LAYER)
    done = command(tmp_path, "backend-test", TINY, "mine.py:Mine", "--report", "report.html")
    assert done.returncode == 1
    assert "Wrong: 1 of 8 layers.\n  branch (DepthwiseConvolution2d)" in done.stdout
    assert "End to end, output 'classes' drifts by up to 0.0" in done.stdout
    assert "branch" in (tmp_path / "report.html").read_text()
    repeat = shlex.split(done.stdout.partition("repeat: armnn-py ")[2].splitlines()[0])
    assert command(tmp_path, *repeat).returncode == 1
    assert command(tmp_path, *repeat[:2], "--backend", "CpuRef").returncode == 0
    assert [command(tmp_path, "backend-test", TINY, "mine.py:Mine", each).returncode for each in (0.011, 0.009)] == [
        0,
        1,
    ]


def test_under_mnns_rule_nan_fails_and_a_crash_costs_one_layer(tmp_path):
    body = """
    def run(self, descriptor, inputs, info):
        if descriptor.layer_type == "ElementwiseBinary":
            os.abort()
        return [super().run(descriptor, inputs, info)[0] * (float("nan") if descriptor.layer_type == "Softmax" else 1)]
    """
    write_backend(tmp_path, body)
    printed = command(tmp_path, "backend-test", TINY, "mine.py:Mine", 0.15).stdout
    assert "Wrong: 2 of 8 layers.\n  residual (ElementwiseBinary): the backend crashed" in printed
    assert "classes (Softmax): 4 of 4 elements are wrong" in printed


@pytest.mark.parametrize(
    ("failure", "said"), [("os.abort()", "mine.py"), ("raise SystemExit(0)", "in layer 'stem:Convolution2d'")]
)
def test_a_failed_run_leaves_no_earlier_result_in_place_of_its_own(tmp_path, failure, said):
    write_backend(tmp_path, f"def run(self, descriptor, inputs, info):\n    {failure}\n")
    dump = Dump(tmp_path / "output", "")
    dump.write("stem_0", np.ones(2))
    dump.finish()
    for name in ("output.txt", "output_1.txt"):
        (tmp_path / name).write_text("1")
    done = command(tmp_path, "run", TINY, 1, 1, "mine.py:Mine")
    assert done.returncode != 0
    assert said in done.stderr
    assert "not from this run: output_1.txt\n" in done.stdout
    assert [path.name for path in tmp_path.glob("output*.txt")] == ["output_1.txt"]
    assert [path.name for path in (tmp_path / "output").iterdir()] == [".unfinished"]


def test_only_a_finished_dump_passes(tmp_path):
    dump = Dump(tmp_path / "output", "")
    dump.write("first_0", np.ones(2))
    done = command(tmp_path, "check-dir", "output", "output")
    assert (done.returncode, "did not finish" in done.stdout) == (2, True)
    dump_run(dump, Executor(chain(2), Float32Backend()), [np.zeros(5, np.float32)], with_inputs=False)
    assert command(tmp_path, "check-dir", "output", "output").returncode == 0


def test_a_long_layers_input_does_not_take_the_name_of_its_output():
    assert len({harmless(f"{side}{'x' * 300}_{index}") for side in ("", "Input_") for index in (0, 1)}) == 4


@pytest.mark.parametrize("method", ["allocate", "write", "read"])
def test_a_failing_handle_is_the_backends_error(monkeypatch, method):
    monkeypatch.setattr(ann.TensorHandle, method, lambda *_: 1 / 0)
    with pytest.raises(ann.BackendError, match=r"failed while .*ZeroDivisionError"):
        Executor(chain(2), Float32Backend()).run([np.zeros(5, np.float32)])


def test_a_size_in_another_layout_is_answered_with_the_models_own(tmp_path):
    done = command(tmp_path, "run", TINY, "--size", "1x3x16x16")
    assert (done.returncode, done.stderr.endswith("It loads without SIZE, as 1x16x16x3\n")) == (2, True)


def test_no_loops_give_the_outputs_and_no_time(tmp_path):
    done = command(tmp_path, "run", TINY, 0)
    assert (done.returncode, "Avg=" in done.stdout, (tmp_path / "output.txt").exists()) == (0, False, True)


def test_running_out_of_memory_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("armnn_py.models.inputs.find_inputs", lambda *_: np.empty(2**60, np.uint8))
    assert_refused(cli("backend-test", TINY, "CpuRef"), "out of memory")


def test_the_report_gives_the_tolerance_and_the_drift(tmp_path):
    write_backend(tmp_path, WRONG_IN_ONE_LAYER)
    done = command(tmp_path, "backend-test", TINY, "mine.py:Mine", 0.05, "--report=r.json", "--report=r.html")
    report = json.loads((tmp_path / "r.json").read_text())
    assert (done.returncode, report["tolerance"], report["mnn_tolerance"]) == (0, "mnn", 0.05)
    assert all(0 < drift["difference"] < drift["largest_value"] for drift in report["drift"].values())
    assert "drifts by up to" in (tmp_path / "r.html").read_text()


def test_an_adapters_times_say_that_they_include_building(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from armnn_py.backends.adapters.adapter import Adapter\n"
        "from armnn_py.specimens.float32 import Float32Backend\n"
        "class Mine(Float32Backend, Adapter): is_layer_supported = lambda *_: True"
    )
    assert (
        "builds each layer anew" in command(tmp_path, "time-profile", TINY, 1, "mine.py:Mine", "--json=t.json").stdout
    )
    assert json.loads((tmp_path / "t.json").read_text())["includes_building"]

"""An ONNX operator on int64 is exact, or else the run is refused."""

import numpy as np
import pytest
from click.testing import CliRunner
from first_release import FirstRelease
from onnx_forms import TYPES
from onnx_models import Fed, one, several, x

import armnn_py as ann
from armnn_py.cli import main
from armnn_py.executing.messages import packed

LARGE = Fed(np.int64([[2**53 + 1, -(2**40), 2**31], [-(2**31) - 1, 70000, -3]]))
NEAR = Fed(np.int64([2**53, 70000, 2**31 + 1]))
ENDS = Fed(np.int64([-(2**63), 2**63 - 1, 2**63 - 2]))
COMPARISONS = "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"
EXACT = [
    *(one(kind, LARGE, NEAR) for kind in ("Add", "Sub", "Max", "Min", *COMPARISONS)),
    *(one(kind, Fed(ENDS.array[:, np.newaxis]), ENDS) for kind in COMPARISONS),
    *(one(kind, LARGE) for kind in ("Abs", "Neg")),
    one("Mul", Fed(np.int64([70001, -5])), 70003),
    one("Add", Fed(np.array(2**31 - 1)), 1),
    one("Sub", 1, Fed(LARGE.array.reshape(1, 2, 1, 3, 1))),
    one("Max", LARGE, 0, NEAR),
    one("Equal", LARGE, 2**31 - 1),
    one("Clip", LARGE, 0, 2**63 - 1),
    one("Clip", LARGE, None, Fed(np.array(2**35))),
    one("ScatterND", LARGE, [[-1, 1]], Fed(np.int64([2**60 + 1]))),
    one("ScatterElements", LARGE, [[2], [0]], [[7], [8]], axis=1),
    several("p = Mul(a, a) q = Sub(p, b) y = Less(q, a)", a=Fed(np.int64([2**20, 2**21])), b=Fed(np.int64([2**40]))),
]
WITH_LARGE_CONSTANTS = [
    *(one(kind, LARGE, 2**40) for kind in ("Add", "Sub", "Min")),
    one("Less", LARGE, 2**63 - 1),
    one("ScatterND", LARGE, [[0]], [[2**40, 1, 2]]),
]
EXACT_IN_INT32 = [
    *(one(kind, LARGE, 70000) for kind in COMPARISONS),
    one("Max", LARGE),
    one("Clip", LARGE),
    one("Clip", LARGE, -5, 5),
    one("Cast", LARGE, to=TYPES.BOOL),
]
NEVER_EXACT = [
    *(one("Mod", LARGE, 1000, fmod=each) for each in (0, 1)),
    one("Div", LARGE, 3),
    *(one("Cast", LARGE, to=each) for each in (TYPES.INT32, TYPES.UINT8)),
    one("ScatterND", Fed(np.int64([2**31 - 1, 0])), [[0]], [1], reduction="add"),
    one("ScatterElements", LARGE, [[2], [0]], [[7], [8]], axis=1, reduction="max"),
]


def each_of(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: model.proto.graph.node[-1].op_type + "-")


def assert_exact(model, graph, factory):
    (ours,), (theirs,) = ann.run_graph(factory, graph, model.inputs), model.in_onnx_runtime()
    assert (ours.dtype, ours.shape, ours.tolist()) == (theirs.dtype, theirs.shape, theirs.tolist())


@each_of([*EXACT, *WITH_LARGE_CONSTANTS, one("Sign", LARGE)])
def test_values_beyond_int32_are_exact(model, tmp_path):
    assert_exact(model, model.load(tmp_path), ann.create_factory("CpuRef"))


@each_of(EXACT_IN_INT32)
def test_a_backend_without_the_feature_runs_what_saturation_leaves_right(model, tmp_path):
    assert_exact(model, model.load(tmp_path), FirstRelease())


@each_of(EXACT + NEVER_EXACT)
def test_small_values_need_no_feature_and_large_ones_are_never_wrong_in_silence(model, tmp_path):
    graph, factory = model.load(tmp_path), ann.create_factory("CpuRef")
    assert not any("Signed64Reductions" in node.descriptor._features(node.info) for node in graph.nodes)
    graph, factory.features = packed(graph).content(), ["OnnxElementwise"]  # as a worker gets it
    assert_exact(
        model._replace(inputs={name: np.asarray(each % 100) for name, each in model.inputs.items()}), graph, factory
    )
    with pytest.raises(ann.InvalidArgumentError, match="beyond int32") as raised:
        ann.run_graph(factory, graph, model.inputs)
    assert ("Signed64Reductions" in str(raised.value)) == any(model is each for each in EXACT)


@pytest.mark.parametrize(
    "command", ["run model.onnx", "time-profile model.onnx", "backend-test model.onnx CpuRef --in-process"]
)
def test_the_commands_refuse_a_wrong_remainder(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    several("p = Mul(ids, k) [bucket] y = Mod(p, n)", ids=Fed(np.int64([0])), k=2**20, n=1000).load(tmp_path)
    (tmp_path / "input_0.txt").write_text("3")
    assert CliRunner().invoke(main, command.split()).exit_code == 0
    (tmp_path / "input_0.txt").write_text(str(2**20))
    done = CliRunner().invoke(main, command.split())
    assert done.exit_code == 2
    assert "'bucket' has values beyond int32, and would give 647 in place of 776: no layer" in done.output


def test_a_cast_of_positions_does_not_make_the_reference_run_the_model(tmp_path):
    graph = several("p = ArgMax(x) y = Cast<to=6>(p)", x=x(3, 4)).load(tmp_path)
    assert not any(node._int64 for node in graph.nodes)

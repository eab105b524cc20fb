"""Each check of buffers and of state fails for a backend with that fault, names the cause, and blames nobody else."""

import subprocess
from contextlib import closing
from functools import cache, partial

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.backends.native.files import HEADER
from armnn_py.backends.registry import find_backend
from armnn_py.core.buffer_kinds import BUFFER_KINDS
from armnn_py.executing.isolation import IsolatedFactory
from armnn_py.layer_tests import test_contract
from armnn_py.layer_tests.buffers import buffers_are_taken
from armnn_py.layer_tests.cases import generated_cases
from armnn_py.layer_tests.catalogue import Selection
from armnn_py.layer_tests.samples import Samples
from armnn_py.layer_tests.state import SCENARIOS, no_state_is_kept
from armnn_py.specimens import stateful, views
from armnn_py.specimens.float32 import Float32Backend

FLOATS = partial(ann.TensorInfo, data_type="Float32")
cases_of = cache(lambda layer: generated_cases(ann.LayerType(layer), 2))


def check(factory, layer, name):
    clause = no_state_is_kept if name in SCENARIOS else buffers_are_taken
    return clause(factory, Samples(partial(cases_of, layer)), name)


@pytest.mark.parametrize(
    ("fault", "layer", "name", "cause"),
    [
        (stateful.CachesWeightsByAddress, "FullyConnected", "constants", "where an earlier workload had others"),
        (stateful.SharesPackedWeights, "FullyConnected", "turns", "when live workloads take turns"),
        (stateful.KeepsParametersInTheFactory, "Softmax", "turns", "when live workloads take turns"),
        (stateful.KeepsFirstShape, "Softmax", "shapes", "after a workload of a smaller shape"),
        (stateful.KeepsLargestShape, "Softmax", "shapes", "after a workload of a larger shape"),
        (stateful.RingIsNotCleared, "Softmax", "repeats", "executed again and again"),
        (stateful.ScalesOldOutputByZero, "Softmax", "repeats", "when its output held NaN beforehand"),
        (stateful.SharesScratchBetweenThreads, "Softmax", "threads", "when several threads run it at once"),
        (views.IgnoresOffset, "Softmax", "offset", "an input at an offset"),
        (views.LoadsAlignedVectors, "Softmax", "misaligned", "a misaligned input"),
        (views.ChecksOnlyLastStride, "Softmax", "sliced", "sliced from a wider one"),
        (views.IgnoresStrides, "Softmax", "stepped", "sliced with a step"),
        (views.IgnoresStrides, "Softmax", "transposed", "a transposed input"),
        (views.IgnoresStrides, "Subtraction", "broadcast", "a broadcast input"),
        (views.IgnoresStrides, "Softmax", "reversed", "a reversed input"),
        (views.ChecksOnlyFirstInput, "Subtraction", "transposed", "input 1 starts at element"),
        (views.ClearsOutputFirst, "Softmax", "aliased", "an output that aliases an input"),
        (views.StartsFromFirstOperand, "Subtraction", "aliased", "output 0 has the memory of input 1"),
    ],
    ids=lambda value: getattr(value, "__name__", value.partition(" ")[0] if isinstance(value, str) else ""),
)
def test_a_fault_that_only_its_check_shows(fault, layer, name, cause):
    assert cause in check(fault(), layer, name).message
    assert check(type("Right", (views.TakesViews,), {"thread_safe": True})(), layer, name) is None


def test_a_fault_is_not_blamed_on_another_kind_of_buffer():
    assert check(views.LoadsAlignedVectors(), "Softmax", "offset") is None
    assert check(views.IgnoresStrides(), "Softmax", "misaligned") is None


def test_a_new_worker_tells_spoilt_state_from_a_wrong_kernel():
    with closing(IsolatedFactory(find_backend("armnn_py.specimens.stateful:KeepsFirstShape"))) as factory:
        assert "after a workload of a smaller shape" in check(factory, "Softmax", "shapes").message


class KnowsOnlyTheSamples(views.TakesViews):
    """Its kernel is wrong on any other data, whatever ran before."""

    thread_safe = True

    def run(self, descriptor, inputs, info):
        outputs = super().run(descriptor, inputs, info)
        is_known = any(
            case.info == info and case.inputs[0].tobytes() == inputs[0].tobytes() for case in cases_of("Floor")
        )
        return outputs if is_known else [np.full_like(each, 77) for each in outputs]


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_wrong_kernel_is_not_blamed_on_state(name):
    assert check(KnowsOnlyTheSamples(), "Floor", name) is None


@pytest.mark.parametrize("name", [*BUFFER_KINDS, "threads"])
def test_all_features_do_not_opt_in(name):
    assert Float32Backend.features is ann.ALL_FEATURES
    with pytest.raises(ann.UnsupportedLayerError, match=r"buffer_kinds|thread_safe"):
        check(Float32Backend(), "Floor", name)


def test_suite_1_has_only_the_released_clauses():
    names = [clause.name for clause in test_contract.subjects(Selection(layers=[ann.LayerType.Floor], suite=1))]
    assert names == [f"Contract-Floor-{name}" for name in ("support", "reuse", "invalid", "unallocated")]


def test_a_misspelt_kind_is_an_error(tmp_path):
    source = "import armnn_py.specimens.views as v\nclass Mine(v.TakesViews): buffer_kinds = {'strieded'}"
    (tmp_path / "typo.py").write_text(source)
    with pytest.raises(ann.BackendUnavailableError, match=r"kind of buffer 'strieded'.*strided"):
        ann.create_factory(f"{tmp_path}/typo.py:Mine")


@pytest.mark.parametrize("backend", ["CpuRef", "OpenCL"])
def test_a_view_follows_its_parent(backend):
    factory = ann.create_factory(backend)
    parent, target = factory.create_tensor_handle(FLOATS((8,))), factory.create_tensor_handle(FLOATS((3,)))
    view = factory.create_view(parent, FLOATS((3,)), start=6, strides=[-2])
    queue = ann.QueueDescriptor(ann.FloorDescriptor(), (view,), (target,))
    workload = factory.create_workload(queue, ann.WorkloadInfo([view.info], [target.info]))
    view.allocate()
    target.allocate()
    for first in (0, 10):
        parent.write(np.arange(first, first + 8, dtype=np.float32) + 0.5)
        workload.execute()
        assert target.read().tolist() == [first + 6, first + 4, first + 2]
    view.write(np.zeros(3, np.float32))
    assert parent.read().tolist() == [10.5, 11.5, 0, 13.5, 0, 15.5, 0, 17.5]


@pytest.mark.parametrize(
    ("info", "start", "strides", "complaint"),
    [
        (FLOATS((3,)), 6, None, "reaches outside"),
        (FLOATS((3,)), 1, [-1], "reaches outside"),
        (FLOATS((3,)), 0, [1, 1], "one stride for each axis"),
        (ann.TensorInfo((3,), "Float16"), 0, None, "a parent of its own type"),
    ],
)
def test_a_bad_view_is_refused(info, start, strides, complaint):
    factory = Float32Backend()
    with pytest.raises(ann.InvalidArgumentError, match=complaint):
        factory.create_view(factory.create_tensor_handle(FLOATS((8,))), info, start, strides)


FLOOR_IN_C = """
#include <math.h>
#include <string.h>
#include "armnn_py.h"
ARMNN_PY_BACKEND("Floors");
armnn_py_status armnn_py_execute(armnn_py_layer *layer) {
    if (layer->inputs[0].data_type != ARMNN_PY_FLOAT32) return ARMNN_PY_UNSUPPORTED;
    const float *x = (const float *)((uintptr_t)layer->inputs[0].data & ~(uintptr_t)(SLOPPY * 15));
    float *y = layer->outputs[0].data;
    if (SLOPPY) memset(y, 0, layer->outputs[0].num_bytes);
    for (int64_t i = 0; i < layer->outputs[0].num_bytes / 4; i++) y[i] = floorf(x[i]);
    return ARMNN_PY_OK;
}
"""


@pytest.mark.parametrize("is_sloppy", [False, True])
def test_a_library_in_c_opts_in_through_a_subclass(tmp_path, is_sloppy):
    flags = "-shared", "-fPIC", f"-DSLOPPY={is_sloppy:d}", f"-I{HEADER.parent}"
    library = tmp_path / "libfloors.so"
    subprocess.run(["cc", *flags, "-xc", "-", "-lm", "-o", library], input=FLOOR_IN_C, text=True, check=True)

    def declaring(*kinds):
        return type("Mine", (ann.NativeWorkloadFactory,), {"library": library, "buffer_kinds": kinds})()

    failed = [kind for kind in ("offset", "misaligned", "aliased") if check(declaring(kind), "Floor", kind)]
    assert failed == ["misaligned", "aliased"] * is_sloppy
    with pytest.raises(ann.BackendUnavailableError, match="has no strides, so it cannot be transposed"):
        declaring("offset", "transposed")

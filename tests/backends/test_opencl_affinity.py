"""Which cores PoCL's threads are given."""

import os
from types import SimpleNamespace

import pytest

import armnn_py as ann
from armnn_py.backends.opencl import affinity
from armnn_py.executing.execution import prepare


def dealt(monkeypatch, cores, threads, is_pocl=True, placed=()):
    """Thread 1 is older than the driver."""
    alive, masks = [1], {}
    monkeypatch.setattr(affinity, "_started", [])
    monkeypatch.setattr(affinity, "_threads", alive.copy)
    monkeypatch.setattr(os, "sched_getaffinity", lambda thread: {0} if thread in placed else set(cores), raising=False)
    monkeypatch.setattr(os, "sched_setaffinity", masks.__setitem__, raising=False)
    with affinity.noting_threads():
        alive += range(2, 2 + threads)
    device = SimpleNamespace(is_pocl_cpu=is_pocl, info=SimpleNamespace(max_compute_units=threads))
    affinity.spread_threads_if_due(device, 2, [SimpleNamespace(size=2**20)])
    return masks


@pytest.mark.parametrize(
    ("cores", "masks"),
    [
        ([0, 1], [[0], [1]]),
        ([0, 1, 2, 3], [[0, 2], [1, 3]]),
        ([0, 1, 2], [[0, 1, 2]]),
        ([5, 9], [[5], [9], [5], [9]]),
    ],
)
def test_all_allowed_cores_are_dealt_and_no_others(monkeypatch, cores, masks):
    assert dealt(monkeypatch, cores, len(masks)) == dict(enumerate(masks, 2))


def test_other_drivers_and_placed_threads_are_left_alone(monkeypatch):
    assert dealt(monkeypatch, [0, 1], 2, is_pocl=False) == {}
    assert dealt(monkeypatch, [0, 1], 2, placed=(2, 3)) == {}


@pytest.mark.parametrize(("elements", "spreads"), [(2**8, [0, 0, 0, 0]), (2**16, [0, 0, 1, 1])])
def test_only_large_work_that_is_repeated_spreads_them(monkeypatch, elements, spreads):
    try:
        opencl = ann.create_factory("OpenCL")
    except ann.BackendUnavailableError as error:
        pytest.skip(str(error))
    monkeypatch.setattr(opencl._device, "is_pocl_cpu", True)
    monkeypatch.setattr(affinity, "_spread", (calls := []).append)
    tensor = ann.TensorInfo((elements,), "Float32")
    workload, _ = prepare(opencl, ann.FloorDescriptor(), ann.WorkloadInfo([tensor], [tensor]))
    for count in spreads:
        workload.execute()
        assert len(calls) == count

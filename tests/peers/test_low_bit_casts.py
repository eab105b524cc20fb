"""Other runtimes pass the cases of the low-bit types, but for the inputs of their known bugs."""

from functools import cache

import numpy as np
import pytest
from support import unsized_cases

import armnn_py as ann

MODULES = {"Torch": "torch", "OnnxRuntime": "onnxruntime", "JAX": "jax"}
TINY = 2.0**-127


@cache
def whole_sets():
    cases = unsized_cases("Cast", features=ann.ALL_FEATURES)
    return [case for case in cases if "-every_step" in case.name or "-every_place" in case.name]


def wrong_inputs(backend, source, target):
    """Their magnitudes, for the forms that the backend has."""
    pytest.importorskip(MODULES[backend])
    factory, pair = ann.create_factory(backend), f"Cast-{source}-to-{target}-"
    results = [ann.run_case(factory, case) for case in whole_sets() if case.name.startswith(pair)]
    wrong = [each.case.inputs[0][each.comparisons[0].wrong] for each in results if each.supported]
    assert wrong
    return np.abs(np.concatenate(wrong).astype(float))


@pytest.mark.parametrize(
    ("backend", "types"),
    [
        ("Torch", "Float8E4M3FN Float8E5M2 Float8E4M3FNUZ Float8E5M2FNUZ"),
        ("OnnxRuntime", "Float8E4M3FNUZ Float8E5M2FNUZ Float8E8M0"),
        ("JAX", "Float8E4M3FN Float8E5M2FNUZ Float4E2M1 QSymmS4"),
    ],
)
def test_sound_casts_pass_both_ways(backend, types):
    for each in types.split():
        assert wrong_inputs(backend, "Float32", each).size == wrong_inputs(backend, each, "Float32").size == 0


@pytest.mark.parametrize(
    ("backend", "source", "target", "low", "high"),
    [
        ("Torch", "Float32", "Float8E8M0", TINY, 1.5 * TINY),
        ("JAX", "Float32", "Float8E8M0", TINY, 1.5 * TINY),
        ("JAX", "Float4E2M1", "Signed32", 6, 6),
        ("OnnxRuntime", "Float32", "Float8E4M3FN", 480, 496),
        ("OnnxRuntime", "Float32", "Float8E5M2", 61440, 65536),
        ("OnnxRuntime", "Float8E4M3FN", "Boolean", 0, 0),
    ],
)
def test_a_bug_is_found_and_nothing_else(backend, source, target, low, high):
    sizes = wrong_inputs(backend, source, target)
    assert low <= sizes.min() <= sizes.max() <= high

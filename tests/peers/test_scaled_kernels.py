"""Block scales on the kernels of ONNX Runtime and PyTorch."""

import pytest
from peer_checks import assert_all_supported_pass
from support import ROOT, unsized_cases

import armnn_py as ann
from armnn_py.core.discovery import import_file
from armnn_py.layer_tests.catalogue import id_matcher


def cases_like(pattern):
    every = unsized_cases(pattern.partition("-")[0], features=ann.ALL_FEATURES)
    return [case for case in every if id_matcher([pattern]).match(case.name)]


@pytest.mark.parametrize(
    ("backend", "pattern"),
    [
        ("OnnxRuntime", "Quantize-Float32-*int4-blockscaled-*"),
        ("OnnxRuntime", "Quantize-Float32-fp8*-blockscaled-*"),
        ("OnnxRuntime", "Dequantize-*int4-*-blockscaled-*"),
        ("OnnxRuntime", "FullyConnected-Float32-*int?-blockscaled-*"),
        ("Torch", "FullyConnected-Float8*-fp8e4m3-*-blockscaled-*"),
        ("Torch", "FullyConnected-*Float*-int4-blockscaled-*"),
    ],
)
def test_real_kernels_pass(backend, pattern):
    pytest.importorskip(backend.lower())
    factory = ann.create_factory(backend)
    assert_all_supported_pass([ann.run_case(factory, case) for case in cases_like(pattern)])


def test_only_the_subclass_asks_for_fast_accumulation(monkeypatch):
    torch = pytest.importorskip("torch")
    example = import_file(ROOT / "examples/torch_kernels.py")

    multiply, asked = torch._scaled_mm, []

    def watched(*arguments, use_fast_accum, **options):
        asked.append(use_fast_accum)
        return multiply(*arguments, **options)

    monkeypatch.setattr(torch, "_scaled_mm", watched)
    monkeypatch.setattr(example.TorchCuda, "__init__", lambda _: None)  # so that it stays on the CPU
    case = cases_like("FullyConnected-Float8E4M3FN-fp8e4m3-Float32-*")[0]
    for backend in (example.FastAccumulation, example.TorchCuda):
        backend().run(case.descriptor, [each.copy() for each in case.inputs], case.info)
    assert asked == [True, False]

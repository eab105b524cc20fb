"""How many planted faults each kind of check catches in the Triton example, and its false alarms. It needs a GPU.

    python benchmarks/tolerances.py [PROCESSES]

A kernel is a change of planted_faults.py in one type. It fails a check if any one input does.
"""

import runpy
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from planted_faults import CORRECT, FAULTS, FLOATS, Change
from tabulate import tabulate

import armnn_py as ann

EXAMPLE = Path(__file__).parents[1] / "examples/triton_kernels"
sys.path.append(str(EXAMPLE))
from test_kernels import CASES, DEVICE, kernel_for  # noqa: E402

ON_GAUSSIAN_DATA = "assert_close", "allclose(1e-2)", "assert_correct"
ON_OUR_CASES = "assert_correct on the suite's cases"
EPSILON, BLOCK = 1e-5, 128
# As a careful author would choose them: whole and partial tiles, short and long, and each option of the kernel.
ROWS = (64, 1024), (37, 781), (8, 4096), (2, 32000)
PRODUCTS = ((), 512, 512, 512), ((3,), 200, 300, 150), ((), 16, 4096, 256)
ATTENTIONS = (  # heads, key heads, queries, keys, head size, and the descriptor's fields
    (2, 2, 300, 300, 64, {"is_causal": True}),
    (8, 2, 512, 512, 128, {"is_causal": True}),
    (1, 1, 2048, 2048, 64, {"is_causal": True}),
    (4, 4, 197, 197, 80, {}),
    (2, 2, 600, 600, 64, {"is_causal": True, "left_window_size": 255}),
    (4, 2, 100, 1000, 64, {"is_causal": True}),
    (8, 2, 1, 3001, 128, {"is_causal": True}),
)


def changed_kernels(change: Change, folder: str) -> SimpleNamespace:
    source = (EXAMPLE / "kernels.py").read_text()
    start = source.index(f"def {change.kernel}_kernel")
    end = source.index("return out", start)
    if change.old and source.count(change.old, start, end) != 1:
        raise ValueError(f"{change.old!r} is not once in {change.kernel}")
    path = Path(folder, "changed.py")  # Triton reads a kernel's source from its file
    path.write_text(source[:start] + source[start:].replace(change.old, change.new, 1))
    return SimpleNamespace(**runpy.run_path(str(path)))


def gaussian_examples(kernel: str, dtype: torch.dtype) -> Iterator[tuple[ann.Descriptor, list[Any], Any]]:
    """Each descriptor, with its inputs and PyTorch's result in Float64."""
    draw = partial(torch.randn, generator=torch.Generator().manual_seed(0))

    def normal(*shape: int) -> Any:
        return draw(shape).to(DEVICE, dtype)

    if kernel in ("softmax", "rms_norm"):
        for x, weight in ((normal(*shape), normal(shape[1])) for shape in ROWS):
            if kernel == "softmax":
                yield ann.SoftmaxDescriptor(), [x], x.double().softmax(-1)
            else:
                exact = torch.rms_norm(x.double(), weight.shape, weight.double(), EPSILON)
                yield ann.RmsNormalizationDescriptor(epsilon=EPSILON), [x, weight], exact
    elif kernel == "attention":
        for heads, key_heads, queries, keys, size, fields in ATTENTIONS:
            inputs = [normal(1, heads, queries, size), *normal(2, 1, key_heads, keys, size)]
            descriptor = ann.AttentionDescriptor(alignment="BottomRight", **fields)
            seen = torch.ones(queries, keys, dtype=torch.bool, device=DEVICE)
            seen = seen.tril(keys - queries if descriptor.is_causal else keys)
            seen = seen.triu(-fields.get("left_window_size", keys))
            attend = torch.nn.functional.scaled_dot_product_attention
            yield descriptor, inputs, attend(*(each.double() for each in inputs), seen, enable_gqa=True)
    else:
        for batch, rows, terms, columns in PRODUCTS:
            a, b = normal(*batch, rows, terms), normal(*batch, terms, columns)
            if kernel == "matmul":
                yield ann.BatchMatMulDescriptor(), [a, b], a.double() @ b.double()
                continue
            (a, a_scales, a_real), (b, b_scales, b_real) = in_fp8(a), (each.mT.contiguous() for each in in_fp8(b.mT))
            descriptor = ann.BatchMatMulDescriptor(scaling_x="Scales", scaling_y="Scales", block_size=BLOCK)
            yield descriptor, [a, b, a_scales, b_scales], a_real @ b_real


def in_fp8(x: Any) -> tuple[Any, Any, Any]:
    """The elements, a scale for each block of a row, and the values that they stand for."""
    scales = torch.stack([each.abs().amax(-1) for each in x.float().split(BLOCK, -1)], -1) / 448
    spread = scales.repeat_interleave(BLOCK, -1)[..., : x.shape[-1]]
    elements = (x.float() / spread).to(torch.float8_e4m3fn)
    return elements, scales, elements.double() * spread.double()


@cache
def gaussian_cases(kernel: str, data_type: str) -> list[tuple[ann.Case, list[Any], Any]]:
    dtype, found = getattr(torch, data_type.lower()), []
    for descriptor, inputs, exact in gaussian_examples(kernel, dtype):
        names = {dtype: data_type, torch.float32: "Float32", torch.float8_e4m3fn: "Float8E4M3FN"}
        *sources, target = (ann.TensorInfo(each.shape, names[each.dtype]) for each in (*inputs, exact.to(dtype)))
        found.append((ann.Case(kernel, descriptor, ann.WorkloadInfo(sources, [target]), list), inputs, exact.to(dtype)))
    return found


def kernel_of(case: ann.Case) -> str:
    if case.layer_type == "BatchMatMul":
        return "scaled_matmul" if len(case.info.input_infos) > 2 else "matmul"
    return "rms_norm" if case.layer_type == "RmsNormalization" else case.layer_type.lower()


def fails(check: Callable[..., object], *arguments: Any) -> bool:
    try:
        return check(*arguments) is False
    except AssertionError:
        return True


def failures(change: Change, data_type: str) -> dict[str, set[int]]:
    """For each check, the numbers of the inputs that fail it. The suite's cases end at the first."""
    found: dict[str, set[int]] = {check: set() for check in (*ON_GAUSSIAN_DATA, ON_OUR_CASES)}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        kernels = changed_kernels(change, folder)
        for number, (case, inputs, expected) in enumerate(gaussian_cases(change.kernel, data_type)):
            actual = kernel_for(case, kernels)(*inputs)
            verdicts = (
                fails(torch.testing.assert_close, actual, expected),
                fails(partial(torch.allclose, rtol=1e-2, atol=1e-2), actual, expected),
                fails(ann.assert_correct, actual, case.descriptor, *inputs),
            )
            for check, has_failed in zip(ON_GAUSSIAN_DATA, verdicts, strict=True):
                found[check] |= {number} if has_failed else set()
        for number, case in enumerate(CASES):
            if (kernel_of(case), case.info.output_infos[0].data_type) == (change.kernel, data_type):
                inputs = case.inputs_as("torch", DEVICE)
                if fails(ann.assert_correct, kernel_for(case, kernels)(*inputs), case.descriptor, *inputs):
                    found[ON_OUR_CASES].add(number)
                    break
    return found


def main() -> None:
    has_cases = {(kernel_of(case), case.info.output_infos[0].data_type) for case in CASES}
    correct, faulty = (
        [(each, data_type) for each in changes for data_type in each.types if (each.kernel, data_type) in has_cases]
        for changes in (CORRECT, FAULTS)
    )
    results = {}
    with ProcessPoolExecutor(int(sys.argv[1]) if sys.argv[1:] else None, get_context("spawn")) as pool:
        for kernel, found in zip(
            correct + faulty, pool.map(failures, *zip(*correct, *faulty, strict=True)), strict=True
        ):
            results[kernel] = found
            failed = [
                CASES[min(found[check])].name if check == ON_OUR_CASES else check for check in found if found[check]
            ]
            print(
                f"{kernel[0].kernel}, {kernel[1]}, {kernel[0].name}: fails {', '.join(failed) or 'nothing'}", flush=True
            )

    rows = []
    for check in (*ON_GAUSSIAN_DATA, ON_OUR_CASES):
        # A failure tells nothing where the kernel fails without the fault too.
        caught = [
            data_type
            for change, data_type in faulty
            if results[change, data_type][check] - results[Change(change.kernel, "as it is"), data_type][check]
        ]
        counts = [f"{caught.count(each)} of {sum(own == each for _, own in faulty)}" for each in FLOATS]
        alarms = sum(bool(results[each][check]) for each in correct)
        rows.append([check, f"{len(caught)} of {len(faulty)}", *counts, f"{alarms} of {len(correct)}"])
    print(f"\n{len(FAULTS)} faults, on {len(CASES)} of the suite's cases")
    print(tabulate(rows, ["Check", "Caught", *FLOATS, "False alarms"], "github"))


if __name__ == "__main__":
    main()

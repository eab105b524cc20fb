"""Judges the outputs that a board brought back against a frozen case. docs/export.md names the files."""

from pathlib import Path

import numpy as np

from armnn_py.conformance.comparison import Comparison, Tolerance
from armnn_py.conformance.execution import Execution
from armnn_py.conformance.files.case_files import StoredCase
from armnn_py.conformance.files.npy import read_npy
from armnn_py.conformance.result import LayerTestResult
from armnn_py.core.data_types import Array
from armnn_py.core.errors import BackendError, InvalidArgumentError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.reference.expectation import AcceptedRange, Expectation


def verify_case(case: StoredCase, stem: Path, backend_id: str, tolerance: Tolerance) -> LayerTestResult:
    """`stem` is the start of the results' paths. Raises BackendError if they are missing or malformed."""
    assert case.outputs is not None
    assert case.accepted is not None
    infos = case.info.output_infos
    marker = stem.with_suffix(".unsupported")
    if marker.is_file():
        if any(_files(stem, index) for index in range(len(infos))):
            raise _fault("the case is marked unsupported, but has outputs too", marker)
        with marker.open(encoding="utf-8-sig", errors="replace") as file:
            reason = " ".join(file.read(300).split()) or "no reason given"
        return LayerTestResult(case, backend_id, case.conventions, Execution(unsupported=reason))
    if extra := _files(stem, len(infos)):
        raise _fault(f"the layer has no output {len(infos)}", *extra)

    outputs = tuple(_output(stem, index, info) for index, info in enumerate(infos))
    comparisons = tuple(
        Comparison(actual, _frozen(value, accepted), tolerance)
        for actual, value, accepted in zip(outputs, case.outputs, case.accepted, strict=True)
    )
    result = LayerTestResult(case, backend_id, case.conventions, Execution([outputs]), comparisons)
    if not result.passed:  # the verdict is in; only the diagnosis needs the result before its rounding
        for comparison, live in zip(comparisons, case.expectations(case.conventions), strict=True):
            comparison.expected.real = live.real
    return result


def _frozen(value: Array, accepted: AcceptedRange) -> Expectation:
    return Expectation(value, lambda: accepted)


def _files(stem: Path, index: int) -> list[Path]:
    return [path for kind in ("bin", "npy") if (path := stem.with_suffix(f".output{index}.{kind}")).is_file()]


def _output(stem: Path, index: int, info: TensorInfo) -> Array:
    files = _files(stem, index)
    if not files:
        raise _fault(f"output {index} is missing", stem.with_suffix(f".output{index}.bin"))
    if len(files) > 1:
        raise _fault(f"output {index} is given twice", *files)
    if files[0].suffix == ".npy":
        try:
            return read_npy(files[0], info)
        except InvalidArgumentError as error:
            raise _fault(f"output {index} {error}", *files) from None
    if (size := files[0].stat().st_size) != info.num_bytes:
        how = "short" if size < info.num_bytes else "long"
        raise _fault(f"output {index} is too {how}", f"{files[0]} has {size} bytes, and {info} takes {info.num_bytes}")
    width = info.data_type.dtype.itemsize
    return np.fromfile(files[0], f"<u{width}").astype(f"=u{width}").view(info.data_type.dtype).reshape(info.shape)


def _fault(cause: str, *details: object) -> BackendError:
    """The first line is what failures are grouped by, so it names no file."""
    return BackendError("\n  ".join([cause, *map(str, details)]))

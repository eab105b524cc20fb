"""Judges the outputs that a board brought back against a frozen case. docs/reference/export.md names the files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.errors import BackendError, InvalidArgumentError
from armnn_py.core.packing import is_packed, packed_size, unpack
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.executing.execution import Execution
from armnn_py.files.case_files import StoredCase
from armnn_py.files.npy import read_npy
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import Tolerance, compared
from armnn_py.judging.result import LayerTestResult
from armnn_py.reference.expectation import Expectation


class MissingResultError(BackendError):
    """The board brought nothing back."""


def verify_case(case: StoredCase, stem: Path, backend_id: str, tolerance: Tolerance) -> LayerTestResult:
    """`stem` is the start of the results' paths. Raises BackendError if they are missing or malformed."""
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
    frozen = _frozen_expectations(case)
    comparisons = compared(outputs, frozen, tolerance)
    if any(each.wrong_count for each in comparisons):
        comparisons = compared(outputs, _completed(frozen, case.expectations(case.conventions)), tolerance)
    return LayerTestResult(case, backend_id, case.conventions, Execution([outputs]), comparisons)


def _completed(frozen: Sequence[Expectation], live: Sequence[Expectation]) -> Sequence[Expectation]:
    """With what no file holds: the result before its rounding, for the diagnosis, and the other right answers."""
    for each, reference in zip(frozen, live, strict=True):
        each.real, each.nearest_answer = reference.real, reference.nearest_answer
    return frozen


def _frozen_expectations(case: StoredCase) -> list[Expectation]:
    assert case.outputs is not None
    assert case.accepted is not None
    pairs = zip(case.outputs, case.accepted, strict=True)
    return [Expectation(np.asarray(value), partial(replace, accepted)) for value, accepted in pairs]


class FrozenCase(StoredCase):
    """Judged by the ranges in its file, for a backend with the conventions under which they were frozen."""

    def holds_for(self, conventions: Conventions) -> bool:
        layers = ((node.descriptor, node.info) for node in self.graph.nodes)
        return all(self.conventions.in_force(*each) == conventions.in_force(*each) for each in layers)

    def expectations(self, conventions: Conventions) -> Sequence[Expectation]:
        live = super().expectations(conventions)
        return _completed(_frozen_expectations(self), live) if self.holds_for(conventions) else live


def with_frozen_ranges(case: Case) -> Case:
    return FrozenCase(**vars(case)) if isinstance(case, StoredCase) and case.accepted is not None else case


def _files(stem: Path, index: int) -> list[Path]:
    return [path for kind in ("bin", "npy") if (path := stem.with_suffix(f".output{index}.{kind}")).is_file()]


def _output(stem: Path, index: int, info: TensorInfo) -> Array:
    files = _files(stem, index)
    if not files:
        raise MissingResultError(f"output {index} is missing\n  {stem.with_suffix(f'.output{index}.bin')}")
    if len(files) > 1:
        raise _fault(f"output {index} is given twice", *files)
    if files[0].suffix == ".npy":
        try:
            return read_npy(files[0], info)
        except InvalidArgumentError as error:
            raise _fault(f"output {index} {error}", *files) from None
    if (size := files[0].stat().st_size) != (wanted := packed_size(info)):
        how = "short" if size < wanted else "long"
        raise _fault(f"output {index} is too {how}", f"{files[0]} has {size} bytes, and {info} takes {wanted}")
    if is_packed(info.data_type):
        return unpack(np.fromfile(files[0], np.uint8), info)
    width = info.data_type.dtype.itemsize
    return np.fromfile(files[0], f"<u{width}").astype(f"=u{width}").view(info.data_type.dtype).reshape(info.shape)


def _fault(cause: str, *details: object) -> BackendError:
    """The first line is what failures are grouped by, so it names no file."""
    return BackendError("\n  ".join([cause, *map(str, details)]))

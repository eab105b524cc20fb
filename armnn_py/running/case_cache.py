"""Makes a case's inputs and accepted ranges once for all backends, and keeps them between runs."""

import hashlib
import os
import pickle
import platform
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import platformdirs

from armnn_py.core import LOADED_AT
from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.discovery import modules_in
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.sizes import parse_size
from armnn_py.executing.execution import Execution
from armnn_py.executing.messages import pickled
from armnn_py.judging.case import Case
from armnn_py.judging.record import Pass
from armnn_py.judging.result import LayerTestResult
from armnn_py.judging.runner import find_ranges, result_of
from armnn_py.reference.expectation import AcceptedRange
from armnn_py.reference.float_mode import has_default_mode
from armnn_py.system.cpu import cpu_flags
from armnn_py.system.disk_cache import DiskCache

SIZE_VARIABLE = "ARMNN_PY_CACHE_SIZE"
DEFAULT_SIZE = "1GB"
_SOURCES = ".py", ".json"  # the sized cases have their seeds in a table


def is_ours(case: Case) -> bool:
    """Whether a case of the suite is of one of our layers, and not the user's."""
    return type(case.descriptor).__module__.startswith("armnn_py.")


class CaseCache:
    """Only for the suite's own cases, whose id and source fix everything about them."""

    def __init__(self) -> None:
        size = os.environ.get(SIZE_VARIABLE, "").strip() or DEFAULT_SIZE
        self._most_bytes = 0 if size == "0" else parse_size(size, SIZE_VARIABLE)
        try:
            self._disk = DiskCache(platformdirs.user_cache_path("armnn-py") / "cases", self._most_bytes)
        except RuntimeError:  # the user has no home, as in some containers
            self._most_bytes = 0

    @cached_property
    def _makers(self) -> str | None:
        return _fingerprint() if self._most_bytes else None

    def _key(self, case: Case, part: str) -> str | None:
        """None in a floating-point mode that a backend's file has set, in which a case's scales may differ."""
        return f"{self._makers} {case.name} {part}" if is_ours(case) and self._makers and has_default_mode() else None

    def get(self, case: Case, part: str) -> Any:
        content = (key := self._key(case, part)) and self._disk.get(key)
        return pickle.loads(content) if content else None

    def put(self, case: Case, part: str, value: object) -> None:
        if key := self._key(case, part):
            self._disk.put(key, lambda: pickled(value))


def _fingerprint() -> str | None:
    """Of all that goes into data and ranges. None if the source is missing, or changed after we began to load it."""
    modules_in("armnn_py.reference")  # now, so that no later change gets in
    folders = os.walk(str(files("armnn_py")), followlinks=True)
    paths = sorted(f"{folder}/{name}" for folder, _, names in folders for name in names if name.endswith(_SOURCES))
    machine = sys.version, np.__version__, ml_dtypes.__version__, platform.libc_ver(), platform.machine(), cpu_flags()
    digest = hashlib.sha256(repr(machine).encode())
    with suppress(OSError):
        for path in map(Path, paths):
            digest.update(hashlib.sha256(path.read_bytes()).digest())
        if paths and max(map(os.path.getmtime, paths)) <= LOADED_AT:
            return digest.hexdigest()
    return None


class _Answer(NamedTuple):
    ranges: Sequence[AcceptedRange]
    if_met: Pass

    def is_met_by(self, execution: Execution) -> bool:
        runs = {id(outputs): outputs for outputs in execution.runs}.values()
        has_only_outputs = bool(runs) and execution == Execution(execution.runs)
        return has_only_outputs and all(
            accepted.contains(output).all() for run in runs for accepted, output in zip(self.ranges, run, strict=True)
        )


class HeldCase:
    """A case, for as long as some backend has yet to be judged on it."""

    def __init__(self, case: Case, cache: CaseCache) -> None:
        self._original, self._cache = case, cache
        self._answers: dict[Conventions, _Answer | None] = {}
        self._inputs: Sequence[Array] | None = None

    def inputs(self) -> Sequence[Array]:
        self._inputs = self._inputs or self._cache.get(self._original, "inputs")
        if not self._inputs:
            self._inputs = self._original.inputs
            self._cache.put(self._original, "inputs", self._inputs)
        return self._inputs

    @cached_property
    def _case(self) -> Case:
        """With the very inputs that the backends got. It does not refer to us, so we are freed at once."""
        inputs = self.inputs()
        return replace(self._original, data=lambda: inputs)

    def _answer(self, conventions: Conventions) -> _Answer | None:
        if conventions not in self._answers:
            self._answers[conventions] = self._cache.get(self._original, _text_of(conventions))
        return self._answers[conventions]

    def prepare(self, conventions: Conventions) -> None:
        if not self._answer(conventions):
            find_ranges(self._case, conventions)

    def judge(self, factory: WorkloadFactory, execution: Execution, tolerance: str) -> LayerTestResult | Pass:
        """Kept ranges can only pass an output. For any other verdict, the reference runs."""
        if execution.unsupported is not None:
            return result_of(factory, self._original, execution, tolerance)
        if (answer := self._answer(conventions := factory.conventions)) and answer.is_met_by(execution):
            return answer.if_met
        result = result_of(factory, self._case, execution, tolerance)
        if answer or not result.passed or self._case.expectations(conventions)[0].nearest_answer:
            return result
        answer = _Answer([each.expected.accepted for each in result.comparisons], Pass.of(result))
        self._answers[conventions] = answer
        self._cache.put(self._original, _text_of(conventions), answer)
        return answer.if_met


_text_of = lru_cache(repr)

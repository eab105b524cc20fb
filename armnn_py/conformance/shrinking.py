"""Reduces a failing case to a minimal one. It knows no layer: what validation refuses is simply not tried."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from armnn_py.conformance.case import Case
from armnn_py.conformance.runner import run_case
from armnn_py.core.data_types import Array, bits_of
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.reference.rounding import to_float, to_float64

Candidate = Callable[[], Case]
_SIMPLIFY_UP_TO = 64


def kind_of_failure(factory: WorkloadFactory, case: Case, tolerance: str) -> str | None:
    """None if the case passes or is unsupported."""
    try:
        result = run_case(factory, case, tolerance=tolerance)
    except Exception:
        return "error"
    return "mismatch" if result.supported and not result.passed else None


def shrink(factory: WorkloadFactory, case: Case, tolerance: str = "strict", seconds: float = 60) -> Case:
    """The smallest case found in so long that fails in the same way: by a mismatch, or by an error."""
    deadline = time.monotonic() + seconds
    kind = kind_of_failure(factory, case, tolerance)

    def still_fails(candidate: Candidate) -> Case | None:
        try:
            made = candidate()
        except InvalidArgumentError:
            return None
        return made if time.monotonic() < deadline and kind_of_failure(factory, made, tolerance) == kind else None

    case = replace(case, data=case.inputs, outputs=None)
    before = None
    while kind and case is not before and time.monotonic() < deadline:
        before = case
        for moves in (_crops, _simpler_descriptors, _simpler_quantizations, _simpler_values):
            while smaller := next(filter(None, map(still_fails, moves(case))), None):
                case = smaller
    return case


def _rebuilt(
    case: Case,
    descriptor: Descriptor | None = None,
    inputs: Sequence[tuple[TensorInfo, Array]] = (),
    outputs: Sequence[TensorInfo] = (),
) -> Case:
    """The case with some parts replaced, and its outputs in the shapes that then follow."""
    descriptor = descriptor or case.descriptor
    infos, arrays = zip(*inputs, strict=True) if inputs else (case.info.input_infos, case.inputs)
    shapes = descriptor.infer_output_shapes([info.shape for info in infos])
    targets = tuple(
        replace(info, shape=shape) for info, shape in zip(outputs or case.info.output_infos, shapes, strict=False)
    )
    descriptor.validate(info := WorkloadInfo(infos, targets))
    descriptor.validate_values(arrays, info)
    return Case(case.name, descriptor, info, arrays)


def _settings(case: Case) -> dict[str, Any]:
    return {field.name: getattr(case.descriptor, field.name) for field in fields(case.descriptor)}


def _crops(case: Case) -> Iterator[Candidate]:
    source, array = case.info.input_infos[0], case.inputs[0]
    if array.ndim > 1:
        yield partial(_with_first_input, case, array.ravel())
    for axis, extent in enumerate(source.shape):
        halvings = {extent >> shift for shift in range(1, extent.bit_length())}
        for cut in sorted(halvings.union(range(1, min(extent, 5))), reverse=True):
            for kept in (slice(0, extent - cut), slice(cut, extent)):
                yield partial(_cropped, case, axis, kept, {})
                # A window as large as the input must shrink with it.
                for name in (name for name, value in _settings(case).items() if value == extent):
                    yield partial(_cropped, case, axis, kept, {name: extent - cut})


def _cropped(case: Case, axis: int, kept: slice, changes: dict[str, int]) -> Case:
    def cropped(info: TensorInfo) -> TensorInfo:
        if not info.scales or info.quantization_dim != axis:
            return info
        scales = info.scales[kept]
        return replace(info, shape=(*info.shape[:axis], len(scales), *info.shape[axis + 1 :]), scales=scales)

    array = case.inputs[0][(slice(None),) * axis + (kept,)]
    first = replace(cropped(case.info.input_infos[0]), shape=array.shape), array
    others = zip(case.info.input_infos[1:], case.inputs[1:], strict=True)
    return _rebuilt(
        case, replace(case.descriptor, **changes), [first, *others], list(map(cropped, case.info.output_infos))
    )


def _with_first_input(case: Case, array: Array) -> Case:
    others = zip(case.info.input_infos[1:], case.inputs[1:], strict=True)
    return _rebuilt(case, inputs=[(replace(case.info.input_infos[0], shape=array.shape), array), *others])


def _simpler_descriptors(case: Case) -> Iterator[Candidate]:
    for field in fields(case.descriptor):
        value = getattr(case.descriptor, field.name)
        simpler: list[Any]
        if isinstance(value, Enum | bool):
            simpler = [field.default] * (value != field.default)
        else:
            simpler = sorted({0, 1, value // 2, value - 1} - {value}) if isinstance(value, int) and value > 0 else []
        for each in simpler:
            yield partial(_rebuilt, case, replace(case.descriptor, **{field.name: each}))


def _simpler_quantizations(case: Case) -> Iterator[Candidate]:
    infos = case.info.input_infos + case.info.output_infos
    count = len(case.inputs)
    plain: list[dict[str, Any]] = [{"scale": 1.0, "scales": None, "quantization_dim": None}, {"offset": 0}]
    for changes in plain:
        for chosen in (range(len(infos)), *([index] for index in range(len(infos)))):
            new = tuple(replace(info, **changes) if index in chosen else info for index, info in enumerate(infos))
            if new != infos:
                yield partial(_rebuilt, case, None, list(zip(new[:count], case.inputs, strict=True)), new[count:])


def _simpler_values(case: Case) -> Iterator[Candidate]:
    """Zeros over ever shorter runs, and then single small whole numbers."""
    data_type, flat = case.info.input_infos[0].data_type, case.inputs[0].ravel()

    def with_values(where: slice, value: Any) -> Case:
        changed = flat.copy()
        changed[where] = value
        return _with_first_input(case, changed.reshape(case.inputs[0].shape))

    length = len(flat)
    while length * _SIMPLIFY_UP_TO >= len(flat) and length:
        for where in (slice(start, start + length) for start in range(0, len(flat), length)):
            if bits_of(flat[where]).any():
                yield partial(with_values, where, 0)
        length //= 2

    for index, value in enumerate(to_float64(flat) if len(flat) <= _SIMPLIFY_UP_TO else ()):
        if abs(value) not in (0, 1):
            yield partial(with_values, slice(index, index + 1), -1 if value < 0 else 1)
            if data_type.is_float and np.isfinite(value) and value != np.rint(value):
                yield partial(with_values, slice(index, index + 1), to_float(np.rint(value), data_type))

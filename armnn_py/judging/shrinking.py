"""Reduces a failing case to a minimal one. It needs no layer's rules: what validation refuses is not tried."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from enum import Enum
from functools import partial
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from armnn_py.core.data_types import Array, bits_of
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.judging.case import Case
from armnn_py.judging.cropping import Bundle, bundles, cropped, places_by_extent, rebuilt, whole_settings
from armnn_py.judging.diagnosis.evidence import EXPLAINS
from armnn_py.judging.groups import smaller_groups
from armnn_py.judging.record import Outcome, Record
from armnn_py.judging.result import LayerTestResult
from armnn_py.judging.runner import run_case
from armnn_py.judging.subgraphs import fewest_layers
from armnn_py.reference.rounding import to_float, to_float64

Candidate = Callable[[], Case]
_SIMPLIFY_UP_TO = 64
_MOST_PAIRED = 5
_LARGE = 2**14


class _Failure(NamedTuple):
    kind: str
    """An error without its figures, or what was wrong besides the values."""
    result: LayerTestResult | None = None

    @property
    def explanations(self) -> set[str]:
        return (
            {each.cause for each in self.result.findings if each.weight >= EXPLAINS}
            if self.result is not None
            else set()
        )

    def is_like(self, first: "_Failure") -> bool:
        """A diagnosis that reproduced the first's whole output must still fit."""
        if self.kind != first.kind or self.result is None or not first.explanations:
            return self.kind == first.kind
        return not first.explanations.isdisjoint(each.cause for each in self.result.findings)


def _failure(factory: WorkloadFactory, case: Case, tolerance: str) -> _Failure | None:
    """None if the case passes or is unsupported."""
    try:
        result = run_case(factory, case, tolerance=tolerance)
    except Exception as error:
        return _Failure(_without_figures(f"{type(error).__name__}: {error}".splitlines()[0]))
    return _Failure(_without_figures(result.problem), result) if result.supported and not result.passed else None


def _without_figures(text: str) -> str:
    return re.sub(r"[\[(][-\d, ]*[\])]|-?\d[\w.+-]*", "", text)


def doubts(first: Record, shrunk: Record) -> list[str]:
    """Where no diagnosis explains a failure, nothing keeps the shrinking from finding another."""
    explained = [cause for cause, weight in shrunk.findings if weight >= EXPLAINS]
    if shrunk.outcome == Outcome.mismatch and explained and dict(first.findings).keys().isdisjoint(explained):
        return [f"  this may be another fault: the case before shrinking does not fit {explained[0]!r}"]
    return []


def is_large(case: Case) -> bool:
    """Too large to read, and to diagnose again at every step."""
    return sum(info.num_elements for info in case.info.input_infos + case.info.output_infos) > _LARGE


def shrink(factory: WorkloadFactory, case: Case, tolerance: str = "strict", seconds: float = 60) -> Case:
    """The smallest case found in so long that fails in the same way."""
    deadline = time.monotonic() + seconds
    if (first := _failure(factory, case, tolerance)) is None:
        return case
    is_graph = case._is_graph  # its diagnosis names layers that are about to go
    model = _Failure(first.kind) if is_large(case) or is_graph else first

    def still_fails(candidate: Candidate) -> Case | None:
        nonlocal model
        try:
            if time.monotonic() > deadline:
                return None
            made = candidate()
        except InvalidArgumentError:
            return None
        if not ((failure := _failure(factory, made, tolerance)) and failure.is_like(model)):
            return None
        if model.result is None and not (is_large(made) or is_graph):
            model = failure
        return made

    case = replace(case, data=case.inputs, outputs=None)
    if is_graph:
        return fewest_layers(case, lambda part: still_fails(lambda: part), factory.conventions, seconds)
    if is_large(case):
        case = _in_large_steps(case, still_fails)
    before = None
    while case is not before and time.monotonic() < deadline:
        before = case
        for moves in (smaller_groups, _crops, _simpler_descriptors, _simpler_quantizations, _simpler_values):
            while smaller := next(filter(None, map(still_fails, moves(case))), None):
                case = smaller
    return case


def _in_large_steps(case: Case, still_fails: Callable[[Candidate], Case | None]) -> Case:
    """A try costs as much as it keeps. So the smallest come first, and each bundle of axes has only one turn."""

    def first_failing(candidates: Iterable[Candidate]) -> Case | None:
        return next(filter(None, map(still_fails, candidates)), None)

    case = first_failing(_all_axes_capped(case)) or case
    for bundle in (found := bundles(case)):
        while smaller := first_failing(partial(bundle.cropped, case, kept) for kept in _spans(bundle.extent(case))):
            case = smaller
    for bundle in found:  # a threshold is found by bisection
        passing = bundle.extent(case) // 2
        while (middle := (passing + bundle.extent(case)) // 2) > passing:
            smaller = still_fails(partial(bundle.cropped, case, slice(0, middle)))
            case, passing = smaller or case, passing if smaller else middle
    return case


def _lengths(extent: int, power: int) -> tuple[int, int]:
    """A fault may need whole tiles, or the remainder that they leave."""
    return min(extent, power), min(extent, power + extent % power)


def _all_axes_capped(case: Case) -> Iterator[Candidate]:
    places = places_by_extent(case)
    for shift, choice in product(range(1, max(places, default=1).bit_length()), (0, 1)):
        kept = {place: _lengths(extent, 1 << shift)[choice] for extent in places for place in places[extent]}
        sizes = (prod(kept[index, axis] for axis in range(x.ndim)) for index, x in enumerate(case.inputs))
        if 2 * sum(sizes) <= sum(x.size for x in case.inputs):
            yield partial(cropped, case, {place: slice(0, length) for place, length in kept.items()})


def _spans(extent: int) -> list[slice]:
    """Short beginnings, and then each half."""
    if extent < 2:
        return []
    half = -(-extent // 2)
    lengths = {length for shift in range(extent.bit_length() - 1) for length in _lengths(extent, 1 << shift)}
    return [*(slice(0, length) for length in sorted(lengths | {half})), slice(extent - half, extent)]


def _crops(case: Case) -> Iterator[Candidate]:
    if case.inputs[0].ndim > 1:
        yield partial(_with_input, case, 0, case.inputs[0].ravel())
    for extent, alike in places_by_extent(case).items():
        groups = [*combinations(alike, 1), *combinations(alike[:_MOST_PAIRED], 2), *[tuple(alike)] * (len(alike) > 2)]
        settings = [(), *((each,) for each, value in whole_settings(case) if value == extent)]
        halvings = {extent >> shift for shift in range(1, extent.bit_length())}
        for cut in sorted(halvings.union(range(1, min(extent, 5))), reverse=True):
            for group, kept, scaled in product(groups, (slice(0, extent - cut), slice(cut, extent)), settings):
                yield partial(Bundle(group, scaled).cropped, case, kept)


def _with_input(case: Case, index: int, array: Array) -> Case:
    inputs = list(zip(case.info.input_infos, case.inputs, strict=True))
    inputs[index] = replace(inputs[index][0], shape=array.shape), array
    return rebuilt(case, inputs=inputs)


def _simpler_descriptors(case: Case) -> Iterator[Candidate]:
    for field in fields(case.descriptor):
        for each in _simpler_settings(getattr(case.descriptor, field.name), field.default):
            yield partial(rebuilt, case, replace(case.descriptor, **{field.name: each}))


def _simpler_settings(value: Any, default: Any) -> list[Any]:
    if isinstance(value, tuple):
        return [
            (*value[:index], simpler, *value[index + 1 :])
            for index, item in enumerate(value)
            for simpler in _simpler_settings(item, item)
        ]
    if type(value) is int:
        nearer = {value - (value >> shift) for shift in range(2, value.bit_length())}
        return sorted({0, 1, value // 2, value - 1, *nearer} - {value}) if value > 0 else []
    return [default] * (value != default and not isinstance(value, Enum))  # another function is another kernel


def _simpler_quantizations(case: Case) -> Iterator[Candidate]:
    infos = case.info.input_infos + case.info.output_infos
    count = len(case.inputs)
    plain: list[dict[str, Any]] = [{"scale": 1.0, "scales": None, "quantization_dim": None}, {"offset": 0}]
    for changes in plain:
        for chosen in (range(len(infos)), *([index] for index in range(len(infos)))):
            new = tuple(replace(info, **changes) if index in chosen else info for index, info in enumerate(infos))
            if new != infos:
                yield partial(rebuilt, case, None, list(zip(new[:count], case.inputs, strict=True)), new[count:])


def _simpler_values(case: Case) -> Iterator[Candidate]:
    for position in range(0 if is_large(case) else len(case.inputs)):
        yield from _simpler_input(case, position)


def _simpler_input(case: Case, position: int) -> Iterator[Candidate]:
    """Zeros over ever shorter runs, and then single small whole numbers."""
    data_type, flat = case.info.input_infos[position].data_type, case.inputs[position].ravel()

    def with_values(where: slice, value: Any) -> Case:
        changed = flat.copy()
        changed[where] = value
        return _with_input(case, position, changed.reshape(case.inputs[position].shape))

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

"""Looks for another question to which the backend's output is the right answer."""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np

from armnn_py.conformance.case import Case
from armnn_py.conformance.diagnosis.evidence import DESCRIBES, EXPLAINS, Evidence, Finding
from armnn_py.conformance.diagnosis.hints import Hints
from armnn_py.core.conventions import DEFAULTS, Conventions, as_arguments
from armnn_py.core.data_types import FLOAT_TYPES
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.reference import evaluate


def other_layers(evidence: Evidence, hints: Hints) -> Iterator[Finding]:
    for cause, case in hints.lookalikes():
        try:
            case.descriptor.validate(case.info)
            case.descriptor.validate_values(evidence.case.inputs, case.info)
        except InvalidArgumentError:
            continue
        # Cases that differ only in descriptor or quantization share the data, which is dear to make again.
        same_inputs = case.data is evidence.case.data
        if _wrong_count(evidence, case, evidence.conventions, evidence.case if same_inputs else case) == 0:
            yield Finding(cause, EXPLAINS)


def other_conventions(evidence: Evidence) -> Iterator[Finding]:
    """Adds the declaration that helps most, until the output passes or none helps."""
    case, declared = evidence.case, evidence.conventions
    settings: dict[str, Any] = {}
    candidates = [(name, value) for name in DEFAULTS for value in _choices(name) if value != getattr(declared, name)]
    remaining = evidence.comparison.wrong_count
    while True:
        counts = {
            (name, value): _wrong_count(evidence, case, replace(declared, **settings, **{name: value}), case)
            for name, value in candidates
            if name not in settings
        }
        candidates = [candidate for candidate, count in counts.items() if count < remaining]
        remaining = min(map(counts.__getitem__, candidates), default=0)
        if not remaining:
            break
        name, value = min(candidates, key=counts.__getitem__)
        settings[name] = value
    # Several may do for one case. The stricter come first, and the summary picks the one that fits most cases.
    for name, value in (candidate for candidate in candidates if counts[candidate] == 0):
        found = settings | {name: value}
        # A narrow accumulator's bound is wide enough to hide many other faults.
        weight = DESCRIBES if "accumulator" in found else EXPLAINS
        yield Finding(f"passes with Conventions({as_arguments(found.items())}): declare it if intended", weight)


def _choices(name: str) -> tuple[Any, ...]:
    if name == "accumulator":
        return FLOAT_TYPES
    return tuple(type(default)) if isinstance(default := DEFAULTS[name], Enum) else (False, True)


def _wrong_count(evidence: Evidence, case: Case, conventions: Conventions, data_from: Case) -> int:
    expected = evaluate(case.descriptor, data_from.inputs, case.info, conventions)[evidence.output]
    actual = evidence.comparison.actual.reshape(expected.value.shape)
    return int(np.count_nonzero(~expected.accepted.contains(actual)))

"""Looks for another layer to which the backend's output is the right answer."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.judging.case import Case
from armnn_py.judging.diagnosis.evidence import EXPLAINS, LOCATES, Evidence, Finding, elements_of
from armnn_py.judging.diagnosis.hints import Hints
from armnn_py.reference import evaluate
from armnn_py.reference.expectation import facing

_MOST_ELEMENTS_TRIED = 2**21  # each lookalike is a run of the reference, so a large case gets few or none


def other_layers(evidence: Evidence, hints: Hints) -> Iterator[Finding]:
    for cause, case in islice(hints.lookalikes(), _MOST_ELEMENTS_TRIED // elements_of(evidence.case)):
        try:
            case.descriptor.validate(case.info)
            # Cases that differ only in descriptor or quantization share the data, which is dear to make again.
            inputs = evidence.case.inputs if callable(case.data) else case.data
            case.descriptor.validate_values(inputs, case.info)
        except InvalidArgumentError:
            continue
        answered = _answered(evidence, case, inputs)
        if answered.all():
            yield Finding(cause, EXPLAINS)
        elif hints.has_tiled_faults and answered[evidence.comparison.wrong].all():
            yield Finding(cause, LOCATES, f"where it is wrong, it {cause}")


def _answered(evidence: Evidence, case: Case, inputs: Sequence[Array]) -> Array:
    """Where the output is right for this other case."""
    outputs = [each.reshape(info.shape) for each, info in zip(evidence.outputs, case.info.output_infos, strict=False)]
    expectations = facing(outputs, evaluate(case.descriptor, inputs, case.info, evidence.conventions))
    accepted = expectations[evidence.output].accepted
    actual, wrong = (
        each.reshape(accepted.low.shape) for each in (evidence.comparison.actual, evidence.comparison.wrong)
    )
    # Another layer explains nothing by leaving the wrong elements unspecified.
    return np.reshape(accepted.contains(actual) & ~(accepted.unspecified & wrong), evidence.target.shape)

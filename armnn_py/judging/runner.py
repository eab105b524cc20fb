"""Runs one case on one backend, and judges it."""

from dataclasses import replace
from functools import partial

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import same_bits
from armnn_py.core.factory import WorkloadFactory
from armnn_py.executing.execution import Execution, execute, refusal
from armnn_py.executing.isolation import IsolatedFactory, call_on, time_for
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import Tolerance, compared, within_armnn_tolerance
from armnn_py.judging.measures import work
from armnn_py.judging.repeated import RepeatedCase, execute_repeated
from armnn_py.judging.result import LayerTestResult

_LARGE = 20_000  # steps, from which on the arithmetic costs more than a message


def run_case(factory: WorkloadFactory, case: Case, *, tolerance: str = "strict") -> LayerTestResult:
    """Whatever the backend raises is passed on, except that it may call the layer unsupported."""
    with time_for(steps := work(case.descriptor, case.info)):
        if isinstance(case, RepeatedCase):
            return _run_repeated(factory, case, Tolerance(tolerance))
        if isinstance(factory, IsolatedFactory) and steps >= _LARGE:
            execution = _execute_large(factory, case)
        else:
            execution = call_on(factory, execute, case.descriptor, case.info, case.inputs)
    result = judge(case, execution, factory.backend_id, factory.conventions, Tolerance(tolerance))
    if case._is_graph and not result.passed:
        return replace(result, _run=partial(run_case, factory, tolerance=tolerance))
    return result


def _execute_large(factory: IsolatedFactory, case: Case) -> Execution:
    """Makes no data for a case that is declined at once, and bounds one that is likely to run while it does."""

    def find_ranges() -> object:
        return [each.accepted for each in case.expectations(factory.conventions)]

    kind = case.layer_type, *case.info.data_types
    if not (is_likely := kind in factory.taken) and (reason := call_on(factory, refusal, case.descriptor, case.info)):
        return Execution(unsupported=reason)
    factory.taken.discard(kind)
    arguments = case.descriptor, case.info, case.inputs
    execution: Execution = factory.call(execute, arguments, {}, find_ranges if is_likely else None)
    if execution.unsupported is None:
        factory.taken.add(kind)
    return execution


def _run_repeated(factory: WorkloadFactory, case: RepeatedCase, tolerance: Tolerance) -> LayerTestResult:
    """The result is that of the small case, with one period of the output."""
    patterns, (period,) = case.patterns(case.model.inputs), case.model.expectations(factory.conventions)
    expected = period.value, period.accepted, tolerance
    execution, where = call_on(factory, execute_repeated, case.descriptor, case.info, case.memory, patterns, expected)
    result = judge(case.model, execution, factory.backend_id, factory.conventions, tolerance)
    return replace(result, problem=where or result.problem)


def judge(
    case: Case, execution: Execution, backend_id: str, conventions: Conventions, tolerance: Tolerance
) -> LayerTestResult:
    result = LayerTestResult(case, backend_id, conventions, execution)
    if execution.unsupported is not None:
        return result
    if execution.malformed:
        return replace(result, problem=execution.malformed)

    expectations = case.expectations(conventions)
    first = execution.runs[0]
    for number, outputs in enumerate(execution.runs):
        if number and all(map(same_bits, outputs, first)):
            continue
        result = replace(result, comparisons=compared(outputs, expectations, tolerance))
        if not result.passed:
            if number:
                result = replace(result, problem="the first execution was right, but the second was not")
            break
    if execution.changed_input is not None:
        result = replace(result, problem=f"the backend changed input {execution.changed_input}")
    return result


def check_stored_outputs(
    case: Case, conventions: Conventions | None = None, *, tolerance: str = "strict"
) -> LayerTestResult | None:
    """Judge the outputs that came with a case, as if a backend had given them."""
    if case.outputs is None:
        return None
    conventions = conventions or Conventions()
    outputs = []
    for stored, expected in zip(case.outputs, case.expectations(conventions), strict=True):
        output = expected.value if stored is None else stored
        if Tolerance(tolerance) is Tolerance.armnn:  # in ArmNN's tests the stored values are the expected ones
            output = np.where(within_armnn_tolerance(expected.value, output), expected.value, output)
        outputs.append(output)
    return judge(case, Execution([tuple(outputs)]), "the stored outputs", conventions, Tolerance.strict)


def compare_factories(
    factory: WorkloadFactory, other: WorkloadFactory, case: Case, *, tolerance: str = "strict"
) -> LayerTestResult:
    """Expect what `other` gives. Two backends can share a bug, so both must lie in the accepted range."""
    theirs = run_case(other, case, tolerance=tolerance)
    if not theirs.passed:
        return theirs
    return replace(run_case(factory, case, tolerance=tolerance), peer_output=theirs.actual_data)

"""Runs one case on one backend, and judges it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, same_bits
from armnn_py.core.factory import WorkloadFactory
from armnn_py.executing.execution import Execution, execute, refusal
from armnn_py.executing.isolation import IsolatedFactory, call_on, time_for
from armnn_py.executing.requests import Request
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import Tolerance, compared, within_armnn_tolerance
from armnn_py.judging.measures import work
from armnn_py.judging.repeated import RepeatedCase, execute_repeated
from armnn_py.judging.result import LayerTestResult

_LARGE = 20_000  # steps, from which on the arithmetic costs more than a message
Inputs = Callable[[], Sequence[Array]]


def run_case(factory: WorkloadFactory, case: Case, *, tolerance: str = "strict") -> LayerTestResult:
    """Whatever the backend raises is passed on, except that it may call the layer unsupported."""
    if isinstance(case, RepeatedCase):
        with time_for(work(case.descriptor, case.info)):
            return _run_repeated(factory, case, Tolerance(tolerance))
    execution = execute_case(factory, case, lambda: case.inputs, lambda: find_ranges(case, factory.conventions))
    return result_of(factory, case, execution, tolerance)


def result_of(factory: WorkloadFactory, case: Case, execution: Execution, tolerance: str) -> LayerTestResult:
    result = judge(case, execution, factory.backend_id, factory.conventions, Tolerance(tolerance))
    if case._is_graph and not result.passed:
        return replace(result, _run=partial(run_case, factory, tolerance=tolerance))
    return result


def find_ranges(case: Case, conventions: Conventions) -> object:
    """The case remembers them."""
    return [each.accepted for each in case.expectations(conventions)]


def execute_case(factory: WorkloadFactory, case: Case, inputs: Inputs, meanwhile: Callable[[], object]) -> Execution:
    """Makes no data for a large case that is declined at once. `meanwhile` runs beside one that is likely to run."""
    with time_for(steps := work(case.descriptor, case.info)):
        if not isinstance(factory, IsolatedFactory) or steps < _LARGE:
            return call_on(factory, execute, case.descriptor, case.info, inputs())
        is_likely = _kind(case) in factory.taken
        if not is_likely and (reason := call_on(factory, refusal, case.descriptor, case.info)):
            return Execution(unsupported=reason)
        request = factory.send(execute, case.descriptor, case.info, inputs())
    if is_likely:
        meanwhile()
    return execution_from(request, factory, case)


def execute_ahead(factory: IsolatedFactory, case: Case, inputs: Inputs) -> Request | None:
    """None if the case must wait for its turn: the worker has enough to do, or may decline it without its data."""
    if not factory.worker.has_room_for(case.info.num_bytes):
        return None
    with time_for(steps := work(case.descriptor, case.info)):
        if steps >= _LARGE and _kind(case) not in factory.taken:
            return None
        return factory.send_ahead(execute, case.descriptor, case.info, inputs())


def execution_from(request: Request, factory: IsolatedFactory, case: Case) -> Execution:
    factory.taken.discard(kind := _kind(case))
    execution: Execution = request.answer()
    if execution.unsupported is None:
        factory.taken.add(kind)
    return execution


def _kind(case: Case) -> object:
    return case.layer_type, *case.info.data_types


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

"""A case that is right on its own must be right whatever ran before it, or runs beside it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from armnn_py.backends.native.factory import CWorkloadFactory
from armnn_py.core.data_types import DataType, same_bits
from armnn_py.core.errors import InvalidArgumentError, UnsupportedLayerError
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.executing import sequences
from armnn_py.executing.execution import Execution
from armnn_py.executing.isolation import IsolatedFactory, call_on
from armnn_py.executing.sequences import Job, Step
from armnn_py.judging.case import Case
from armnn_py.judging.record import Mismatch
from armnn_py.judging.result import LayerTestResult
from armnn_py.layer_tests.samples import Samples, failure, is_valid, judged, passes_alone


def _twin(case: Case) -> Case:
    """With other data in every input that can have any."""
    inputs = list(case.inputs)
    for index, array in enumerate(case.inputs):
        if is_valid(case, rolled := [*inputs[:index], np.roll(array, 1 + index % 2), *inputs[index + 1 :]]):
            inputs = rolled
    return Case(f"{case.name}, with other data", case.descriptor, case.info, inputs)


def _grown(case: Case, axis: int) -> Case | None:
    """With the same descriptor, and an axis twice as long in as few of the first inputs as will do."""
    infos, inputs = list(case.info.input_infos), list(case.inputs)
    for index, array in enumerate(case.inputs):
        if axis >= array.ndim:
            return None
        inputs[index] = np.concatenate([np.roll(array, 1), array], axis)
        with suppress(InvalidArgumentError):
            infos[index] = replace(infos[index], shape=inputs[index].shape)
            shapes = case.descriptor.infer_output_shapes([each.shape for each in infos])
            outputs = (replace(each, shape=shape) for each, shape in zip(case.info.output_infos, shapes, strict=True))
            case.descriptor.validate(info := WorkloadInfo(tuple(infos), tuple(outputs)))
            if is_valid(grown := Case(f"{case.name}, grown along axis {axis}", case.descriptor, info, inputs), inputs):
                return grown
    return None


def _alone(case: Case, neighbours: Iterator[Case]) -> list[Case]:
    return [case]


def _with_twin(case: Case, neighbours: Iterator[Case]) -> list[Case]:
    return [case, _twin(case)]


def _with_twin_and_neighbour(case: Case, neighbours: Iterator[Case]) -> list[Case]:
    return [case, _twin(case), *islice(neighbours, 1)]


def _with_larger(case: Case, neighbours: Iterator[Case]) -> list[Case]:
    """A descriptor that holds extents allows no other shape, so there another case of the kernel has to serve."""
    grown = [each for axis in range(len(case.info.input_infos[0].shape)) if (each := _grown(case, axis))]
    return [case, *grown] if grown else sorted([case, *islice(neighbours, 1)], key=lambda each: each.info.num_bytes)


class _Scenario(NamedTuple):
    cases: Callable[[Case, Iterator[Case]], list[Case]]
    """From a sample that is right, and others of its kernel that are. The first that it gives is one of those."""
    run: Callable[[WorkloadFactory, Sequence[Job]], list[Step]]
    when: str
    kind: Callable[[DataType], Hashable] = attrgetter("is_float")
    """One sample runs for each kind of input type."""


SCENARIOS = {
    "shapes": _Scenario(_with_larger, sequences.grow_and_shrink, "when its shape grows and shrinks again"),
    "constants": _Scenario(
        _with_twin, sequences.swap_constants, "when constants change between workloads", attrgetter("is_float", "bits")
    ),
    "turns": _Scenario(_with_twin_and_neighbour, sequences.take_turns, "when live workloads take turns"),
    "repeats": _Scenario(
        _alone, sequences.repeat, "when it is executed again and again", attrgetter("is_float", "bits")
    ),
    "threads": _Scenario(_with_twin, sequences.run_on_threads, "when several threads run it at once"),
}


def no_state_is_kept(factory: WorkloadFactory, samples: Samples, name: str) -> Mismatch | None:
    if name == "threads" and factory.thread_safe is not True:
        raise UnsupportedLayerError("the backend has not opted in to threads with thread_safe = True")
    scenario, tried, is_checked = SCENARIOS[name], set(), False
    for sample in samples.candidates(factory):
        kind = scenario.kind(sample.info.input_infos[0].data_type)
        if kind in tried or not samples.is_right(factory, sample):
            continue
        neighbours = (each for each in samples.neighbours(sample) if samples.is_right(factory, each))
        with suppress(UnsupportedLayerError):
            if isinstance(found := _play(factory, scenario, scenario.cases(sample, neighbours)), Mismatch):
                return found
            tried.add(kind)
            is_checked |= found
    if not is_checked:
        raise UnsupportedLayerError("none of the layer's sample cases is supported and right")
    return None


def _play(factory: WorkloadFactory, scenario: _Scenario, cases: Sequence[Case]) -> Mismatch | bool:
    """If the state is not to blame for anything, whether the scenario ran to its end."""
    jobs = [Job(case.descriptor, case.info, case.inputs) for case in cases]
    cause = f"fails {scenario.when}, although it passes on its own"
    try:
        steps = call_on(factory, scenario.run, jobs)
    except UnsupportedLayerError:
        raise
    except Exception as error:
        return all(_can_pass(factory, case) for case in cases[1:]) and failure(cause, cases[0], error)
    for index, case in enumerate(cases):
        results = list(_judged(factory, case, [step for step in steps if step.job == index]))
        wrong = [(step, result) for step, result in results if not result.passed]
        if wrong and (index == 0 or len(wrong) < len(results) or _can_pass(factory, case)):
            step, result = wrong[0]
            return failure(cause, case, result, [f"it is wrong {step.when}"])
    return True


def _judged(factory: WorkloadFactory, case: Case, steps: Sequence[Step]) -> Iterator[tuple[Step, LayerTestResult]]:
    """Those that differ from the one before."""
    for before, step in zip([None, *steps], steps, strict=False):
        if before is None or not all(map(same_bits, before.outputs, step.outputs)):
            yield step, judged(factory, case, Execution([step.outputs]))


def _can_pass(factory: WorkloadFactory, case: Case) -> bool:
    """Tells state from a wrong kernel. The state may have spoilt the backend for good, so a new one is asked too."""
    if (passes := passes_alone(factory, case)) or isinstance(factory, CWorkloadFactory):  # one library, one state
        return bool(passes)
    if isinstance(factory, IsolatedFactory):
        factory.close()  # the next call gets a new worker
        return bool(passes_alone(factory, case))
    try:
        return bool(passes_alone(type(factory)(), case))
    except Exception:  # its device may serve only one factory
        return False

"""ArmNN's Compare tests, with CpuRef as the second factory."""

from armnn_py.backends.registry import create_factory
from armnn_py.judging.case import Case
from armnn_py.judging.runner import compare_factories
from armnn_py.layer_tests.catalogue import Selection, named_cases
from armnn_py.layer_tests.trial import Trial


def subjects(selection: Selection) -> list[Case]:
    cases = named_cases(selection.layers, "COMPARISONS")
    return [case for case in cases if selection.keeps(case.layer_type, case.name)]


def test_pair(trial: Trial[Case]) -> None:
    other = create_factory("CpuRef")
    trial.conclude(lambda factory: compare_factories(factory, other, trial.subject, tolerance=trial.run.tolerance))

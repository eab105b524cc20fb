"""ArmNN's Compare tests, with CpuRef as the second factory."""

from armnn_py.backends.registry import create_factory
from armnn_py.conformance.case import Case
from armnn_py.conformance.runner import compare_factories
from armnn_py.core.layer_type import LayerType
from armnn_py.layer_tests.catalogue import named_cases
from armnn_py.layer_tests.trial import Trial


def subjects(layers: list[LayerType]) -> list[Case]:
    return named_cases(layers, "COMPARISONS")


def test_pair(trial: Trial[Case]) -> None:
    other = create_factory("CpuRef")
    trial.conclude(lambda factory: compare_factories(factory, other, trial.subject, tolerance=trial.run.tolerance))

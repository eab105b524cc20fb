"""Every named and generated case, against the reference."""

from armnn_py.conformance.case import Case
from armnn_py.conformance.runner import run_case
from armnn_py.core.layer_type import LayerType
from armnn_py.layer_tests.catalogue import default_cases
from armnn_py.layer_tests.trial import Trial


def subjects(layers: list[LayerType]) -> list[Case]:
    return default_cases(*layers) if layers else []


def test_layer(trial: Trial[Case]) -> None:
    trial.conclude(lambda factory: run_case(factory, trial.subject, tolerance=trial.run.tolerance))

"""A few seeded random cases for each fuzz target. `armnn-py fuzz` goes on from here."""

from functools import partial
from pathlib import Path

import pytest

from armnn_py.core.layer_type import LayerType
from armnn_py.layer_tests.cases import FuzzTarget, fuzz_targets
from armnn_py.layer_tests.fuzzing import Fuzzer
from armnn_py.layer_tests.trial import Trial


def subjects(layers: list[LayerType]) -> list[FuzzTarget]:
    return [target for layer in layers for target in fuzz_targets(layer)]


def test_random(trial: Trial[FuzzTarget], pytestconfig: pytest.Config) -> None:
    fuzzer = Fuzzer(trial.run, trial.backend, trial.subject)
    save = partial(fuzzer.save_failure, trial.record, Path(pytestconfig.option.armnn_save))
    trial.conclude(partial(fuzzer.fuzz, examples=trial.subject.examples), on_failure=save)

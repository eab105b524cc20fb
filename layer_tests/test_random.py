"""A few seeded random cases for each fuzz target, and the further rounds that --armnn-fuzz asks for."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from armnn_py.layer_tests.cases import FuzzTarget, fuzz_targets
from armnn_py.layer_tests.catalogue import Selection
from armnn_py.layer_tests.fuzzing import Fuzzer
from armnn_py.layer_tests.trial import Trial

_EXAMPLES_PER_ROUND = 50


def subjects(selection: Selection) -> list[FuzzTarget]:
    layers = [layer for layer in selection.leading_layers if selection.rounds or not selection.is_thinned(layer)]
    targets = [target for layer in layers for target in fuzz_targets(layer, selection.suite)]
    return targets + [_round(each, selection.seed, index + 1) for index in range(selection.rounds) for each in targets]


def _round(target: FuzzTarget, seed: str, number: int) -> FuzzTarget:
    """The id seeds the drawing, so a round has the same cases wherever it runs."""
    opt_in = "--fuzz", str(number), f"--seed={seed}"
    return replace(target, name=f"{target.name}-{seed}-{number}", examples=_EXAMPLES_PER_ROUND, opt_in=opt_in)


def test_random(trial: Trial[FuzzTarget], pytestconfig: pytest.Config) -> None:
    trial.record.drawn_type = str(trial.subject.input_type)
    fuzzer = Fuzzer(trial.run, trial.backend, trial.subject)
    save = partial(fuzzer.save_failure, trial.record, Path(pytestconfig.option.armnn_save))
    trial.conclude(partial(fuzzer.fuzz, examples=trial.subject.examples), on_failure=save)

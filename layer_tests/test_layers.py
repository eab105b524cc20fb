"""Every named and generated case, against the reference."""

from functools import partial

from armnn_py.core.sizes import NO_LIMIT
from armnn_py.judging.case import Case
from armnn_py.layer_tests.catalogue import Selection, named_cases
from armnn_py.layer_tests.trial import Trial


def subjects(selection: Selection) -> list[Case]:
    """Of any size. The census leaves out those that are too large, and counts them."""
    layers = selection.leading_layers
    generated = [case for layer in layers for case in selection.listing(layer, selection.suite, NO_LIMIT)]
    return [case for case in named_cases(selection.layers) + generated if selection.keeps(case.layer_type, case.name)]


def test_layer(trial: Trial[Case]) -> None:
    trial.conclude(partial(trial.lookahead.check, trial.backend, trial.subject))

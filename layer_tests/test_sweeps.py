"""Every input of the conversions that --armnn-sweep names, in blocks."""

from armnn_py.judging.sweep_blocks import Block, blocks_of, named_sweeps
from armnn_py.layer_tests.catalogue import Selection
from armnn_py.layer_tests.trial import Trial


def subjects(selection: Selection) -> list[Block]:
    layers = selection.leading_layers
    names = [name for name in selection.sweeps if named_sweeps()[name].descriptor.layer_type in layers]
    return [block for name in names for block in blocks_of(name) if selection.suite > 1 or not block.features]


def test_sweep(trial: Trial[Block]) -> None:
    sweep = trial.subject.sweep
    trial.record.traits = {"layer": trial.record.layer, "input": str(sweep.source), "output": str(sweep.target)}
    trial.conclude(trial.subject.check)

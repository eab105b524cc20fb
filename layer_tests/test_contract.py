"""The contract of a factory: handles, the support query, the life of a workload, its state and its buffers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from armnn_py.core.buffer_kinds import BUFFER_KINDS
from armnn_py.core.data_types import ARMNN_TYPES
from armnn_py.core.factory import WorkloadFactory
from armnn_py.core.features import LATEST_SUITE, lacking
from armnn_py.core.layer_type import LayerType
from armnn_py.executing.isolation import call_on
from armnn_py.judging.case import Case
from armnn_py.judging.record import CONTRACT
from armnn_py.layer_tests import buffers, contract, state
from armnn_py.layer_tests.catalogue import Listing, Selection
from armnn_py.layer_tests.samples import Samples, first_of_each_kernel
from armnn_py.layer_tests.trial import Trial
from armnn_py.layers import descriptor_classes
from armnn_py.running.run import Check

_LAYER_CLAUSES = {
    "support": contract.support_agrees_with_creation,
    "reuse": contract.workloads_can_be_reused,
    "invalid": contract.invalid_layers_are_refused,
    "unallocated": contract.unallocated_workloads_are_refused,
}


@dataclass(frozen=True)
class Clause:
    name: str
    check: Check
    layer_type: str = CONTRACT


def subjects(selection: Selection) -> list[Clause]:
    layers = [each for each in selection.layers if each is not LayerType.Graph]
    # State comes first, so that it meets a backend that other cases of the layer have not yet spoilt.
    clauses = [
        clause
        for clauses_of in (_later_clauses, _first_clauses)
        for layer in layers
        for clause in clauses_of(layer, selection.suite, selection.listing)
        if selection.keeps(layer, clause.name)
    ]
    if len(layers) == len(descriptor_classes()):
        for each in ARMNN_TYPES:
            round_trip = partial(contract.handles_round_trip, data_type=each)
            clauses.append(Clause(f"Contract-handles-{each}", partial(_on, check=round_trip)))
        clauses.append(
            Clause("Contract-handles-unallocated", partial(_on, check=contract.unallocated_handles_are_refused))
        )
    return clauses


def _first_clauses(layer: LayerType, suite: int, listing: Listing) -> Iterator[Clause]:
    if suite == LATEST_SUITE or listing(layer, suite):
        samples = cache(lambda: first_of_each_kernel(listing(layer, suite)))
        for name, check in _LAYER_CLAUSES.items():
            yield Clause(f"Contract-{layer}-{name}", partial(_on_samples, check=check, samples=samples))


def _later_clauses(layer: LayerType, suite: int, listing: Listing) -> Iterator[Clause]:
    if suite == 1:
        return
    samples = Samples(partial(listing, layer, suite))
    for name in state.SCENARIOS:
        yield Clause(f"Contract-{layer}-{name}", partial(state.no_state_is_kept, samples=samples, name=name))
    for kind in BUFFER_KINDS:
        if kind != "aliased" or layer in buffers.IN_PLACE_LAYERS:
            yield Clause(f"Buffers-{layer}-{kind}", partial(buffers.buffers_are_taken, samples=samples, kind=kind))


def _on(factory: WorkloadFactory, check: Callable[[WorkloadFactory], None]) -> None:
    call_on(factory, check)


def _on_samples(factory: WorkloadFactory, check: Callable[..., None], samples: Callable[[], list[Case]]) -> None:
    call_on(factory, check, [each for each in samples() if not lacking(each.features, factory.features)])


def test_contract(trial: Trial[Clause]) -> None:
    trial.conclude(trial.subject.check)

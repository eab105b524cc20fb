"""The catalogue's faults by name, and the default cases as a fault's condition sees them."""

from functools import cache

from armnn_py import ALL_FEATURES
from armnn_py.layer_tests import default_cases, quick, test_contract, test_layers
from armnn_py.layer_tests.catalogue import Selection, chosen_layers
from armnn_py.specimens import all_faults
from armnn_py.specimens.call import Call

FAULTS = {fault.backend_id: fault for fault in all_faults()}
MEND_THE_SUBSET = "the quick subset is out of date: `./dev python benchmarks/quick_subset.py` mends it in a minute"


def is_large(case):
    return case.suite > 1 and case.info.num_bytes > 32_000


@cache
def calls(*layers):
    """The large cases come late, and of those the cheapest first. Last come the later forms, which old faults lack."""
    every = default_cases(*layers, features=ALL_FEATURES)
    cases = sorted(every, key=lambda case: (bool(case.features), is_large(case) * case.info.num_bytes))
    return [(Call.of(case.descriptor, case.info), case) for case in cases]


@cache
def quick_catchers():
    """For each specimen's name, the case or the clause of the quick subset that is noted as catching it."""
    selection = Selection(chosen_layers((), with_graphs=True), is_quick=True)
    checks = {each.name: each for module in (test_layers, test_contract) for each in module.subjects(selection)}
    noted = (pair for ids in quick.subset().values() for pair in ids.items())
    return {specimen: checks[name] for name, specimens in noted if name in checks for specimen in specimens}

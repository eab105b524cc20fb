"""Counts the cases that catch each fault."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from armnn_py.core.conventions import Conventions
from armnn_py.core.errors import BackendError
from armnn_py.judging.case import Case, passes_on_zeros
from armnn_py.judging.runner import run_case
from armnn_py.layer_tests.sizes import is_sized
from armnn_py.specimens.call import Call
from armnn_py.specimens.variant import Variant


@dataclass
class Score:
    met: Counter[str] = field(default_factory=Counter)
    """For each fault, the cases that ran on its faulty path. Sized ones run only until it is caught."""
    caught: Counter[str] = field(default_factory=Counter)
    passed_by_zeros: list[str] = field(default_factory=list)


def is_caught(fault: Variant, case: Case, tolerance: str) -> bool:
    try:
        return not run_case(fault, case, tolerance=tolerance).passed
    except BackendError:  # as when it writes out of bounds
        return True
    except (ArithmeticError, LookupError, ValueError):  # a slip in the specimen, and not the fault that it stands for
        return False


def score(faults: Iterable[type[Variant]], cases: Iterable[Case], tolerance: str = "strict") -> Score:
    found, backends = Score(), [fault() for fault in faults]
    for case in cases:  # the outer loop, so that the reference runs once for each
        call = Call.of(case.descriptor, case.info)
        # Every fault on every large case would take hours.
        wanted = [each for each in backends if not (is_sized(case) and found.caught[each.backend_id])]
        tried = [each for each in wanted if type(each).applies(call)]
        for backend in tried:
            found.met[backend.backend_id] += 1
            found.caught[backend.backend_id] += is_caught(backend, case, tolerance)
        if (tried or not is_sized(case)) and passes_on_zeros(case, case.expectations(Conventions())):
            found.passed_by_zeros.append(case.name)
    return found

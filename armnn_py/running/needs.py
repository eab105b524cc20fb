"""Finds the conventions that a backend needs, whatever it declares."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from armnn_py.backends.registry import Backend
from armnn_py.core.conventions import DEFAULTS, Conventions, as_arguments
from armnn_py.core.factory import WorkloadFactory
from armnn_py.executing.execution import execute
from armnn_py.executing.isolation import call_on
from armnn_py.judging.case import Case
from armnn_py.judging.comparison import Tolerance
from armnn_py.judging.diagnosis.habits import can_matter
from armnn_py.judging.record import Outcome, Record
from armnn_py.judging.result import LayerTestResult
from armnn_py.judging.runner import judge
from armnn_py.reports.advice import as_code, conventions_of, habits_in, reservations
from armnn_py.reports.summary import Summary, counted
from armnn_py.running.run import Run

_MOST_LAYERS_NAMED = 3


def find_conventions(
    run: Run, cases: Sequence[Case], progress: Callable[[Sequence[Case]], Iterable[Case]] = iter
) -> Summary:
    """Judges every case under the defaults, and then once more if the conventions that were found bear on it."""
    (backend,), (factory,) = run.backends, run.start_named()
    records = {case: _check(run, backend, case, Conventions()) for case in progress(cases)}
    advised = [habit for habit in habits_in(list(records.values())) if habit.is_advised]
    found, explained = conventions_of(advised), {id(record) for habit in advised for record in habit.explained}
    again = [
        case
        for case, record in records.items()
        if (record.outcome == Outcome.passed or id(record) in explained or (case._is_graph and record.failed))
        and found.in_force(case.descriptor, case.info) != Conventions()
    ]
    records |= {case: _check(run, backend, case, found) for case in progress(again)}

    summary = Summary(list(records.values()), [backend.id], run.tolerance, [(backend.id, case.name) for case in cases])
    checked = [case for case, record in records.items() if record.checked]
    if checked:
        failed = sum(record.failed for record in records.values())
        verdict = f"These leave {counted(failed, 'failure')} unexplained" if failed else "These explain everything"
        needs = f"{len(explained)} of the {counted(len(checked), 'case')} checked"
        summary.notes += [*reservations(advised), *_excess(factory.conventions, found, checked)]
        summary.notes += [f"{verdict}. The conventions are needed in {needs}:", "", *as_code(advised)]
    return summary


def _check(run: Run, backend: Backend, case: Case, conventions: Conventions) -> Record:
    def judged(factory: WorkloadFactory) -> LayerTestResult:
        execution = call_on(factory, execute, case.descriptor, case.info, case.inputs)
        return judge(case, execution, factory.backend_id, conventions, Tolerance.strict)

    command = run.command("test", *run.options(backend), "--layer", str(case.layer_type), "--case", case.name)
    record = Record(backend.id, str(case.layer_type), case.name, command=command)
    record.describe(case)
    run.check(backend, record, judged)
    record.conventions = ""  # what it declares has played no part
    return record


def _excess(declared: Conventions, found: Conventions, cases: Sequence[Case]) -> Iterator[str]:
    """What is declared where something narrower, or nothing, was found."""
    layers: dict[str, Counter[str]] = {}
    for case in cases:
        theirs, ours = (each.in_force(case.descriptor, case.info) for each in (declared, found))
        for name, default in DEFAULTS.items():
            if (value := getattr(theirs, name)) not in (default, getattr(ours, name)) and can_matter(name, case):
                layers.setdefault(as_arguments([(name, value)]), Counter())[str(case.layer_type)] += 1
    for setting, counts in sorted(layers.items()):
        names = [name for name, _ in counts.most_common(_MOST_LAYERS_NAMED)] + ["..."] * (
            len(counts) > _MOST_LAYERS_NAMED
        )
        yield (
            f"It now declares {setting} for {counted(counts.total(), 'case')} that are not shown to need it "
            f"({', '.join(names)})."
        )

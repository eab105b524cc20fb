"""The commands that work on case files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from armnn_py.cli import options
from armnn_py.cli.choosing import load, narrow, selection_text, size_option

if TYPE_CHECKING:
    from armnn_py.reports.summary import Summary


def refuse_overwriting(reports: Sequence[Path], inputs: Iterable[str | Path], kind: str = "a case file") -> None:
    existing = [report for report in reports if report.exists()]
    for path in map(Path, inputs):
        if any(path.exists() and report.samefile(path) for report in existing):
            raise click.UsageError(f"{path}: is {kind}, which the report would overwrite")


def with_examples(summary: "Summary") -> "Summary":
    """Prints one of each kind of failure. The summary itself is printed when the command returns it."""
    for group in summary.groups:
        click.echo(f"{group.records[0].message}\n  repeat: {group.records[0].command}\n")
    return summary


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@options.backends
@options.layers
@options.cases
@options.tolerance
@options.max_elements
@options.timeout
@options.max_crashes
@options.in_process
@options.known_failures
@options.update
@options.baseline
@options.reports
def replay(
    files: tuple[str, ...],
    backends: tuple[str, ...],
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    max_elements: int,
    **settings: Any,
) -> "Summary":
    """Judge backends on the cases in these files or exports. Outputs stored there must agree with the reference too."""
    from glob import escape

    from armnn_py.files.case_files import conventions_of
    from armnn_py.files.verification import FrozenCase, with_frozen_ranges
    from armnn_py.judging.record import Record, command_line
    from armnn_py.judging.runner import check_stored_outputs, run_case
    from armnn_py.layer_tests.catalogue import ids_for
    from armnn_py.reports.summary import counted
    from armnn_py.running.run import Run

    run = Run(backends, **settings)
    chosen, loaded = run.backends, load(files, max_elements)
    selected = narrow(loaded, layers, patterns)
    refuse_overwriting(run.reports, dict(loaded))
    run.start_named()
    records, disagreements = [], 0
    thawed: Counter[str] = Counter()
    for file, case in selected:
        stored = check_stored_outputs(case, conventions_of(case), tolerance=run.tolerance)
        if stored is not None and not stored.passed:
            click.echo(f"{file}: {stored.message}\n")
            disagreements += 1
        case = with_frozen_ranges(case)
        for backend in chosen:
            arguments = *run.options(backend), *size_option(max_elements), "--case", escape(case.name)
            record = Record(
                backend.id, str(case.layer_type), case.name, command=command_line("replay", file, *arguments)
            )
            record.describe(case)
            run.check(backend, record, partial(run_case, case=case, tolerance=run.tolerance))
            records.append(record)
            if isinstance(case, FrozenCase) and record.is_evidence and record.outcome != "error":
                thawed[backend.id] += not case.holds_for(run.factory(backend).conventions)

    objection = f"The stored outputs of {disagreements} of {len(selected)} cases disagree with the reference."
    summary = run.conclude(
        records,
        # A known failure's pattern may stand for cases of the suite too, which did not run.
        lambda entries: ({case.name for _, case in loaded} | ids_for(entries)[0], ()),
        selected=[(backend.id, case.name) for _, case in selected for backend in chosen],
        registered=run.users_backends,
        ids_are_complete=False,
        selection=selection_text(files, layers, patterns),
        notes=["Cases with frozen ranges were judged by these."] * (0 in thawed.values()),
        caveats=[
            f"{name} was judged by the reference in {counted(count, 'case')} with ranges frozen for other conventions."
            for name, count in (+thawed).items()
        ],
        objections=[objection] * bool(disagreements),
    )
    return with_examples(summary)


COMMANDS = [replay]

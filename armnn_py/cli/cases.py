"""The commands that work on case files."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from armnn_py.cli import options

if TYPE_CHECKING:
    from armnn_py.conformance.case import Case
    from armnn_py.conformance.summary import Summary


def load(files: tuple[str, ...], patterns: tuple[str, ...], max_elements: int) -> list[tuple[str, "Case"]]:
    """The selected cases, each with its file. Every file is read before anything runs."""
    from armnn_py.conformance.case_files import load_cases
    from armnn_py.layer_tests.catalogue import id_matcher

    wanted = id_matcher(patterns).match
    found = [
        (file, case) for file in files for case in load_cases(file, max_elements=max_elements) if wanted(case.name)
    ]
    if not found:
        raise click.UsageError("no case was selected")
    return found


def print_summary(summary: "Summary") -> None:
    """An example of each kind of failure, and then the summary itself."""
    for group in summary.groups:
        click.echo(f"{group.records[0].message}\n  repeat: {group.records[0].command}\n")
    click.echo("\n".join(summary.lines()))


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@options.backends
@options.cases
@options.tolerance
@options.max_elements
@options.timeout
@options.in_process
@options.known_failures
@options.update
@options.baseline
@options.reports
def replay(
    files: tuple[str, ...], backends: tuple[str, ...], patterns: tuple[str, ...], max_elements: int, **settings: Any
) -> None:
    """Judge backends on the cases in these files. Outputs stored there must agree with the reference too."""
    from glob import escape

    from armnn_py.conformance.record import Record, command_line
    from armnn_py.conformance.run import Run
    from armnn_py.conformance.runner import check_stored_outputs, run_case

    run = Run(backends, **settings)
    chosen, selected = run.backends, load(files, patterns, max_elements)
    run.start_named()
    records, disagreements = [], 0
    for file, case in selected:
        if (stored := check_stored_outputs(case)) is not None and not stored.passed:
            click.echo(f"{file}: {stored.message}\n")
            disagreements += 1
        for backend in chosen:
            command = command_line("replay", file, *run.options(backend), "--case", escape(case.name))
            records.append(record := Record(backend.id, str(case.layer_type), case.name, command=command))
            run.check(backend, record, partial(run_case, case=case, tolerance=run.tolerance))

    summary = run.conclude(records)
    print_summary(summary)
    if disagreements:
        click.echo(f"The stored outputs of {disagreements} of {len(selected)} cases disagree with the reference.")
    sys.exit(0 if summary.succeeded and not disagreements else 1)


COMMANDS = [replay]

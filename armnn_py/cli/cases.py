"""The commands that work on case files."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from armnn_py.cli import options

if TYPE_CHECKING:
    from armnn_py.conformance.case import Case
    from armnn_py.conformance.summary import Summary


def load(files: tuple[str, ...], patterns: tuple[str, ...], max_elements: int) -> list[tuple[str, "Case"]]:
    """The selected cases, each with its file. Every file is read before anything runs."""
    from armnn_py.conformance.files.case_files import load_cases
    from armnn_py.conformance.files.export import exported_files
    from armnn_py.layer_tests.catalogue import id_matcher

    wanted = id_matcher(patterns).match
    paths = [str(path) for file in files for path in (exported_files(Path(file)) if Path(file).is_dir() else [file])]
    found = [
        (path, case) for path in paths for case in load_cases(path, max_elements=max_elements) if wanted(case.name)
    ]
    if not found:
        raise click.UsageError("no case was selected")
    return found


def refuse_overwriting(reports: Sequence[Path], inputs: Iterable[str | Path], kind: str = "a case file") -> None:
    existing = [report for report in reports if report.exists()]
    for path in map(Path, inputs):
        if any(path.exists() and report.samefile(path) for report in existing):
            raise click.UsageError(f"{path}: is {kind}, which the report would overwrite")


def selection_text(files: Sequence[str], layers: Sequence[str], patterns: Sequence[str]) -> str:
    flags = [("--layer", layer) for layer in layers] + [("--case", pattern) for pattern in patterns]
    return shlex.join([*files, *(word for pair in flags for word in pair)])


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
    """Judge backends on the cases in these files or exports. Outputs stored there must agree with the reference too."""
    from glob import escape

    from armnn_py.conformance.files.case_files import conventions_of
    from armnn_py.conformance.record import Record, command_line
    from armnn_py.conformance.run import Run
    from armnn_py.conformance.runner import check_stored_outputs, run_case
    from armnn_py.layer_tests.catalogue import id_matcher, ids_for

    run = Run(backends, **settings)
    chosen, loaded, wanted = run.backends, load(files, (), max_elements), id_matcher(patterns).match
    if not (selected := [(file, case) for file, case in loaded if wanted(case.name)]):
        raise click.UsageError("no case was selected")
    refuse_overwriting(run.reports, dict(loaded))
    run.start_named()
    records, disagreements = [], 0
    for file, case in selected:
        if (stored := check_stored_outputs(case, conventions_of(case))) is not None and not stored.passed:
            click.echo(f"{file}: {stored.message}\n")
            disagreements += 1
        for backend in chosen:
            command = command_line("replay", file, *run.options(backend), "--case", escape(case.name))
            records.append(record := Record(backend.id, str(case.layer_type), case.name, command=command))
            record.describe(case)
            run.check(backend, record, partial(run_case, case=case, tolerance=run.tolerance))

    objection = f"The stored outputs of {disagreements} of {len(selected)} cases disagree with the reference."
    summary = run.conclude(
        records,
        # A known failure's pattern may stand for cases of the suite too, which did not run.
        lambda entries: ({case.name for _, case in loaded} | ids_for(entries)[0], ()),
        ids_are_complete=False,
        selection=selection_text(files, (), patterns),
        objections=[objection] * bool(disagreements),
    )
    print_summary(summary)
    sys.exit(0 if summary.succeeded else 1)


COMMANDS = [replay]

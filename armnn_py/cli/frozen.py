"""`armnn-py export` and `armnn-py verify`, for a board without Python."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from armnn_py.cli import options
from armnn_py.cli.cases import refuse_overwriting, with_examples
from armnn_py.cli.choosing import choose, require_all, selection_text, size_option
from armnn_py.core.sizes import size_text

if TYPE_CHECKING:
    from collections.abc import Iterator

    from armnn_py.files.case_files import StoredCase
    from armnn_py.reports.summary import Summary

_EXPORTED_BYTES = 100_000  # all of the larger cases would take tens of gigabytes
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _frozen_cases(
    files: list[Path], patterns: tuple[str, ...], max_elements: int, names: set[str]
) -> "Iterator[tuple[str, StoredCase]]":
    """One at a time, each with its stem. `names` gathers those of the cases that are left out too."""
    from tqdm import tqdm

    from armnn_py.files.case_files import StoredCase, load_cases
    from armnn_py.layer_tests.catalogue import id_matcher

    def wanted(name: str) -> object:
        names.add(name)
        return matcher.match(name)

    matcher = id_matcher(patterns)
    for file in tqdm(files, unit="case", leave=False, disable=None):
        cases = load_cases(file, max_elements=max_elements, wanted=wanted)
        for case in cases:
            if len(cases) > 1 or not isinstance(case, StoredCase) or case.accepted is None:
                raise click.UsageError(f"{file}: must hold one case with its accepted ranges, as export writes it")
            yield file.stem, case


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@options.layers
@options.cases
@options.suite
@click.option("--backend", metavar="ID", help="Take this backend's conventions, features and layers.")
@click.option(
    "--inline-limit",
    type=click.IntRange(min=0),
    default=256,
    show_default=True,
    help="A tensor with more elements goes in a .npy file.",
)
@options.max_elements
@options.max_bytes_option(f"{size_text(_EXPORTED_BYTES)}, but every case of suite 1")
def export(
    folder: Path,
    files: tuple[str, ...],
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    suite: int | None,
    backend: str | None,
    inline_limit: int,
    max_elements: int,
    max_bytes: int | None,
) -> None:
    """Write the suite's cases, or those in these files, with inputs, expected values and accepted ranges."""
    from tqdm import tqdm

    from armnn_py.core.factory import WorkloadFactory
    from armnn_py.files.export import export_cases, require_empty
    from armnn_py.layer_tests.catalogue import default_cases
    from armnn_py.reports.summary import counted
    from armnn_py.running.run import Run

    require_empty(folder)
    with closing(Run([backend] if backend else [])) as run:
        factory = run.start_named()[0] if backend else WorkloadFactory
    own_cases = partial(default_cases, *layers, features=factory.features, suite=suite)
    cases = [case for _, case in choose(files, own_cases, layers, patterns, max_elements, max_bytes, _EXPORTED_BYTES)]
    export_cases(folder, tqdm(cases, unit="case", leave=False, disable=None), factory.conventions, inline_limit)
    click.echo(f"Wrote {counted(len(cases), 'case')} to {folder}.")


@click.command()
@click.argument("folder", type=_FOLDER, metavar="DIR")
@click.argument("results", type=_FOLDER)
@click.option("--name", default="Board", show_default=True, help="The backend's id in reports and known failures.")
@options.layers
@options.cases
@options.tolerance
@options.max_elements
@options.known_failures
@options.update
@options.baseline
@options.reports
def verify(
    folder: Path,
    results: Path,
    name: str,
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    max_elements: int,
    **settings: Any,
) -> "Summary":
    """Judge the outputs in RESULTS against the ranges frozen in DIR.

    For each STEM in DIR/index.txt, RESULTS holds STEM.output0.bin (raw, little-endian) or STEM.output0.npy,
    and so on for each output; or else STEM.unsupported, with the reason.
    """
    from glob import escape

    from armnn_py.core.errors import BackendError
    from armnn_py.files.export import exported_files
    from armnn_py.files.verification import MissingResultError, verify_case
    from armnn_py.judging.comparison import Tolerance
    from armnn_py.judging.record import Record, command_line
    from armnn_py.layer_tests.catalogue import chosen_layers, ids_for
    from armnn_py.running.run import Run

    run, chosen, files = Run(**settings), set(chosen_layers(layers, with_graphs=True)), exported_files(folder)
    run.require_baseline_for([name])
    refuse_overwriting(run.reports, files)
    tolerance = Tolerance(run.tolerance)
    repeat = ["verify", str(folder), str(results), "--name", name, *["--tolerance", "armnn"] * (tolerance == "armnn")]
    repeat += size_option(max_elements)
    records = []
    names: set[str] = set()
    for stem, case in _frozen_cases(files, patterns, max_elements, names):
        if case.layer_type not in chosen:
            continue
        record = Record(name, str(case.layer_type), case.name)
        record.command = command_line(*repeat, "--case", escape(case.name))
        record.place(f"outputs read from {results}", repr(case.conventions))
        record.describe(case)
        record.features = []  # the export chose the cases
        try:
            record.fill(verify_case(case, results / stem, name, tolerance))
        except BackendError as error:
            record.fill_error(error)
            record.is_missing = isinstance(error, MissingResultError)
        run.settle(record)
        records.append(record)
    require_all([(record.layer, record.case) for record in records], layers, patterns)

    selection = selection_text([str(folder)], layers, patterns)
    summary = run.conclude(
        records, lambda entries: (names | ids_for(entries)[0], ()), ids_are_complete=False, selection=selection
    )
    return with_examples(summary)


COMMANDS = [export, verify]

"""`armnn-py bench`."""

import sys
from collections import Counter
from contextlib import ExitStack, closing
from glob import escape
from typing import TYPE_CHECKING, Any

import click

from armnn_py.cli import options
from armnn_py.cli.cases import load

if TYPE_CHECKING:
    from armnn_py.conformance.case import Case


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--backend",
    "names",
    multiple=True,
    required=True,
    metavar="ID",
    help=f"{options.BACKEND_HELP} Repeatable: the others are compared with the first.",
)
@options.layers
@options.cases
@click.option(
    "--rounds", type=click.IntRange(min=1), default=5, show_default=True, help="How many turns each backend takes."
)
@options.tolerance
@options.max_elements
@options.timeout
@options.in_process
def bench(
    files: tuple[str, ...],
    names: tuple[str, ...],
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    rounds: int,
    max_elements: int,
    **settings: Any,
) -> None:
    """Time backends side by side, with every result checked. The cases are network-sized, or those in these files.

    Without --layer or --case, each of the network-sized cases is timed in one type only.
    """
    from armnn_py.backends.registry import find_backend
    from armnn_py.conformance.bench import bench, what_is_timed
    from armnn_py.conformance.bench_table import BenchTable
    from armnn_py.conformance.record import command_line
    from armnn_py.conformance.run import Run

    selected = _selected(files, layers, patterns, max_elements)
    # A run for each, since two builds of one backend share their id. Then they go by the names that were given.
    backends = {backend.name: backend for backend in map(find_backend, names)}
    ids = Counter(backend.id for backend in backends.values())
    runs = {each.id if ids[each.id] == 1 else name: Run([name], **settings) for name, each in backends.items()}
    with ExitStack() as stack:
        factories = {label: stack.enter_context(closing(run)).start_named()[0] for label, run in runs.items()}
        for label, factory in factories.items():
            click.echo(f"{label}: {what_is_timed(factory)}")
        table = BenchTable(list(factories), max(len(case.name) for _, case in selected), click.echo)
        for file, case in selected:
            verdicts = bench(factories, case, rounds, settings["tolerance"])
            choice = *[file] * bool(file), "--case", escape(case.name)
            repeats = {
                label: command_line("bench", *run.options(*run.backends), *choice) for label, run in runs.items()
            }
            table.add(case, verdicts, repeats)
    succeeded = table.conclude()
    if settings["tolerance"] == "armnn":
        click.echo("ArmNN's loose tolerance (1%, or 1 for integers) was used.")
    sys.exit(0 if succeeded else 1)


def _selected(
    files: tuple[str, ...], layers: tuple[str, ...], patterns: tuple[str, ...], max_elements: int
) -> list[tuple[str, "Case"]]:
    """Each case with its file, if it has one."""
    from armnn_py.layer_tests.catalogue import chosen_layers, id_matcher
    from armnn_py.layer_tests.timed_cases import timed_cases

    chosen, wanted = chosen_layers(layers), id_matcher(patterns).match
    if files:
        found = [(file, case) for file, case in load(files, patterns, max_elements) if case.layer_type in chosen]
    else:
        every_type = bool(layers or patterns)
        found = [("", case) for layer in chosen for case in timed_cases(layer, every_type) if wanted(case.name)]
    if not found:
        raise click.UsageError("no case was selected")
    return found


COMMANDS = [bench]

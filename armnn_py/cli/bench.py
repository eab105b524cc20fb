"""`armnn-py bench`."""

from collections import Counter
from contextlib import ExitStack, closing
from glob import escape
from typing import Any

import click

from armnn_py.cli import options
from armnn_py.cli.choosing import choose, size_option
from armnn_py.reports.verdict import Verdict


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
@options.max_bytes
@options.timeout
@options.in_process
def bench(
    files: tuple[str, ...],
    names: tuple[str, ...],
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    rounds: int,
    max_elements: int,
    max_bytes: int | None,
    **settings: Any,
) -> Verdict:
    """Time backends side by side, with every result checked. The cases are network-sized, or those in these files.

    Without --layer or --case, each of the network-sized cases is timed in one type only.
    """
    from armnn_py.backends.registry import find_backend
    from armnn_py.judging.record import command_line
    from armnn_py.layer_tests.catalogue import chosen_layers
    from armnn_py.layer_tests.timed_cases import timed_cases
    from armnn_py.running.run import Run
    from armnn_py.timing.bench import bench, what_is_timed
    from armnn_py.timing.bench_table import BenchTable

    # A run for each, since two builds of one backend share their id. Then they go by the names that were given.
    backends = {backend.name: backend for backend in map(find_backend, names)}
    ids = Counter(backend.id for backend in backends.values())
    runs = {each.id if ids[each.id] == 1 else name: Run([name], **settings) for name, each in backends.items()}
    timed = (case for layer in chosen_layers(layers) for case in timed_cases(layer, bool(layers or patterns)))
    selected = choose(files, lambda: timed, layers, patterns, max_elements, max_bytes)
    for file, case in selected:
        if case.layer_type == "Graph":
            raise click.UsageError(f"{file}: {case.name} is a graph, and bench times single layers")
    with ExitStack() as stack:
        factories = {label: stack.enter_context(closing(run)).start_named()[0] for label, run in runs.items()}
        for label, factory in factories.items():
            click.echo(f"{label}: {what_is_timed(factory)}")
        table = BenchTable(list(factories), max(len(case.name) for _, case in selected), click.echo)
        for file, case in selected:
            verdicts = bench(factories, case, rounds, settings["tolerance"])
            choice = *[file] * bool(file), *size_option(max_elements), "--case", escape(case.name)
            repeats = {
                label: command_line("bench", *run.options(*run.backends), *choice) for label, run in runs.items()
            }
            table.add(case, verdicts, repeats)
    table.conclude()
    if settings["tolerance"] == "armnn":
        click.echo("ArmNN's loose tolerance (1%, or 1 for integers) was used.")
    return Verdict(table.results, [(label, case.name) for _, case in selected for label in runs], list(runs))


COMMANDS = [bench]

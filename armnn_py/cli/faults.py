"""`armnn-py faults`."""

import sys

import click

from armnn_py.cli import options
from armnn_py.cli.cases import load

_WEAK_CASES_SHOWN = 10


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@options.layers
@options.cases
@click.option("--fault", "names", multiple=True, metavar="PATTERN", help="Only the faults so named. Repeatable.")
@options.tolerance
@options.max_elements
def faults(
    files: tuple[str, ...],
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    names: tuple[str, ...],
    tolerance: str,
    max_elements: int,
) -> None:
    """Run deliberately wrong backends on the default cases, or on those in these files, and count the catches."""
    from tqdm import tqdm

    from armnn_py.conformance.description import table
    from armnn_py.faults import all_faults
    from armnn_py.faults.call import Call
    from armnn_py.faults.scoring import score
    from armnn_py.layer_tests.catalogue import chosen_layers, default_cases, id_matcher

    wanted, named, of_layers = id_matcher(patterns).match, id_matcher(names).match, chosen_layers(layers)
    cases = [case for _, case in load(files, patterns, max_elements)] if files else default_cases(*layers)
    cases = [case for case in cases if case.layer_type in of_layers and wanted(case.name)]
    chosen = [fault for fault in all_faults() if named(fault.backend_id)]
    if layers:  # another layer's faults are not missed, just not asked about
        calls = [Call.of(case.descriptor, case.info) for case in default_cases(*layers)]
        chosen = [fault for fault in chosen if any(map(fault.applies, calls))]
    if not cases or not chosen:
        raise click.UsageError(f"no {'fault' if cases else 'case'} was selected")

    found = score(chosen, tqdm(cases, unit=" cases", leave=False, disable=None), tolerance)
    rows = [
        (
            name := fault.backend_id,
            f"{found.caught[name]} of {found.met[name]}" if found.caught[name] else "MISSED",
            fault.__doc__,
        )
        for fault in chosen
    ]
    click.echo("\n".join(table(rows, ("fault", "cases that catch it", "what is wrong"))))
    caught = len(+found.caught)
    click.echo(f"\n{caught} of {len(chosen)} faults caught by {len(cases)} cases, with the {tolerance} tolerance.")
    if weak := found.passed_by_zeros:
        click.echo(f"An all-zero output passes {len(weak)} of the cases:")
        click.echo(
            "\n".join(f"  {name}" for name in weak[:_WEAK_CASES_SHOWN] + ["..."] * (len(weak) > _WEAK_CASES_SHOWN))
        )
    sys.exit(0 if caught == len(chosen) else 1)


COMMANDS = [faults]

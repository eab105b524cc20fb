"""`armnn-py faults`."""

from functools import partial

import click

from armnn_py.cli import options
from armnn_py.cli.choosing import choose
from armnn_py.reports.verdict import PlainResult, Verdict

_WEAK_CASES_SHOWN = 10


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@options.layers
@options.cases
@click.option("--fault", "names", multiple=True, metavar="PATTERN", help="Only the faults so named. Repeatable.")
@options.tolerance
@options.max_elements
@options.max_bytes
def faults(
    files: tuple[str, ...],
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    names: tuple[str, ...],
    tolerance: str,
    max_elements: int,
    max_bytes: int | None,
) -> Verdict:
    """Run deliberately wrong backends on the default cases, or on those in these files, and count the catches."""
    from tqdm import tqdm

    from armnn_py.core.features import ALL_FEATURES
    from armnn_py.judging.description import table
    from armnn_py.layer_tests.catalogue import chosen_layers, default_cases, id_matcher, require_matches
    from armnn_py.layer_tests.sizes import is_sized
    from armnn_py.specimens import all_faults
    from armnn_py.specimens.call import Call
    from armnn_py.specimens.scoring import score

    own_cases = partial(default_cases, *chosen_layers(layers, with_graphs=True), features=ALL_FEATURES)
    cases = [case for _, case in choose(files, own_cases, layers, patterns, max_elements, max_bytes)]
    chosen = [fault for fault in all_faults() if id_matcher(names).match(fault.backend_id)]
    if layers:  # another layer's faults are not missed, just not asked about
        calls = [Call.of(case.descriptor, case.info) for case in own_cases()]
        chosen = [fault for fault in chosen if any(map(fault.applies, calls))]
    require_matches(names, [fault.backend_id for fault in chosen], "fault", "--fault")
    if not chosen:
        raise click.UsageError("no fault was selected")

    cases.sort(key=is_sized)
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
    results = [PlainResult(name, count == "MISSED") for name, count, _ in rows]
    return Verdict(results, [("", fault.backend_id) for fault in chosen])


COMMANDS = [faults]

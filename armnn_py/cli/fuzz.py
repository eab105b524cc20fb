"""`armnn-py fuzz` and `armnn-py shrink`."""

import re
import secrets
import sys
import time
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from armnn_py.cli import options
from armnn_py.cli.cases import load, print_summary

_EXAMPLES_PER_TURN = 10
_TURNS_WITHOUT_SUPPORT = 20


def _seconds(context: click.Context, parameter: click.Parameter, text: str) -> float:
    duration = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(s|m|min|h)?", text.strip().lower())
    if not duration or float(duration[1]) == 0:
        raise click.BadParameter(f"{text!r} is not a time such as 90s, 10m or 2h")
    return float(duration[1]) * {"m": 60, "min": 60, "h": 3600}.get(duration[2], 1)


@click.command()
@options.backend
@options.layers
@options.cases
@click.option("--time", "seconds", default="1m", show_default=True, callback=_seconds, help="Such as 90s, 10m or 2h.")
@click.option("--seed", help="Draw the cases of an earlier run again.")
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    default="armnn-failures",
    show_default=True,
    help="The folder for failing cases.",
)
@options.tolerance
@options.timeout
@options.in_process
@options.known_failures
def fuzz(
    backend: str,
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    seconds: float,
    seed: str | None,
    save: Path,
    **settings: Any,
) -> None:
    """Try random cases until the time is up. Failures are shrunk and saved as case files."""
    from tqdm import tqdm

    from armnn_py.conformance.record import Outcome, Record
    from armnn_py.conformance.run import Run
    from armnn_py.layer_tests.cases import fuzz_targets
    from armnn_py.layer_tests.catalogue import chosen_layers, id_matcher
    from armnn_py.layer_tests.fuzzing import Fuzzer

    run, wanted = Run([backend], **settings), id_matcher(patterns).match
    targets = [target for layer in chosen_layers(layers) for target in fuzz_targets(layer) if wanted(target.name)]
    if not targets:
        raise click.UsageError("no fuzz target was selected; their ids are like Cast-Float32-to-BFloat16-fuzz")
    run.start_named()
    fuzzers = [Fuzzer(run, run.backends[0], target) for target in targets]
    seed = seed or secrets.token_hex(4)

    # Targets take turns, and one that has failed drops out, so that a single bug does not use up the time.
    records: dict[str, Record] = {}
    waiting, started = deque((fuzzer, 0) for fuzzer in fuzzers), time.monotonic()
    layout = "{l_bar}{bar}| {elapsed}{postfix}"
    with tqdm(total=seconds, bar_format=layout, leave=False, disable=None) as progress, suppress(KeyboardInterrupt):
        while waiting and time.monotonic() < started + seconds:
            fuzzer, turn = waiting.popleft()
            record = Record(fuzzer.backend.id, str(fuzzer.target.layer_type), fuzzer.target.name)
            check = partial(fuzzer.fuzz, examples=_EXAMPLES_PER_TURN, seed=f"{seed} {turn}")
            run.check(fuzzer.backend, record, check)
            if record.failed:
                fuzzer.save_failure(record, save)
            elif record.outcome == Outcome.passed or (not record.checked and turn < _TURNS_WITHOUT_SUPPORT):
                waiting.append((fuzzer, turn + 1))
            records[record.case] = record
            failures = sum(each.failed for each in records.values())
            progress.set_postfix(cases=sum(each.checked for each in fuzzers), failures=failures, refresh=False)
            progress.update(min(time.monotonic() - started, seconds) - progress.n)

    summary = run.conclude(list(records.values()), lambda _: ((), list(records)))
    cases = sum(fuzzer.checked for fuzzer in fuzzers)
    summary.notes.append(f"{cases:,} cases in {len(records)} of {len(fuzzers)} targets, with --seed {seed}.")
    summary.notes += [f"Each failing target's case is in {save}."] * any(each.failed for each in records.values())
    print_summary(summary)
    sys.exit(0 if summary.succeeded else 1)


@click.command()
@click.argument("file")
@options.backend
@options.cases
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: FILE as NAME.min.json.")
@click.option("--time", "seconds", default="1m", show_default=True, callback=_seconds, help="The limit for each case.")
@options.tolerance
@options.timeout
@options.in_process
@options.max_elements
def shrink(
    file: str,
    backend: str,
    patterns: tuple[str, ...],
    output: Path | None,
    seconds: float,
    max_elements: int,
    **settings: Any,
) -> None:
    """Reduce each failing case to a minimal one. FILE is a case file, or the id of one of the suite's cases."""
    from armnn_py.conformance import shrinking
    from armnn_py.conformance.files.case_files import save_cases
    from armnn_py.conformance.record import Record, command_line
    from armnn_py.conformance.run import Run
    from armnn_py.conformance.runner import run_case
    from armnn_py.layer_tests.catalogue import default_cases

    cases = [] if Path(file).exists() else [case for case in default_cases() if case.name.lower() == file.lower()]
    stem = file if cases else file.removesuffix(".json")
    cases = cases or [case for _, case in load((file,), patterns, max_elements)]
    if output is None:
        output = Path(f"{stem}.min.json")
        if output.exists():
            raise click.UsageError(f"{output} exists; to replace it, name it with --output")
    if not output.parent.is_dir():
        raise click.UsageError(f"there is no folder {output.parent}")
    run = Run([backend], **settings)
    (factory,), (chosen,) = run.start_named(), run.backends

    shrunk, checked = [], 0
    for case in cases:
        small = shrinking.shrink(factory, case, run.tolerance, seconds)
        record = Record(chosen.id, str(case.layer_type), case.name)
        run.check(chosen, record, partial(run_case, case=small, tolerance=run.tolerance))
        checked += record.checked
        if record.failed:
            before, after = (sum(info.num_elements for info in each.info.input_infos) for each in (case, small))
            click.echo(f"{case.name}: from {before} input elements to {after}\n{record.message}\n")
            shrunk.append(small)
            save_cases(output, shrunk)
    if shrunk:
        click.echo(f"repeat: {command_line('replay', str(output), *run.options(chosen))}")
    else:
        click.echo(f"Nothing to shrink: {checked} passed and {len(cases) - checked} unsupported on {chosen.id}.")
    sys.exit(1 if shrunk or not checked else 0)


COMMANDS = [fuzz, shrink]

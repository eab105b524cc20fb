"""`armnn-py fuzz` and `armnn-py shrink`."""

import re
import secrets
import time
from collections import deque
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from armnn_py.cli import options
from armnn_py.cli.cases import with_examples
from armnn_py.cli.choosing import load, narrow, size_option
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.sizes import DEFAULT_MAX_BYTES, left_out_lines
from armnn_py.reports.verdict import PlainResult, Verdict

if TYPE_CHECKING:
    from armnn_py.judging.case import Case
    from armnn_py.judging.record import Record
    from armnn_py.layer_tests.fuzzing import Fuzzer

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
@click.option("--graphs", is_flag=True, help="Draw graphs of several layers. A failure is also saved as a model.")
@options.cases
@options.suite
@options.max_bytes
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
    graphs: bool,
    patterns: tuple[str, ...],
    seconds: float,
    suite: int | None,
    max_bytes: int | None,
    seed: str | None,
    save: Path,
    **settings: Any,
) -> Verdict:
    """Try random cases until the time is up. Failures are shrunk and saved as case files."""
    from armnn_py.layer_tests.cases import fuzz_targets
    from armnn_py.layer_tests.catalogue import chosen_layers, id_matcher, require_matches
    from armnn_py.layer_tests.fuzzing import Fuzzer
    from armnn_py.running.run import Run

    run, wanted = Run([backend], max_bytes=max_bytes or DEFAULT_MAX_BYTES, **settings), id_matcher(patterns).match
    chosen = chosen_layers([*layers, *["Graph"] * graphs])
    targets = [each for layer in chosen for each in fuzz_targets(layer, suite) if wanted(each.name)]
    try:
        require_matches(patterns, [target.name for target in targets], "fuzz target")
    except InvalidArgumentError as error:
        raise click.UsageError(f"{error}; their ids are like Cast-Float32-to-BFloat16-fuzz") from None
    run.start_named()
    fuzzers = [Fuzzer(run, run.backends[0], target) for target in targets]
    seed = seed or secrets.token_hex(4)
    records: dict[str, Record] = {}
    stopped = False
    try:
        _take_turns(fuzzers, records, seconds, seed, save)
    except KeyboardInterrupt:
        stopped = True

    cases, untried = sum(fuzzer.checked for fuzzer in fuzzers), len(fuzzers) - len(records)
    summary = run.conclude(
        list(records.values()),
        lambda _: ((), list(records)),
        stopped=stopped,
        caveats=[f"The time ran out before {untried} of the targets had a turn."] * bool(untried and not stopped),
    )
    summary.unit = "target"
    summary.caveats += left_out_lines([size for each in fuzzers for size in each.left_out], run.max_bytes, "draw")
    summary.notes.append(f"{cases:,} cases in {len(records)} of {len(fuzzers)} targets, with --seed {seed}.")
    summary.notes += [f"Each failing target's case is in {save}."] * any(each.saved_as for each in records.values())
    return with_examples(summary)


def _take_turns(fuzzers: list["Fuzzer"], records: dict[str, "Record"], seconds: float, seed: str, save: Path) -> None:
    """A target that has failed drops out, so that a single bug does not use up the time."""
    from tqdm import tqdm

    from armnn_py.judging.record import Outcome, Record

    waiting, started = deque((fuzzer, 0) for fuzzer in fuzzers), time.monotonic()
    with tqdm(total=seconds, bar_format="{l_bar}{bar}| {elapsed}{postfix}", leave=False, disable=None) as progress:
        while waiting and time.monotonic() < started + seconds:
            fuzzer, turn = waiting.popleft()
            record = Record(fuzzer.backend.id, str(fuzzer.target.layer_type), fuzzer.target.name)
            record.features = sorted(fuzzer.target.features)
            check = partial(fuzzer.fuzz, examples=_EXAMPLES_PER_TURN, seed=f"{seed} {turn}")
            try:
                fuzzer.run.check(fuzzer.backend, record, check)
            except KeyboardInterrupt:
                if fuzzer.save_as_found(record, save):
                    records[record.case] = record
                raise
            records[record.case] = record
            if record.failed:
                fuzzer.save_failure(record, save)
            elif record.outcome == Outcome.passed or (not record.checked and turn < _TURNS_WITHOUT_SUPPORT):
                waiting.append((fuzzer, turn + 1))
            failures = sum(each.failed for each in records.values())
            progress.set_postfix(cases=sum(each.checked for each in fuzzers), failures=failures, refresh=False)
            progress.update(min(time.monotonic() - started, seconds) - progress.n)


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
) -> Verdict:
    """Reduce each failing case to a minimal one. FILE is a case file, or the id of one of the suite's cases."""
    from armnn_py.files.case_files import save_cases
    from armnn_py.judging import shrinking
    from armnn_py.judging.record import Record, command_line
    from armnn_py.judging.runner import run_case
    from armnn_py.layer_tests.catalogue import cases_named
    from armnn_py.running.run import Run

    run = Run([backend], **settings)
    cases = [] if Path(file).exists() else cases_named(file)
    if any(case.info.num_bytes > DEFAULT_MAX_BYTES for case in cases):
        raise click.UsageError(f"{file}: its size is what it tests, so it is not shrunk")
    stem = file if cases else file.removesuffix(".json")
    found = [(file, case) for case in cases] or load([file], max_elements)
    cases = [case for _, case in narrow(found, (), patterns)]
    if output is None:
        output = Path(f"{stem}.min.json")
        if output.exists():
            raise click.UsageError(f"{output} exists; to replace it, name it with --output")
    if not output.parent.is_dir():
        raise click.UsageError(f"there is no folder {output.parent}")
    (factory,), (chosen,) = run.start_named(), run.backends

    def checked(case: "Case") -> Record:
        run.check(
            chosen,
            record := Record(chosen.id, str(case.layer_type), case.name),
            partial(run_case, case=case, tolerance=run.tolerance),
        )
        return record

    shrunk, results = [], []
    for case in cases:
        first = checked(case)
        results.append(PlainResult(case.name, first.failed, chosen.id, first.checked))
        if first.failed:
            small = shrinking.shrink(factory, case, run.tolerance, seconds)
            if not (last := checked(small)).failed:
                click.echo(f"{case.name}: does not fail every time, so it stays as it is")
                small, last = case, first
            before, after = (sum(info.num_elements for info in each.info.input_infos) for each in (case, small))
            if is_graph := case.layer_type == "Graph":
                before, after = (len(each.graph.nodes) for each in (case, small))
            click.echo(f"{case.name}: from {before} {'layers' if is_graph else 'input elements'} to {after}")
            click.echo("\n".join([last.message, *shrinking.doubts(first, last), ""]))
            shrunk.append(small)
            save_cases(output, shrunk)
    if shrunk:
        click.echo(f"repeat: {command_line('replay', str(output), *run.options(chosen), *size_option(max_elements))}")
    else:
        passed = sum(result.is_evidence for result in results)
        click.echo(f"Nothing to shrink: {passed} passed and {len(cases) - passed} unsupported on {chosen.id}.")
    return Verdict(results, [(chosen.id, case.name) for case in cases], [chosen.id])


COMMANDS = [fuzz, shrink]

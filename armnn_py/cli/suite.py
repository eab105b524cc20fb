"""`armnn-py test`."""

from typing import Any

import click

from armnn_py.cli import options
from armnn_py.cli.conftests import SUITE


@click.command(context_settings={"ignore_unknown_options": True})
@options.backends
@options.layers
@options.cases
@click.option("--quick", is_flag=True, help="Only a fixed subset that takes seconds, as on every save.")
@options.suite
@options.max_bytes
@options.tolerance
@options.timeout
@options.max_crashes
@options.in_process
@options.known_failures
@options.update
@options.baseline
@options.reports
@click.option(
    "--sweep",
    multiple=True,
    metavar="PATTERN",
    help="Also check every input of these conversions, such as Cast-Float32-to-BFloat16. Repeatable.",
)
@click.option("--fuzz", type=int, metavar="ROUNDS", help="Also try so many rounds of random cases on each fuzz target.")
@click.option("--seed", metavar="TEXT", help="Draw other cases for --fuzz.")
@click.option(
    "--devices",
    multiple=True,
    metavar="VARIABLE=A,B",
    help="Deal these values of an environment variable to the workers of -n or --tx. Repeatable.",
)
@click.option("--shard", metavar="I/N", help="Run only part I of N. `merge` puts the parts' JSON reports together.")
@click.option("--save", metavar="DIR", help="The folder for failing cases from fuzzing.  [default: armnn-failures]")
@click.option("--all-failures", is_flag=True, help="Show every failure, and not one for each cause.")
@click.argument("pytest_args", nargs=-1, type=click.UNPROCESSED)
def test(pytest_args: tuple[str, ...], **settings: Any) -> None:
    """Run the conformance suite. Other arguments, such as -k Pooling3d, go to pytest."""
    import pytest

    # Each option here is the plugin's, with --armnn- in front.
    arguments = [*SUITE, "-q"]
    for parameter in click.get_current_context().command.params:
        value, option = settings.get(parameter.name or ""), f"--armnn{parameter.opts[0][1:]}"
        if value is True:
            arguments.append(option)
        elif value is not None and value is not False:
            arguments += [f"{option}={each}" for each in (value if isinstance(value, tuple) else [value])]
    status = pytest.main([*arguments, *pytest_args])  # the plugin sees to it that this is the Verdict's
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise click.UsageError("no case was selected")
    raise click.exceptions.Exit({int(pytest.ExitCode.OK): 0, int(pytest.ExitCode.USAGE_ERROR): 2}.get(status, 1))


COMMANDS = [test]

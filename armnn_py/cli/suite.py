"""`armnn-py test`."""

import sys

import click

from armnn_py.cli import options


@click.command(context_settings={"ignore_unknown_options": True})
@options.backends
@options.layers
@options.cases
@options.tolerance
@click.argument("pytest_args", nargs=-1, type=click.UNPROCESSED)
def test(
    backends: tuple[str, ...],
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    tolerance: str,
    pytest_args: tuple[str, ...],
) -> None:
    """Run the conformance suite. Other arguments, such as -k Pooling3d, go to pytest."""
    import pytest

    arguments = ["--pyargs", "armnn_py.layer_tests", "-q", f"--armnn-tolerance={tolerance}"]
    for name, values in (("backend", backends), ("layer", layers), ("case", patterns)):
        arguments += [f"--armnn-{name}={value}" for value in values]
    status = pytest.main([*arguments, *pytest_args])
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise click.UsageError("no case was selected")
    sys.exit({int(pytest.ExitCode.OK): 0, int(pytest.ExitCode.USAGE_ERROR): 2}.get(status, 1))


COMMANDS = [test]

"""`armnn-py conventions`."""

from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from armnn_py.cli import options
from armnn_py.cli.cases import with_examples
from armnn_py.cli.choosing import narrow, within
from armnn_py.core.sizes import DEFAULT_MAX_BYTES, NO_LIMIT

if TYPE_CHECKING:
    from armnn_py.reports.summary import Summary


@click.command()
@options.backend
@options.layers
@options.cases
@options.suite
@options.max_bytes
@options.timeout
@options.max_crashes
@options.in_process
@options.known_failures
def conventions(
    backend: str,
    layers: tuple[str, ...],
    patterns: tuple[str, ...],
    suite: int | None,
    max_bytes: int | None,
    **settings: Any,
) -> "Summary":
    """Find the narrowest conventions that a backend needs, and print them as code. Lists the failures that are left."""
    from tqdm import tqdm

    from armnn_py.core.features import checked_suite
    from armnn_py.layer_tests.catalogue import default_cases
    from armnn_py.running.needs import find_conventions
    from armnn_py.running.run import Run

    version, limit = checked_suite(suite), max_bytes or DEFAULT_MAX_BYTES
    with closing(Run([backend], max_bytes=limit, **settings)) as run:
        (factory,) = run.start_named()
        offered = default_cases(*layers, features=factory.features, suite=version, max_bytes=NO_LIMIT)
        cases = [case for _, case in within(narrow([("", case) for case in offered], layers, patterns), limit)]
        return with_examples(find_conventions(run, cases, partial(tqdm, unit=" cases", leave=False, disable=None)))


COMMANDS = [conventions]

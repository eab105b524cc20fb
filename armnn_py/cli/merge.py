"""`armnn-py merge`."""

import sys
from pathlib import Path
from typing import Any

import click

from armnn_py.cli import options
from armnn_py.cli.cases import print_summary, refuse_overwriting


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@options.known_failures
@options.update
@options.baseline
@options.reports
def merge(files: tuple[Path, ...], **settings: Any) -> None:
    """Judge the JSON reports of `test --shard` as one run. Every shard must be there, once."""
    from armnn_py.conformance.reports import merging
    from armnn_py.conformance.run import Run
    from armnn_py.layer_tests.catalogue import ids_for

    run = Run(**settings)
    refuse_overwriting(run.reports, files, "a shard's report")
    summary = run.publish(merging.merge(files, run), ids_for)
    print_summary(summary)
    sys.exit(0 if summary.succeeded else 1)


COMMANDS = [merge]

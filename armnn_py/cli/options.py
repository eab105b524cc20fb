"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from armnn_py.core.sizes import parse_size
from armnn_py.executing import DEFAULT_MAX_CRASHES, DEFAULT_TIMEOUT
from armnn_py.files import DEFAULT_MAX_ELEMENTS

_F = TypeVar("_F", bound=Callable[..., Any])
BACKEND_HELP = "An id, module:Class, file.py:Class, a shared library or exec:COMMAND."

backends = click.option(
    "--backend",
    "backends",
    multiple=True,
    metavar="ID",
    help=f"{BACKEND_HELP} Repeatable. Default: CpuRef, OpenCL and those you registered.",
)
backend = click.option("--backend", required=True, metavar="ID", help=BACKEND_HELP)
layers = click.option("--layer", "layers", multiple=True, metavar="LAYER", help="Only this layer. Repeatable.")
cases = click.option(
    "--case", "patterns", multiple=True, metavar="PATTERN", help="Only the ids that fit this pattern. Repeatable."
)
suite = click.option(
    "--suite",
    type=int,
    metavar="VERSION",
    help="Only what this version of the suite had, so that a gate never grows.",
)


def max_bytes_option(default: str = "2GB") -> Callable[[_F], _F]:
    """Its value is None unless it is given."""
    return click.option(
        "--max-bytes",
        metavar="SIZE",
        callback=lambda context, parameter, text: text if text is None else parse_size(text),
        help=f"Leave out the cases whose tensors together are larger, such as 64kB.  [default: {default}]",
    )


max_bytes = max_bytes_option()
tolerance = click.option(
    "--tolerance",
    type=click.Choice(["strict", "armnn"], case_sensitive=False),
    default="strict",
    help="armnn also passes what ArmNN's loose rule passes.",
)
max_elements = click.option(
    "--max-elements",
    type=click.IntRange(min=1),
    default=DEFAULT_MAX_ELEMENTS,
    show_default=True,
    help="Refuse a file's case with a larger tensor, and leave out such a case of our own.",
)
timeout = click.option(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="Fail a case that takes longer.",
)
max_crashes = click.option(
    "--max-crashes",
    type=click.IntRange(min=0),
    default=DEFAULT_MAX_CRASHES,
    show_default=True,
    metavar="N",
    help="Stop a layer and type after so many like crashes that no known failure lists. 0 never stops.",
)
in_process = click.option("--in-process", is_flag=True, help="Run backends in this process, and not in a worker.")
known_failures = click.option(
    "--known-failures", type=click.Path(path_type=Path), metavar="FILE", help="Expect the cases listed here to fail."
)
update = click.option("--update", is_flag=True, help="Bring the file of known failures up to date.")
baseline = click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Fail a case that passed in this JSON report and is now unsupported.",
)
reports = click.option(
    "--report",
    "reports",
    type=click.Path(path_type=Path),
    multiple=True,
    metavar="FILE",
    help="Write a .json or .html report. Repeatable.",
)

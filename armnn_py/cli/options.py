"""Options that several commands share."""

import click

_BACKEND_HELP = "An id, module:Class or file.py:Class."

backends = click.option(
    "--backend",
    "backends",
    multiple=True,
    metavar="ID",
    help=f"{_BACKEND_HELP} Repeatable. Default: CpuRef, OpenCL and those you registered.",
)
backend = click.option("--backend", required=True, metavar="ID", help=_BACKEND_HELP)
layers = click.option("--layer", "layers", multiple=True, metavar="LAYER", help="Only this layer. Repeatable.")
cases = click.option(
    "--case", "patterns", multiple=True, metavar="PATTERN", help="Only the ids that fit this pattern. Repeatable."
)
tolerance = click.option(
    "--tolerance",
    type=click.Choice(["strict", "armnn"], case_sensitive=False),
    default="strict",
    help="armnn also passes what ArmNN's loose rule passes.",
)
max_elements = click.option(
    "--max-elements",
    type=click.IntRange(min=1),
    default=2**28,
    show_default=True,
    help="Refuse a case with a larger tensor.",
)

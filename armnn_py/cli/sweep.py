"""`armnn-py sweep`."""

import sys
from typing import Any

import click

from armnn_py.cli import options


@click.command()
@click.argument("source")
@click.argument("target")
@options.backend
@click.option("--layer", default="Cast", show_default=True, help="Or a conversion, such as ConvertFp32ToBf16.")
@click.option("--saturate", is_flag=True, help="Sweep CastDescriptor(saturate=True).")
@options.timeout
@options.in_process
def sweep(source: str, target: str, backend: str, layer: str, saturate: bool, **settings: Any) -> None:
    """Check a conversion on every value of the type SOURCE, which has 32 bits or fewer."""
    from tqdm import tqdm

    from armnn_py.conformance.run import Run
    from armnn_py.conformance.sweep import Sweep, Tally
    from armnn_py.conformance.sweep_blocks import describe, diagnosis
    from armnn_py.core.data_types import DataType
    from armnn_py.core.errors import UnsupportedLayerError
    from armnn_py.layers import descriptor_classes, layer_named
    from armnn_py.layers.cast import CASTS, CastDescriptor

    descriptor_class = descriptor_classes()[layer_named(layer)]
    if descriptor_class not in CASTS or (saturate and descriptor_class is not CastDescriptor):
        raise click.UsageError(f"{descriptor_class.layer_type} cannot be swept{' with --saturate' * saturate}")
    plan = Sweep(CastDescriptor(saturate=True) if saturate else descriptor_class(), DataType(source), DataType(target))
    (factory,) = Run([backend], **settings).start_named()
    title = f"{plan.descriptor.layer_type} {plan.source} to {plan.target} on {factory.backend_id}"

    total = Tally()
    try:
        with tqdm(total=plan.size, unit=" inputs", unit_scale=True, leave=False, disable=None) as progress:
            for tally in plan.blocks(factory):
                total.add(tally)
                progress.update(tally.checked)
    except UnsupportedLayerError as error:
        raise UnsupportedLayerError(f"{title} is unsupported: {error}") from None

    if not total.wrong:
        click.echo(f"{title}: all {total.checked:,} inputs are right.")
        return
    click.echo(f"{title}: {total.wrong.total():,} of {total.checked:,} inputs are wrong.\n")
    click.echo("\n".join(describe(plan, total, factory, diagnosis(plan, total, factory))))
    sys.exit(1)


COMMANDS = [sweep]

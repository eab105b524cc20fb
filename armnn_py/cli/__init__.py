"""The `armnn-py` command. Each file here lists its own in `COMMANDS`.

A command imports what it needs when it runs, so that --help is quick.
"""

import sys
from typing import Any

import click

from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import ArmnnError, InvalidArgumentError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            _stop(error.format_message(), 2)
        except BrokenPipeError:
            raise  # click ends quietly
        except (InvalidArgumentError, OSError) as error:
            _stop(str(error), 2)
        except ArmnnError as error:
            _stop(str(error), 1)


def _stop(message: str, status: int) -> None:
    click.echo(f"error: {' '.join(message.splitlines()) if status == 2 else message}", err=True)
    sys.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="armnn-py")
def main() -> None:
    """Check inference backends, layer by layer, against a NumPy reference.

    Exit status: 0 if all agreed, 1 for a difference or a backend error, 2 for bad usage or input.
    """


for _module in modules_in(__name__):
    for _command in getattr(_module, "COMMANDS", ()):
        _command.short_help = _command.get_short_help_str(200)  # the whole first sentence
        main.add_command(_command)

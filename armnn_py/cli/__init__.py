"""The `armnn-py` command. Each file here lists its own in `COMMANDS`.

A command imports what it needs when it runs, so that --help is quick.
"""

import io
import sys
from typing import Any, NoReturn

import click

from armnn_py.cli.conftests import load_conftests
from armnn_py.core.discovery import modules_in, pending_registrations
from armnn_py.core.errors import ArmnnError, InvalidArgumentError
from armnn_py.reports.verdict import STOPPED, Verdict
from armnn_py.system.last_words import exit_status, exiting
from armnn_py.system.supervision import announce, is_supervised, supervise

_STOPPED = STOPPED.lower().rstrip(".")


class _Commands(click.Group):
    """A command that judges returns its Verdict. None calls sys.exit, so whatever does is a backend."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if args or "args" in kwargs:  # the process is another program's
            return super().__call__(*args, **kwargs)
        supervise()
        if isinstance(sys.stdout, io.TextIOWrapper):  # a backend's text may hold anything
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            self._fork_template(sys.argv[1:])
            return super().__call__(obj=self, **kwargs)
        except SystemExit as ending:
            announce(exit_status(ending))
            raise

    def _fork_template(self, words: list[str]) -> None:
        """Outside `invoke`, which would take the SystemExit that ends a worker for a backend's."""
        command = self.commands.get(words[0]) if words else None
        has_workers = command and any(parameter.name == "in_process" for parameter in command.params)
        if has_workers and is_supervised() and {"-h", "--help", "--in-process"}.isdisjoint(words):
            try:
                from armnn_py.executing.processes import start_template

                start_template(is_a_fork=True)
            except KeyboardInterrupt:
                _stop(_STOPPED, 1)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            if not isinstance(verdict := super().invoke(ctx), Verdict):
                return None
            for line in verdict.lines():
                click.echo(line)
        except click.UsageError as error:
            _stop(error.format_message(), 2)
        except BrokenPipeError:
            raise  # click ends quietly
        except (InvalidArgumentError, OSError) as error:
            _stop(str(error), 2)
        except MemoryError as error:
            _stop(f"out of memory{f': {error}' * bool(str(error))}", 2)
        except ArmnnError as error:
            _stop("\n".join([str(error), *getattr(error, "__notes__", ())]), 1)
        except SystemExit as error:
            _stop(f"the backend {exiting(error)}", 1)
        except KeyboardInterrupt:
            _stop(_STOPPED, 1)
        sys.exit(0 if verdict.succeeded else 1)


def _stop(message: str, status: int) -> NoReturn:
    click.echo(f"error: {' '.join(message.splitlines()) if status == 2 else message}", err=True)
    sys.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="armnn-py")
@click.pass_context
def main(context: click.Context) -> None:
    """Check inference backends, layer by layer, against a NumPy reference.

    Exit status: 0 if all agreed, 1 for a difference or a backend error, 2 for bad usage or input.
    """
    if context.obj and context.invoked_subcommand != "test":  # there pytest loads them
        pending_registrations.append(load_conftests)


for _module in modules_in(__name__):
    for _command in getattr(_module, "COMMANDS", ()):
        _command.short_help = _command.get_short_help_str(200)  # the whole first sentence
        main.add_command(_command)

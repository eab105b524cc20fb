"""Starts the workers' template before pytest collects, if the run looks as if it will need one.

The plugin loads this in every pytest run, so it imports nothing of the library until then.
"""

import os
from pathlib import Path

import pytest


def warm_up(config: pytest.Config, has_our_arguments: bool) -> None:
    """A wrong guess costs time and nothing else, since the first worker starts a template if there is none."""
    option = config.known_args_namespace
    if not (has_our_arguments or any(map(_leads_to_the_suite, option.file_or_dir or ["."]))):
        return
    named = {name.lower() for name in option.armnn_backend}
    is_in_process = option.armnn_in_process or getattr(option, "usepdb", False) or named == {"cpuref"}
    is_controller = getattr(option, "numprocesses", 0) and "PYTEST_XDIST_WORKER" not in os.environ
    if not is_in_process and (named or not is_controller):  # that only tries the named backends
        from armnn_py.executing.processes import start_template

        start_template()


def _leads_to_the_suite(argument: str) -> bool:
    """As `pytest` does in a clone."""
    suite = Path(os.path.realpath(Path(__file__).parents[1] / "layer_tests"))
    path = Path(os.path.realpath(argument.partition("::")[0]))
    return path == suite.parent or path.is_relative_to(suite)

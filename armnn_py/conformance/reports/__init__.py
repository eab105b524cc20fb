"""A run's summary as a file: JSON for programs, HTML for people. docs/ci.md describes both."""

import os
from pathlib import Path

from armnn_py.conformance.summary import Summary
from armnn_py.core.errors import InvalidArgumentError


def check_writable(path: Path) -> None:
    """So that a long run does not end in an error that could have been seen at its start."""
    try:
        if not path.parent.is_dir():
            raise InvalidArgumentError(f"{path}: there is no folder {path.parent}")
        if path.is_dir():
            raise InvalidArgumentError(f"{path}: is a folder")
        if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
            raise InvalidArgumentError(f"{path}: cannot be written")
    except OSError as error:
        raise InvalidArgumentError(f"{path}: {error.strerror}") from None


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".json", ".html"):
        raise InvalidArgumentError(f"{path}: a report's name must end in .json or .html")
    check_writable(path)


def write_report(path: Path, summary: Summary) -> None:
    if path.suffix.lower() == ".json":
        from armnn_py.conformance.reports.as_json import render
    else:
        from armnn_py.conformance.reports.as_html import render

    # A backend's text may hold anything, even what UTF-8 cannot.
    path.write_text(render(summary), "utf-8", errors="backslashreplace", newline="\n")

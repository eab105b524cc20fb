"""Runs last time's failures first, and shows this run's first failure as soon as it happens.

The plugin loads this in every pytest run, so it imports nothing of the library.
"""

from collections.abc import Callable, Sequence
from math import ceil
from typing import TYPE_CHECKING

import pytest

from armnn_py.reports.verdict import NOT_RUN

if TYPE_CHECKING:
    from armnn_py.judging.record import Record
    from armnn_py.running.run import Run

RecordOf = Callable[[pytest.TestReport], "Record | None"]
_MOST_TRIED = 100  # a mended slip may have failed thousands, which should not all run twice


def put_failures_first(
    session: pytest.Session, run: "Run", ours: Sequence[pytest.Item], fails: Callable[[pytest.Item], bool]
) -> None:
    """Only if one of them still fails, since out of its turn a case does not meet the state that made it fail.

    So every run that passes has had the fixed order, on backends that had seen nothing else.
    """
    option, cache = session.config.option, getattr(session.config, "cache", None)
    # --stepwise relies on one order, and a file of known failures must not depend on what ran before.
    if cache is None or run.in_process or run.update or getattr(option, "stepwise", False):
        return
    names = cache.get("cache/lastfailed", {})
    failed = [item for item in ours if item.nodeid in names and not item.own_markers]
    if not 0 < len(failed) < len(ours):
        return
    if first := next(filter(fails, failed[:: ceil(len(failed) / _MOST_TRIED)]), None):
        moved = set(failed[failed.index(first) :])
        session.items.sort(key=lambda item: item not in moved)
    else:
        run.close()


class FailureAtOnce:
    def __init__(self, config: pytest.Config, record_of: RecordOf) -> None:
        self._config, self._record_of = config, record_of
        self._has_failed = False
        self._ended = 0

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._ended += report.when == "teardown"
        if self._has_failed or not report.failed or self._record_of(report) is None:
            return
        self._has_failed = True
        option, terminal = self._config.option, self._config.pluginmanager.get_plugin("terminalreporter")
        is_shown_next = option.maxfail == 1 or option.usepdb or self._ended + 1 >= self._session.testscollected
        if terminal and not is_shown_next and option.tbstyle != "no":
            terminal.line("")
            terminal.write_sep("_", f"first failure: {report.head_line}", red=True, bold=True)
            terminal.line(f"{report.longreprtext}\n")
            terminal.flush()

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Thousands of an `s` would push the failure off the screen, and would pass for unsupported cases."""
        if report.skipped and isinstance(report.longrepr, tuple) and report.longrepr[2].endswith(NOT_RUN):
            return "not run", "", "NOT RUN"
        return None

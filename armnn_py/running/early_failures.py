"""Runs last time's failures first, and shows this run's first failure as soon as it happens.

The plugin loads this in every pytest run, so it imports nothing of the library.
"""

from collections.abc import Callable, Generator, Mapping
from typing import TYPE_CHECKING, Any

import pytest

from armnn_py.reports.verdict import NOT_RUN, Key

if TYPE_CHECKING:
    from armnn_py.judging.record import Record
    from armnn_py.running.run import Run

RecordOf = Callable[[pytest.TestReport], "Record | None"]


class FailuresFirst:
    def __init__(
        self, config: pytest.Config, checks: Mapping[pytest.Item, Key], run: Callable[[], "Run"], record_of: RecordOf
    ) -> None:
        self._config, self._checks, self._run, self._record_of = config, checks, run, record_of
        self._moved: list[str] = []

    def _last_failed(self) -> list[str]:
        """All of pytest-xdist's workers must have one order, whatever their own caches hold."""
        if (from_controller := getattr(self._config, "workerinput", None)) is not None:
            return list(from_controller.get("armnn_last_failed", ()))
        option, cache = self._config.option, getattr(self._config, "cache", None)
        # --stepwise relies on one order, and a file of known failures must not depend on what ran before.
        if cache is None or option.collectonly or option.armnn_update or getattr(option, "stepwise", False):
            return []
        return list(cache.get("cache/lastfailed", {}))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["armnn_last_failed"] = self._moved = self._last_failed()

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """Tests that are not ours keep their order."""
        yield
        if self._checks:
            self._run().crash_limit.set_order(self._checks.values())
            self._moved = self._last_failed()
            if failed := set(self._moved):
                items.sort(key=lambda item: item.nodeid not in failed or item not in self._checks)

    def pytest_terminal_summary(self, terminalreporter: Any, exitstatus: int) -> None:
        """Out of its turn, a case does not meet the state that may have made it fail."""
        passed = (report.nodeid for report in terminalreporter.stats.get("passed", ()) if self._record_of(report))
        if self._moved and exitstatus == pytest.ExitCode.OK and not set(self._moved).isdisjoint(passed):
            terminalreporter.line("Last time's failures ran first, and passed. Run again to check them in their turn.")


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

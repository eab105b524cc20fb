"""The --armnn-* options, and the summary of a conformance run.

pytest loads this in every run on the machine, so it imports the library only once our options or tests appear.
"""

import re
import shlex
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from armnn_py.conformance import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from armnn_py.conformance.record import Record
    from armnn_py.conformance.run import Run
    from armnn_py.conformance.summary import Summary

_TRACEBACKS_UP_TO = 5


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("armnn-py")

    def repeatable(name: str, metavar: str, text: str) -> None:
        group.addoption(name, action="append", default=[], metavar=metavar, help=f"{text} (repeatable)")

    repeatable("--armnn-backend", "ID", "check this backend: an id, module:Class, file.py:Class or a shared library")
    repeatable("--armnn-layer", "LAYER", "check exactly this layer")
    repeatable("--armnn-case", "PATTERN", "check the cases whose whole id fits this shell-style pattern")
    group.addoption(
        "--armnn-tolerance",
        choices=["strict", "armnn"],
        default="strict",
        type=str.lower,
        help="armnn also passes what ArmNN's loose rule passes, for gradual bring-up",
    )
    group.addoption(
        "--armnn-timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="fail a case that takes longer (%(default)g)",
    )
    group.addoption("--armnn-in-process", action="store_true", help="run backends in this process, as --pdb does")
    group.addoption("--armnn-known-failures", type=Path, metavar="FILE", help="expect the cases listed here to fail")
    group.addoption("--armnn-update", action="store_true", help="bring the file of known failures up to date")
    group.addoption(
        "--armnn-baseline",
        type=Path,
        metavar="FILE",
        help="fail a case that passed in this JSON report and is now unsupported",
    )
    repeatable("--armnn-report", "FILE", "write a .json or .html report")
    group.addoption("--armnn-all-failures", action="store_true", help="show every failure, not one for each cause")
    group.addoption("--armnn-save", default="armnn-failures", metavar="DIR", help="where fuzzing saves failing cases")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Conformance(config), "armnn-py-conformance")


class Conformance:
    """Gathers each test's record. Under pytest-xdist they arrive with the workers' reports."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._is_xdist_worker = hasattr(config, "workerinput")
        self._run: Run | None = None
        self._records: dict[str, Record] = {}
        self._under_way: dict[str, dict[str, Any]] = {}
        self._summary: Summary | None = None

    @property
    def run(self) -> "Run":
        if self._run is None:
            from armnn_py.conformance.run import Run

            option = self._config.option
            self._run = Run(
                option.armnn_backend,
                option.armnn_tolerance,
                in_process=option.armnn_in_process
                or getattr(option, "usepdb", False)
                or getattr(option, "trace", False),
                timeout=option.armnn_timeout,
                known_failures=option.armnn_known_failures,
                update=option.armnn_update,
                baseline=option.armnn_baseline,
                reports=list(map(Path, option.armnn_report)),
            )
        return self._run

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        option = self._config.option
        names = ("backend", "layer", "known_failures", "update", "baseline", "report")
        given = any(getattr(option, f"armnn_{name}") for name in names) or option.armnn_timeout != DEFAULT_TIMEOUT
        if not given or self._is_xdist_worker:
            return
        from armnn_py.core.errors import BackendUnavailableError, InvalidArgumentError
        from armnn_py.layers import layer_named

        try:
            for name in option.armnn_layer:
                layer_named(name)
            if self.run.backends and not option.collectonly:
                self.run.start_named()
            if self._config.pluginmanager.has_plugin("dsession"):  # the workers need the device, and we do not
                self.run.close()
        except InvalidArgumentError as error:
            raise pytest.UsageError(str(error)) from None
        except BackendUnavailableError as error:
            pytest.exit(str(error), pytest.ExitCode.TESTS_FAILED)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, report: pytest.TestReport) -> None:
        if fields := self._under_way.pop(report.nodeid, None):
            from armnn_py.conformance.record import Record
            from armnn_py.core.errors import BackendError

            self._records[report.nodeid] = record = Record(**fields)
            record.fill_error(BackendError("the pytest-xdist worker died"))
            self.run.settle(record)
            if record.failed:
                report.longrepr = f"{report.longrepr}\n  repeat: {record.command}"
            else:
                vars(report).update(outcome="skipped", wasxfail=record.known_reason)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_xdist_worker:
            return
        if fields := vars(report).pop("armnn_under_way", None):
            self._under_way[report.nodeid] = fields
        elif fields := vars(report).pop("armnn", None):
            from armnn_py.conformance.record import Record

            self._under_way.pop(report.nodeid, None)
            self._records[report.nodeid] = Record(**fields)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        option = self._config.option
        ran = session.testscollected and not (option.collectonly or self._is_xdist_worker)
        if self._records or ((option.armnn_backend or option.armnn_report) and ran):
            from armnn_py.layer_tests.catalogue import all_ids

            records = list(self._records.values())
            self._summary = self.run.conclude(
                records, all_ids, selection=_selection(self._config), objections=_objections(session, records)
            )
            if session.exitstatus == pytest.ExitCode.OK and not self._summary.succeeded:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_unconfigure(self) -> None:
        if self._run is not None:
            self._run.close()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        """Lets pytest print one failure for each cause, and then ends with our summary."""
        if self._summary is None:
            return (yield)
        failed = terminalreporter.stats.get("failed", [])
        shown = failed
        if len(failed) > _TRACEBACKS_UP_TO and not self._config.option.armnn_all_failures:
            hidden = {id(record) for group in self._summary.groups for record in group.records[1:]}
            shown = [report for report in failed if id(self._records.get(report.nodeid)) not in hidden]
            terminalreporter.stats["failed"] = shown
        try:
            yield
        finally:
            if failed:
                terminalreporter.stats["failed"] = failed
        terminalreporter.section("armnn-py")
        if len(shown) < len(failed):
            terminalreporter.line(
                f"{len(shown)} of {len(failed)} failures are shown; --armnn-all-failures shows all.\n"
            )
        for line in self._summary.lines():
            terminalreporter.line(line)
        return None


def _selection(config: pytest.Config) -> str:
    option = config.option
    filters = {
        "--layer": option.armnn_layer,
        "--case": option.armnn_case,
        "-k": [option.keyword],
        "-m": [option.markexpr],
        "--deselect": option.deselect or [],
        "--ignore": option.ignore or [],
    }
    words = [word for flag, values in filters.items() for value in values if value for word in (flag, value)]
    words += ["--lf"] * getattr(option, "lf", False)
    return shlex.join([*words, *(argument for argument in config.args if re.search(r"\.py(::|$)", argument))])


def _objections(session: pytest.Session, records: list["Record"]) -> list[str]:
    """What pytest knows and the records do not show, so that a report never claims more than the exit status."""
    if session.shouldfail or session.shouldstop or session.exitstatus > pytest.ExitCode.TESTS_FAILED:
        return ["The run stopped before its end."]
    if session.testsfailed and not any(record.failed for record in records):
        return ["A test failed outside the conformance checks."]
    return []

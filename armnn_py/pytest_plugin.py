"""The --armnn-* options, and the summary of a conformance run.

pytest loads this in every run on the machine, so it imports the library only once our options or tests appear.
"""

import os
import pickle
import re
import shlex
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from armnn_py.core.errors import BackendUnavailableError, InvalidArgumentError
from armnn_py.core.sizes import DEFAULT_MAX_BYTES, left_out_lines, limit_option, parse_size
from armnn_py.executing import DEFAULT_MAX_CRASHES, DEFAULT_TIMEOUT
from armnn_py.running.census import Census
from armnn_py.running.devices import Devices
from armnn_py.running.early_failures import FailureAtOnce
from armnn_py.running.gathering import Gatherer
from armnn_py.running.shards import Shard
from armnn_py.running.warming import warm_up
from armnn_py.system.last_words import exiting
from armnn_py.system.supervision import announce, supervise

if TYPE_CHECKING:
    from armnn_py.layer_tests.catalogue import Selection
    from armnn_py.reports.summary import Summary
    from armnn_py.running.run import Run

_TRACEBACKS_UP_TO = 5
_CHECKED_AT_ONCE = (
    "backend", "layer", "case", "known_failures", "update", "baseline", "report", "sweep", "fuzz", "seed", "devices",
    "shard", "suite", "max_bytes", "quick",
)  # fmt: skip
_LISTINGS = {
    "--co", "--collect-only", "--collectonly", "--fixtures", "--funcargs", "--fixtures-per-test", "--markers",
    "--setup-only", "--setup-plan", "--cache-show", "-h", "--help", "-V", "--version",
}  # fmt: skip
_NAME = "armnn-py-conformance"
_OUR_RUNS = count()
_IS_OURS = pytest.StashKey[int]()
"""Holds the run's number. Any but the first is nested in another, and its status is not the process's."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("armnn-py")

    def repeatable(name: str, metavar: str, text: str) -> None:
        group.addoption(name, action="append", default=[], metavar=metavar, help=f"{text} (repeatable)")

    repeatable("--armnn-backend", "ID", "check this backend: an id, module:Class, file.py:Class, a library or exec:CMD")
    repeatable("--armnn-layer", "LAYER", "check exactly this layer")
    repeatable("--armnn-case", "PATTERN", "check the cases whose whole id fits this shell-style pattern")
    group.addoption("--armnn-quick", action="store_true", help="check only the quick subset, as on every save")
    group.addoption("--armnn-suite", type=int, metavar="VERSION", help="check only what this version of the suite had")
    group.addoption("--armnn-max-bytes", metavar="SIZE", help="leave out cases whose tensors together are larger (2GB)")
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
    group.addoption(
        "--armnn-max-crashes",
        type=int,
        default=DEFAULT_MAX_CRASHES,
        metavar="N",
        help="stop a layer and type after so many like crashes, known failures aside (%(default)d); 0 never stops",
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
    repeatable("--armnn-sweep", "PATTERN", "also check every input of these conversions: Cast-Float32-to-BFloat16")
    group.addoption("--armnn-fuzz", type=int, metavar="ROUNDS", help="also fuzz each target so many rounds")
    group.addoption("--armnn-seed", metavar="TEXT", help="draw other cases for --armnn-fuzz")
    repeatable("--armnn-devices", "VARIABLE=A,B", "deal these values of an environment variable to xdist's workers")
    group.addoption("--armnn-shard", metavar="I/N", help="run only part I of N; see `armnn-py merge`")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> Generator[None]:
    """The last moment before any of the user's code runs."""
    if _only_lists(early_config):
        return (yield)
    if not any(each.startswith(("--armnn-", "armnn_py.layer_tests")) for each in args):
        warm_up(early_config, has_our_arguments=False)
        return (yield)
    early_config.stash[_IS_OURS] = next(_OUR_RUNS)
    if re.search(r"\bpy\.?test(.__main__\.py)?$", getattr(sys.modules["__main__"], "__file__", "")):
        supervise()
    warm_up(early_config, has_our_arguments=True)
    option = early_config.known_args_namespace
    with _errors_for_pytest():
        if junit := getattr(option, "xmlpath", None):
            _remove(Path(junit))
        if any(map(os.path.isfile, option.armnn_report)):
            from armnn_py.reports.writing import withdraw

            withdraw(map(Path, option.armnn_report), option.armnn_baseline)
    try:
        return (yield)
    except SystemExit as error:
        print(f"error: conftest.py {exiting(error)} while it was loaded", file=sys.stderr)
        raise SystemExit(1) from None


def _remove(junit: Path) -> None:
    with suppress(OSError):  # pytest will say that it cannot write there
        if junit.is_file() and not junit.is_symlink():
            junit.unlink()


def _only_lists(config: pytest.Config) -> bool:
    """On the command line alone. From a configuration file, such an option would make a gate pass unnoticed."""
    return not _LISTINGS.isdisjoint(config.invocation_params.args)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    """Has the last word on the exit status."""
    status = yield
    if hasattr(config, "workerinput"):
        return status
    if not status and not _only_lists(config):
        plugin = config.pluginmanager.get_plugin(_NAME)
        status = plugin.status() if plugin else pytest.ExitCode.NO_TESTS_COLLECTED * (_IS_OURS in config.stash)
    if config.stash.get(_IS_OURS, None) == 0:
        announce(status)
    return status


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Conformance(config), _NAME)


class Conformance:
    """Sets the run up and concludes it. Under pytest-xdist, each worker gets a copy of it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._worker_input: dict[str, Any] | None = getattr(config, "workerinput", None)
        self._run: Run | None = None
        self._devices = Devices(())
        self._gatherer = Gatherer(config, lambda: self.run)
        self._census = Census(
            config, lambda: None if config.option.armnn_shard is None else self.run.shard, lambda: self.run.max_bytes
        )
        self._summary: Summary | None = None
        self._has_ended = False
        config.pluginmanager.register(self._census)
        if self._worker_input is None:
            config.pluginmanager.register(self._gatherer)
            config.pluginmanager.register(FailureAtOnce(config, self._gatherer.record_of))

    @property
    def run(self) -> "Run":
        from_controller = self._worker_input or {}
        if self._run is None and "armnn_run" in from_controller:
            self._run = pickle.loads(from_controller["armnn_run"])
        if self._run is None:
            from armnn_py.running.run import Run

            option = self._config.option
            is_debugged = getattr(option, "usepdb", False) or getattr(option, "trace", False)
            self._run = Run(
                option.armnn_backend,
                option.armnn_tolerance,
                in_process=option.armnn_in_process or is_debugged,
                is_debugged=is_debugged,
                timeout=option.armnn_timeout,
                max_crashes=option.armnn_max_crashes,
                max_bytes=_max_bytes(self._config),
                known_failures=option.armnn_known_failures,
                update=option.armnn_update,
                baseline=option.armnn_baseline,
                reports=[] if _only_lists(self._config) else list(map(Path, option.armnn_report)),
                shard=None if option.armnn_shard is None else Shard.parse(option.armnn_shard),
            )
        self._run.device_choice = from_controller.get("armnn_devices", {})
        return self._run

    @cached_property
    def selection(self) -> "Selection":
        from armnn_py.core.features import checked_suite
        from armnn_py.layer_tests.catalogue import Selection, chosen_layers, chosen_sweeps

        option = self._config.option
        if option.armnn_seed is not None and not option.armnn_fuzz:
            raise InvalidArgumentError("the seed is for the rounds of --fuzz; the suite's own cases are fixed")
        self.run.load_named()
        layers, sweeps = chosen_layers(option.armnn_layer, with_graphs=True), chosen_sweeps(option.armnn_sweep)
        seed = Selection.seed if option.armnn_seed is None else option.armnn_seed
        suite = checked_suite(option.armnn_suite)
        return Selection(layers, option.armnn_case, sweeps, option.armnn_fuzz or 0, seed, suite, option.armnn_quick)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        option = self._config.option
        values = [getattr(option, f"armnn_{name}") for name in _CHECKED_AT_ONCE]
        given = any(value is not False and value not in (None, []) for value in values)
        given |= option.armnn_timeout != DEFAULT_TIMEOUT or option.armnn_max_crashes != DEFAULT_MAX_CRASHES
        if not given or self._worker_input is not None:
            return
        has_workers = self._config.pluginmanager.has_plugin("dsession")
        with _errors_for_pytest():
            self._devices = Devices(option.armnn_devices)
            if not has_workers and not option.collectonly:
                self._devices.deal([])
            self.selection.require_matches()
            if self.run.backends and not option.collectonly:
                self.run.require_baseline_for([each.id for each in self.run.backends if option.armnn_backend])
                # Workers with their own machine or device may have what we lack.
                if not has_workers or (set(option.tx) == {"popen"} and not option.armnn_devices):
                    self.run.start_named()
            if has_workers:  # they need the device, and we do not
                self.run.close()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, specs: Sequence[Any]) -> None:
        with _errors_for_pytest():
            self._devices.deal([spec.env for spec in specs])  # a dead worker's successor gets its spec

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["armnn_devices"] = self._devices.chosen_in(node.gateway.spec.env)
        if self._run is not None:
            node.workerinput["armnn_run"] = pickle.dumps(self._run)

    def pytest_collection_modifyitems(self) -> None:
        if self._census.checks:
            self.run.crash_limit.set_order(self._census.checks.values())

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        """Other plugins can change the exit status, but not how this loop ends."""
        result = yield
        self._has_ended = True
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        option, gatherer, census = self._config.option, self._gatherer, self._census
        if self._worker_input is not None or _only_lists(self._config):
            return
        is_asked = (option.armnn_backend or option.armnn_report) and session.testscollected
        if gatherer.records or gatherer.repeated or census.selected or census.left_out or is_asked:
            stopped = bool(session.shouldfail or session.shouldstop or not self._has_ended)
            left_out = left_out_lines(census.left_out.values(), self.run.max_bytes)
            is_limited = self.run.max_bytes != DEFAULT_MAX_BYTES
            self._summary = self.run.conclude(
                list(gatherer.records.values()),
                self.selection.ids_for,
                selected=census.selected,
                registered=census.registered,
                stopped=stopped,
                selection=_selection_text(self._config),
                notes=[] if is_limited else left_out,  # what is opt-in takes nothing from a verdict
                caveats=gatherer.caveats() + left_out * is_limited + self.selection.caveats(),
                objections=[] if stopped else gatherer.objections(),
            )
            session.exitstatus = session.exitstatus or self.status()

    def status(self) -> pytest.ExitCode:
        """What pytest's status must be if it would otherwise be 0."""
        if self._summary:
            return pytest.ExitCode.OK if self._summary.succeeded else pytest.ExitCode.TESTS_FAILED
        if self._census.selected or self._gatherer.records:
            return pytest.ExitCode.TESTS_FAILED
        is_idle = (_IS_OURS in self._config.stash or self._run) and not self._gatherer.has_run_a_test
        return pytest.ExitCode.NO_TESTS_COLLECTED if is_idle else pytest.ExitCode.OK

    def pytest_unconfigure(self) -> None:
        if self._run is not None:
            self._run.close()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        """Lets pytest print one failure for each cause, and then ends with our summary."""
        if self._summary is None:
            return (yield)
        option, failed = self._config.option, terminalreporter.stats.get("failed", [])
        if any(map(self._gatherer.record_of, failed)) and option.tbstyle not in ("no", "line"):
            option.force_short_summary = True  # on a CI server, pytest would print each of our long messages twice
        shown = failed
        if len(failed) > _TRACEBACKS_UP_TO and not option.armnn_all_failures:
            hidden = {id(record) for group in self._summary.groups for record in group.records[1:]}
            shown = [report for report in failed if id(self._gatherer.record_of(report)) not in hidden]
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


@contextmanager
def _errors_for_pytest() -> Iterator[None]:
    try:
        yield
    except InvalidArgumentError as error:
        raise pytest.UsageError(str(error)) from None
    except BackendUnavailableError as error:
        pytest.exit(str(error), pytest.ExitCode.TESTS_FAILED)


def _max_bytes(config: pytest.Config) -> int:
    given = config.option.armnn_max_bytes
    return DEFAULT_MAX_BYTES if given is None else parse_size(given)


def _selection_text(config: pytest.Config) -> str:
    option = config.option
    filters = {
        "--layer": option.armnn_layer,
        "--case": option.armnn_case,
        "--suite": [option.armnn_suite],
        "--max-bytes": limit_option(_max_bytes(config))[1:],
        "--sweep": option.armnn_sweep,
        "--fuzz": [option.armnn_fuzz],
        "--seed": [option.armnn_seed],
        "-k": [option.keyword],
        "-m": [option.markexpr],
        "--deselect": option.deselect or [],
        "--ignore": option.ignore or [],
        "--ignore-glob": option.ignore_glob or [],
    }
    words = [word for flag, values in filters.items() for value in values if value for word in (flag, str(value))]
    words += ["--quick"] * option.armnn_quick + ["--lf"] * getattr(option, "lf", False)
    return shlex.join([*words, *(argument for argument in config.args if re.search(r"\.py(::|$)", argument))])

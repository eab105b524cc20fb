"""The --armnn-* options, and the summary of a conformance run.

pytest loads this in every run on the machine, so it imports the library only once our options or tests appear.
"""

import pickle
import re
import shlex
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from armnn_py.conformance import DEFAULT_TIMEOUT
from armnn_py.conformance.devices import Devices
from armnn_py.conformance.gathering import Gatherer
from armnn_py.conformance.shards import Shard, fingerprint
from armnn_py.core.errors import BackendUnavailableError, InvalidArgumentError

if TYPE_CHECKING:
    from armnn_py.conformance.run import Run
    from armnn_py.conformance.summary import Summary
    from armnn_py.layer_tests.catalogue import Selection

_TRACEBACKS_UP_TO = 5
_CHECKED_AT_ONCE = (
    "backend", "layer", "known_failures", "update", "baseline", "report", "sweep", "fuzz", "seed", "devices", "shard",
)  # fmt: skip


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
    repeatable("--armnn-sweep", "PATTERN", "also check every input of these conversions: Cast-Float32-to-BFloat16")
    group.addoption("--armnn-fuzz", type=int, default=0, metavar="ROUNDS", help="also fuzz each target so many rounds")
    group.addoption("--armnn-seed", metavar="TEXT", help="draw other cases for --armnn-fuzz")
    repeatable("--armnn-devices", "VARIABLE=A,B", "deal these values of an environment variable to xdist's workers")
    group.addoption("--armnn-shard", metavar="I/N", help="run only part I of N; see `armnn-py merge`")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Conformance(config), "armnn-py-conformance")


class Conformance:
    """Sets the run up and concludes it. Under pytest-xdist, each worker gets a copy of it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._worker_input: dict[str, Any] | None = getattr(config, "workerinput", None)
        self._run: Run | None = None
        self._devices = Devices(())
        self._gatherer = Gatherer(config, lambda: self.run)
        self._summary: Summary | None = None
        if self._worker_input is None:
            config.pluginmanager.register(self._gatherer)

    @property
    def run(self) -> "Run":
        from_controller = self._worker_input or {}
        if self._run is None and "armnn_run" in from_controller:
            self._run = pickle.loads(from_controller["armnn_run"])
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
                shard=None if option.armnn_shard is None else Shard.parse(option.armnn_shard),
            )
        self._run.device_choice = from_controller.get("armnn_devices", {})
        return self._run

    @cached_property
    def selection(self) -> "Selection":
        from armnn_py.layer_tests.catalogue import Selection, chosen_layers, chosen_sweeps

        option = self._config.option
        if option.armnn_seed is not None and not option.armnn_fuzz:
            raise InvalidArgumentError("the seed is for the rounds of --fuzz; the suite's own cases are fixed")
        layers, sweeps = chosen_layers(option.armnn_layer), chosen_sweeps(option.armnn_sweep)
        seed = Selection.seed if option.armnn_seed is None else option.armnn_seed
        return Selection(layers, option.armnn_case, sweeps, option.armnn_fuzz, seed)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        option = self._config.option
        given = option.armnn_timeout != DEFAULT_TIMEOUT or any(
            getattr(option, f"armnn_{name}") not in (None, 0, []) for name in _CHECKED_AT_ONCE
        )
        if not given or self._worker_input is not None:
            return
        has_workers = self._config.pluginmanager.has_plugin("dsession")
        with _errors_for_pytest():
            self._devices = Devices(option.armnn_devices)
            if not has_workers and not option.collectonly:
                self._devices.deal([])
            if self.selection and self.run.backends and not option.collectonly:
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

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Leaves the shard's share of what is selected. A case's backends stay together, and share its reference."""
        if self._config.option.armnn_shard is None or not (shard := self.run.shard):
            return
        checks = {item: check for item in items if (check := _check_of(item))}
        names = {item: checks[item][1] if item in checks else item.nodeid for item in items}
        shard.whole, share = fingerprint(checks.values()), shard.share_of(names.values())
        getattr(self._config, "workeroutput", {})["armnn_whole"] = shard.whole
        self._config.hook.pytest_deselected(items=[item for item in items if names[item] not in share])
        items[:] = [item for item in items if names[item] in share]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if (whole := getattr(node, "workeroutput", {}).get("armnn_whole")) and self.run.shard:
            self.run.shard.whole = whole

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        option, gatherer = self._config.option, self._gatherer
        ran = session.testscollected and not option.collectonly and self._worker_input is None
        if gatherer.records or gatherer.repeated or ((option.armnn_backend or option.armnn_report) and ran):
            from armnn_py.layer_tests.catalogue import ids_for

            self._summary = self.run.conclude(
                list(gatherer.records.values()),
                ids_for,
                selection=_selection_text(self._config),
                caveats=gatherer.caveats(),
                objections=gatherer.objections(session),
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


def _check_of(item: pytest.Item) -> tuple[str, str] | None:
    """The ids of its backend and its case, if it is one of ours."""
    from armnn_py.backends.registry import Backend

    match getattr(getattr(item, "callspec", None), "params", {}).get("trial"):
        case Backend() as backend, subject:
            return backend.id, subject.name
    return None


def _selection_text(config: pytest.Config) -> str:
    option = config.option
    filters = {
        "--layer": option.armnn_layer,
        "--case": option.armnn_case,
        "--sweep": option.armnn_sweep,
        "--fuzz": [option.armnn_fuzz],
        "--seed": [option.armnn_seed],
        "-k": [option.keyword],
        "-m": [option.markexpr],
        "--deselect": option.deselect or [],
        "--ignore": option.ignore or [],
    }
    words = [word for flag, values in filters.items() for value in values if value for word in (flag, str(value))]
    words += ["--lf"] * getattr(option, "lf", False)
    return shlex.join([*words, *(argument for argument in config.args if re.search(r"\.py(::|$)", argument))])

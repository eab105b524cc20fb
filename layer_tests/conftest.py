"""Gives each test a `trial`: one of its cases on one of the run's backends."""

import gc
import re
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.layer_tests.catalogue import Selection, chosen_layers, every_case_of, id_matcher
from armnn_py.layer_tests.trial import Trial
from armnn_py.running.early_failures import put_failures_first
from armnn_py.running.lookahead import Lookahead, Turn

_TRIAL = pytest.StashKey[Trial[Any]]()
_LOOKAHEAD = pytest.StashKey[Lookahead]()


def _plugin(config: pytest.Config) -> Any:
    return config.pluginmanager.get_plugin("armnn-py-conformance")


def _selection(config: pytest.Config) -> Selection:
    """Without the layers that -k cannot reach. Making items for these would only slow collection down."""
    selection: Selection = _plugin(config).selection
    layers = selection.layers
    words = config.option.keyword.lower().split()
    if "or" not in words and not re.search(r"[()]|\bnot\b", config.option.keyword):
        # All that are named, since in `Reduce and Mean` one of them is the other's operation.
        named = {word.partition("-")[0] for word in words} & {
            name.lower() for name in chosen_layers((), with_graphs=True)
        }
        layers = [layer for layer in layers if not named or any(name in layer.lower() for name in named)]
    return replace(selection, layers=layers)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    config = metafunc.config
    if "trial" in metafunc.fixturenames:
        wanted = id_matcher(config.option.armnn_case).match
        subjects = [subject for subject in metafunc.module.subjects(_selection(config)) if wanted(subject.name)]
        backends = _plugin(config).run.backends
        pairs = [(backend, subject) for subject in subjects for backend in backends]
        ids = [f"{backend.id}-{subject.name}" for backend, subject in pairs]
        metafunc.parametrize("trial", pairs, ids=ids)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A suite with nothing selected is absent, not skipped."""
    items[:] = [item for item in items if not _is_placeholder(item)]


def pytest_collection_finish(session: pytest.Session) -> None:
    config, ours = session.config, list(filter(_pair, session.items))
    if not ours:
        return
    run = _plugin(config).run
    try:
        config.stash[_LOOKAHEAD] = Lookahead(run, [], every_case_of)
    except InvalidArgumentError as error:
        raise pytest.UsageError(str(error)) from None
    # One of pytest-xdist's workers does not know which tests it will get.
    if not (hasattr(config, "workerinput") or config.option.collectonly or config.option.setuponly):
        put_failures_first(session, run, ours, _fails)
        config.stash[_LOOKAHEAD] = Lookahead(run, list(map(_turn, session.items)), every_case_of)
        config.add_cleanup(config.stash[_LOOKAHEAD].close)
    first_of_module: dict[Path, pytest.Item] = {}
    for item in ours:  # pytest would look each module's one function up in its file again for every item
        item.location = (*first_of_module.setdefault(item.path, item).location[:2], item.name)
    gc.freeze()  # thousands of items live to the end, and the collector need not walk them again and again


def _pair(item: Any) -> Any:
    """The backend and the subject, if the test is ours."""
    return (
        item.callspec.params.get("trial")
        if hasattr(item, "callspec") and item.module.__package__ == __package__
        else None
    )


def _fails(item: Any) -> bool:
    """Runs it unseen. A failure is kept as its verdict, and any other outcome is forgotten."""
    pytest_runtest_setup(item)
    item.funcargs["pytestconfig"] = item.config
    with suppress(Exception, pytest.fail.Exception, pytest.skip.Exception):
        item.runtest()
    if not (item.stash[_TRIAL].is_concluded and item.stash[_TRIAL].record.failed):
        del item.stash[_TRIAL]
    return _TRIAL in item.stash


def _turn(item: Any) -> Turn:
    """A test that someone has marked may be one that must not run, and one that has a trial has run."""
    is_due = getattr(item, "originalname", "") == "test_layer" and not item.own_markers and _TRIAL not in item.stash
    return _pair(item) if is_due else None


def _is_placeholder(item: pytest.Item) -> bool:
    return not isinstance(_pair(item), tuple | None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: Any) -> None:
    """Fills the argument in, since a fixture would cost as much as judging a small case."""
    if pair := _pair(item):
        trial = Trial(_plugin(item.config).run, item.config.stash[_LOOKAHEAD], *pair)
        item.funcargs["trial"] = item.stash.setdefault(_TRIAL, trial)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if _TRIAL not in item.stash:
        return report
    record, is_xdist_worker = item.stash[_TRIAL].record, hasattr(item.config, "workerinput")
    if report.when == "setup" and is_xdist_worker:
        vars(report)["armnn_under_way"] = dict(vars(record))  # this worker may not live to send the rest
    elif report.when == "call":
        if item.stash[_TRIAL].is_concluded:
            vars(report)["armnn"] = vars(record)
        if not record.failed:  # a failure stays, in case a plugin runs the test again
            del item.stash[_TRIAL]
        if record.saved_as and is_xdist_worker:
            from armnn_py.files.case_files import files_of  # pydantic is slow to import

            with suppress(OSError):
                vars(report)["armnn_saved"] = {each.name: each.read_bytes() for each in files_of(Path(record.saved_as))}
    return report

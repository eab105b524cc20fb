"""Knows which checks the user selected, whatever other plugins then drop or skip, and cuts them into shards.

The plugin loads this in every pytest run, so it imports the library only once one of our tests appears.
"""

import json
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import pytest

from armnn_py.reports.verdict import Key
from armnn_py.running.shards import Shard, fingerprint


class Census:
    def __init__(self, config: pytest.Config, shard: Callable[[], Shard | None], max_bytes: Callable[[], int]) -> None:
        self._config, self._shard, self._max_bytes = config, shard, max_bytes
        self.checks: dict[pytest.Item, Key] = {}
        self._sizes: dict[pytest.Item, int] = {}
        self.selected: list[Key] = []
        self.left_out: dict[str, int] = {}
        """The cases that are selected but too large, with their sizes."""
        self.registered: set[str] = set()
        """The user's backends."""

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        match getattr(getattr(item, "callspec", None), "params", {}).get("trial"):
            case backend, subject if type(backend).__module__ == "armnn_py.backends.registry":
                self.checks[item] = backend.id, subject.name
                if hasattr(subject, "info"):
                    self._sizes[item] = subject.info.num_bytes
                if backend.origin == "user":
                    self.registered.add(backend.id)

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        """Only pytest's own options narrow the selection, since only these show in the report."""
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1)))
        if next(name for name in modules if not name.startswith("pluggy")).startswith(("_pytest.", __name__)):
            for item in items:
                self.checks.pop(item, None)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Leaves the shard's share. A case's backends stay together, and share its reference."""
        self._leave_out_large_cases(items)
        if shard := self._shard():
            names = {item: item.nodeid for item in items} | {item: case for item, (_, case) in self.checks.items()}
            shard.whole, share = fingerprint(self.checks.values()), shard.share_of(names.values())
            self._config.hook.pytest_deselected(items=[item for item in names if names[item] not in share])
            items[:] = [item for item in items if names[item] in share]

    def _leave_out_large_cases(self, items: list[pytest.Item]) -> None:
        limit = self._max_bytes() if self._sizes else 0
        large = {item for item, size in self._sizes.items() if size > limit and item in self.checks}
        for item in large:
            _, case = self.checks.pop(item)
            self.left_out[case] = self._sizes[item]
        items[:] = [item for item in items if item not in large]

    @pytest.hookimpl(tryfirst=True)  # last time's failures are tried in this hook too, and may be interrupted
    def pytest_collection_finish(self) -> None:
        self.selected = list(self.checks.values())
        if (output := getattr(self._config, "workeroutput", None)) is not None:
            shard = self._shard()
            output["armnn_census"] = json.dumps(
                [self.selected, list(self.registered), self.left_out, shard and shard.whole]
            )

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """All of pytest-xdist's workers have collected the same."""
        if not self.selected and (text := getattr(node, "workeroutput", {}).get("armnn_census")):
            selected, registered, self.left_out, whole = json.loads(text)
            self.selected, self.registered = list(map(tuple, selected)), set(registered)
            if shard := self._shard():
                shard.whole = whole

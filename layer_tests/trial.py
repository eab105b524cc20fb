"""One check on one backend, as a pytest outcome."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import pytest

from armnn_py.backends.registry import Backend
from armnn_py.core.conventions import Conventions
from armnn_py.core.sizes import DEFAULT_MAX_BYTES, limit_option
from armnn_py.judging.case import Case
from armnn_py.judging.description import describe_case
from armnn_py.judging.record import CONTRACT, Outcome, Record
from armnn_py.judging.shrinking import is_large
from armnn_py.running.lookahead import Lookahead
from armnn_py.running.run import Check, Run


class Subject(Protocol):
    """What a test module's `subjects` lists: a Case, or anything else with an id.

    One that the default suite lacks also has `opt_in`, the arguments that add it, and one in a later form `features`.
    """

    @property
    def name(self) -> str: ...

    @property
    def layer_type(self) -> str: ...


_S = TypeVar("_S", bound=Subject)


class Trial(Generic[_S]):
    def __init__(self, run: Run, lookahead: Lookahead, backend: Backend, subject: _S) -> None:
        self.run, self.lookahead, self.backend, self.subject = run, lookahead, backend, subject
        layer = str(subject.layer_type)
        quicker = ["--layer", layer] * (layer != CONTRACT)
        opt_in = *getattr(subject, "opt_in", ()), *limit_option(run.max_bytes)
        command = run.command("test", *run.options(backend), *opt_in, *quicker, "--case", subject.name)
        self.record = Record(backend.id, layer, subject.name, command=command)
        self.is_concluded = False
        if isinstance(subject, Case):
            self.record.describe(subject)
        else:
            self.record.features = sorted(getattr(subject, "features", ()))

    def conclude(self, check: Check, on_failure: Callable[[], None] = lambda: None) -> None:
        """`on_failure` may improve the record of a failure that is not a known one."""
        __tracebackhide__ = True
        record = self.record
        is_repeated = self.is_concluded  # by a plugin. A result that was wrong once stays wrong.
        raised = None if is_repeated else self.run.check(self.backend, record, check)
        self.is_concluded = True
        if record.outcome == Outcome.known:
            pytest.xfail(record.known_reason)
        if not record.checked:
            pytest.skip(record.headline)
        if not record.failed:
            return
        if record.outcome != Outcome.regressed and not is_repeated:
            on_failure()
        case = self.subject
        about = describe_case(case, Conventions()) if record.outcome == Outcome.error and isinstance(case, Case) else []
        if isinstance(case, Case) and is_large(case) and case.info.num_bytes <= DEFAULT_MAX_BYTES:
            about.append(f"  shrink: {self.run.command('shrink', case.name, *self.run.options(self.backend))}")
        details = "\n".join([*about, f"  repeat: {record.command}"])
        if isinstance(raised, Exception) and self.run.is_debugged:  # with its traceback
            raised.add_note(details)
            raise raised
        pytest.fail(f"{record.message}\n{details}", pytrace=False)

"""One check on one backend, as a pytest outcome."""

from typing import Generic, Protocol, TypeVar

import pytest

from armnn_py.backends.registry import Backend
from armnn_py.conformance.case import Case
from armnn_py.conformance.description import describe_case
from armnn_py.conformance.record import Record, command_line
from armnn_py.conformance.run import Check, Run
from armnn_py.core.conventions import Conventions
from armnn_py.core.layer_type import LayerType


class Subject(Protocol):
    """What a test module's `subjects(layers)` lists: a Case, or anything else with an id."""

    @property
    def name(self) -> str: ...

    @property
    def layer_type(self) -> LayerType: ...


_S = TypeVar("_S", bound=Subject)


class Trial(Generic[_S]):
    def __init__(self, run: Run, backend: Backend, subject: _S) -> None:
        self.run, self.backend, self.subject = run, backend, subject
        layer = str(subject.layer_type)
        command = command_line("test", *run.options(backend), "--layer", layer, "--case", subject.name)
        self.record = Record(backend.id, layer, subject.name, command=command)

    def conclude(self, check: Check) -> None:
        __tracebackhide__ = True
        record = self.record
        try:
            self.run.check(self.backend, record, check)
        except Exception as error:
            about = describe_case(self.subject, Conventions()) if isinstance(self.subject, Case) else []
            error.add_note("\n".join([*about, f"  repeat: {record.command}"]))
            raise
        if record.failed:
            pytest.fail(f"{record.message}\n  repeat: {record.command}", pytrace=False)
        if not record.checked:
            pytest.skip(record.headline)

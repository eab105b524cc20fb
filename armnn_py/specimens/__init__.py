"""Backends that measure the suite: a float32 implementation, its right variants and its wrong ones.

Any of them can be run like a backend: `--backend armnn_py.specimens.wrong.cast:Bf16Truncates`.
"""

from collections.abc import Iterable
from types import ModuleType
from typing import TypeVar

from armnn_py.core.discovery import modules_in
from armnn_py.specimens import stateful, views
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.variant import Fault, Variant

_B = TypeVar("_B", bound=Float32Backend)


def all_faults() -> list[type[Variant]]:
    return _subclasses_in(modules_in(f"{__name__}.wrong"), Fault)


def correct_variants() -> list[type[Variant]]:
    return _subclasses_in(modules_in(f"{__name__}.right"), Variant)


def contract_faults() -> list[type[Float32Backend]]:
    """Those whose kernels are right, so that only the checks of state and of buffers can catch them."""
    return _subclasses_in([stateful], Float32Backend) + _subclasses_in([views], views.TakesViews)


def _subclasses_in(modules: Iterable[ModuleType], base: type[_B]) -> list[type[_B]]:
    return [
        value
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, type)
        and base in value.__mro__[1:]
        and value.__module__ == module.__name__
        and name[0] != "_"
    ]

"""Deliberately wrong backends, to measure what the suite catches, and right ones, to show it raises no false alarm.

Any of them can be run like a backend: `--backend armnn_py.faults.cast:Bf16Truncates`.
"""

from armnn_py.core.discovery import modules_in
from armnn_py.faults.fault import Fault, Variant


def all_faults() -> list[type[Variant]]:
    return _subclasses_in(__name__, Fault)


def correct_variants() -> list[type[Variant]]:
    return _subclasses_in(f"{__name__}.correct", Variant)


def _subclasses_in(package: str, base: type[Variant]) -> list[type[Variant]]:
    return [
        value
        for module in modules_in(package)
        for name, value in vars(module).items()
        if isinstance(value, type)
        and base in value.__mro__[1:]
        and value.__module__ == module.__name__
        and name[0] != "_"
    ]

"""Finds the files of a folder, so that a new layer family needs no entry in any list."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


def modules_in(package: str) -> list[ModuleType]:
    found = iter_modules(import_module(package).__path__, f"{package}.")
    return [import_module(module.name) for module in found]

"""All the deterministic cases, and the ways to select among them."""

import re
from collections.abc import Collection, Iterable
from fnmatch import translate
from functools import cache

from armnn_py.conformance.case import Case
from armnn_py.core.discovery import modules_in
from armnn_py.core.layer_type import LayerType
from armnn_py.layer_tests.cases import generated_cases
from armnn_py.layers import descriptor_classes, layer_named


def default_cases(*layers: LayerType | str) -> list[Case]:
    """ArmNN's named cases and the generated ones, for these layers or for all."""
    chosen = chosen_layers(layers)
    return named_cases(chosen) + [case for layer in chosen for case in generated_cases(layer)]


def chosen_layers(names: Iterable[str]) -> list[LayerType]:
    return list(dict.fromkeys(map(layer_named, names))) or list(descriptor_classes())


def named_cases(layers: Collection[LayerType], kind: str = "CASES") -> list[Case]:
    found = (case for module in modules_in("armnn_py.layer_tests.named") for case in getattr(module, kind, ()))
    return [case for case in found if case.layer_type in layers]


@cache
def all_ids() -> tuple[frozenset[str], frozenset[str]]:
    """The ids of a full run: those with fixed data, and those that are fuzzed."""
    layers = list(descriptor_classes())
    suites = [module for module in modules_in("armnn_py.layer_tests") if hasattr(module, "subjects")]
    ids = frozenset(subject.name for suite in suites for subject in suite.subjects(layers))
    fuzzed = frozenset(name for name in ids if name.endswith("-fuzz"))
    return ids - fuzzed, fuzzed


def id_matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    """Matches the whole ids that fit any of these shell-style patterns, in any letter case; with none, all."""
    return re.compile("|".join(map(translate, patterns)), re.IGNORECASE)

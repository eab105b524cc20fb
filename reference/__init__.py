"""The NumPy truth: for each output element, its value and the range that a correct backend may give.

One file per layer family. docs/reference/acceptance.md derives the ranges.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from armnn_py.core.conventions import Conventions, IntegerRules
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import BackendError
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import public_names
from armnn_py.layers import registered as registered_layers
from armnn_py.layers.clamp import clamp_of
from armnn_py.reference.clamp import Clamped
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.float_mode import ieee_arithmetic
from armnn_py.reference.integer import NoRuleError, by_rule, needs_rule, steps_of
from armnn_py.reference.registered import registered_reference

Reference = Callable[[Any, Sequence[Array], WorkloadInfo, Conventions], Sequence[Expectation]]
_R = TypeVar("_R", bound=Reference)


def reference_for(*descriptors: type[Descriptor]) -> Callable[[_R], _R]:
    def register(function: _R) -> _R:
        for descriptor in descriptors:
            registered_layers[descriptor.layer_type].reference = function
        return function

    return register


@cache
def _import_families() -> None:
    public_names()  # it registers every layer; a case that came as a pickle has loaded only its own
    modules_in(__name__)


def reference_of(descriptor: Descriptor) -> Reference:
    """In real numbers, and before any clamp."""
    _import_families()
    return registered_layers[descriptor.layer_type].reference or registered_reference


def evaluate(
    descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> Sequence[Expectation]:
    """What each output of a valid layer should hold, on a backend with these conventions."""
    in_force = conventions.in_force(descriptor, info)
    reference = reference_of(descriptor)
    with ieee_arithmetic():
        lacks_rule = ""
        if (rules := in_force.integer_rules) is not IntegerRules.Real and needs_rule(descriptor, info):
            try:
                return [by_rule(descriptor, inputs, info, rules, steps_of(rules))]
            except NoRuleError as reason:
                lacks_rule = f"{rules} has no rule for {reason}"
        first, *others = reference(descriptor, inputs, info, in_force)
        if limits := clamp_of(descriptor):
            first = Clamped(first, limits, info.output_infos[0], in_force)
        first.lacks_rule = lacks_rule
        return [first, *others]

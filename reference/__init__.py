"""The NumPy truth: for each output element, its value and the range that a correct backend may give.

One file per layer family. docs/acceptance.md derives the ranges.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import BackendError
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.float_mode import ieee_arithmetic

Reference = Callable[[Any, Sequence[Array], WorkloadInfo, Conventions], Sequence[Expectation]]
_R = TypeVar("_R", bound=Reference)
_references: dict[type[Descriptor], Reference] = {}


def reference_for(*descriptors: type[Descriptor]) -> Callable[[_R], _R]:
    def register(function: _R) -> _R:
        _references.update(dict.fromkeys(descriptors, function))
        return function

    return register


@cache
def _all_references() -> dict[type[Descriptor], Reference]:
    modules_in(__name__)
    return _references


def evaluate(
    descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> Sequence[Expectation]:
    """What each output of a valid layer should hold, on a backend with these conventions."""
    in_force = conventions.resolve(descriptor.layer_type, info.data_types)
    with ieee_arithmetic():
        return _all_references()[type(descriptor)](descriptor, inputs, info, in_force)

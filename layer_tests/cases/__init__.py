"""The generated cases and the Hypothesis strategies, one file per layer family.

An id starts with its layer's name and fixes the case, data included. Ids that were released stay.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from hypothesis.strategies import SearchStrategy

from armnn_py.conformance.case import Case
from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.layer_type import LayerType
from armnn_py.layers import descriptor_classes

_G = TypeVar("_G", bound=Callable[..., Iterable[Any]])
_Generators = dict[LayerType, Callable[[Any], Iterable[Any]]]
_case_generators: _Generators = {}
_target_generators: _Generators = {}


@dataclass(frozen=True)
class FuzzTarget:
    """One kernel's worth of a layer's random cases."""

    name: str
    layer_type: LayerType
    input_type: DataType
    output_type: DataType
    strategy: SearchStrategy[Case]
    examples: int
    """How many the default run tries."""


def _register(generators: _Generators, *descriptors: type[Descriptor]) -> Callable[[_G], _G]:
    def register(generator: _G) -> _G:
        generators.update({descriptor.layer_type: generator for descriptor in descriptors})
        return generator

    return register


def cases_for(*descriptors: type[Descriptor]) -> Callable[[_G], _G]:
    """Marks the function that yields a layer's cases, given its descriptor class."""
    return _register(_case_generators, *descriptors)


def fuzz_targets_for(*descriptors: type[Descriptor]) -> Callable[[_G], _G]:
    """Marks the function that yields a layer's fuzz targets, given its descriptor class."""
    return _register(_target_generators, *descriptors)


@cache
def generated_cases(layer: LayerType) -> tuple[Case, ...]:
    """No tensor is built until a case runs."""
    modules_in(__name__)
    return tuple({case.name: case for case in _case_generators[layer](descriptor_classes()[layer])}.values())


def fuzz_targets(layer: LayerType) -> list[FuzzTarget]:
    modules_in(__name__)
    return list(_target_generators[layer](descriptor_classes()[layer]))


def dims(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "scalar"

"""The generated cases, one file per layer family.

An id starts with its layer's name and fixes the case, data included. Ids that were released stay.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeVar

from armnn_py.conformance.case import Case
from armnn_py.core.data_types import Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.layer_type import LayerType
from armnn_py.layers import descriptor_classes

_G = TypeVar("_G", bound=Callable[..., Iterable[Case]])
_generators: dict[LayerType, Callable[..., Iterable[Case]]] = {}


def cases_for(*descriptors: type[Descriptor]) -> Callable[[_G], _G]:
    """Marks the function that yields a layer's cases, given its descriptor class."""

    def register(generator: _G) -> _G:
        _generators.update({descriptor.layer_type: generator for descriptor in descriptors})
        return generator

    return register


@cache
def generated_cases(layer: LayerType) -> tuple[Case, ...]:
    """No tensor is built until a case runs."""
    modules_in(__name__)
    return tuple({case.name: case for case in _generators[layer](descriptor_classes()[layer])}.values())


def dims(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "scalar"

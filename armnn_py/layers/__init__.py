"""The registry of layers, and one file per family of ours: descriptors, validation and output shapes.

Whatever a file lists in `__all__` is public as `armnn_py.<name>`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import Any, TypeVar, dataclass_transform

from armnn_py.core.data_types import Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in, pending_registrations
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.layer_type import LayerType, add_layer_type

ENTRY_POINT_GROUP = "armnn_py.layers"
_D = TypeVar("_D", bound=type[Descriptor])
Maker = Callable[[Any], Iterable[Any]]
"""It is given the descriptor class."""


@dataclass(eq=False)
class Layer:
    """All that there is to know of a layer.

    How it is stored, passed to C, varied and shrunk follows from the descriptor's fields.
    """

    descriptor_class: type[Descriptor]
    """It also validates the layer, and gives the outputs' shapes."""
    # `reference/` and `layer_tests/` fill these in when they load: from a file of theirs, or from the fields below.
    reference: Callable[..., Any] | None = None
    cases: list[Maker] = field(default_factory=list)
    fuzz_targets: list[Maker] = field(default_factory=list)
    invalid_layers: list[Maker] = field(default_factory=list)
    # What `register_layer` was given.
    formula: Callable[..., Any] | None = None
    values_and_bounds: Callable[..., Any] | None = None
    example_shapes: Sequence[Sequence[Shape]] = ()
    example_descriptors: Sequence[Descriptor] = ()
    example_cases: Sequence[Any] = ()
    load: Callable[[], object] | None = None
    """Registers a user's layer in another process."""


registered: dict[LayerType, Layer] = {}


def add(name: str, record: Layer) -> None:
    record.descriptor_class.layer_type = layer_type = add_layer_type(name)
    registered[layer_type] = record


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def layer(descriptor_class: _D) -> _D:
    """Makes `NameDescriptor` a frozen dataclass, and registers the layer Name."""
    dataclass(frozen=True, kw_only=True)(descriptor_class)
    descriptor_class.__repr__ = _as_call  # type: ignore[method-assign, assignment]
    add(descriptor_class.__name__.removesuffix("Descriptor"), Layer(descriptor_class))
    return descriptor_class


def _as_call(descriptor: Descriptor) -> str:
    settings = ", ".join(f"{name}={value!r}" for name, value in descriptor._settings().items())
    return f"{type(descriptor).__qualname__}({settings})"


@cache
def public_names() -> dict[str, Any]:
    return {name: getattr(module, name) for module in modules_in(__name__) for name in module.__all__}


def descriptor_classes() -> dict[LayerType, type[Descriptor]]:
    """Of every layer, the user's too, in alphabetical order. Graph is registered, but is no layer."""
    return {name: registered[name].descriptor_class for name in LayerType if name in registered and name != "Graph"}


def layer_named(name: str) -> LayerType:
    found = LayerType(name)
    if found not in registered and found not in descriptor_classes():  # which loads them all
        raise InvalidArgumentError(f"{found} has no tests yet; `armnn-py layers` lists the layers that do")
    return found


def record_of(name: str) -> Layer:
    return registered[layer_named(name)]


def _load_installed() -> None:
    for point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            point.load()
        except (Exception, SystemExit) as error:
            raise InvalidArgumentError(f"the installed layers {point.value!r} cannot be loaded: {error!r}") from error


pending_registrations.append(_load_installed)

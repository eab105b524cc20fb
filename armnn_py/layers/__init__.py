"""One file per layer family: descriptors, validation and output shapes.

Whatever a file lists in `__all__` is public as `armnn_py.<name>`.
"""

from functools import cache
from typing import Any

from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.layer_type import LayerType


@cache
def public_names() -> dict[str, Any]:
    return {name: getattr(module, name) for module in modules_in(__name__) for name in module.__all__}


@cache
def descriptor_classes() -> dict[LayerType, type[Descriptor]]:
    """The layers that exist here, in alphabetical order."""
    found = {value.layer_type: value for value in public_names().values() if hasattr(value, "layer_type")}
    return dict(sorted(found.items()))


def layer_named(name: str) -> LayerType:
    layer = LayerType(name)
    if layer not in descriptor_classes():
        raise InvalidArgumentError(f"{layer} has no tests yet; `armnn-py layers` lists the layers that do")
    return layer

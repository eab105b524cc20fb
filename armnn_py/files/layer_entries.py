"""What a case file says of one layer, and of the conventions."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from pydantic import BaseModel

from armnn_py.core.conventions import DEFAULTS, Conventions
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.files.json_input import check_names, checked, inside
from armnn_py.files.tensor_entries import info_json
from armnn_py.layers import record_of


class _Scope(BaseModel, strict=True, extra="ignore"):
    layers: list[str] = []
    data_types: list[str] = []
    operations: list[str] = []


class _Narrowed(BaseModel, strict=True, extra="ignore"):
    where: list[Any] = []


def descriptor_of(layer: str, settings: dict[str, Any]) -> Descriptor:
    with inside("layer"):
        descriptor_class = record_of(layer).descriptor_class
        if descriptor_class.layer_type == "Graph":
            raise InvalidArgumentError("graphs do not nest")
    with inside("descriptor"):
        check_names(settings, (field.name for field in fields(descriptor_class)))
        return descriptor_class(**settings)


def implied_outputs(descriptor: Descriptor, inputs: Sequence[TensorInfo], complaint: str) -> list[dict[str, Any]]:
    shapes, allowed = descriptor.infer_output_shapes([info.shape for info in inputs]), descriptor.output_types
    if descriptor.keeps_type:
        return [info_json(inputs[0]) | {"shape": list(shape)} for shape in shapes]
    if len(allowed) > 1:
        raise InvalidArgumentError(complaint)
    return [{"shape": list(shape), "data_type": str(*allowed)} for shape in shapes]


def conventions_json(conventions: Conventions) -> dict[str, Any]:
    """Those of one layer are resolved already. A graph's may differ from step to step."""
    declared = {name: value for name in DEFAULTS if (value := getattr(conventions, name)) != DEFAULTS[name]}
    where = [
        {name: scope for name in _Scope.model_fields if (scope := getattr(each, name))} | dict(each.settings)
        for each in conventions._overrides
    ]
    return declared | ({"where": where} if where else {})


def conventions_from(entry: dict[str, Any]) -> Conventions:
    check_names(entry, [*DEFAULTS, "where"])
    conventions = Conventions(**{name: value for name, value in entry.items() if name != "where"})
    for index, each in enumerate(checked(_Narrowed, entry).where):
        with inside(f"where[{index}]"):
            checked(_Scope, each)
            check_names(each, [*_Scope.model_fields, *DEFAULTS])
            conventions = conventions.where(**each)
    return conventions

"""The structures of armnn_py.h, and their translation from and to ours."""

import dataclasses
from collections.abc import Collection, Iterable, Sequence
from ctypes import POINTER, Structure, c_char, c_char_p, c_double, c_float, c_int32, c_int64, c_void_p, pointer
from typing import Any

import numpy as np

from armnn_py.core import graph as graphs
from armnn_py.core.conventions import DEFAULTS, Conventions
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import unknown_name
from armnn_py.core.packing import packed_size
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo

VERSION = 1
OK, UNSUPPORTED, ERROR = range(3)


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("shape", POINTER(c_int64)),
        ("scales", POINTER(c_float)),
        ("num_elements", c_int64),
        ("num_bytes", c_int64),
        ("rank", c_int32),
        ("data_type", c_int32),
        ("scale", c_float),
        ("offset", c_int32),
        ("quantization_dim", c_int32),
    )


class Field(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("text", c_char_p),
        ("ints", POINTER(c_int64)),
        ("floats", POINTER(c_double)),
        ("count", c_int64),
        ("width", c_int64),
    )


class Layer(Structure):
    _fields_ = (
        ("type", c_char_p),
        ("fields", POINTER(Field)),
        ("inputs", POINTER(Tensor)),
        ("outputs", POINTER(Tensor)),
        ("state", c_void_p),
        ("num_fields", c_int32),
        ("num_inputs", c_int32),
        ("num_outputs", c_int32),
        ("misread", c_char * 64),
        ("reason", c_char * 1024),
    )


class Node(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("layer", POINTER(Layer)),
        ("inputs", POINTER(c_int32)),
        ("outputs", POINTER(c_int32)),
    )


class Graph(Structure):
    _fields_ = (
        ("tensors", POINTER(Tensor)),
        ("nodes", POINTER(Node)),
        ("inputs", POINTER(c_int32)),
        ("outputs", POINTER(c_int32)),
        ("state", c_void_p),
        ("num_tensors", c_int32),
        ("num_nodes", c_int32),
        ("num_inputs", c_int32),
        ("num_outputs", c_int32),
        ("reason", c_char * 1024),
    )


class Convention(Structure):
    _fields_ = (("name", c_char_p), ("value", c_char_p), ("layers", c_char_p), ("data_types", c_char_p))


class Backend(Structure):
    _fields_ = (
        ("device", c_char_p),
        ("reason", c_char_p),
        ("conventions", POINTER(Convention)),
        ("num_conventions", c_int32),
    )


def text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


def layer_of(descriptor: Descriptor, info: WorkloadInfo, features: Collection[str] = ()) -> Layer:
    """ctypes keeps all that a structure points to alive for as long as the structure."""
    values = descriptor._settings(features)  # a library may refuse a field that it has never heard of
    fields = [_field(name, value) for name, value in values.items() if value is not None]
    return Layer(
        type=descriptor.layer_type.encode(),
        fields=_array(Field, fields),
        inputs=_array(Tensor, list(map(_tensor, info.input_infos))),
        outputs=_array(Tensor, list(map(_tensor, info.output_infos))),
        num_fields=len(fields),
        num_inputs=len(info.input_infos),
        num_outputs=len(info.output_infos),
    )


def graph_of(
    graph: graphs.Graph, tensors: Sequence[graphs.Tensor], outputs: Sequence[graphs.Tensor], features: Collection[str]
) -> Graph:
    places = {tensor: number for number, tensor in enumerate(tensors)}

    def numbers(chosen: Iterable[graphs.Tensor]) -> Any:
        return _array(c_int32, [places[each] for each in chosen])

    nodes = [
        Node(
            name=node.name.encode(errors="replace"),
            layer=pointer(layer_of(node.descriptor, node.info, features)),
            inputs=numbers(node.inputs),
            outputs=numbers(node.outputs),
        )
        for node in graph.nodes
    ]
    return Graph(
        tensors=_array(Tensor, [_tensor(each.info) for each in tensors]),
        nodes=_array(Node, nodes),
        inputs=numbers(graph.inputs.values()),
        outputs=numbers(outputs),
        num_tensors=len(tensors),
        num_nodes=len(nodes),
        num_inputs=len(graph.inputs),
        num_outputs=len(outputs),
    )


def tensors_of(layer: Layer) -> list[Tensor]:
    """The inputs and then the outputs: the structures themselves, and no copies."""
    return [*layer.inputs[: layer.num_inputs], *layer.outputs[: layer.num_outputs]]


def conventions_of(backend: Backend) -> Conventions:
    conventions = Conventions()
    for entry in backend.conventions[: backend.num_conventions]:
        name, value = text(entry.name), text(entry.value)
        if name not in DEFAULTS:
            raise unknown_name("convention", name, DEFAULTS)
        setting: dict[str, Any] = {name: _setting_of(value)}
        if not (scopes := _scopes(text(entry.layers).split(), text(entry.data_types).split())):
            conventions = dataclasses.replace(conventions, **setting)
        for scope in scopes:
            conventions = conventions.where(**scope, **setting)
    return conventions


def _setting_of(value: str) -> str | int | None:
    return int(value) if value.isdecimal() else {"true": True, "false": False, "none": None}.get(value.lower(), value)


def _scopes(layers: list[str], data_types: list[str]) -> list[dict[str, Any]]:
    """The structure has no member for operations, so one follows its layer, as in "Activation:Gelu"."""
    whole = [name for name in layers if ":" not in name]
    scopes = [{"layers": whole}] if whole or (data_types and not layers) else []
    for layer, operation in (name.split(":", 1) for name in layers if ":" in name):
        scopes.append({"layers": [layer], "operations": [operation]})
    return [scope | {"data_types": data_types} for scope in scopes]


def _array(element_type: Any, values: Sequence[Any]) -> Any:
    return (element_type * len(values))(*values)


def _field(name: str, value: Any) -> Field:
    if isinstance(value, str):
        return Field(name=name.encode(), text=value.encode(), width=1)
    numbers = np.asarray(value)
    flat = numbers.ravel().tolist()
    return Field(
        name=name.encode(),
        ints=_array(c_int64, flat) if all(isinstance(number, int) for number in flat) else None,
        floats=_array(c_double, flat),
        count=len(flat),
        width=numbers.shape[-1] if numbers.ndim > 1 and flat else 1,
    )


def _tensor(info: TensorInfo) -> Tensor:
    return Tensor(
        shape=_array(c_int64, info.shape),
        scales=None if info.scales is None else _array(c_float, info.scales),
        num_elements=info.num_elements,
        num_bytes=packed_size(info),
        rank=len(info.shape),
        data_type=info.data_type.number,
        scale=info.scale,
        offset=info.offset,
        quantization_dim=-1 if info.quantization_dim is None else info.quantization_dim,
    )

"""A model's file as one whole, with its external weights inside and its nodes in an order in which they can run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from math import prod
from pathlib import Path, PureWindowsPath
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.models.importers.lowering import translating
from armnn_py.models.importers.onnx.operator import name_of
from armnn_py.models.importers.onnx.values import within_limit

_PACKED_BITS = {"INT2": 2, "UINT2": 2, "INT4": 4, "UINT4": 4, "FLOAT4E2M1": 4, "FLOAT6E2M3": 6, "FLOAT6E3M2": 6}


def read_model(content: bytes, file: Path | None) -> Any:
    """From bytes, so that `onnx` looks for no other file by rules of its own."""
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError:
        raise InvalidArgumentError("is not a whole .onnx model: it cannot be parsed") from None
    if not (model.graph.output and model.opset_import):
        raise InvalidArgumentError("is not a whole .onnx model: it lacks a graph or an opset")
    nodes = _in_running_order(model.graph.node)
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    for tensor in _tensors_in(model):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            with translating("tensor", tensor.name):
                tensor.raw_data = _external_bytes(tensor, file)
            tensor.ClearField("data_location")
        tensor.ClearField("external_data")
    return model


def names_read(node: Any) -> set[str]:
    """Its inputs, and all that the bodies of an If, Loop or Scan mention, since they may read the graph round them."""
    bodies = [body for each in node.attribute for body in (each.g, *each.graphs)]
    inner = [{each.name for each in body.output}.union(*map(names_read, body.node)) for body in bodies]
    return set(node.input).union(*inner) - {""}


def _in_running_order(nodes: Sequence[Any]) -> list[Any]:
    """The file's own order, if that is one."""
    made = {name for node in nodes for name in node.output}
    awaited = [names_read(node) & made for node in nodes]
    readers = defaultdict(list)
    for index, names in enumerate(awaited):
        for name in names:
            readers[name].append(index)
    ready, ordered = [index for index, names in enumerate(awaited) if not names], []
    while ready:
        ordered.append(node := nodes[heappop(ready)])
        for name in node.output:
            for index in readers.pop(name, ()):
                awaited[index].remove(name)
                if not awaited[index]:
                    heappush(ready, index)
    if len(ordered) < len(nodes):
        makers = {name: index for index, node in enumerate(nodes) for name in node.output}
        index, seen = next(index for index, names in enumerate(awaited) if names), set()
        while index not in seen:  # a node that waits may only lie behind the cycle
            seen.add(index)
            index = makers[min(awaited[index])]
        raise InvalidArgumentError(f"its nodes form a cycle: {name_of(nodes[index])!r:.100} needs its own result")
    return ordered


def _tensors_in(message: Any) -> Iterator[Any]:
    """Initializers and attributes, also of bodies and functions."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type and field.message_type.name != "ValueInfoProto":
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors_in(each)


def _external_bytes(tensor: Any, model: Path | None) -> bytes:
    entries = {each.key: each.value for each in tensor.external_data}
    path, needed = _inside_folder(entries.get("location", ""), model), _stored_size(tensor)
    offset, length = entries.get("offset", "0"), entries.get("length", str(needed))
    if not (offset.isdecimal() and length.isdecimal()):
        raise InvalidArgumentError(f"its offset and length must be counts, not {offset!r:.30} and {length!r:.30}")
    if int(length) not in (0, needed):  # ONNX takes 0 for no length
        raise InvalidArgumentError(f"its shape and type take {needed} bytes, but its length is given as {length:.30}")
    if not path.is_file():  # nor a pipe, which would be waited for
        raise InvalidArgumentError(f"its data is in {str(path)!r:.300}, but there is no such file")
    try:
        if (size := path.stat().st_size) < (end := int(offset) + needed):
            raise InvalidArgumentError(f"its data ends at byte {end} of {str(path)!r:.300}, which has only {size}")
        with path.open("rb") as stream:
            stream.seek(int(offset))
            return stream.read(needed)
    except OSError as error:
        raise InvalidArgumentError(f"its data in {str(path)!r:.300} cannot be read: {error.strerror}") from None


def _inside_folder(location: str, model: Path | None) -> Path:
    if not (location and model):
        raise InvalidArgumentError("its data is external, but there is no file to read it from")
    spelt = PureWindowsPath(location)  # which knows both kinds of slash, and drives
    if not (spelt.anchor or ".." in spelt.parts or "\0" in location):
        try:
            folder = model.parent.resolve()
            if (path := (folder / location).resolve()).is_relative_to(folder):
                path.exists()  # a name that is too long fails here
                return path
        except (OSError, RuntimeError) as error:  # the latter is a loop of links
            raise InvalidArgumentError(f"its data in {location!r:.100} cannot be read: {error!s:.100}") from None
    raise InvalidArgumentError(
        f"its data is in {location!r:.100}, but only files inside the model's folder are read: "
        "no absolute path, no '..', and no link that leads out"
    )


def _stored_size(tensor: Any) -> int:
    name = onnx.TensorProto.DataType.Name(tensor.data_type)
    bits = _PACKED_BITS.get(name) or 8 * onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
    return -(-prod(within_limit(tensor.dims)) * bits // 8)

"""The bodies of functions: a model's own, and those by which ONNX defines some of its operators."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import onnx

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.models.importers.onnx.operator import Operator, name_of
from armnn_py.models.importers.onnx.signatures import schema_of
from armnn_py.models.importers.onnx.values import type_number

_DEEPEST_CALL = 64
_MOST_NODES = 2**20


def inline_functions(model: Any) -> None:
    """Puts the body of each of the model's own functions in the place of the nodes that call it."""
    if not model.functions:
        return
    functions = {(each.domain, each.name, each.overload): each for each in model.functions}
    nodes: list[Any] = []
    for node in _inlined(model.graph.node, functions, 0):
        if len(nodes) == _MOST_NODES:
            raise InvalidArgumentError(f"its functions come to more than {_MOST_NODES} nodes")
        nodes.append(node)
    del model.graph.node[:]
    model.graph.node.extend(nodes)


def _inlined(nodes: Iterable[Any], functions: Mapping[tuple[str, str, str], Any], depth: int) -> Iterator[Any]:
    for node in nodes:
        if (function := functions.get((node.domain, node.op_type, node.overload))) is None:
            yield node
        elif depth == _DEEPEST_CALL:
            raise InvalidArgumentError(f"the function {function.name!r:.100} is recursive, or too deeply nested")
        else:
            yield from _inlined(_called(function, node, function.attribute_proto), functions, depth + 1)


def defining_nodes(op: Operator) -> tuple[list[Any], int]:
    """Those of the function that defines the operator, and their opset."""
    schema = schema_of(op.node.op_type, op.opset)
    versions = schema.context_dependent_function_opset_versions or schema.function_opset_versions
    version = max((each for each in versions if each <= op.opset), default=min(versions))
    if schema.has_context_dependent_function:
        types = [
            onnx.helper.make_tensor_type_proto(type_number(op.dtype(n)), op.shape(n)) if name else onnx.TypeProto()
            for n, name in enumerate(op.node.input)
        ]
        try:
            content = schema.get_context_dependent_function_with_opset_version(
                version, op.node.SerializeToString(), [each.SerializeToString() for each in types]
            )
        except (RuntimeError, onnx.shape_inference.InferenceError) as error:
            raise InvalidArgumentError(f"ONNX has no definition for it: {error!s:.200}") from None
    else:
        content = schema.get_function_with_opset_version(version)
    if not (function := onnx.FunctionProto.FromString(content)).node:
        raise InvalidArgumentError("ONNX has no definition for it with these inputs and attributes")
    defaults = [each.default_value for each in schema.attributes.values() if each.default_value.type]
    opset = max((each.version for each in function.opset_import if not each.domain), default=version)
    return _called(function, op.node, defaults), opset


def _called(function: Any, call: Any, defaults: Iterable[Any]) -> list[Any]:
    """The function's nodes on the call's values. The one that gives the first output has the call's name."""
    if len(call.input) > len(function.input) or len(call.output) > len(function.output):
        raise InvalidArgumentError(f"{name_of(call)!r:.100} has more inputs or outputs than its function")
    names = dict.fromkeys(["", *function.input], "") | dict(zip(function.input, call.input, strict=False))
    names |= {formal: actual for formal, actual in zip(function.output, call.output, strict=False) if actual}
    body = onnx.GraphProto(node=function.node)
    for node in body.node:
        node.name = name_of(call) if function.output[0] in node.output else f"{name_of(call)}:{name_of(node)}"
    _bind(
        body.node,
        names,
        next(filter(None, call.output), ""),
        {each.name: each for each in (*defaults, *call.attribute)},
    )
    return list(body.node)


def _bind(nodes: Sequence[Any], names: Mapping[str, str], prefix: str, attributes: Mapping[str, Any]) -> None:
    """In place. A value that is not in `names` is the function's own, and gets the prefix."""

    def renamed(name: str) -> str:
        return names.get(name, f"{prefix}:{name}")

    for node in nodes:
        node.input[:], node.output[:] = list(map(renamed, node.input)), list(map(renamed, node.output))
        for attribute in list(node.attribute):
            own_name = attribute.name
            if attribute.ref_attr_name in attributes:
                attribute.CopyFrom(attributes[attribute.ref_attr_name])
                attribute.name = own_name
            elif attribute.ref_attr_name:
                node.attribute.remove(attribute)
            elif attribute.HasField("g"):
                for each in (*attribute.g.input, *attribute.g.output, *attribute.g.initializer):
                    each.name = renamed(each.name)
                _bind(attribute.g.node, names, prefix, attributes)

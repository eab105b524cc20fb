"""ONNX's format, through the optional `onnx` package."""

from functools import partial
from typing import Any

import numpy as np

from armnn_py.core.errors import InvalidArgumentError

try:
    import onnx
except ImportError as error:
    raise InvalidArgumentError(f'{error}; install the extra: pip install ".[onnx]"') from error

from armnn_py.core.graph import Graph
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.graph import DeclaredShape, GraphBuilder, unused_name
from armnn_py.models.importers import by_distinct_names
from armnn_py.models.importers.gaps import Gaps, Step
from armnn_py.models.importers.lowering import translating
from armnn_py.models.importers.onnx.dispatch import TRANSLATIONS, translate
from armnn_py.models.importers.onnx.functions import inline_functions
from armnn_py.models.importers.onnx.operator import OWN_DOMAINS, kind_of, name_of
from armnn_py.models.importers.onnx.reading import names_read, read_model
from armnn_py.models.importers.onnx.rewriting import needed_nodes, with_gelus
from armnn_py.models.importers.onnx.source import OnnxSource
from armnn_py.models.importers.onnx.values import Values, layer_type_of, numpy_type

# Broadcasting followed another rule before these, and a later opset may give an operator a new meaning.
OPSETS = range(7, min(29, onnx.defs.onnx_opset_version()) + 1)


@np.errstate(all="ignore")
def load(content: bytes, builder: GraphBuilder, gaps: Gaps) -> Graph:
    model = read_model(content, builder.file)
    inline_functions(model)
    opset = max((each.version for each in model.opset_import if each.domain in OWN_DOMAINS), default=0)
    graph = model.graph
    outputs = [each.name for each in graph.output]
    nodes = needed_nodes(with_gelus(graph), outputs)
    if opset not in OPSETS:
        raise InvalidArgumentError(
            f"its opset is {opset}, but with onnx {onnx.__version__} only {OPSETS[0]} to {OPSETS[-1]} are supported"
        )

    values = Values(graph.initializer)
    _add_inputs(inputs := [each for each in graph.input if each.name not in values], values, builder)

    def step(node: Any) -> Step:
        translation = partial(translate, builder, node, opset, values) if kind_of(node) in TRANSLATIONS else None
        return Step(kind_of(node), name_of(node), sorted(names_read(node)), [*filter(None, node.output)], translation)

    source = OnnxSource(model, nodes, values, inputs)
    return gaps.translate(map(step, nodes), source, by_distinct_names(outputs, lambda own: own))


def _add_inputs(inputs: list[Any], values: Values, builder: GraphBuilder) -> None:
    named = by_distinct_names(inputs, lambda each: each.name)
    tensors = builder.add_inputs({name: _declared(each) for name, each in named.items()})
    for name, each in named.items():
        if not (each.type.tensor_type.HasField("shape") or tensors[name].shape):
            raise InvalidArgumentError(f"input {name!r} has no declared shape: give its size")
        values.add(each.name, tensors[name])


def _declared(value_info: Any) -> tuple[DeclaredShape, TensorInfo]:
    with translating("input", value_info.name):
        if not value_info.type.HasField("tensor_type"):
            raise InvalidArgumentError("it is not a tensor")
        tensor = value_info.type.tensor_type
        if any(each.HasField("dim_value") and not each.dim_value for each in tensor.shape.dim):
            raise InvalidArgumentError("it is empty, and no layer takes an empty tensor")
        shape = tuple(each.dim_value if each.dim_value > 0 else None for each in tensor.shape.dim)
        return shape, TensorInfo((), layer_type_of(numpy_type(tensor.elem_type)))

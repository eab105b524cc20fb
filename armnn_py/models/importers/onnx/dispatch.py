"""Finds each node's translation. That of an operator with a body translates the body's nodes in turn."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import armnn_py as ann
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.models.graph import GraphBuilder
from armnn_py.models.importers.lowering import translating
from armnn_py.models.importers.onnx import (
    activations,
    along_axes,
    attention,
    casts,
    einsum,
    elementwise,
    indexing,
    low_bit_weights,
    moving,
    normalizations,
    products,
    quantization,
    quantized_operators,
    recurrent,
    resize,
    windows,
)
from armnn_py.models.importers.onnx.control_flow import WITH_BODIES
from armnn_py.models.importers.onnx.functions import defining_nodes
from armnn_py.models.importers.onnx.operator import Operator, Translation, kind_of, name_of
from armnn_py.models.importers.onnx.rewriting import needed_nodes
from armnn_py.models.importers.onnx.values import Value, Values


def translate(builder: GraphBuilder, node: Any, opset: int, values: Values) -> None:
    """Adds the node's layers to the builder, and its results to the values."""
    operator = Operator.of(builder, node, opset, values)
    made = TRANSLATIONS[kind_of(node)](operator)
    operator.refuse_unread_attributes()
    values.record(node, made if isinstance(made, Sequence) else [made])


def _results(op: Operator, nodes: Sequence[Any], outputs: Sequence[str], opset: int, values: Values) -> list[Value]:
    nodes = needed_nodes(nodes, outputs)
    if missing := sorted(set(map(kind_of, nodes)).difference(TRANSLATIONS)):
        raise InvalidArgumentError(
            f"its body has operators that are not supported: {', '.join(map(ascii, missing)):.1000}"
        )
    for node in nodes:
        with translating(node.op_type, name_of(node)):
            translate(op.builder, node, opset, values)
    return [values[name] if name else op.value(0) for name in outputs]  # a nameless one is never read


def _body(op: Operator, graph: Any, inputs: Sequence[Value]) -> list[Value]:
    if len(graph.input) != len(inputs) or len(graph.output) < len(op.node.output):
        raise InvalidArgumentError("its body does not have the inputs and outputs that it needs")
    values = op.model.inner(graph.initializer)
    for declared, value in zip(graph.input, inputs, strict=True):
        values.add(declared.name, value)
    return _results(op, graph.node, [each.name for each in graph.output], op.opset, values)


def _as_defined(op: Operator) -> list[Value]:
    nodes, opset = defining_nodes(op)
    op.ignore(*op.given)  # the body has them
    return _results(op, nodes, op.node.output, opset, op.model.inner())


def _as_defined_or_whole(describe: Callable[[Operator], Descriptor], op: Operator) -> Value:
    (result,) = _as_defined(op)
    return op.offer(result, describe(op), *filter(op.has, range(len(op.node.input))))


def _rotary(op: Operator) -> Descriptor:
    return ann.RotaryEmbeddingDescriptor(
        interleaved=bool(op.attribute("interleaved")),
        rotary_embedding_dim=op.attribute("rotary_embedding_dim", 0),
        num_heads=op.attribute("num_heads", 0),
    )


_DEFINED = (
    "AffineGrid", "BlackmanWindow", "CausalConvWithState", "Celu", "CenterCropPad", "GroupedMatMul", "HammingWindow",
    "HannWindow", "LinearAttention", "LogCumSumExp", "MeanVarianceNormalization", "NegativeLogLikelihoodLoss",
    "Shrink", "SoftmaxCrossEntropyLoss", "ThresholdedRelu",
)  # fmt: skip
# These are one layer for a backend that has it.
_DEFINED_OR_WHOLE: dict[str, Callable[[Operator], Descriptor]] = {
    "GeGLU": lambda op: ann.GatedActivationDescriptor(
        function=ann.GateFunction.GeluTanh if op.attribute("approximate") == "tanh" else ann.GateFunction.Gelu
    ),
    "RMSNormalization": lambda op: ann.RmsNormalizationDescriptor(axis=op.axis(), epsilon=op.attribute("epsilon")),
    "RotaryEmbedding": _rotary,
    "SwiGLU": lambda op: ann.GatedActivationDescriptor(alpha=op.attribute("alpha")),
}
_MODULES = (
    activations, along_axes, attention, casts, einsum, elementwise, indexing, low_bit_weights, moving, normalizations,
    products, quantization, quantized_operators, recurrent, resize, windows,
)  # fmt: skip
TRANSLATIONS: dict[str, Translation] = {
    **{kind: translation for module in _MODULES for kind, translation in module.TRANSLATIONS.items()},
    **dict.fromkeys(_DEFINED, _as_defined),
    **{kind: partial(_as_defined_or_whole, describe) for kind, describe in _DEFINED_OR_WHOLE.items()},
    **{kind: partial(translation, _body) for kind, translation in WITH_BODIES.items()},
}

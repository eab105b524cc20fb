"""Which rule carries the range through which layer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

import numpy as np

from armnn_py.core.conventions import operations_of
from armnn_py.layers import record_of
from armnn_py.layers.block_scales import is_scaled
from armnn_py.layers.cast import CASTS
from armnn_py.layers.clamp import clamp_of
from armnn_py.reference import evaluate
from armnn_py.reference.clamp import Clamped
from armnn_py.reference.expectation import AcceptedRange, Expectation
from armnn_py.reference.graph import linear
from armnn_py.reference.graph.formulas import attention, by_formula, softmax
from armnn_py.reference.graph.layer import Layer, Rule
from armnn_py.reference.graph.moving import moved
from armnn_py.reference.graph.probing import at_corners, dividing, meeting, outward, power, rising
from armnn_py.reference.graph.ranking import positions, top_k
from armnn_py.reference.graph.span import Span
from armnn_py.reference.integer import requantizes
from armnn_py.reference.rounding import is_power_of_two

_PRODUCTS = "BatchMatMul Convolution2d Convolution3d DepthwiseConvolution2d FullyConnected TransposeConvolution2d"
_NORMALIZATIONS = "GroupNormalization InstanceNormalization L2Normalization LayerNormalization RmsNormalization"
_GELU_TURNS, _HARD_SWISH_TURNS = -0.7517915246935645, -1.5


def _table(entries: dict[str, Any]) -> dict[str, Any]:
    return {name: entry for names, entry in entries.items() for name in names.split()}


# By the names that `_name_of` gives.
_RULES: dict[str, Rule] = _table(
    {
        "Add Maximum Minimum LogicalAnd LogicalOr Max Min Sum Mean Average LogSumExp All Any": rising,
        "Concat CumSum Resize Quantize Dequantize FakeQuantization Floor": rising,
        "L1 L2 SumSquare": outward,
        "Sub Mul Neg Linear Select LogicalNot LogicalXor Greater GreaterOrEqual Less LessOrEqual": at_corners,
        "ReLu BoundedReLu SoftReLu Sigmoid TanH Sqrt Exp Expm1 Log Log1p Erf Ceil Round Sign": at_corners,
        "Abs Square LeakyReLu Elu Prelu Cast IsNaN IsInf": partial(at_corners, turn=0.0),
        "Gelu": partial(at_corners, turn=_GELU_TURNS),
        "HardSwish": partial(at_corners, turn=_HARD_SWISH_TURNS),
        "Equal": partial(meeting, if_equal=True),
        "NotEqual SqDiff": partial(meeting, if_equal=0),
        "Div FloorDiv Reciprocal Rsqrt": dividing,
        "Power": power,
        "ArgMinMax": positions,
        "TopK": top_k,
        f"{_PRODUCTS} {_NORMALIZATIONS} BatchNormalization Normalization LogSoftmax": by_formula,
        "Sin Cos Prod GatedActivation RotaryEmbedding": by_formula,
        "Softmax": softmax,
        "Attention": attention,
    }
)
_LINEAR: dict[str, linear.Extension] = _table(
    {
        "Neg": linear.negation,
        "Add": linear.addition,
        "Sub": linear.subtraction,
        "Mul": linear.multiplication,
        "Div": linear.division,
        "Linear": linear.affine,
        "BatchNormalization": linear.standardization,
        _PRODUCTS: linear.sum_of_products,
        "Sum Mean Average CumSum Resize": linear.sum_of_elements,
    }
)
_BEGINS_A_CHAIN = f"{_NORMALIZATIONS} Softmax Exp Dequantize".split()
_NAMED_BY_OPERATION = [
    "Activation",
    "Addition",
    "Comparison",
    "Division",
    "ElementwiseBinary",
    "ElementwiseUnary",
    "LogicalBinary",
    "Maximum",
    "Mean",
    "Minimum",
    "Multiplication",
    "Reduce",
    "Subtraction",
]


def carry(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    """What the layer's outputs may hold."""
    descriptor, name = layer.descriptor, _name_of(layer)
    if name in ("Shape", "Rank"):
        return layer.spans([each.low for each in inputs])
    if _only_moves(layer, name, inputs):
        return moved(layer, inputs)
    if name != "Select" and any(each.unknown.all() for each in inputs):
        return layer.anything()
    is_float = layer.target.data_type.is_float
    if is_float and (limits := clamp_of(descriptor)):
        (found,) = carry(replace(layer, descriptor=replace(descriptor, clamp_min=-inf, clamp_max=inf)), inputs)
        return [linear.clipped(layer, found, limits, _clamped(layer, found.settled(), limits))]

    rule = None if is_scaled(descriptor) else _RULES.get(name)
    if rule and _is_linear(layer, name):
        return [_linear(layer, name, inputs)]
    if name == "Softmax" and (terms := inputs[0].terms):  # a fused attention scales its scores in its own way
        inputs = [replace(inputs[0], terms=replace(terms, is_approximate=True))]
    unsettled, inputs = inputs, [each.settled().perhaps_rounded() for each in inputs]
    first, *others = (rule or (by_formula if record_of(descriptor.layer_type).formula else _if_certain))(layer, inputs)
    if is_float and name in _BEGINS_A_CHAIN:
        first = replace(first, terms=linear.begun(layer, name, first, _hidden_term(layer, name, inputs)))
    if name == "BoundedReLu":
        first = linear.clipped(layer, unsettled[0], (descriptor.b, descriptor.a), first)
    return [first, *others]


def _name_of(layer: Layer) -> str:
    """Its operation where that says what it computes, and else its type."""
    descriptor = layer.descriptor
    if not record_of(descriptor.layer_type).reference:  # a registered layer may be called anything
        return ""
    if descriptor.layer_type in _NAMED_BY_OPERATION:
        return str(operations_of(descriptor)[0])
    if descriptor.layer_type in ("Pooling2d", "Pooling3d"):
        return str(descriptor.pool_type)
    return "Cast" if isinstance(descriptor, CASTS) else str(descriptor.layer_type)


def _only_moves(layer: Layer, name: str, inputs: Sequence[Span]) -> bool:
    match name:
        case "Concat":
            return not requantizes(layer.info)
        case "Select":
            return inputs[0].is_certain
        case "ScatterNd":
            return (
                layer.target.data_type.is_float
                and layer.descriptor.function == "Update"
                and layer.descriptor.input_enabled
            )
    return bool(layer.descriptor._keeps_quantization)


def _is_linear(layer: Layer, name: str) -> bool:
    if name == "BatchMatMul" and (layer.descriptor.adjoint_x or layer.descriptor.adjoint_y):
        return False
    if name == "Resize" and layer.descriptor.method == "NearestNeighbor":
        return False
    return name in _LINEAR and all(each.is_float for each in layer.info.data_types)


def _linear(layer: Layer, name: str, inputs: Sequence[Span]) -> Span:
    """The ends are those of the layers as written, and the terms allow for any other form."""
    divisor = {"Div": 1, "BatchNormalization": 2}.get(name)
    inputs = [(each.settled() if index == divisor else each).perhaps_rounded() for index, each in enumerate(inputs)]
    (found,), terms = _RULES[name](layer, inputs), _LINEAR[name](layer, inputs)
    if name in _PRODUCTS.split() and any(each.terms for each in inputs):
        found = found.or_anything(np.asarray(np.isnan(found.low)))  # merged weights may spare an infinity its NaN
    return replace(found, terms=terms)


def _if_certain(layer: Layer, inputs: Sequence[Span]) -> list[Span]:
    """For a layer without a rule."""
    if not all(each.is_certain for each in inputs):
        return layer.anything()
    arrays = [each.stored for each in inputs]
    layer.descriptor.validate_values(arrays, layer.info)
    found = evaluate(layer.descriptor, arrays, layer.info, layer.conventions)
    if found[0].nearest_answer:  # it has several right answers, which no ranges describe
        return layer.anything()
    spans = (Span.of(info, each.accepted) for info, each in zip(layer.info.output_infos, found, strict=True))
    return list(map(_before_storing, spans, found))


def _before_storing(span: Span, expected: Expectation) -> Span:
    if not span.is_float:
        return span
    is_exact = (span.low == span.high) & (expected.real is None or expected.real == span.low)
    low, high = (np.where(is_exact, 0.0, span.info.data_type.format.ulp(end) / 2) for end in span.ends)
    return Span(span.info, np.asarray(span.low - low), np.asarray(span.high + high))


def _clamped(layer: Layer, x: Span, limits: tuple[float, float]) -> Span:
    unclamped = Expectation(x.low, lambda: AcceptedRange(x.low, x.high, np.isnan(x.low), x.unknown))
    return Span.of(x.info, Clamped(unclamped, limits, layer.unrounded.output_infos[0], layer.conventions).accepted)


def _hidden_term(layer: Layer, name: str, inputs: Sequence[Span]) -> float:
    """How much larger than its result the layer's terms may be, by a normalization's shift or an input's offset."""
    if name == "Dequantize":  # a fused kernel may round that thrice, and the next layer allows a term 12 roundings
        source = inputs[0].info
        return 0.0 if is_power_of_two(source.scale) else abs(source.offset) * source.scale / 4
    if name == "InstanceNormalization":
        return 2 * float(abs(layer.descriptor.beta))
    has_bias = name in ("LayerNormalization", "GroupNormalization") and len(inputs) > 2
    return 2 * float(inputs[2].own_terms().magnitude.max()) if has_bias else 0.0

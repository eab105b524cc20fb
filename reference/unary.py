"""ElementwiseUnary, Floor and FakeQuantization."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.unary import (
    ElementwiseUnaryDescriptor,
    FakeQuantizationDescriptor,
    FloorDescriptor,
    UnaryOperation,
    codes_of,
)
from armnn_py.reference import reference_for
from armnn_py.reference.elementwise import or_value, rounded_to_whole, signed32
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import AcceptedRange, Expectation, exactly
from armnn_py.reference.separable import element_by_element
from armnn_py.reference.transcendental import accurate_expm1, cos, erf, exp, log, log1p, sin

_SIGNS: dict[UnaryOperation, Callable[[Any], Any]] = {
    UnaryOperation.Abs: operator.abs,
    UnaryOperation.Neg: operator.neg,
}
_CURVES: dict[UnaryOperation, Callable[[Estimate], Estimate]] = {
    UnaryOperation.Exp: exp,
    UnaryOperation.Sqrt: Estimate.sqrt,
    UnaryOperation.Rsqrt: lambda x: 1 / x.sqrt(),
    UnaryOperation.Log: log,
    UnaryOperation.Sin: sin,
    UnaryOperation.Erf: erf,
    UnaryOperation.Cos: cos,
    UnaryOperation.Log1p: log1p,
    UnaryOperation.Expm1: accurate_expm1,
    UnaryOperation.Reciprocal: lambda x: 1 / x,
}
_ROUNDINGS = {UnaryOperation.Ceil: np.ceil, UnaryOperation.Round: np.rint}
_PREDICATES = {UnaryOperation.IsNaN: np.isnan, UnaryOperation.IsInf: np.isinf}


@reference_for(ElementwiseUnaryDescriptor)
@element_by_element
def elementwise_unary(
    descriptor: ElementwiseUnaryDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (stored,), (source,), (target,), operation = inputs, info.input_infos, info.output_infos, descriptor.operation
    if operation is UnaryOperation.LogicalNot:
        return [exactly(bits_of(stored) == 0)]
    if source.data_type is DataType.Signed32:
        whole = stored.astype(np.int64)
        return [signed32(np.sign(whole) if operation is UnaryOperation.Sign else _SIGNS[operation](whole))]
    x = Estimate.of(stored, source, conventions)
    if operation in _PREDICATES:
        return [exactly(_PREDICATES[operation](x.value))]
    if operation in _ROUNDINGS:
        return [rounded_to_whole(x, _ROUNDINGS[operation], target)]
    if operation is UnaryOperation.Sign:  # ONNX leaves NaN open. NumPy keeps it, and `(x > 0) - (x < 0)` gives 0.
        return [or_value(rounded_to_whole(x, np.sign, target), np.zeros((), stored.dtype), np.isnan(x.value))]
    if operation in _SIGNS:
        return [_SIGNS[operation](x).stored_in(target, source.scale)]
    return [_CURVES[operation](x).stored_in(target)]


@reference_for(FloorDescriptor)
@element_by_element
def floor(
    descriptor: FloorDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [rounded_to_whole(Estimate.of(inputs[0], info.input_infos[0], conventions), np.floor, info.output_infos[0])]


@reference_for(FakeQuantizationDescriptor)
@element_by_element
def fake_quantization(
    descriptor: FakeQuantizationDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (source,) = info.input_infos
    codes = Estimate.of(inputs[0], source, conventions).stored_in(codes_of(descriptor, source.shape))

    def accepted() -> AcceptedRange:
        low, high = codes.accepted.low.astype(np.float32), codes.accepted.high.astype(np.float32)
        return replace(codes.accepted, low=np.where(low == 0, -low, low), high=high)

    return [Expectation(codes.value.astype(np.float32), accepted)]

"""Comparison and LogicalBinary."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType, bits_of
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.binary import (
    ComparisonDescriptor,
    ComparisonOperation,
    LogicalBinaryDescriptor,
    LogicalBinaryOperation,
)
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import AcceptedRange, Expectation, exactly
from armnn_py.reference.separable import element_by_element

_RELATIONS: dict[ComparisonOperation, np.ufunc] = {
    ComparisonOperation.Equal: np.equal,
    ComparisonOperation.Greater: np.greater,
    ComparisonOperation.GreaterOrEqual: np.greater_equal,
    ComparisonOperation.Less: np.less,
    ComparisonOperation.LessOrEqual: np.less_equal,
    ComparisonOperation.NotEqual: np.not_equal,
}
_CONNECTIVES: dict[LogicalBinaryOperation, np.ufunc] = {
    LogicalBinaryOperation.LogicalAnd: np.logical_and,
    LogicalBinaryOperation.LogicalOr: np.logical_or,
    LogicalBinaryOperation.LogicalXor: np.logical_xor,
}
# What an integer kernel cannot tell apart, in steps of the coarser input, when it rescales both with 8 more bits.
_RESOLUTION = 1.5 * 2.0**-7


@reference_for(ComparisonDescriptor)
@element_by_element
def comparison(
    descriptor: ComparisonDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (first, second), holds = info.input_infos, _RELATIONS[descriptor.operation]
    if first.data_type is DataType.Boolean:
        return [exactly(holds(*(bits_of(each) != 0 for each in inputs)))]
    x, y = Estimate.of(inputs[0], first, conventions), Estimate.of(inputs[1], second, conventions)
    value = np.asarray(holds(x.value, y.value))
    rescales = first.data_type.is_quantized and first.scale != second.scale
    if not (rescales or (first.data_type.is_float and conventions.flush_subnormals)):
        return [exactly(value)]

    def accepted() -> AcceptedRange:
        doubt = x.error + y.error
        if rescales and conventions.fixed_point_requantization:
            doubt = doubt + _RESOLUTION * max(first.scale, second.scale)
        is_open = (np.abs(x.value - y.value) <= doubt) & (doubt > 0) & (x.size + y.size > 0)
        return AcceptedRange(np.asarray(value & ~is_open), np.asarray(value | is_open))

    return [Expectation(value, accepted)]


@reference_for(LogicalBinaryDescriptor)
def logical_binary(
    descriptor: LogicalBinaryDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return [exactly(_CONNECTIVES[descriptor.operation](*(bits_of(each) != 0 for each in inputs)))]

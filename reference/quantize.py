"""Quantize and Dequantize."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.quantize import DequantizeDescriptor, QuantizeDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.block_quantize import quantized_in_blocks
from armnn_py.reference.block_scales import dequantized_in_blocks
from armnn_py.reference.encoding import Bound, decode, decoding_bound, encode
from armnn_py.reference.expectation import Expectation, exactly
from armnn_py.reference.rounding import to_float, to_float64
from armnn_py.reference.separable import element_by_element


@reference_for(QuantizeDescriptor)
def quantize(
    descriptor: QuantizeDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> Sequence[Expectation]:
    return (quantized_in_blocks if descriptor.is_scaled else _quantized)(descriptor, inputs, info, conventions)


@reference_for(DequantizeDescriptor)
def dequantize(
    descriptor: DequantizeDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> Sequence[Expectation]:
    return (dequantized_in_blocks if descriptor.is_scaled else _dequantized)(descriptor, inputs, info, conventions)


@element_by_element
def _quantized(
    descriptor: QuantizeDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (source,), (target,) = info.input_infos, info.output_infos
    real = decode(inputs[0], source)

    def bound() -> Bound:
        if conventions.flush_subnormals and source.data_type.is_float:
            subnormal = np.abs(real) < source.data_type.format.smallest_normal
            return Bound(np.where(subnormal, np.abs(real), 0.0), exact=~subnormal)
        return decoding_bound(source)

    return [encode(real, target, conventions, bound)]


@element_by_element
def _dequantized(
    descriptor: DequantizeDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (source,), (target,) = info.input_infos, info.output_infos
    real = decode(inputs[0], source)
    if source.data_type.is_float:
        return [exactly(to_float(real, target.data_type))]

    def bound() -> Bound:
        if target.data_type is DataType.Float32:
            return Bound()
        # ArmNN multiplies in float32 and then narrows, so rounding twice is as right as rounding once.
        product = to_float64(to_float(real, DataType.Float32))
        return Bound(np.where(np.isfinite(product), np.abs(product - real), 0.0))

    return [encode(real, target, conventions, bound)]

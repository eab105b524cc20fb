"""Scales that are tensors. A product dequantizes its factors first, and then runs as one of floats."""

from math import frexp
from typing import Any

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.strides import broadcast_strides
from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.handles import TensorHandle
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.block_scales import BlockScaled, Operand
from armnn_py.layers.quantize import QuantizeDescriptor, Recoding, ScaleRule

_FILE = "block_scales"


def real_views(plan: Plan, descriptor: Descriptor, inputs: Handles) -> list[View]:
    """The inputs that are no scales. One that has scales comes in Float32."""
    if not isinstance(descriptor, BlockScaled):
        return list(map(View.of, inputs))
    views = list(map(View.of, descriptor._without_scales(inputs)))
    for index, operand in enumerate(descriptor.operands(inputs)):
        if operand.scales is not None:
            shape = operand.elements.info.shape
            views[index] = View.scratch(plan, TensorInfo(shape, DataType.Float32), shape)
            _launch(plan, "dequantize_blocks", descriptor, operand, views[index])
    return views


def recode_blocks(plan: Plan, descriptor: Recoding, inputs: Handles, outputs: Handles) -> None:
    (operand,), (target, *chosen) = descriptor.operands(inputs), outputs
    if not isinstance(descriptor, QuantizeDescriptor):
        return _launch(plan, "dequantize_blocks", descriptor, operand, View.of(target))
    for scales in chosen:
        operand = operand._replace(scales=scales)
        _choose_scales(plan, descriptor, operand, scales, target.info.data_type)
    limits = map(float, target.info.data_type.limits)
    return _launch(plan, "quantize_blocks", descriptor, operand, View.of(target), *limits)


def _launch(
    plan: Plan, name: str, descriptor: BlockScaled, operand: Operand[TensorHandle], target: View, *others: Any
) -> None:
    shape, count = operand.elements.info.shape, target.info.num_elements
    tables = [part for each in operand[1:3] for part in _table(descriptor, each, operand.elements)]
    tensors = *_typed(operand.elements), *tables, *_tensor_scale(operand), target.buffer, target.info.data_type
    plan.launch(_FILE, name, count, *tensors, operand.zero_points is not None, shape[::-1], count, *others)


def _choose_scales(
    plan: Plan, descriptor: QuantizeDescriptor, operand: Operand[TensorHandle], scales: TensorHandle, elements: DataType
) -> None:
    shape, count, form = operand.elements.info.shape, scales.info.num_elements, elements.format
    rule, largest = descriptor.scale_rule, float(elements.limits[1])
    power_rule = 0, 0.0  # the elements' highest exponent, and the fraction above which the scale is doubled
    if rule is not ScaleRule.Ratio:
        just_below_a_carry = 1 - form.epsilon / 4 - 2.0**-24
        limits = {ScaleRule.Ceil: 0.5, ScaleRule.Even: just_below_a_carry, ScaleRule.RatioCeil: frexp(largest)[0]}
        power_rule = form.max_exponent, limits.get(rule, 1.0)
    geometry = shape[::-1], descriptor.block_shape(shape, scales.info.shape)[::-1], len(shape)
    numbers = count, rule is ScaleRule.Ratio, largest, float(scales.info.data_type.limits[1]), *power_rule
    tensors = *_typed(operand.elements), *_tensor_scale(operand), *_typed(scales)
    plan.launch(_FILE, "choose_scales", count, *tensors, *geometry, *numbers)


def _typed(handle: TensorHandle) -> tuple[Any, DataType]:
    return handle.buffer, handle.info.data_type


def _tensor_scale(operand: Operand[TensorHandle]) -> tuple[Any, bool]:
    return (operand.tensor_scale or operand.elements).buffer, operand.tensor_scale is not None


def _table(descriptor: BlockScaled, table: TensorHandle | None, elements: TensorHandle) -> tuple[Any, ...]:
    """The arguments for `TABLE`. The kernel does not read one that is absent."""
    shape = elements.info.shape
    counts: Shape = table.info.shape if table and table.info.num_elements > 1 else (1,) * len(shape)
    runs, strides = descriptor.block_shape(shape, counts), broadcast_strides(counts, len(shape))
    return *_typed(table or elements), runs[::-1], strides[::-1]

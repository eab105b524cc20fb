"""Scales that are tensors. A product dequantizes its factors first, and then runs as one of floats."""

from math import frexp, prod
from typing import Any

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned.elementwise import pieces
from armnn_py.backends.strides import broadcast_strides
from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.handles import TensorHandle
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.block_scales import BlockScaled, Operand
from armnn_py.layers.quantize import QuantizeDescriptor, Recoding, ScaleRule

_FILE = "block_scales"
_SHORTEST_ROW = 16  # for a CPU's kernels


def real_views(plan: Plan, descriptor: Descriptor, inputs: Handles) -> list[View]:
    """The inputs that are no scales. One that has scales comes in Float32."""
    if not isinstance(descriptor, BlockScaled):
        return list(map(View.of, inputs))
    views = list(map(View.of, descriptor._without_scales(inputs)))
    for index, operand in enumerate(descriptor.operands(inputs)):
        if operand.scales is not None:
            shape = operand.elements.info.shape
            views[index] = View.scratch(plan, TensorInfo(shape, DataType.Float32), shape)
            _launch(plan, "dequantize", descriptor, operand, views[index])
    return views


def recode_blocks(plan: Plan, descriptor: Recoding, inputs: Handles, outputs: Handles) -> None:
    (operand,), (target, *chosen) = descriptor.operands(inputs), outputs
    if not isinstance(descriptor, QuantizeDescriptor):
        return _launch(plan, "dequantize", descriptor, operand, View.of(target))
    for scales in chosen:
        operand = operand._replace(scales=scales)
        _choose_scales(plan, descriptor, operand, scales, target.info.data_type)
    return _launch(plan, "quantize", descriptor, operand, View.of(target))


def recode_slices(plan: Plan, source: TensorHandle, target: TensorHandle) -> bool:
    """Between floats and a per-axis tensor, whose slices are blocks. False if a CPU's kernels do not suit them."""
    name, info = ("quantize", target.info) if source.info.data_type.is_float else ("dequantize", source.info)
    if info.quantization_dim is None or not (source.info.data_type.is_float or target.info.data_type.is_float):
        return False
    slices, inner = info.shape[info.quantization_dim], prod(info.shape[info.quantization_dim + 1 :])
    outer = info.num_elements // slices // inner
    axes = [(inner, inner, 0)] * (inner > 1) + [(slices, 1, 1), (outer, outer, 0)]
    extents, runs, strides = zip(*axes, strict=True)
    if not _suits_a_cpu(plan, extents):
        return False
    table = plan.device.upload(info.scale_array.ravel()), DataType.Float32, runs, strides
    sources = *_typed(source), *table, *table, source.buffer, False  # it has no zero points and no tensor scale
    _launch_tensors(plan, name, sources, View.of(target), False, extents)
    return True


def _suits_a_cpu(plan: Plan, extents: Shape) -> bool:
    return prod(extents[:1]) >= _SHORTEST_ROW and plan.uses_cpu_kernel(prod(extents))


def _launch(plan: Plan, name: str, descriptor: BlockScaled, operand: Operand[TensorHandle], target: View) -> None:
    tables = [part for each in operand[1:3] for part in _table(descriptor, each, operand.elements)]
    sources = *_typed(operand.elements), *tables, *_tensor_scale(operand)
    _launch_tensors(plan, name, sources, target, operand.zero_points is not None, operand.elements.info.shape[::-1])


def _launch_tensors(
    plan: Plan, name: str, sources: tuple[Any, ...], target: View, has_zeros: bool, extents: Shape
) -> None:
    """The innermost extent comes first."""
    count, data_type = prod(extents), target.info.data_type
    limits = map(float, data_type.limits) if name == "quantize" else ()
    arguments = *sources, target.buffer, data_type, has_zeros, extents, count, *limits
    if _suits_a_cpu(plan, extents):
        plan.launch(f"tuned/{_FILE}", f"{name}_pieces", pieces(extents), *arguments, group_size=1)
    else:
        plan.launch(_FILE, f"{name}_blocks", count, *arguments)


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

"""The four layers whose scales are tensors, in steps that a variant can replace."""

import numpy as np

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.block_scales import BlockScaled, Operand
from armnn_py.layers.quantize import ScaleRule
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for
from armnn_py.specimens.variant import Variant


class BlockKernel(Float32Backend):
    """Scales each element in float32, and then multiplies as for floats."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        first, *others = call.descriptor.operands(inputs)
        if call.quantizes():
            return self.quantize(call, first)
        if call.dequantizes():
            return [self.encode(self.real(call, first), call.target)]
        biases = [each.astype(np.float32) for each in call.descriptor._without_scales(inputs)[2:]]
        return [self.encode(self.product(call, first, others[0], sum(biases, np.zeros((), np.float32))), call.target)]

    def spread(self, call: Call, of_blocks: Array, shape: Shape) -> Array:
        """A value for each element."""
        values = self.widened(of_blocks).reshape(of_blocks.shape if of_blocks.size > 1 else (1,) * len(shape))
        for axis, run in enumerate(call.descriptor.block_shape(shape, values.shape)):
            if values.shape[axis] > 1 and run > 1:
                values = values.take(self.blocks_along(shape[axis], run), axis)
        return np.broadcast_to(values, shape)

    def blocks_along(self, extent: int, run: int) -> Array:
        return np.arange(extent) // run

    def widened(self, stored: Array) -> Array:
        return stored.astype(np.float32)

    def units(self, call: Call, operand: Operand[Array]) -> Array:
        if operand.scales is None:
            return np.ones(operand.elements.shape, np.float32)
        scales = self.spread(call, operand.scales, operand.elements.shape)
        return scales if operand.tensor_scale is None else scales * operand.tensor_scale.ravel()[0]

    def zero_points(self, call: Call, operand: Operand[Array]) -> Array:
        if operand.zero_points is None:
            return np.zeros(operand.elements.shape, np.float32)
        return self.spread(call, operand.zero_points, operand.elements.shape)

    def steps(self, call: Call, operand: Operand[Array]) -> Array:
        return np.asarray(self.widened(operand.elements) - self.zero_points(call, operand))

    def real(self, call: Call, operand: Operand[Array]) -> Array:
        return np.asarray(self.steps(call, operand) * self.units(call, operand))

    def product(self, call: Call, x: Operand[Array], w: Operand[Array], bias: Array) -> Array:
        return np.asarray(self.multiply(*matrices(call, self.real(call, x), self.real(call, w))) + bias)

    def multiply(self, x: Array, w: Array) -> Array:
        return np.asarray(x @ w)

    def quantize(self, call: Call, operand: Operand[Array]) -> list[Array]:
        if not call.descriptor._chooses_scales:
            return [self.elements(call, operand)]
        peaks = self.peaks(call, operand.elements.astype(np.float32))
        scales = self.chosen(call, peaks, operand.tensor_scale)
        stored = self.stored_scales(scales, call.outputs[1].data_type)
        return [self.elements(call, operand._replace(scales=stored)), stored]

    def peaks(self, call: Call, values: Array) -> Array:
        counts = call.outputs[1].shape
        runs = call.descriptor.block_shape(values.shape, counts)
        padded = np.pad(self.sizes(values), [(0, -size % run) for size, run in zip(values.shape, runs, strict=True)])
        split = [each for pair in zip(counts, runs, strict=True) for each in pair]
        return np.asarray(padded.reshape(split).max(tuple(range(1, len(split), 2))))

    def sizes(self, values: Array) -> Array:
        return np.asarray(np.abs(values))

    def chosen(self, call: Call, peaks: Array, tensor_scale: Array | None) -> Array:
        rule, largest = call.descriptor.scale_rule, np.float32(call.target.data_type.limits[1])
        if rule is ScaleRule.Ratio:
            return np.asarray(peaks / largest / (np.float32(1) if tensor_scale is None else tensor_scale.ravel()[0]))
        exponents = np.where(peaks > 0, self.exponents(call, peaks), -127).clip(-127, 127)
        return np.asarray(np.ldexp(np.float32(1), exponents.astype(np.int32)))

    def exponents(self, call: Call, peaks: Array) -> Array:
        form, (fractions, exponents) = call.target.data_type.format, np.frexp(peaks)
        goes_up = {
            ScaleRule.Floor: False,
            ScaleRule.Ceil: fractions > 0.5,
            ScaleRule.Even: fractions >= 1 - form.epsilon / 4,
            ScaleRule.RatioCeil: fractions > np.frexp(form.largest)[0],
        }
        return np.asarray(exponents - 1 - form.max_exponent + goes_up[call.descriptor.scale_rule])

    def stored_scales(self, scales: Array, data_type: DataType) -> Array:
        return self.narrow(np.minimum(scales, np.float32(data_type.limits[1])), data_type)

    def elements(self, call: Call, operand: Operand[Array]) -> Array:
        values, target = operand.elements.astype(np.float32), call.target.data_type
        steps = self.divided(values, self.units(call, operand))
        if target.is_float:
            return self.narrow(self.clamped(steps, target), target)
        whole = np.nan_to_num(self.round_steps(steps) + self.zero_points(call, operand))
        return self.clamped(whole, target).astype(target.dtype)

    def divided(self, values: Array, units: Array) -> Array:
        return np.where(values == 0, values, values / units)

    def clamped(self, steps: Array, target: DataType) -> Array:
        return np.asarray(steps.clip(*target.limits))


def matrices(call: Call, x: Array, w: Array) -> tuple[Array, Array]:
    """As they are multiplied."""
    descriptor = call.descriptor
    if call.is_layer(LayerType.FullyConnected):
        return x.reshape(len(x), -1), w.T if descriptor.transpose_weight_matrix else w
    return x.swapaxes(-2, -1) if descriptor.transpose_x else x, w.swapaxes(-2, -1) if descriptor.transpose_y else w


def multiplies(call: Call) -> bool:
    return call.is_layer(LayerType.FullyConnected, LayerType.BatchMatMul)


def multiplies_fp8(call: Call) -> bool:
    return multiplies(call) and all(each.data_type.is_float and each.data_type.bits == 8 for each in call.inputs[:2])


def chooses(call: Call, *rules: ScaleRule) -> bool:
    return call.quantizes() and call.descriptor._chooses_scales and call.descriptor.scale_rule in (rules or ScaleRule)


class BlockVariant(BlockKernel, Variant):
    takes_block_scales = True


@kernel_for(BlockScaled)
def with_block_scales(steps: Float32Backend, call: Call, *inputs: Array) -> list[Array]:
    return BlockKernel().compute(call, *inputs)

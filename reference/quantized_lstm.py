"""QLstm and QuantizedLstm: the cell in real numbers, with room for the roundings of its 16-bit intermediates.

docs/layers/quantized_lstm.md lists each allowance and the kernel that needs it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.quantized_lstm import GATE_SCALE, QLstmDescriptor, QuantizedLstmDescriptor
from armnn_py.layers.recurrent import IntegerScales
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Error, Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.lstm_cell import Activation, Cell, Product, limits
from armnn_py.reference.rounding import round_half_away
from armnn_py.reference.transcendental import sigmoid, tanh

# A gate comes out of its activation as a 16-bit fraction.
_FRACTION = 2.0**-15
# The errors of gemmlowp's 16-bit functions, in those steps. The sigmoid's has one more, for 1 - x taken from 32767.
_SIGMOID_STEPS, _TANH_STEPS = 8, 13
_GATE_LIMIT = 32767 * GATE_SCALE
# A fixed-point multiplier rounds twice, which can cost this many steps in place of a half.
_RESCALING = 0.75
# Layer normalization gives its result in these steps, before the weights.
_NORMALIZED_SCALE = 2.0**-10
# How close to a tie, in steps, float32 can bring a 16-bit number.
_NEAR_TIE = 2.0**-7


def _terms(product: Product) -> tuple[Array, Array]:
    """Each term of each sum, along the last axis, and its error."""
    data, weights = product
    values, errors = (
        each[:, np.newaxis] * weights.value if weights.value.ndim == 2 else (each * weights.value)[..., np.newaxis]
        for each in (data.value, data.error)
    )
    return values, np.abs(errors)


def _lost_to_saturation(products: Sequence[Product], total: Estimate, step: float) -> Array:
    """The most that a saturating 16-bit sum can lose, in any order."""
    magnitude = sum(each.magnitude for each in products)
    slack = total.error + step * sum(each.terms for each in products)
    rises, falls = ((magnitude + sign * total.value) / 2 + slack for sign in (1, -1))
    return np.asarray(np.maximum(np.maximum(rises, falls) - 32767 * step, 0.0))


def _rounding_each_term(products: Sequence[Product], total: Estimate, step: float) -> Array:
    """The error of a sum that is stored in whole steps after every term."""
    lowest, highest = np.zeros((2, *total.value.shape))
    for values, errors in map(_terms, products):
        lowest += np.ceil((values - errors) / step - 0.5 - _NEAR_TIE).sum(-1)
        highest += np.floor((values + errors) / step + 0.5 + _NEAR_TIE).sum(-1)
    return np.asarray(np.maximum(highest * step - total.value, total.value - lowest * step))


def _rounded(x: Estimate, info: TensorInfo) -> Estimate:
    """What is certainly stored before it is used. It is exact again unless its range holds a tie."""

    def nearest(real: Array) -> Array:
        return np.asarray(np.clip(round_half_away(real / info.scale) * info.scale, *limits(info)))

    def carried() -> Error:
        reach = x.error + _NEAR_TIE * info.scale
        return np.asarray(np.maximum(nearest(x.value + reach) - value, value - nearest(x.value - reach)))

    return x.derive(value := nearest(x.value), carried, rounds=True)


class IntegerCell(Cell):
    """As integer kernels compute it."""

    def decoded(self, stored: Array, info: TensorInfo) -> Estimate:
        return Estimate((stored.astype(np.float64) - info.offset) * info.scale, self.conventions, rounds=True)

    def gate_sum(self, name: str, products: Sequence[Product]) -> Estimate:
        total = self.total(products)  # of one matrix product, which saturates only at its end
        return total.widened(lambda: _RESCALING * GATE_SCALE)

    def activated(self, function: Activation, x: Estimate) -> Estimate:
        result, steps = function(x), _SIGMOID_STEPS if function is sigmoid else _TANH_STEPS

        def shortfall() -> Error:
            """Of an argument that stops at the end of its 16 bits."""
            saturated = function(x.clip(-_GATE_LIMIT, _GATE_LIMIT))
            return np.asarray(np.maximum(saturated.error + np.abs(saturated.value - result.value) - result.error, 0.0))

        return result.widened(lambda: steps * _FRACTION + (shortfall() if x.size.max() > _GATE_LIMIT else 0.0))

    def updated(self, forget: Estimate, state: Estimate, admit: Estimate, candidate: Estimate) -> Estimate:
        # Each product is rounded. Storing the sum accounts for one of the two half steps.
        half_step = self.infos["cell_state_in"].scale / 2
        return super().updated(forget, state, admit, candidate).widened(lambda: half_step + _FRACTION / 2)

    def kept(self, x: Estimate, like: str) -> Estimate:
        info = self.infos[like]
        if info.data_type.bits == 8:
            return _rounded(x, info)
        return x.widened(lambda: info.scale / 2).clip(*limits(info))


class QLstmCell(IntegerCell):
    """As integer kernels compute it, or as ArmNN does: in floats that it stores in 16 bits after every operation."""

    layer: IntegerScales

    def _intermediate_scale(self, gate: str) -> float:
        return float(getattr(self.layer, f"{gate}_intermediate_scale"))

    def gate_sum(self, name: str, products: Sequence[Product]) -> Estimate:
        total, step = self.total(products), self._intermediate_scale(name)
        # Without layer normalization, integer kernels have no use for the intermediate scale.
        integer_step = step if self.layer.layer_norm_enabled else GATE_SCALE

        def carried() -> Error:
            rescaled = sum(each.magnitude + each.inherited > 0 for each in products if each.data is not self.one)
            by_integers = (
                total.error + np.maximum(rescaled, not self.layer.layer_norm_enabled) * _RESCALING * integer_step
            )
            lost = _lost_to_saturation(products, total, min(step, integer_step))
            return np.asarray(np.maximum(by_integers, _rounding_each_term(products, total, step)) + lost)

        return total.derive(total.value, carried)

    def layer_norm(self, name: str, x: Estimate, weights: Estimate, bias: Estimate) -> Estimate:
        step, units = self._intermediate_scale(name), x.value.shape[1]
        weight_scale = self.infos[f"{name}_layer_norm_weights"].scale
        # Integer kernels truncate the variance to whole squared steps, and 1 / units to 20 bits.
        normal = self.normalized(x, lambda squares: (squares > 0) * step**2 + squares * units * 2.0**-20)

        def roundings() -> Error:
            by_integers = _NORMALIZED_SCALE * weights.size + weight_scale / 2 + _RESCALING * GATE_SCALE
            stored_step = self.infos["input"].scale * weight_scale * 1024
            return np.asarray(np.maximum(by_integers, stored_step * (weights.size + 1) / 2 + GATE_SCALE / 2))

        return (normal * weights + bias).widened(roundings)

    def activated(self, function: Activation, x: Estimate) -> Estimate:
        exact = function(x)
        in_cell_steps = exact.widened(lambda: self.infos["cell_state_in"].scale / 2)
        return super().activated(function, x).or_as(in_cell_steps)

    def clipped(self, x: Estimate, limit: float, like: str) -> Estimate:
        if not limit:
            return x
        # Integer kernels truncate the limit to whole steps.
        result, whole = x.clip(-limit, limit), limit - limit % self.infos[like].scale
        return result.widened(lambda: (x.size + x.error > whole) * (limit - whole))

    def projected(self, hidden: Estimate) -> Estimate:
        source, target = self.infos["input"], self.infos["output"]
        stored_as = replace(source, scale=self.layer.hidden_state_scale, offset=self.layer.hidden_state_zero_point)
        weights, bias = self.tensors["projection_weights"], self.tensors["projection_bias"]
        products = [Product(_rounded(hidden, stored_as), weights), Product(self.one, bias)]
        total = self.total(products)

        def carried() -> Error:
            # Storing the result accounts for half a step of either way's roundings.
            by_integers = total.error + min(self.infos["projection_bias"].scale, (_RESCALING - 0.5) * target.scale)
            by_terms = _rounding_each_term(products, total, target.scale) - (0.5 - _NEAR_TIE) * target.scale
            return np.asarray(np.maximum(by_integers, by_terms))

        return total.derive(total.value, carried)


@reference_for(QLstmDescriptor)
def q_lstm(
    descriptor: QLstmDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    clips = descriptor.cell_clip, descriptor.projection_clip
    return QLstmCell(descriptor, inputs, info, conventions, tanh, clips).run()


@reference_for(QuantizedLstmDescriptor)
def quantized_lstm(
    descriptor: QuantizedLstmDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    return IntegerCell(descriptor, inputs, info, conventions, tanh, (0.0, 0.0)).run()

"""Other formulas and formats for the elementwise layers."""

from collections.abc import Callable

import numpy as np

from armnn_py.core.conventions import Conventions, NanInMax, QuantizeTies
from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.binary import Broadcasting, ComparisonOperation
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.binary import OPERATIONS, Combine, binary, operation_of
from armnn_py.specimens.kernels.unary import Formula, activation, mapped
from armnn_py.specimens.right.roundings import rescaled
from armnn_py.specimens.right.steps import SIXTEEN_BIT_FLOATS, RoundsEachStep
from armnn_py.specimens.variant import Variant

_FORMULAS: dict[str, Formula] = {
    "Sigmoid": lambda x, a, b: np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x))),
    "ReLu": lambda x, a, b: np.fmax(x, 0),
    "BoundedReLu": lambda x, a, b: np.fmin(np.fmax(x, b), a),
    "SoftReLu": lambda x, a, b: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "Elu": lambda x, a, b: np.where(x >= 0, x, a * np.expm1(x)),
    "HardSwish": lambda x, a, b: x * np.clip(x * (1 / 6) + 0.5, 0, 1),
}
_NEAR_ZERO = 0.5
_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    # Kahan's: the quotient makes up for the rounding of `1 + x`.
    "Log1p": lambda x: np.where(
        np.abs(x) < _NEAR_ZERO, np.where(1 + x == 1, x, np.log(1 + x) * (x / (1 + x - 1))), np.log(1 + x)
    ),
    "Expm1": lambda x: np.where(np.abs(x) < _NEAR_ZERO, np.tanh(x / 2) * (np.exp(x) + 1), np.exp(x) - 1),
    "Round": lambda x: np.where(np.abs(x) < 2**23, np.copysign(np.abs(x) + 2**23 - 2**23, x), x),
    "Sign": lambda x: (x > 0).astype(np.float32) - (x < 0),
}
# Abramowitz and Stegun's 7.1.26, highest power first.
_ERF_COEFFICIENTS = np.array([1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0], np.float32)
_SKIPPING_NAN: dict[str, Combine] = {"Maximum": np.fmax, "Minimum": np.fmin}


def _combines(call: Call, *operations: str) -> bool:
    return isinstance(call.descriptor, Broadcasting) and operation_of(call) in operations


def _combines_quantized(call: Call, *operations: str) -> bool:
    return _combines(call, *operations) and call.source.data_type.is_quantized


def _activates(call: Call, *functions: str) -> bool:
    return call.is_layer(LayerType.Activation) and call.descriptor.function in functions


class OtherElementwiseFormulas(
    Variant, when=lambda call: _activates(call, *_FORMULAS) or _combines(call, *_SKIPPING_NAN)
):
    """The formulas that keep their tails accurate, and maxima that skip NaN."""

    conventions = Conventions(nan_in_max=NanInMax.Ignore)

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        if call.is_layer(LayerType.Activation):
            return activation(self, call, inputs[0], _FORMULAS[call.descriptor.function])
        return binary(self, call, inputs[0], inputs[1], _SKIPPING_NAN[operation_of(call)])


class OtherUnaryFormulas(
    Variant,
    when=lambda call: call.is_layer(LayerType.ElementwiseUnary, types=FLOAT_TYPES) and operation_of(call) in _FUNCTIONS,
):
    """What kernels do where their language lacks the function. The sign of NaN is 0."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return mapped(self, call, inputs[0], _FUNCTIONS[operation_of(call)])


class UnaryFormulasInSteps(
    RoundsEachStep,
    when=lambda call: (
        call.is_layer(LayerType.ElementwiseUnary, types=SIXTEEN_BIT_FLOATS) and operation_of(call) in ("Log1p", "Expm1")
    ),
):
    """Those formulas on the stored type, as XLA's Float16 Expm1 is."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return mapped(self, call, inputs[0], _FUNCTIONS[operation_of(call)])


class PolynomialErf(Variant, when=lambda call: call.is_layer(LayerType.ElementwiseUnary, operation="Erf")):
    """The usual short formula, whose error is absolute."""

    conventions = Conventions(approximate_activations=True)

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        def erf(x: Array) -> Array:
            series = np.polyval(_ERF_COEFFICIENTS, 1 / (1 + 0.3275911 * np.abs(x)))
            return np.asarray(np.copysign(1 - series * np.exp(-x * x), x))

        return mapped(self, call, inputs[0], erf)


class HalfElementwise(
    Variant,
    when=lambda call: (
        (isinstance(call.descriptor, Broadcasting) or call.is_layer(LayerType.Activation, LayerType.Fused))
        and call.source.data_type is DataType.Float16
    ),
):
    """Float16 arithmetic throughout, and maxima that give NaN."""

    conventions = Conventions(accumulator=DataType.Float16, nan_in_max=NanInMax.Propagate)

    def decode(self, stored: Array, info: TensorInfo) -> Array:
        return stored


class FoldedSum(Variant, when=lambda call: _combines_quantized(call, "Add", "Sub")):
    """Two multipliers and one constant, applied to the stored values."""

    conventions = Conventions(quantize_ties=QuantizeTies.Either)

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        combine, target = OPERATIONS[operation_of(call)], call.target
        ratios = [each.scale_array / target.scale_array for each in call.inputs]
        constant = target.offset - combine(*(ratios[side] * call.inputs[side].offset for side in (0, 1)))
        total = combine(*(ratios[side] * inputs[side].astype(np.float32) for side in (0, 1)))
        return [self.saturate(np.rint(total + constant), target.data_type)]


class IntegerElementwise(
    Variant,
    when=lambda call: (
        _combines_quantized(call, "Add", "Sub", "Mul", "Prelu", *ComparisonOperation)
        or (_combines_quantized(call, "SqDiff") and call.source.data_type.bits == 8)
    ),
):
    """Integer kernels like LiteRT's, which bring both inputs to one fine unit before they add or compare."""

    conventions = Conventions(fixed_point_requantization=True)

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        (first, second), target, operation = call.inputs, call.target, operation_of(call)
        x, y = inputs[0].astype(np.int64) - first.offset, inputs[1].astype(np.int64) - second.offset
        if operation in ("Mul", "Prelu"):
            whole = rescaled(x * y, first.scale * second.scale / target.scale)
            if operation == "Prelu":
                whole = np.where(x < 0, whole, rescaled(x, first.scale / target.scale))
        else:
            bits = 15 if operation in ("Add", "Sub") else 7 if operation == "SqDiff" else 8
            common = 2 * max(first.scale, second.scale)
            x, y = rescaled(x << bits, first.scale / common), rescaled(y << bits, second.scale / common)
            if target.data_type is DataType.Boolean:
                return [OPERATIONS[operation](x, y)]
            unit = (common / 2**bits) ** (2 if operation == "SqDiff" else 1)
            whole = rescaled(OPERATIONS[operation](x, y), unit / target.scale)
        return [self.saturate(whole + target.offset, target.data_type)]

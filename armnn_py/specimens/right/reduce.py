"""Other ways to reduce."""

import numpy as np

from armnn_py.core.conventions import Conventions, NanInMax, QuantizeTies
from armnn_py.core.data_types import COMPUTE_TYPES, FLOAT_TYPES, QUANTIZED_TYPES, Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.layers.reduce import ReduceOperation
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.reduce import arg_min_max, combined, finite_maximum, places, reduce, reduces
from armnn_py.specimens.right.roundings import FixedPoint
from armnn_py.specimens.right.steps import SIXTEEN_BIT_FLOATS, RoundsEachStep
from armnn_py.specimens.variant import Variant

Sum, Max, Mean, Min, Prod, _, _, L1, L2, SumSquare, LogSumExp = ReduceOperation
_BLOCK = 32


def _stored_terms(call: Call, stored: Array) -> tuple[Array, int]:
    """With their divisor."""
    terms = stored.ravel()[places(stored.shape, call.descriptor.reduced_axes(stored.ndim))]
    return terms.reshape(-1, *call.target.shape), len(terms) if call.descriptor.reduce_operation is Mean else 1


class WeightedMean(Variant, when=reduces(Mean, types=COMPUTE_TYPES)):
    """Multiplies each term by 1/K."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return reduce(self, call, inputs[0], lambda terms: self.add_up(terms * np.float32(1 / len(terms))))


class SortedProduct(Variant, when=reduces(Prod, types=COMPUTE_TYPES)):
    """The smallest factors first, which underflows soonest."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return reduce(self, call, inputs[0], lambda t: np.take_along_axis(t, np.abs(t).argsort(0), 0).prod(0))


class HalfReduction(Variant, when=reduces(Sum, Mean, Prod, L1, L2, SumSquare, LogSumExp, types=(DataType.Float16,))):
    """Float16 arithmetic throughout."""

    conventions = Conventions(accumulator=DataType.Float16)

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return reduce(self, call, inputs[0], lambda terms: combined(self, call, terms.astype(np.float16)))


class ReducesInSteps(RoundsEachStep, when=reduces(L1, L2, SumSquare, LogSumExp, types=SIXTEEN_BIT_FLOATS)):
    """Stores the squares or the exponentials, and their sum, in the tensor's type."""


class ScaledNorm(Variant, when=reduces(L2)):
    """Divides by the largest magnitude first, so that no square overflows."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        def norm(terms: Array) -> Array:
            unit = finite_maximum(np.abs(terms))
            unit = np.where(unit > 0, unit, 1)
            return np.asarray(combined(self, call, terms / unit) * unit)

        return reduce(self, call, inputs[0], norm)


class OnlineLogSumExp(Variant, when=reduces(LogSumExp)):
    """One pass in blocks and in base 2, which rescales its sum whenever the maximum rises."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        def online(terms: Array) -> Array:
            largest, total = np.full_like(terms[0], -np.inf), np.zeros_like(terms[0])
            for block in np.split(terms * np.float32(np.log2(np.e)), range(_BLOCK, len(terms), _BLOCK)):
                before, largest = largest, np.fmax(largest, np.fmax.reduce(block))
                shift = finite_maximum(largest[np.newaxis])
                total = total * np.exp2(before - shift) + self.add_up(np.exp2(block - shift))
            return np.asarray((shift + np.log2(total)) * np.float32(np.log(2)))

        return reduce(self, call, inputs[0], online)


class LogSumExpOfParts(Variant, when=reduces(LogSumExp)):
    """Reduces up to eight parts of a row, and then their results."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        def twice(terms: Array) -> Array:
            parts = [combined(self, call, part) for part in np.array_split(terms, min(len(terms), 8))]
            return combined(self, call, np.stack(parts))

        return reduce(self, call, inputs[0], twice)


class SumOfStoredValues(Variant, when=reduces(Sum, Mean, types=QUANTIZED_TYPES)):
    """Requantizes with one multiplier and one constant."""

    conventions = Conventions(quantize_ties=QuantizeTies.Either)

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        (terms, divisor), source, target = _stored_terms(call, inputs[0]), call.source, call.target
        multiplier = source.scale_array / target.scale_array
        constant = target.offset - len(terms) // divisor * source.offset * multiplier
        whole = np.rint(self.add_up(terms.astype(np.float32)) * (multiplier / divisor) + constant)
        return [self.saturate(whole, target.data_type)]


class FixedPointSum(FixedPoint, when=reduces(Sum, Mean, types=QUANTIZED_TYPES)):
    """An integer sum, with the divisor folded into the multiplier."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        terms, divisor = _stored_terms(call, inputs[0])
        return [self.requantize(self.add_up(terms.astype(np.int64) - call.source.offset), call, divisor)]


class NanWins(
    Variant, when=lambda call: call.is_layer(LayerType.ArgMinMax) or reduces(Max, Min, types=FLOAT_TYPES)(call)
):
    """NumPy's and PyTorch's rule."""

    conventions = Conventions(nan_in_max=NanInMax.Propagate)

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        if call.is_layer(LayerType.ArgMinMax):
            return arg_min_max(self, call, inputs[0], lambda keys: keys.argmax(0))
        fold = np.maximum if call.descriptor.reduce_operation is Max else np.minimum
        return reduce(self, call, inputs[0], fold.reduce)

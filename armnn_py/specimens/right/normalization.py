"""Other formulas for the normalisations."""

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.kernels.normalization import Normalizer
from armnn_py.specimens.right.steps import RoundsEachStep
from armnn_py.specimens.right.sums import ReversedSum, SequentialSum
from armnn_py.specimens.variant import Variant

_MOST_IN_TURN = 3000
_MEASURING = LayerType.GroupNormalization, LayerType.InstanceNormalization, LayerType.LayerNormalization
_RMS, _GROUP = LayerType.RmsNormalization, LayerType.GroupNormalization
_FROM_ONNX = LayerType.LayerNormalization, _RMS, _GROUP
_NORMALIZING = (
    LayerType.BatchNormalization, LayerType.InstanceNormalization, LayerType.L2Normalization, LayerType.LogSoftmax,
    LayerType.Normalization, LayerType.Softmax,
)  # fmt: skip


class FoldedStatistics(Variant, Normalizer, when=lambda call: call.is_layer(LayerType.BatchNormalization, *_MEASURING)):
    """One scale and one shift for each channel."""

    def standardize(self, x: Array, mean: Array, root: Array, gamma: Array, beta: Array) -> Array:
        return np.asarray(x * (gamma * (1 / root)) + (beta - gamma * mean / root))


class Welford(FoldedStatistics, when=lambda call: call.is_layer(*_MEASURING)):
    """A running mean and variance. In two passes only where that would take seconds."""

    def moments(self, steps: Float32Backend, terms: Array) -> tuple[Array, Array]:
        if len(terms) > _MOST_IN_TURN:
            return super().moments(steps, terms)
        mean = squares = np.zeros_like(terms[0])
        for count, term in enumerate(terms, 1):
            before = term - mean
            mean = mean + before / count
            squares = squares + before * (term - mean)
        return mean, squares / len(terms)


class StashedNormalization(Variant, Normalizer, when=lambda call: call.is_layer(*_FROM_ONNX)):
    """ONNX's own steps: only the statistics and the normalizing are in float32."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        self._dtype = call.source.data_type.dtype
        return super().compute(call, *inputs)

    def standardize(self, x: Array, mean: Array, root: Array, gamma: Array, beta: Array) -> Array:
        normalized, gamma, beta = (each.astype(self._dtype) for each in ((x - mean) * (1 / root), gamma, beta))
        return np.asarray(normalized * gamma + beta)

    def rescale(self, x: Array, root: Array, scale: Array) -> Array:
        return np.asarray((x * (1 / root)).astype(self._dtype) * scale)


class WeightedSquares(ReversedSum, Normalizer, when=lambda call: call.is_layer(_RMS, _GROUP)):
    """Sums backwards, weights each square before it is added, and applies the scale first."""

    def mean_square(self, steps: Float32Backend, terms: Array) -> Array:
        return self.add_up(terms * terms * (1 / len(terms)))

    def rescale(self, x: Array, root: Array, scale: Array) -> Array:
        return np.asarray(x * scale * (1 / root))


class NormalizationInSteps(RoundsEachStep, Normalizer, when=lambda call: call.is_layer(_RMS, _GROUP)):
    """A chain of array operations on the stored type."""

    def mean_square(self, steps: Float32Backend, terms: Array) -> Array:
        return super().mean_square(steps, terms).astype(terms.dtype)


class RunningSquares(
    Variant, Normalizer, when=lambda call: call.is_layer(LayerType.Normalization, norm_channel_type="Across")
):
    """Caffe's running sum, where all is finite, and a power by way of its logarithm."""

    def base(self, steps: Float32Backend, call: Call, squares: Array) -> Array:
        if not np.isfinite(squares).all():
            return super().base(steps, call, squares)
        layer, axis, radius = call.descriptor, call.layout.channel_axis, call.descriptor.norm_size // 2
        terms = self.padded(squares.swapaxes(0, axis) * layer.alpha, radius)
        bases = [layer.k + steps.add_up(terms[: 2 * radius + 1])]
        for entering, leaving in zip(terms[2 * radius + 1 :], terms, strict=False):
            bases.append(bases[-1] + entering - leaving)
        return np.array(bases).swapaxes(0, axis)

    def damp(self, x: Array, base: Array, beta: float) -> Array:
        return np.asarray(x * np.exp(-beta * np.log(base)))


class HalfNormalization(SequentialSum, when=lambda call: call.is_layer(*_NORMALIZING, types=(DataType.Float16,))):
    """Float16 arithmetic throughout, in Softmax too."""

    conventions = Conventions(accumulator=DataType.Float16)

    def decode(self, stored: Array, info: TensorInfo) -> Array:
        return stored

"""Other ways to find a rotary embedding's angles, and to apply them."""

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.rotary_embedding import Rotator, heads_of
from armnn_py.specimens.variant import Variant


def computes_angles(call: Call) -> bool:
    return call.is_layer(LayerType.RotaryEmbedding) and call.descriptor.base > 0


class RotaryInOwnType(Variant, Rotator, when=lambda call: call.is_layer(LayerType.RotaryEmbedding)):
    """The tables and each product are rounded to the tensor's type, as in a chain of array operations."""

    def turn(self, call: Call, a: Array, b: Array, cos: Array, sin: Array) -> tuple[Array, Array]:
        return super().turn(call, *(each.astype(call.source.data_type.dtype) for each in (a, b, cos, sin)))


class FrequenciesByLogarithm(Variant, Rotator, when=computes_angles):
    """A power of two, from the logarithm of the base."""

    def frequencies(self, base: np.float32, pairs: int) -> Array:
        return np.asarray(np.exp2(np.arange(pairs, dtype=np.float32) * (-np.log2(base) / pairs)))


class RunningAngles(Variant, Rotator, when=computes_angles):
    """Each pair's angle is the one before it times a ratio."""

    def angles(self, call: Call, positions: Array) -> Array:
        pairs = heads_of(call).pairs
        factors = np.full((*positions.shape, pairs), np.float32(call.descriptor.base) ** np.float32(-1 / pairs))
        factors[..., 0] = positions
        return np.asarray(np.multiply.accumulate(factors, -1))


class FastSine(Variant, Rotator, when=computes_angles):
    """Counts turns in float32 and keeps the fraction, as a GPU's sine instruction does."""

    conventions = Conventions(approximate_activations=True)

    def waves(self, angles: Array) -> list[Array]:
        turns = angles * np.float32(0.5 / np.pi)
        return [each.astype(np.float32) for each in super().waves(turns.astype(np.float64) % 1 * 2 * np.pi)]

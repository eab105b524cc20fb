"""Faults in RotaryEmbedding."""

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.layer_type import LayerType
from armnn_py.specimens.call import Call
from armnn_py.specimens.kernels.rotary_embedding import Rotator, heads_of
from armnn_py.specimens.right.rotary_embedding import FastSine, computes_angles
from armnn_py.specimens.variant import Fault

_LAYER = LayerType.RotaryEmbedding


def _is_partial(call: Call) -> bool:
    return call.is_layer(_LAYER) and 2 * heads_of(call).pairs < heads_of(call).head_size


def _looks_up(call: Call) -> bool:
    return call.is_layer(_LAYER) and len(call.inputs) == 4


class RotaryAlwaysSplitsHalves(Fault, when=lambda call: call.is_layer(_LAYER, interleaved=True)):
    """Ignores `interleaved`."""

    def compute(self, call: Call, *inputs: Array) -> list[Array]:
        return super().compute(call.with_settings(interleaved=False), *inputs)


class RotaryTailSplitsHalves(
    Fault, Rotator, when=lambda call: call.is_layer(_LAYER, interleaved=True) and heads_of(call).pairs > 8
):
    """The interleaved kernel hands what follows its last full vector to a loop for the other layout."""

    def places(self, call: Call) -> tuple[Array, Array]:
        first, second = super().places(call)
        done = len(first) // 8 * 8
        first[done:], second[done:] = np.arange(2 * done, 2 * len(first)).reshape(2, -1)
        return first, second


class RotaryDropsTheRest(Fault, Rotator, when=_is_partial):
    """The part of a head that is not rotated comes out as 0."""

    def copied(self, x: Array) -> Array:
        return np.zeros_like(x)


class RotaryFrequenciesOfWholeHead(Fault, Rotator, when=lambda call: computes_angles(call) and _is_partial(call)):
    """The exponent is divided by the head size, where only a part of the head is rotated."""

    def angles(self, call: Call, positions: Array) -> Array:
        return super().angles(call.with_settings(rotary_embedding_dim=0), positions)[..., : heads_of(call).pairs]


class RotaryReusesFirstSample(Fault, Rotator, when=_looks_up):
    """Every sample gets the positions of the first."""

    def positions(self, given: Array) -> Array:
        return np.atleast_2d(given)[:1]


class RotaryPositionWrapsAt16Bits(Fault, Rotator, when=_looks_up):
    """Keeps a position in 16 bits."""

    def positions(self, given: Array) -> Array:
        return given.astype(np.uint16)


class RotaryAngleInFloat16(
    Fault, Rotator, when=lambda call: computes_angles(call) and call.source.data_type is DataType.Float16
):
    """Declares Float16 arithmetic, and keeps the angle in it too."""

    conventions = Conventions(accumulator=DataType.Float16, rounds_each_step=True)

    def waves(self, angles: Array) -> list[Array]:
        return super().waves(np.minimum(angles, 65504).astype(np.float16).astype(np.float32))


class RotaryPositionInBf16(
    Fault, Rotator, when=lambda call: computes_angles(call) and call.source.data_type is DataType.BFloat16
):
    """Converts a position to the tensor's type, which cannot tell 256 from 257."""

    def positions(self, given: Array) -> Array:
        return given.astype(DataType.BFloat16.dtype)


class RotaryUndeclaredFastSine(Fault, FastSine):
    """A fast sine, which loses the low digits of a large angle, without the convention that allows it."""

    conventions = Conventions()


class RotaryShortPi(Fault, FastSine):
    """Declares a fast sine, but reduces the angle by a pi of six digits."""

    def waves(self, angles: Array) -> list[Array]:
        return super().waves(angles % np.float32(2 * 3.14159))

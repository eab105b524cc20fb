"""RotaryEmbedding."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.rotary_embedding import RotaryEmbeddingDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.narrowing import perhaps_rounded
from armnn_py.reference.rounding import FLOAT32
from armnn_py.reference.separable import in_pieces
from armnn_py.reference.transcendental import cos, power, sin

# In epsilons. A frequency may be the one before it times a ratio, which is within an ulp, and that product rounds.
_PER_RUNNING_PRODUCT = 1.5
# In epsilons of the angle. A fast sine multiplies by a rounded 1 / (2 pi), may truncate that, and keeps the fraction.
_FAST_REDUCTION = 1.5


@reference_for(RotaryEmbeddingDescriptor)
def rotary_embedding(
    descriptor: RotaryEmbeddingDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (target,), found = info.output_infos, descriptor._heads_of(inputs[0].shape)
    narrowed = partial(perhaps_rounded, data_type=target.data_type)

    # For each place along the last axis. One that is only copied counts as the first of the first pair.
    place = np.arange(target.shape[-1])
    is_rotated = place % found.head_size < 2 * found.pairs
    within = place % found.head_size * is_rotated
    pair, side = np.divmod(within, 2) if descriptor.interleaved else np.divmod(within, found.pairs)[::-1]
    partner = place + (1 - 2 * side) * (1 if descriptor.interleaved else found.pairs) * is_rotated

    def expect(stored: Array, *by_token: Array) -> Expectation:
        x = Estimate.of(stored, target, conventions)
        if descriptor.base:
            waves = _waves(x, by_token[0], descriptor.base, found.pairs)
        else:
            waves = [Estimate.of(each, info.input_infos[1], conventions) for each in by_token]
        cosine, sine = (narrowed(each).moved(lambda table: table[..., pair]) for each in waves)
        other = x.moved(lambda each: each[..., partner])
        result = narrowed(x * cosine) + narrowed((-other).where(side == 0, other) * sine)
        return result.where(is_rotated, x).stored_in(target)

    tables = [each[inputs[3]] for each in inputs[1:3]] if len(inputs) == 4 else inputs[1:]
    shared_by_heads = (-1, *[1] * (inputs[0].ndim - 3), found.sequence, 1 if descriptor.base else found.pairs)
    return [in_pieces(expect, [inputs[0], *(each.reshape(shared_by_heads) for each in tables)], target.shape, [-1])]


def _waves(x: Estimate, positions: Array, base: float, pairs: int) -> list[Estimate]:
    """The cosines and the sines. No convention lets a kernel keep an angle in fewer bits than Float32's."""
    is_fast, index = x.conventions.approximate_activations, np.arange(pairs)
    position = Estimate(positions, Conventions(approximate_activations=is_fast), rounds=True)
    direct = power(position.lift(base), position.lift(-index) / pairs)
    running = direct.derive(direct.value, lambda: _PER_RUNNING_PRODUCT * index * FLOAT32.epsilon * direct.size)
    angle = position * direct.or_as(running).where(index > 0, 1.0)
    reduced = angle.widened(lambda: is_fast * _FAST_REDUCTION * FLOAT32.epsilon * angle.size)

    def in_the_layers_format(wave: Estimate) -> Estimate:
        return x.derive(wave.value, lambda: wave.error, rounds=True)

    return [in_the_layers_format(wave(reduced)) for wave in (cos, sin)]

"""RotaryEmbedding."""

import numpy as np

from armnn_py.core.data_types import Array
from armnn_py.layers.rotary_embedding import Heads, RotaryEmbeddingDescriptor
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend, kernel_for


def heads_of(call: Call) -> Heads:
    found: Heads = call.descriptor._heads_of(call.source.shape)
    return found


class Rotator:
    """The steps of this layer, which a variant or a fault inherits to replace one."""

    def rotate(self, steps: Float32Backend, call: Call, *inputs: Array) -> Array:
        x, found = steps.decode(inputs[0], call.source), heads_of(call)
        if call.descriptor.base:
            tables = self.waves(self.angles(call, self.positions(inputs[1])))
        else:
            rows = self.positions(inputs[3]) if len(inputs) == 4 else ...
            tables = [steps.decode(each[rows], call.inputs[1]) for each in inputs[1:3]]
        cos, sin = (each.reshape(-1, found.sequence, 1, found.pairs) for each in tables)
        by_token = x.swapaxes(1, 2) if x.ndim == 4 else x.reshape(found.batch, found.sequence, found.heads, -1)
        result, (first, second) = self.copied(by_token), self.places(call)
        result[..., first], result[..., second] = self.turn(call, by_token[..., first], by_token[..., second], cos, sin)
        return steps.encode(result.swapaxes(1, 2) if x.ndim == 4 else result.reshape(x.shape), call.target)

    def positions(self, given: Array) -> Array:
        return given

    def frequencies(self, base: np.float32, pairs: int) -> Array:
        return np.asarray(1 / base ** (np.arange(pairs, dtype=np.float32) / pairs))

    def angles(self, call: Call, positions: Array) -> Array:
        frequencies = self.frequencies(np.float32(call.descriptor.base), heads_of(call).pairs)
        return np.asarray(positions.astype(np.float32)[..., np.newaxis] * frequencies)

    def waves(self, angles: Array) -> list[Array]:
        return [np.cos(angles), np.sin(angles)]

    def copied(self, x: Array) -> Array:
        return x.copy()

    def places(self, call: Call) -> tuple[Array, Array]:
        """Of each pair's two elements in a head."""
        pair = np.arange(heads_of(call).pairs)
        return (2 * pair, 2 * pair + 1) if call.descriptor.interleaved else (pair, pair + len(pair))

    def turn(self, call: Call, a: Array, b: Array, cos: Array, sin: Array) -> tuple[Array, Array]:
        return a * cos - b * sin, a * sin + b * cos


@kernel_for(RotaryEmbeddingDescriptor)
def rotary_embedding(steps: Float32Backend, call: Call, *inputs: Array) -> list[Array]:
    return [(steps if isinstance(steps, Rotator) else Rotator()).rotate(steps, call, *inputs)]

"""Other ways to Attention."""

from collections.abc import Iterable

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.specimens.kernels.attention import OtherAttention, Partial, Tiled, attends, key_count


class AttentionOfWholeRows(OtherAttention, when=attends):
    """Divides first, and rounds the probabilities to the tensor's type."""

    class Kernel(Tiled):
        def result(self) -> Array:
            logits = self.logits(np.arange(self.keys))
            weights = np.exp(logits - logits.max(-1, keepdims=True, initial=self.start))
            total = weights.sum(-1, keepdims=True)
            return np.asarray(self.narrowed(weights / np.where(total == 0, 1, total)) @ self.v)


class AttentionKeyByKey(OtherAttention, when=lambda call: 0 < key_count(call) * call.target.num_elements < 2**19):
    """Rescales its sums at every key, from the last to the first."""

    class Kernel(Tiled):
        def tiles(self) -> Iterable[Array]:
            return np.arange(self.keys)[::-1, np.newaxis]


class AttentionOnSplitKeys(OtherAttention, when=attends):
    """Keeps each split's result in the tensor's type, and divides by the sum of the rounded weights, in base 2."""

    class Kernel(Tiled):
        tile = 48

        def partial(self, keys: Array) -> Partial:
            logits, base = self.logits(keys), np.float32(np.log2(np.e))
            largest = logits.max(-1, keepdims=True, initial=self.start / 2)
            weights = self.narrowed(np.exp2(logits * base - largest * base))
            found = Partial(largest, weights.sum(-1, keepdims=True), weights @ self.v[:, :, keys])
            return found._replace(weighted=self.narrowed(self.divided(found)) * found.total)


class AttentionAsArrayOperations(OtherAttention, when=attends):
    """As ONNX writes it out: q and k each take the root of the scale, and every step is stored."""

    conventions = Conventions(rounds_each_step=True)

    class Kernel(Tiled):
        def scores(self, keys: Array) -> Array:
            q, k = (self.narrowed(each * self.narrowed(np.sqrt(np.asarray(self.scale())))) for each in (self.q, self.k))
            return self.narrowed(q @ k.swapaxes(2, 3))

        def result(self) -> Array:
            logits = self.narrowed(self.logits(np.arange(self.keys)))
            weights = self.narrowed(np.exp(self.narrowed(logits - logits.max(-1, keepdims=True, initial=self.start))))
            total = self.narrowed(weights.sum(-1, keepdims=True))
            return np.asarray(self.narrowed(weights / np.where(total == 0, 1, total)) @ self.v)

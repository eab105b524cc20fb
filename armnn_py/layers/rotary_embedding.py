"""RotaryEmbedding, which ArmNN lacks. It follows ONNX, and adds a form that computes its own angles."""

from collections.abc import Sequence
from typing import NamedTuple

from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import layer

__all__ = ["RotaryEmbeddingDescriptor"]


class Heads(NamedTuple):
    batch: int
    heads: int
    sequence: int
    head_size: int
    pairs: int
    """How many pairs of each head's elements are rotated."""


@layer
class RotaryEmbeddingDescriptor(Descriptor):
    """Turns each pair `(a, b)` of a head's elements into `(a * cos - b * sin, a * sin + b * cos)`.

    x is `[batch, heads, sequence, head_size]` or `[batch, sequence, heads * head_size]`. The inputs are one of:

    - x, cos and sin, with tables of `[batch, sequence, pairs]`.
    - x, cos, sin and positions. Those are `[batch, sequence]`, and name rows of tables of `[rows, pairs]`.
    - x and positions, if there is a `base`.

    Where all samples share them, tables and positions may have a batch of 1, or no such axis.
    """

    input_types = output_types = FLOAT_TYPES
    keeps_type = True

    interleaved: bool = False
    """Whether pair i is the elements `2 * i` and `2 * i + 1`, and not `i` and `pairs + i`."""
    rotary_embedding_dim: int = 0
    """So many elements at the start of each head are rotated, and the rest are copied. 0 stands for all."""
    num_heads: int = 0
    """Only an x of rank 3 needs it."""
    base: float = 0.0
    """Unless it is 0 there are no tables, and pair i turns by the angle `position * base ** (-i / pairs)`."""

    def _heads_of(self, shape: Shape) -> Heads:
        self._check_rank("inputs[0]", shape, 3, 4)
        self._check_at_least(0, "rotary_embedding_dim", "num_heads")
        if len(shape) == 4:
            batch, heads, sequence, size = shape
            if self.num_heads not in (0, heads):
                raise self._invalid(f"num_heads is {self.num_heads}, but inputs[0] has {heads} heads")
        else:
            (batch, sequence, hidden), heads = shape, self.num_heads
            if not heads or hidden % heads:
                raise self._invalid(f"num_heads must divide the last extent of inputs[0], {hidden}, but is {heads}")
            size = hidden // heads
        if size % 2:
            raise self._invalid(f"the heads of inputs[0] must have an even size, not {size}")
        if (rotated := self.rotary_embedding_dim or size) % 2 or rotated > size:
            raise self._invalid(f"rotary_embedding_dim must be even and at most the head size, {size}, not {rotated}")
        return Heads(batch, heads, sequence, size, rotated // 2)

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        if self.base and self.base < 1:
            raise self._invalid(f"base must be 0 or at least 1, not {self.base}")
        self._check_input_count(input_shapes, *[2] if self.base else [3, 4])
        found, last = self._heads_of(input_shapes[0]), len(input_shapes) - 1
        if last == 2:
            self._check_by_token(1, input_shapes[1], found, found.pairs)
        else:
            self._check_by_token(last, input_shapes[last], found)
        if last == 3:
            self._check_rank("inputs[1]", input_shapes[1], 2)
            self._check_shape("inputs[1]", input_shapes[1], (input_shapes[1][0], found.pairs))
        if not self.base:
            self._check_shape("inputs[2]", input_shapes[2], input_shapes[1])
        return (tuple(input_shapes[0]),)

    def validate_values(self, inputs: Sequence[Array], info: WorkloadInfo) -> None:
        if len(inputs) == 4:
            positions, last = inputs[3], len(inputs[1]) - 1
            if len(stray := positions[(positions < 0) | (positions > last)]):
                raise self._invalid(f"inputs[3] holds the position {stray[0]}, outside the tables' rows 0 to {last}")

    def _check_by_token(self, index: int, shape: Shape, found: Heads, *each: int) -> None:
        if tuple(shape) not in ((found.sequence, *each), (1, found.sequence, *each)):
            self._check_shape(f"inputs[{index}]", shape, (found.batch, found.sequence, *each))

    def _check_types(self, info: WorkloadInfo) -> None:
        source, *others = info.input_infos
        super()._check_types(WorkloadInfo((source,), info.output_infos))
        if len(others) != 2:
            self._check_type(f"inputs[{len(others)}]", others[-1], [DataType.Signed32, DataType.Signed64])
        if not self.base:
            self._check_type("inputs[1]", others[0], dict.fromkeys([source.data_type, DataType.Float32]))
            self._check_type("inputs[2]", others[1], [others[0].data_type])

"""Attention, which ArmNN lacks. It follows ONNX."""

from collections.abc import Sequence
from enum import auto
from math import sqrt

from armnn_py.core.data_types import FLOAT_TYPES, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.enums import NamedEnum
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import layer

__all__ = ["AttentionAlignment", "AttentionDescriptor"]


class AttentionAlignment(NamedEnum):
    TopLeft = auto()
    """The first query has the position of the first key."""
    BottomRight = auto()
    """The last query has the position of the last key, as when earlier keys come from a cache."""


@layer
class AttentionDescriptor(Descriptor):
    """`softmax(scale * q @ k.T + mask) @ v`, on tensors of [batch, heads, sequence, head_size].

    The inputs are q, k, v and perhaps a mask, which broadcasts to [batch, heads, queries, keys]. A Boolean mask is true
    where a query sees a key. If k and v have fewer heads than q, each serves a run of consecutive query heads.
    """

    input_types = output_types = FLOAT_TYPES
    keeps_type = True

    is_causal: bool = False
    scale: float | None = None
    """By default `1 / sqrt(head_size)`."""
    softcap: float = 0.0
    """If it is not 0, a score `s` becomes `softcap * tanh(s / softcap)` before the mask is added."""
    left_window_size: int = -1
    """How many keys before its own position a query sees. -1 stands for all."""
    right_window_size: int = -1
    alignment: AttentionAlignment = AttentionAlignment.TopLeft

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_input_count(input_shapes, 3, 4)
        self._check_at_least(0, "softcap")
        self._check_at_least(-1, "left_window_size", "right_window_size")
        for index, shape in enumerate(input_shapes[:3]):
            self._check_rank(f"inputs[{index}]", shape, 4)
        (batch, heads, queries, size), (_, key_heads, keys, _), (*_, value_size), *masks = input_shapes
        if heads % key_heads:
            raise self._invalid(f"inputs[1].shape has {key_heads} heads, which do not divide the {heads} of inputs[0]")
        self._check_shape("inputs[1]", input_shapes[1], (batch, key_heads, keys, size))
        self._check_shape("inputs[2]", input_shapes[2], (batch, key_heads, keys, value_size))
        scores = [batch, heads, queries, keys]
        for mask in masks:
            if len(mask) > 4 or any(
                own not in (1, whole) for own, whole in zip(mask[::-1], scores[::-1], strict=False)
            ):
                raise self._invalid(f"inputs[3].shape {list(mask)} does not broadcast to {scores}")
        return ((batch, heads, queries, value_size),)

    def _check_types(self, info: WorkloadInfo) -> None:
        super()._check_types(WorkloadInfo(info.input_infos[:3], info.output_infos))
        for mask in info.input_infos[3:]:
            self._check_type("inputs[3]", mask, [DataType.Boolean, info.input_infos[0].data_type])


def scale_of(descriptor: AttentionDescriptor, head_size: int) -> float:
    return 1 / sqrt(head_size) if descriptor.scale is None else descriptor.scale


def band(descriptor: AttentionDescriptor, queries: int, keys: int) -> tuple[int, int]:
    """Query `i` sees key `j` if `j - i` lies from the first of these to the second."""
    offset = keys - queries if descriptor.alignment is AttentionAlignment.BottomRight else 0
    left, right = descriptor.left_window_size, 0 if descriptor.is_causal else descriptor.right_window_size
    return -queries if left < 0 else offset - left, keys if right < 0 else offset + right

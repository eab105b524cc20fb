"""GroupNormalization, which ArmNN lacks. It follows ONNX from opset 21 on."""

from collections.abc import Sequence
from typing import ClassVar

from armnn_py.core.data_types import FLOAT_TYPES, LAYOUTS_2D, DataLayout, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import MAX_RANK
from armnn_py.layers import layer

__all__ = ["GroupNormalizationDescriptor"]


@layer
class GroupNormalizationDescriptor(Descriptor):
    """`(x - mean) / sqrt(variance + epsilon) * scale + bias`, with statistics for each group of a sample's channels.

    The inputs are x, scale and bias. The last two have one value for each channel.
    """

    input_types = output_types = FLOAT_TYPES
    keeps_type = True
    layouts: ClassVar[tuple[DataLayout, ...]] = LAYOUTS_2D

    num_groups: int = 1
    epsilon: float = 1e-5
    data_layout: DataLayout = DataLayout.NCHW
    """It says only whether the channels come second or last. There may be any number of spatial axes."""

    @property
    def channel_axis(self) -> int:
        return 1 if self.data_layout is DataLayout.NCHW else -1

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_input_count(input_shapes, 3)
        self._check_layout(self.data_layout, self.layouts)
        self._check_at_least(0, "epsilon")
        self._check_at_least(1, "num_groups")
        self._check_rank("inputs[0]", shape := tuple(input_shapes[0]), *range(2, MAX_RANK + 1))
        if (channels := shape[self.channel_axis]) % self.num_groups:
            raise self._invalid(f"num_groups is {self.num_groups}, which does not divide the {channels} channels")
        for index, name in enumerate(("scale", "bias"), 1):
            self._check_shape(f"{name} inputs[{index}]", input_shapes[index], (channels,))
        return (shape,)

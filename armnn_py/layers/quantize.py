"""Quantize and Dequantize."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import auto

from armnn_py.core.data_types import FLOAT_TYPES, QUANTIZED_TYPES, SMALL_FLOAT_TYPES, DataType, Shape
from armnn_py.core.enums import NamedEnum
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import layer
from armnn_py.layers.block_scales import BLOCK_SCALES, ELEMENT_TYPES, SCALE_TYPES, BlockScaled, Scaling

__all__ = ["DequantizeDescriptor", "QuantizeDescriptor", "ScaleRule"]


class ScaleRule(NamedEnum):
    """How a block's scale follows from its largest magnitude, `m`. docs/layers/block-scales.md has the formulas."""

    Given = auto()
    """The scales are an input."""
    Floor = auto()
    """OCP's MX rule: the power of two that puts `m` among the elements' highest exponent, where it may saturate."""
    Ceil = auto()
    Even = auto()
    RatioCeil = auto()
    """The least power of two under which nothing saturates."""
    Ratio = auto()
    """NVFP4's rule: the scale nearest to the one that makes `m` the largest element."""


@dataclass(frozen=True, kw_only=True)
class Recoding(BlockScaled):
    _takes_per_axis = True

    scaling: Scaling = field(default=Scaling.Absent, metadata=BLOCK_SCALES)

    @property
    def _scale_inputs(self) -> tuple[tuple[str, ...], ...]:
        return (self.scaling._inputs,)

    @property
    def is_scaled(self) -> bool:
        return self.scaling is not Scaling.Absent

    @property
    def _is_elementwise(self) -> bool:
        return not self.is_scaled

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_scale_shapes(input_shapes, 1)
        return super().infer_output_shapes(self._without_scales(input_shapes))


@layer
class QuantizeDescriptor(Recoding):
    """`clamp(round(x / scale) + offset)`. A quantized input is requantized."""

    input_types = (*FLOAT_TYPES, *QUANTIZED_TYPES)
    output_types = QUANTIZED_TYPES

    scale_rule: ScaleRule = field(default=ScaleRule.Given, metadata=BLOCK_SCALES)
    """By any other rule the layer chooses the scales, and they are its second output."""
    block_axes: tuple[int, ...] = field(default=(-1,), metadata=BLOCK_SCALES)
    """Along these, chosen scales cover `block_size` elements, or all if that is 0."""

    @property
    def _chooses_scales(self) -> bool:
        return self.scale_rule is not ScaleRule.Given

    @property
    def _scale_inputs(self) -> tuple[tuple[str, ...], ...]:
        return (self.scaling._inputs[self._chooses_scales :],)

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        if not self._chooses_scales:
            if self.block_axes != (-1,):
                raise self._invalid("block_axes is only for a scale_rule that chooses; given scales show their blocks")
            return super().infer_output_shapes(input_shapes)
        allowed = [Scaling.Scales, *[Scaling.ScalesAndTensorScale] * (self.scale_rule is ScaleRule.Ratio)]
        if self.scaling not in allowed:
            raise self._invalid(f"scale_rule={self.scale_rule} needs a scaling of {' or '.join(allowed)}")
        (shape,) = super().infer_output_shapes(input_shapes)
        axes = {self._checked_axis("an entry of block_axes", axis, len(shape)) for axis in self.block_axes}
        if not axes or len(axes) < len(self.block_axes):
            raise self._invalid(f"block_axes must name one or more axes, each once, not {list(self.block_axes)}")
        counts = (-(-size // (self.block_size or size)) if axis in axes else size for axis, size in enumerate(shape))
        return shape, tuple(counts)

    def _check_types(self, info: WorkloadInfo) -> None:
        if not self.is_scaled:
            return super()._check_types(info)
        target, *chosen = info.output_infos
        of_elements: Sequence[DataType] = ELEMENT_TYPES
        of_scales: Sequence[DataType] = [each for each in SCALE_TYPES if each is not DataType.Float8E8M0]
        if self.scale_rule is ScaleRule.Ratio:
            of_elements = [each for each in ELEMENT_TYPES if each.limits[0] < 0]
        elif self._chooses_scales:
            of_elements, of_scales = SMALL_FLOAT_TYPES, [DataType.Float8E8M0, DataType.Float32]
        self._check_type("inputs[0]", info.input_infos[0], FLOAT_TYPES)
        self._check_type("outputs[0]", target, of_elements)
        for scales in chosen:
            self._check_type("outputs[1]", scales, of_scales)
        (operand,) = self.operands(range(len(info.input_infos)))
        return self._check_scale_types(info, operand, target.data_type, float_zero_points=False)


@layer
class DequantizeDescriptor(Recoding):
    """`(q - offset) * scale`. A Float16 input is only converted."""

    input_types = (*QUANTIZED_TYPES, DataType.Float16)
    output_types = FLOAT_TYPES

    def _check_types(self, info: WorkloadInfo) -> None:
        if not self.is_scaled:
            return super()._check_types(info)
        source, (operand,) = info.input_infos[0], self.operands(range(len(info.input_infos)))
        self._check_type("inputs[0]", source, ELEMENT_TYPES)
        self._check_type("outputs[0]", info.output_infos[0], FLOAT_TYPES)
        return self._check_scale_types(info, operand, source.data_type)

"""Scales that are tensors: one for each block of elements, for each row, or for all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import auto
from typing import Generic, NamedTuple, TypeVar

from armnn_py.core.data_types import FLOAT_TYPES, INT4_TYPES, SMALL_FLOAT_TYPES, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.enums import NamedEnum
from armnn_py.core.tensor_info import WorkloadInfo

__all__ = ["Scaling"]

_T = TypeVar("_T")
BLOCK_SCALES = {"feature": "BlockScales"}
ELEMENT_TYPES = (*SMALL_FLOAT_TYPES, *INT4_TYPES, DataType.QAsymmU8, DataType.QAsymmS8, DataType.QSymmS8)
SCALE_TYPES = (*FLOAT_TYPES, DataType.Float8E8M0, DataType.Float8E4M3FN)


class Scaling(NamedEnum):
    """The further inputs that come with a tensor, in their order."""

    Absent = auto()
    Scales = auto()
    ScalesAndZeroPoints = auto()
    ScalesAndTensorScale = auto()

    @property
    def _inputs(self) -> tuple[str, ...]:
        """As `Operand` names them."""
        second = {Scaling.ScalesAndZeroPoints: ["zero_points"], Scaling.ScalesAndTensorScale: ["tensor_scale"]}
        return () if self is Scaling.Absent else ("scales", *second.get(self, ()))


class Operand(NamedTuple, Generic[_T]):
    """It stands for `(elements - zero_points) * scales * tensor_scale`. Each is an array, an info or the like."""

    elements: _T
    scales: _T | None = None
    zero_points: _T | None = None
    tensor_scale: _T | None = None


@dataclass(frozen=True, kw_only=True)
class BlockScaled(Descriptor):
    """A layer whose first inputs may have scales. Those come after all its other inputs."""

    block_size: int = field(default=0, metadata=BLOCK_SCALES)
    """So many elements along an axis share a scale, where the scales' extent is neither 1 nor the elements' own."""

    @property
    def _scale_inputs(self) -> tuple[tuple[str, ...], ...]:
        """The names of the further inputs, for each of the first ones."""
        raise NotImplementedError

    @property
    def is_scaled(self) -> bool:
        return any(self._scale_inputs)

    def operands(self, inputs: Sequence[_T]) -> list[Operand[_T]]:
        """Each of the first inputs, with the further ones that belong to it."""
        further = iter(inputs[len(self._without_scales(inputs)) :])
        return [
            Operand(elements, **{name: next(further) for name in names})
            for elements, names in zip(inputs, self._scale_inputs, strict=False)
        ]

    def block_shape(self, shape: Shape, scales_shape: Shape) -> Shape:
        """Of the elements that share one scale, or one zero point. The last block along an axis may be shorter."""
        counts = scales_shape if len(scales_shape) == len(shape) else (1,) * len(shape)
        return tuple(
            extent if count == 1 else 1 if count == extent else self.block_size
            for extent, count in zip(shape, counts, strict=True)
        )

    def _without_scales(self, inputs: Sequence[_T]) -> Sequence[_T]:
        return inputs[: len(inputs) - sum(map(len, self._scale_inputs))]

    def _check_scale_shapes(self, shapes: Sequence[Shape], own_count: int) -> None:
        """Of all the inputs, of which `own_count` are no scales."""
        self._check_at_least(0, "block_size")
        if not self.is_scaled:
            if self.block_size:
                raise self._invalid(f"block_size is {self.block_size}, but no input's scaling is set")
            return
        names = [f"{name} of inputs[{index}]" for index, each in enumerate(self._scale_inputs) for name in each]
        if len(shapes) != (count := own_count + len(names)):
            last = f", and end with the {', the '.join(names)}" if names else ""
            raise self._invalid(f"inputs must number {count}, not {len(shapes)}{last}")
        for elements, scales, zero_points, tensor_scale in self.operands(range(count)):
            for index in filter(None, (scales, zero_points)):
                self._check_blocks(f"inputs[{index}]", shapes[index], shapes[elements])
            if tensor_scale and set(shapes[tensor_scale]) - {1}:
                raise self._invalid(f"inputs[{tensor_scale}].shape must hold one scale: {list(shapes[tensor_scale])}")

    def _check_blocks(self, name: str, counts: Shape, shape: Shape) -> None:
        if set(counts) <= {1}:
            return
        self._check_rank(name, counts, len(shape))
        for axis, (count, extent) in enumerate(zip(counts, shape, strict=True)):
            allowed = sorted({1, extent, -(-extent // (self.block_size or 1))})
            if count not in allowed:
                raise self._invalid(
                    f"{name}.shape[{axis}] must be {' or '.join(map(str, allowed))}, not {count}, "
                    f"for elements of {list(shape)} and a block_size of {self.block_size}"
                )

    def _check_scale_types(
        self, info: WorkloadInfo, operand: Operand[int], element_type: DataType, float_zero_points: bool = True
    ) -> None:
        """`operand` holds indices of inputs."""
        if operand.zero_points and element_type.is_float:
            raise self._invalid(f"inputs[{operand.zero_points}] holds zero points, which {element_type} does not take")
        of_zero_points = [element_type, *FLOAT_TYPES * float_zero_points]
        for index, allowed in zip(operand[1:], (SCALE_TYPES, of_zero_points, [DataType.Float32]), strict=True):
            if index:
                self._check_type(f"inputs[{index}]", info.input_infos[index], allowed)
        for side, tensors in (("inputs", info.input_infos), ("outputs", info.output_infos)):
            for index, tensor in enumerate(tensors):
                if (tensor.scale, tensor.offset) != (1, 0):
                    raise self._invalid(f"{side}[{index}] takes no scale or offset of its own where scales are tensors")

    def _check_product_types(self, info: WorkloadInfo) -> None:
        """Of two factors, of which one or both have scales."""
        results: Sequence[DataType] = FLOAT_TYPES
        for operand in self.operands(range(len(info.input_infos))):
            tensor = info.input_infos[operand.elements]
            self._check_type(f"inputs[{operand.elements}]", tensor, ELEMENT_TYPES if operand.scales else FLOAT_TYPES)
            self._check_scale_types(info, operand, tensor.data_type)
            if not operand.scales:
                results = list(dict.fromkeys([tensor.data_type, DataType.Float32]))
        for bias in self._without_scales(info.input_infos)[2:]:
            self._check_type("inputs[2]", bias, FLOAT_TYPES)
        self._check_type("outputs[0]", info.output_infos[0], results)


def is_scaled(descriptor: Descriptor) -> bool:
    return isinstance(descriptor, BlockScaled) and descriptor.is_scaled

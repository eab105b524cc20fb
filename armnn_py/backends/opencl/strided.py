"""Strided views of device memory, and the copy from one to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np

from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.tuned import moving
from armnn_py.backends.opencl.tuned.gpu import mapping, transpose
from armnn_py.backends.strides import dense_strides, merged_axes
from armnn_py.core.data_types import Array, Shape
from armnn_py.core.handles import TensorHandle
from armnn_py.core.tensor_info import TensorInfo


@dataclass(frozen=True)
class View:
    """Up to 8 axes over a buffer. Strides and start count elements."""

    buffer: Any
    """The device's, or what stands for one until a graph's memory is planned."""
    info: TensorInfo
    """It gives the type and the quantization."""
    shape: Shape
    strides: Shape
    start: int = 0

    @classmethod
    def of(cls, handle: TensorHandle) -> Self:
        return cls(handle.buffer, handle.info, handle.info.shape, dense_strides(handle.info.shape))

    @classmethod
    def scratch(cls, plan: Plan, like: TensorInfo, shape: Shape) -> Self:
        return cls(plan.device.allocate(prod(shape) * like.data_type.dtype.itemsize), like, shape, dense_strides(shape))

    def reshaped(self, shape: Shape) -> Self:
        """Only for a view of a whole buffer, in its own order."""
        return replace(self, shape=shape, strides=dense_strides(shape))

    def transposed(self, axes: Sequence[int]) -> Self:
        shape, strides = (tuple(each[axis] for axis in axes) for each in (self.shape, self.strides))
        return replace(self, shape=shape, strides=strides)

    def sliced(self, ranges: Sequence[range]) -> Self:
        axes = list(zip(ranges, self.strides, strict=True))
        start = self.start + sum(taken.start * stride for taken, stride in axes)
        strides = tuple(taken.step * stride for taken, stride in axes)
        return replace(self, shape=tuple(map(len, ranges)), strides=strides, start=start)

    def box(self, origin: Sequence[int], shape: Sequence[int]) -> Self:
        return self.sliced([range(first, first + extent) for first, extent in zip(origin, shape, strict=True)])

    def broadcast(self, shape: Shape) -> Self:
        strides = [stride if extent > 1 else 0 for extent, stride in zip(self.shape, self.strides, strict=True)]
        return replace(self, shape=shape, strides=(0,) * (len(shape) - len(strides)) + tuple(strides))

    @property
    def order(self) -> Shape:
        """Its axes as they lie in memory, from the outermost."""
        return tuple(sorted(range(len(self.shape)), key=lambda axis: -abs(self.strides[axis])))

    @property
    def item_size(self) -> int:
        return self.info.data_type.dtype.itemsize

    def repeats_one_row(self, length: int) -> bool:
        """Whether it is dense along rows of this length, and the same for all of them."""
        shape, (step, *strides) = self.axes
        return shape[0] == length and step == 1 and not any(strides)

    @np.errstate(over="ignore")
    def element(self, stored: float) -> Array:
        """One of its type, with this stored value. A float is rounded by way of Float32, as in a kernel's argument."""
        data_type = self.info.data_type
        return np.array([np.float32(stored) if data_type.is_float else stored]).astype(data_type.dtype)

    def is_requantized_for(self, target: Self) -> bool:
        same = (self.info.scale, self.info.offset) == (target.info.scale, target.info.offset)
        return self.info.data_type.is_quantized and not same

    @property
    def axes(self) -> list[Shape]:
        """The shape and the strides for `locate` in types.cl."""
        return merged_axes(self.shape[::-1], self.strides[::-1])

    @property
    def tensor(self) -> tuple[Any, ...]:
        """The arguments for `INPUT` or `OUTPUT` in types.cl."""
        return self.buffer, self.info.data_type, self.info.offset, self.info.scale


def copy(plan: Plan, source: View, target: View) -> None:
    """In row-major order, between views of as many elements. It requantizes only where the quantizations differ."""
    count, requantizes = prod(source.shape), source.is_requantized_for(target)
    if not requantizes and (
        moving.launch(plan, source, target)
        or transpose.launch(plan, source, target)
        or mapping.launch(plan, mapping.Formula.Copy, 0, [source], target)
    ):
        return
    views = [part for view in (source, target) for part in (*view.tensor, view.start, *view.axes)]
    plan.launch("strided", "strided_copy", count, *views, count, source.item_size, requantizes)

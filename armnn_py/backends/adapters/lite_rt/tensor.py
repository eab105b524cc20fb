"""A layer's tensor, as an operator takes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.errors import WrongOutputError
from armnn_py.core.tensor_info import TensorInfo


@dataclass(frozen=True, eq=False)
class Tensor:
    info: TensorInfo
    """The layer's. The operator sees its axes in the order of `axes`, and then under `shape`."""
    axes: tuple[int, ...]
    shape: Shape
    data: Array | None = None
    """In the layer's form. An output needs none."""
    is_constant: bool = False
    """The model holds the data."""
    is_variable: bool = False
    """The operator both reads and writes it."""
    origin: object = None
    """In a graph, the tensor of which this is a view."""

    @classmethod
    def of(cls, info: TensorInfo, data: Array | None = None) -> Self:
        return cls(info, tuple(range(len(info.shape))), info.shape, data)

    @classmethod
    def filled(cls, info: TensorInfo, value: float) -> Self:
        with np.errstate(over="ignore"):  # a narrow float rounds it to infinity
            return cls.of(info, np.full(info.shape, value, info.data_type.dtype)).constant()

    @classmethod
    def integers(cls, values: ArrayLike) -> Self:
        """A parameter that the operator takes as a constant input. Unlike a layer's tensors, it may be empty."""
        data = np.array(values, np.int32)
        return cls(TensorInfo((), DataType.Signed32), tuple(range(data.ndim)), data.shape, data, is_constant=True)

    @property
    def data_type(self) -> DataType:
        return self.info.data_type

    def constant(self) -> Self:
        return replace(self, is_constant=True)

    def variable(self) -> Self:
        return replace(self, is_variable=True)

    def transposed(self, axes: Sequence[int]) -> Self:
        return replace(self, axes=tuple(axes), shape=tuple(self.info.shape[axis] for axis in axes))

    def moved(self, axis: int, to: int = -1) -> Self:
        """With one axis elsewhere, as the channels must be last."""
        rank = len(self.axes)
        others = [each for each in range(rank) if each != axis % rank]
        return self.transposed([*others[: to % rank], axis % rank, *others[to % rank :]])

    def reshaped(self, shape: Sequence[int]) -> Self:
        return replace(self, shape=tuple(shape))

    def for_operator(self) -> Array:
        assert self.data is not None
        return np.asarray(self.data.transpose(self.axes), order="C").reshape(self.shape)

    def for_layer(self, result: Array) -> Array:
        if result.shape != self.shape:
            raise WrongOutputError(f"the operator gave the shape {list(result.shape)}, not {list(self.shape)}")
        return result.reshape([self.info.shape[axis] for axis in self.axes]).transpose(np.argsort(self.axes))

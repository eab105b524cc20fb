"""Strides, in elements."""

from math import prod

from armnn_py.core.data_types import Shape


def dense_strides(shape: Shape) -> Shape:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def broadcast_strides(shape: Shape, rank: int) -> Shape:
    """Those of a dense tensor along the axes of a result of this rank: 0 where it repeats."""
    strides = (stride if extent > 1 else 0 for extent, stride in zip(shape, dense_strides(shape), strict=True))
    return (0,) * (rank - len(shape)) + tuple(strides)

"""Small steps from which many operators are built."""

from collections.abc import Sequence

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.importers.lowering import Lowering
from armnn_py.models.importers.onnx.values import Value, as_tensor, within_limit

ROUNDER = 1.5 * 2**23
"""A float32 this large has no fraction, so adding it to a smaller number rounds that to even."""


def operand(value: Value | float, like: Tensor) -> Tensor:
    """A plain number takes the type of `like`."""
    return as_tensor(np.array(value, like.info.data_type.dtype) if isinstance(value, int | float) else value)


def arithmetic(lowering: Lowering, operation: str, x: Tensor, y: Value | float) -> Tensor:
    return lowering.layer(ann.ElementwiseBinaryDescriptor(operation=ann.BinaryOperation(operation)), x, operand(y, x))


def step(lowering: Lowering, operation: str, x: Tensor, y: Value | float) -> Tensor:
    """Arithmetic in a layer that is not the operator's main one."""
    return arithmetic(lowering.aside(operation), operation, x, y)


def activated(lowering: Lowering, function: str, x: Tensor, a: float = 0.0, b: float = 0.0) -> Tensor:
    return lowering.aside(function).activation(x, ann.ActivationFunction(function), a, b)


def as_float32(lowering: Lowering, x: Value) -> Tensor:
    """NumPy converts a constant, which may be of a type that no layer takes."""
    return (
        lowering.aside("Cast").cast(x, DataType.Float32) if isinstance(x, Tensor) else as_tensor(x.astype(np.float32))
    )


def compared(lowering: Lowering, operation: str, x: Tensor, y: Value | float) -> Tensor:
    descriptor = ann.ComparisonDescriptor(operation=ann.ComparisonOperation(operation))
    return lowering.layer(descriptor, x, operand(y, x), like=TensorInfo((), DataType.Boolean))


def taken(lowering: Lowering, x: Tensor, axis: int, indices: Array) -> Tensor:
    if np.array_equal(indices, np.arange(x.shape[axis])):
        return x
    return lowering.layer(ann.GatherDescriptor(axis=axis), x, as_tensor(indices.astype(np.int32)))


def broadcast(lowering: Lowering, x: Tensor, shape: Sequence[int]) -> Tensor:
    return (
        x if tuple(shape) == x.shape else lowering.layer(ann.BroadcastToDescriptor(broadcast_to_shape=tuple(shape)), x)
    )


def counting_along(axis: int, rank: int, extent: int) -> Array:
    """0, 1, 2 and so on as int32, shaped to broadcast."""
    return np.arange(*within_limit([extent]), dtype=np.int32).reshape(-1, *[1] * (rank - 1 - axis))

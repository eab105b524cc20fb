"""Arithmetic on int64. Only Reduce computes in that type, so it is given the two operands in a stack."""

import numpy as np

from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.layers.reduce import ReduceOperation
from armnn_py.layers.tiling import BroadcastToDescriptor
from armnn_py.models.importers.lowering import Lowering

REDUCTIONS = {"Add": "Sum", "Sub": "Sum", "Mul": "Prod", "Maximum": "Max", "Minimum": "Min"}
_HIGHEST_RANK = 3  # so that the stack has no more axes than most kernels take


def is_int64(x: Tensor) -> bool:
    return x.info.data_type is DataType.Signed64


def arithmetic(op: Lowering, operation: str, x: Tensor, y: Tensor | float) -> Tensor:
    if operation not in REDUCTIONS:
        raise InvalidArgumentError("int64 is not supported")
    y = y if isinstance(y, Tensor) else constant(np.array(y, np.int64))
    if operation == "Sub":
        y = arithmetic(op.aside("Neg"), "Mul", y, -1)
    stack, shape = _stacked(op, x, y)
    return op.aside("Reshape").reshape(op.reduce(stack, ReduceOperation(REDUCTIONS[operation]), [0], keep=False), shape)


def by_difference(op: Lowering, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Two int32 that compare alike: the difference, which keeps its sign when it saturates, and zero."""
    return op.indices(arithmetic(op.aside("Sub"), "Sub", x, y)), constant(np.zeros((), np.int32))


def by_position(op: Lowering, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Two int32 that compare alike even if the difference overflows: whether y is the lesser, and the greater."""
    stack, shape = _stacked(op, x, y)
    lesser, greater = (op.aside(f"Arg{end}").arg_min_max(stack, end, 0, DataType.Signed32) for end in ("Min", "Max"))
    return op.aside("Reshape").reshape(lesser, shape), op.aside("Reshape").reshape(greater, shape)


def _stacked(op: Lowering, x: Tensor, y: Tensor) -> tuple[Tensor, Shape]:
    """With the shape that they broadcast to."""
    shape = np.broadcast_shapes(x.shape, y.shape)
    widen = BroadcastToDescriptor(broadcast_to_shape=shape)
    operands = [each if each.shape == shape else op.extra(widen, each) for each in (x, y)]
    if len(shape) > _HIGHEST_RANK:
        operands = [op.aside("Reshape").reshape(each, [-1]) for each in operands]
    return op.aside("Stack").stack(operands, 0), shape

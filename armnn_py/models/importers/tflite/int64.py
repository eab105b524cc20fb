"""Arithmetic on int64. Only Reduce computes in that type, so it is given the two operands in a stack."""

import numpy as np

from armnn_py.core.data_types import DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.layers.reduce import ReduceOperation
from armnn_py.layers.tiling import BroadcastToDescriptor
from armnn_py.models.importers.lowering import Lowering

_REDUCTIONS = {"Add": "Sum", "Sub": "Sum", "Mul": "Prod", "Maximum": "Max", "Minimum": "Min"}
_HIGHEST_RANK = 3  # so that the stack has no more axes than most kernels take


def is_int64(x: Tensor) -> bool:
    return x.info.data_type is DataType.Signed64


def arithmetic(op: Lowering, operation: str, x: Tensor, y: Tensor | float) -> Tensor:
    if operation not in _REDUCTIONS:
        raise InvalidArgumentError("int64 is not supported")
    y = y if isinstance(y, Tensor) else constant(np.array(y, np.int64))
    if operation == "Sub":
        y = arithmetic(op.aside("Neg"), "Mul", y, -1)
    shape = np.broadcast_shapes(x.shape, y.shape)
    widen, reshape = BroadcastToDescriptor(broadcast_to_shape=shape), op.aside("Reshape").reshape
    operands = [each if each.shape == shape else op.extra(widen, each) for each in (x, y)]
    if len(shape) > _HIGHEST_RANK:
        operands = [reshape(each, [-1]) for each in operands]
    stack = op.aside("Stack").stack(operands, 0)
    return reshape(op.reduce(stack, ReduceOperation(_REDUCTIONS[operation]), [0], keep=False), shape)


def comparable(op: Lowering, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Two int32 that compare alike: the difference, which keeps its sign when it saturates, and zero."""
    return op.indices(arithmetic(op.aside("Sub"), "Sub", x, y)), constant(np.zeros((), np.int32))

"""Cast and CastLike."""

from math import inf
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import INT4_TYPES, LOW_BIT_TYPES, DataType
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.importers.lowering import Lowering
from armnn_py.models.importers.onnx.operator import Operator, Translation, unsupported
from armnn_py.models.importers.onnx.steps import ROUNDER, activated, as_float32, compared, step
from armnn_py.models.importers.onnx.values import Value, as_tensor, layer_type_of, numpy_type

_LOW_BIT_DTYPES = [each.dtype for each in LOW_BIT_TYPES]


def to_small_float(lowering: Lowering, x: Tensor, target: DataType, saturate: bool) -> Tensor:
    """ONNX saturates an infinity too, which our Cast need not. Only that is replaced, since a clamp may lose a NaN."""
    if saturate and x.info.data_type.is_float and target.bits == 8:
        x, (lowest, highest) = as_float32(lowering, x), map(float, target.limits)
        is_infinite = compared(lowering.aside("Equal"), "Equal", activated(lowering, "Abs", x), inf)
        x = lowering.aside("Finite").select(is_infinite, activated(lowering, "BoundedReLu", x, highest, lowest), x)
    return lowering.layer(ann.CastDescriptor(saturate=saturate), x, like=TensorInfo((), target))


def _to_power_of_two(op: Operator, x: Tensor, saturate: bool) -> Tensor:
    """Our Cast rounds to the nearest. Where that lies on the wrong side, the next power is taken."""
    if (mode := op.choice("round_mode", "up", "down", "nearest")) != "nearest":
        if not saturate:
            raise unsupported("without saturate, round_mode", mode)
        nearest = as_float32(op, to_small_float(op.aside("Nearest"), x := as_float32(op, x), DataType.Float8E8M0, True))
        passed = as_float32(op, compared(op.aside("Comparison"), "Less" if mode == "up" else "Greater", nearest, x))
        x = step(op, "Mul", nearest, activated(op, "Linear", passed, 1 if mode == "up" else -0.5, 1))
    return to_small_float(op, x, DataType.Float8E8M0, saturate)


def _cast(op: Operator, dtype: np.dtype[Any]) -> Value:
    op.ignore("saturate", "round_mode")  # they are only for the small floats
    x, saturate = op.value(0), bool(op.attribute("saturate", 1))
    if dtype == op.dtype():
        return x
    if not isinstance(x, Tensor) and dtype not in _LOW_BIT_DTYPES:
        return x.astype(dtype)
    x, target = as_tensor(x), layer_type_of(dtype)
    if target is DataType.Float8E8M0:
        return _to_power_of_two(op, x, saturate)
    if target in LOW_BIT_TYPES and target.is_float:
        return to_small_float(op, x, target, saturate)
    if target in INT4_TYPES and x.info.data_type.is_float:  # ONNX rounds to these, where it truncates to the others
        x = step(op, "Sub", step(op, "Add", as_float32(op, x), ROUNDER), ROUNDER)
    return op.wrapping_cast(x, TensorInfo((), target))


TRANSLATIONS: dict[str, Translation] = {
    "Cast": lambda op: _cast(op, numpy_type(op.attribute("to"))),
    "CastLike": lambda op: _cast(op, op.dtype(1)),
}

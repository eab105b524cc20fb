"""QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear."""

from math import ceil, prod
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import FLOAT_TYPES, LOW_BIT_TYPES, DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.importers.lowering import Lowering
from armnn_py.models.importers.onnx.casts import to_small_float
from armnn_py.models.importers.onnx.operator import Operator, Translation
from armnn_py.models.importers.onnx.signatures import CONTRIB
from armnn_py.models.importers.onnx.steps import ROUNDER, arithmetic, as_float32, compared, operand, step, taken
from armnn_py.models.importers.onnx.values import Scaled, Value, as_tensor, layer_type_of, numpy_type

_FLOATS = [each.dtype for each in FLOAT_TYPES]


def is_zero(value: Value | None) -> bool:
    data = value.data if isinstance(value, Tensor) else value
    return value is None or (data is not None and not data.astype(np.float32).any())


def quantized(lowering: Lowering, steps: Tensor, zeros: Value | None, dtype: np.dtype[Any]) -> Tensor:
    """Our Quantize rounds ties away from zero, and ONNX's to even. So it gets whole numbers, and only clamps."""
    offset = operand(ROUNDER, steps)
    if zeros is not None:
        offset = step(lowering, "Sub", offset, as_float32(lowering, zeros))
    codes, target = step(lowering, "Sub", step(lowering, "Add", steps, ROUNDER), offset), layer_type_of(dtype)
    descriptor = ann.CastDescriptor() if target in LOW_BIT_TYPES else ann.QuantizeDescriptor()
    return lowering.layer(descriptor, codes, like=TensorInfo((), target))


def centred(lowering: Lowering, codes: Value, zeros: Value | None) -> Tensor:
    """`codes - zeros`, in float32. Here and below NumPy works out weights, which are large."""
    if not isinstance(codes, Tensor) and isinstance(zeros, np.ndarray):
        return as_tensor(np.asarray(codes.astype(np.float32) - zeros.astype(np.float32)))
    x = as_float32(lowering, codes)
    return x if zeros is None or is_zero(zeros) else step(lowering, "Sub", x, as_float32(lowering, zeros))


def dequantized(lowering: Lowering, codes: Value, scales: Value, zeros: Value | None) -> Tensor:
    """In float32. The scales and the zero points broadcast."""
    x, factors = centred(lowering, codes, zeros), as_float32(lowering, scales)
    if x.data is not None and factors.data is not None:
        return as_tensor(np.asarray(x.data * factors.data))
    return arithmetic(lowering, "Mul", x, factors)


def reshaped(lowering: Lowering, value: Value, shape: tuple[int, ...]) -> Value:
    return lowering.aside("Reshape").reshape(value, shape) if isinstance(value, Tensor) else value.reshape(shape)


def for_each_element(lowering: Lowering, table: Value, axis: int, extent: int, block_size: int) -> Value:
    """From one entry for each block along the axis."""
    blocks = np.arange(extent) // block_size
    return (
        taken(lowering.aside("Gather"), table, axis, blocks) if isinstance(table, Tensor) else table.take(blocks, axis)
    )


def _table(op: Operator, position: int) -> Value:
    """The scales or the zero points, shaped as block scales are: one, or with the rank of the elements."""
    table, shape, size = op.value(position), op.shape(), op.attribute("block_size", 0)
    op.ignore("axis")
    if isinstance(table, Tensor) and table.info.data_type in LOW_BIT_TYPES:  # no layer can reshape it
        table = as_float32(op, table)
    if prod(table.shape) == 1:
        return reshaped(op, table, ())
    axis = op.axis(1)
    if size > 0:
        needed = declared = (*shape[:axis], ceil(shape[axis] / size), *shape[axis + 1 :])
    else:
        needed, declared = tuple(extent if n == axis else 1 for n, extent in enumerate(shape)), (shape[axis],)
    if size < 0 or prod(table.shape) != prod(declared) or (size and table.shape != declared):
        raise InvalidArgumentError(
            f"its input {position} must have the shape {list(declared)}, not {list(table.shape)}"
        )
    return reshaped(op, table, needed)


def _tables(op: Operator) -> tuple[Scaled, Value, Value | None]:
    """As a layer takes them, and then the scales and any zero points shaped to broadcast."""
    tables = [_table(op, position) for position in (1, 2) if op.has(position)]
    size = op.attribute("block_size", 0)
    scales, *zeros = (
        for_each_element(op, each, op.axis(1), op.shape()[op.axis(1)], size) if size and each.shape else each
        for each in tables
    )
    return (
        Scaled(op.value(0), tables[:1] if zeros and is_zero(zeros[0]) else tables, size),
        scales,
        next(iter(zeros), None),
    )


def _declared_type(op: Operator, attribute: str, otherwise: np.dtype[Any]) -> np.dtype[Any]:
    return numpy_type(number) if (number := op.attribute(attribute)) else otherwise


def _quantize(op: Operator) -> Value:
    declared = _declared_type(op, "output_dtype", np.dtype(np.uint8))
    dtype, saturate = op.dtype(2) if op.has(2) else declared, bool(op.attribute("saturate", 1))
    precision = _declared_type(op, "precision", op.dtype(1) if op.dtype(1) in _FLOATS else np.dtype(np.float32))
    stored, scales, zeros = _tables(op)
    x, divisor = (op.aside("Cast").cast(as_tensor(each), layer_type_of(precision)) for each in (op[0], scales))
    steps, target = as_float32(op, step(op, "Div", x, divisor)), layer_type_of(dtype)
    if not target.is_float:
        return quantized(op, steps, zeros, dtype)
    if zeros is not None and not is_zero(zeros):
        steps = step(op, "Add", steps, as_float32(op, zeros))
    result = to_small_float(op, steps, target, saturate)
    whole = ann.QuantizeDescriptor(scaling=stored.scaling, block_size=stored.block_size)
    return op.offer(result, whole, 0, *stored.tables) if saturate and precision == np.float32 else result


def _dequantize(op: Operator) -> Value:
    target = layer_type_of(_declared_type(op, "output_dtype", op.dtype(1)))
    stored, scales, zeros = _tables(op)
    if target not in FLOAT_TYPES:
        raise InvalidArgumentError(f"its result cannot be of {target.dtype}")
    result = op.cast(
        dequantized(op if target is DataType.Float32 else op.aside("Mul"), op.value(0), scales, zeros), target
    )
    if result.data is not None and (stored.block_size or op.dtype() in [each.dtype for each in LOW_BIT_TYPES]):
        op.model.scaled_weights[result] = stored
    whole = ann.DequantizeDescriptor(scaling=stored.scaling, block_size=stored.block_size)
    return op.offer(result, whole, 0, *stored.tables)


def _quantize_dynamically(op: Operator) -> list[Value]:
    x, byte = op.floats(), np.dtype(np.uint8)
    highest, lowest = (
        step(op, f"{end}imum", op.aside(end).reduce(x, ann.ReduceOperation(end), range(len(x.shape)), False), 0)
        for end in ("Max", "Min")
    )
    span = step(op, "Sub", highest, lowest)
    is_empty = as_float32(op, compared(op.aside("Equal"), "Equal", span, 0))
    scale = arithmetic(op.aside("scale"), "Add", step(op, "Div", span, 255), is_empty)
    zero = quantized(op.aside("zero_point"), step(op, "Div", step(op, "Mul", lowest, -1), scale), None, byte)
    return [quantized(op, step(op, "Div", x, scale), zero, byte), scale, zero]


TRANSLATIONS: dict[str, Translation] = {
    "DequantizeLinear": _dequantize,
    "DynamicQuantizeLinear": _quantize_dynamically,
    "QuantizeLinear": _quantize,
    f"{CONTRIB}DequantizeLinear": _dequantize,
    f"{CONTRIB}QuantizeLinear": _quantize,
}

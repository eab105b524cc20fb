"""The operators that take integers with their scales and zero points, which ONNX Runtime calls the QOperator format."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from math import prod

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.models.importers.onnx import activations, along_axes, elementwise, moving, products, windows
from armnn_py.models.importers.onnx.operator import Operator, Translation
from armnn_py.models.importers.onnx.quantization import centred, dequantized, quantized, reshaped
from armnn_py.models.importers.onnx.signatures import CONTRIB
from armnn_py.models.importers.onnx.steps import arithmetic, as_float32, step, taken
from armnn_py.models.importers.onnx.values import Value, as_tensor, layer_type_of

_IN_FLOATS: dict[str, Translation] = {
    kind: translation
    for module in (activations, along_axes, elementwise, moving, products, windows)
    for kind, translation in module.TRANSLATIONS.items()
}
_LARGEST_EXACT_SUM = 2**24
_RARE = 2**20


def _table(op: Operator, position: int, later_axes: int = 0) -> Value:
    """A scale or a zero point. A list of them lies along the axis that has so many after it."""
    table = op.value(position)
    if prod(table.shape) == 1:
        return reshaped(op, table, ())
    return reshaped(op, table, (*table.shape, *[1] * later_axes)) if len(table.shape) == 1 else table


def _zeros(op: Operator, position: int, later_axes: int = 0) -> Value | None:
    return _table(op, position, later_axes) if op.has(position) else None


def _real(op: Operator, position: int, later_axes: int = 0) -> Tensor:
    """An input that its scale and its zero point follow."""
    scales, zeros = _table(op, position + 1, later_axes), _zeros(op, position + 2, later_axes)
    return dequantized(op.aside(f"input{position}"), op.value(position), scales, zeros)


def _requantized(op: Operator, y: Value | Sequence[Value], scale_position: int, like: int = 0) -> Tensor:
    """It has the type of its zero point, or else that of the input at `like`."""
    assert isinstance(y, Tensor | np.ndarray)
    steps = step(op, "Div", as_tensor(y), as_float32(op, _table(op, scale_position)))
    zeros = _zeros(op, scale_position + 1)
    return quantized(op, steps, zeros, op.dtype(like if zeros is None else scale_position + 1))


def _in_floats(op: Operator, kind: str, *operands: Value, opset: int = 0) -> Value | Sequence[Value]:
    return _IN_FLOATS[kind](op.standing_for(kind, operands, opset))


def _around(kind: str, count: int, op: Operator) -> Tensor:
    """The float operator on so many inputs."""
    operands = [_real(op, 3 * n) for n in range(count)]
    return _requantized(op, _in_floats(op, kind, *operands, opset=op.attribute("opset", 0)), 3 * count)


def _concat(op: Operator) -> Tensor:
    parts = [_real(op, position) for position in range(2, len(op.node.input), 3)]
    return _requantized(op, _in_floats(op, "Concat", *parts), 0, like=2)


def _real_bias(op: Operator, position: int, factor: float = 1.0) -> list[Tensor]:
    if not op.has(position):
        return []
    scales = step(op, "Mul", as_float32(op, _table(op, 1)), as_float32(op, _table(op, 4)))
    return [dequantized(op.aside("bias"), op.value(position), step(op, "Mul", scales, factor), None)]


def _gemm(op: Operator) -> Value | Sequence[Value]:
    operands = _real(op, 0), _real(op, 3, bool(op.attribute("transB"))), *_real_bias(op, 6, op.attribute("alpha"))
    y = _in_floats(op, "Gemm", *operands)
    return _requantized(op, y, 7) if op.has(7) else y


def _own_quantization(op: Operator) -> list[TensorInfo]:
    """That of both factors and of the result, if a quantized layer gives what the operator does.

    ONNX rounds ties to even and the layer by the backend's convention, so the scales must make ties rare.
    """
    tables = [op.value(position) for position in (1, 2, 4, 5, 6, 7)]
    arrays = [each.astype(np.float32).ravel().tolist() for each in tables if not isinstance(each, Tensor)]
    if len(arrays) < len(tables) or op.dtype() != op.dtype(7):
        return []
    x_scales, x_zeros, scales, zeros, y_scales, y_zeros = arrays
    is_per_axis = len(scales) > 1
    if {*map(len, (x_scales, x_zeros, y_scales, y_zeros))} != {1} or len(set(zeros)) != 1:
        return []
    if is_per_axis and (zeros[0] or op.dtype(3) != np.int8):
        return []
    if not all(0 < each < np.inf for each in (*x_scales, *scales, *y_scales)):
        return []
    # One sum in so many is a tie.
    periods = ((Fraction(x_scales[0]) * Fraction(each) / Fraction(y_scales[0])).denominator for each in set(scales))
    if any(period % 2 == 0 and period < _RARE for period in periods):
        return []
    x, y = (TensorInfo((), layer_type_of(op.dtype()), a[0], int(b[0])) for a, b in (arrays[:2], arrays[4:]))
    if is_per_axis:
        return [x, TensorInfo((len(scales),), DataType.QSymmS8, scales=tuple(scales), quantization_dim=0), y]
    return [x, TensorInfo((), layer_type_of(op.dtype(3)), scales[0], int(zeros[0])), y]


def _labelled(op: Operator, x: Tensor, like: TensorInfo) -> Tensor:
    """The same stored values, under another scale and offset."""
    if x.data is not None:
        return constant(x.data, replace(like, shape=x.shape))
    return op.extra(ann.CastDescriptor(), x, like=like)


def _unlabelled(op: Operator, y: Tensor) -> Tensor:
    return _labelled(op, y, TensorInfo((), y.info.data_type))


def _mat_mul(op: Operator) -> Tensor:
    infos = _own_quantization(op)
    if not infos or infos[0].data_type is not infos[1].data_type:
        return _requantized(op, products.matrix_product(op.aside("MatMul"), _real(op, 0, 1), _real(op, 3)), 6)
    x, y = _labelled(op, op[0], infos[0]), _labelled(op, op[3], infos[1])
    return _unlabelled(op, products.matrix_product(op, x, y, like=infos[2]))


def _convolution(op: Operator) -> Tensor:
    weights, biases = op[3], [op[8]] if op.has(8) else []
    is_fixed = all(each.data is not None for each in (weights, *biases))
    if not (is_fixed and len(weights.shape) < 5 and (infos := _own_quantization(op))):
        operands = _real(op, 0), _real(op, 3, len(weights.shape) - 1), *_real_bias(op, 8)
        return _requantized(op, _in_floats(op, "Conv", *operands), 6)
    x, of_weights, y = infos

    def label(tensor: Tensor, axis: int) -> Tensor:
        """Weights or a bias, whose output channels lie along this axis."""
        is_bias = len(tensor.shape) == 1
        data_type, factor = (DataType.Signed32, x.scale) if is_bias else (of_weights.data_type, 1)
        if of_weights.scales:
            scales = tuple(each * factor for each in of_weights.scales)
            return _labelled(op, tensor, TensorInfo(tensor.shape, data_type, scales=scales, quantization_dim=axis))
        return _labelled(
            op, tensor, TensorInfo((), data_type, of_weights.scale * factor, 0 if is_bias else of_weights.offset)
        )

    return _unlabelled(op, windows.convolution(op, _labelled(op, op[0], x), weights, biases, y, label))


def _pieces(op: Operator, weights: Tensor, axis: int, sums: Callable[[Array], Array]) -> list[Array]:
    """The fewest runs of indices along the axis, whose sums of products are all exact in float32."""
    if not {op.dtype(0), op.dtype(1)} <= {np.dtype(np.int8), np.dtype(np.uint8)}:
        raise InvalidArgumentError("its factors must be int8 or uint8")
    magnitudes = np.broadcast_to(255.0, weights.shape) if weights.data is None else np.abs(weights.data, dtype=float)
    extent, count = weights.shape[axis], 1
    while count <= extent:
        if all(255 * sums(each).max() <= _LARGEST_EXACT_SUM for each in np.array_split(magnitudes, count, axis)):
            return np.array_split(np.arange(extent), count)
        count += 1 + count // 8
    raise InvalidArgumentError("its kernel is too large for exact sums")


def _total(op: Operator, sums: Iterable[Tensor]) -> Tensor:
    *others, last = sums
    if not others:
        return op.cast(last, DataType.Signed32)
    return arithmetic(op, "Add", reduce(partial(step, op, "Add"), map(op.indices, others)), op.indices(last))


def _mat_mul_integer(op: Operator) -> Tensor:
    """No layer multiplies integers into int32, so float32 does, where it is exact."""
    x, y = centred(op, op.value(0), _zeros(op, 2, 1)), centred(op, op.value(1), _zeros(op, 3))
    axis, part = max(len(y.shape) - 2, 0), partial(taken, op.aside("Gather"))
    if x.shape[-1:] != y.shape[axis : axis + 1]:
        raise InvalidArgumentError(f"{list(x.shape)} and {list(y.shape)} cannot be multiplied")
    factors = [
        (part(x, len(x.shape) - 1, terms), part(y, axis, terms))
        for terms in _pieces(op, y, axis, lambda each: each.sum(axis))
    ]
    return _total(op, [products.matrix_product(op.aside("MatMul"), *each) for each in factors])


def _convolution_integer(op: Operator) -> Tensor:
    x, weights = centred(op, op.value(0), _zeros(op, 2)), centred(op, op.value(1), _zeros(op, 3, len(op.shape(1)) - 1))
    groups, channels, part = op.attribute("group"), weights.shape[1], partial(taken, op.aside("Gather"))
    if x.shape[1] != groups * channels:
        raise InvalidArgumentError(f"its input must have {groups} groups of {channels} channels")
    starts, inner = np.arange(groups)[:, None] * channels, op.standing_for("Conv", [x, weights])
    sums = [
        windows.convolution(inner, part(x, 1, (starts + run).ravel()), part(weights, 1, run), [])
        for run in _pieces(op, weights, 1, lambda each: each.reshape(len(each), -1).sum(1))
    ]
    return _total(op, sums)


_UNARY = "AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax"
TRANSLATIONS: dict[str, Translation] = {
    "ConvInteger": _convolution_integer,
    "MatMulInteger": _mat_mul_integer,
    "QLinearConv": _convolution,
    "QLinearMatMul": _mat_mul,
    **{f"{CONTRIB}QLinear{kind}": partial(_around, kind, 1) for kind in _UNARY},
    **{f"{CONTRIB}QLinear{kind}": partial(_around, kind, 2) for kind in ("Add", "Mul")},
    f"{CONTRIB}QLinearConcat": _concat,
    f"{CONTRIB}QGemm": _gemm,
}

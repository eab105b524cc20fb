"""The operators that work element by element."""

from collections.abc import Callable
from functools import partial, reduce
from math import pi, prod, sqrt
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.activation import ActivationFunction
from armnn_py.layers.unary import PREDICATES
from armnn_py.models.importers.onnx.operator import Operator, Translation, arithmetic
from armnn_py.models.importers.onnx.values import Value, as_tensor, layer_type_of, numpy_type, within_limit

# A float32 this large has no fraction, so adding it to a smaller number rounds that to even.
_ROUNDER = 1.5 * 2**23


def _folded(function: Callable[..., Any], translation: Translation) -> Translation:
    """NumPy works out constants, of any type."""

    def translate(op: Operator) -> Any:
        if any(isinstance(each, Tensor) for each in op.operands):
            return translation(op)
        arrays = [op.array(position, "inputs") for position in range(len(op.node.input))]
        within_limit(np.broadcast_shapes(*(each.shape for each in arrays)))
        return function(*arrays)

    return translate


def _signed(op: Operator) -> Tensor:
    return op[0] if op.dtype() == np.int32 else op.floats()


def _chain(operation: str, op: Operator) -> Tensor:
    first = op[0] if operation in ("Maximum", "Minimum") else _signed(op)
    return reduce(partial(arithmetic, op, operation), map(op.__getitem__, range(1, len(op.node.input))), first)


def _binary(operation: str, function: Callable[[Array, Array], Array]) -> Translation:
    return _folded(lambda *arrays: reduce(function, arrays), partial(_chain, operation))


def _divide(x: Array, y: Array) -> Any:
    return (x - np.fmod(x, y)) // y if x.dtype.kind in "iu" else x / y


def _power(op: Operator) -> Tensor:
    x, y = op.floats(), op.value(1)
    exponent = op.aside("Cast").cast(y, x.info.data_type) if isinstance(y, Tensor) else y.astype(op.dtype())
    return arithmetic(op, "Power", x, exponent)


def _unary(operation: str, op: Operator) -> Tensor:
    x = op[0] if operation == "LogicalNot" else _signed(op)
    like = TensorInfo((), DataType.Boolean) if operation in PREDICATES else None
    return op.layer(ann.ElementwiseUnaryDescriptor(operation=ann.UnaryOperation(operation)), x, like=like)


def _comparison(operation: str, op: Operator) -> Tensor:
    x, y, (lowest, highest) = op[0], op[1], DataType.Signed32.limits
    # No layer compares int64. A saturating cast keeps the order against a constant that lies inside int32.
    if op.dtype() == np.int64 and any(
        each.data is not None and lowest < each.data.min() and each.data.max() < highest for each in (x, y)
    ):
        x, y = op.indices(x), op.indices(y)
    descriptor = ann.ComparisonDescriptor(operation=ann.ComparisonOperation(operation))
    return op.layer(descriptor, x, y, like=TensorInfo((), DataType.Boolean))


def _logical(operation: str, op: Operator) -> Tensor:
    return op.layer(ann.LogicalBinaryDescriptor(operation=ann.LogicalBinaryOperation(operation)), op[0], op[1])


def _where(op: Operator) -> Tensor:
    """A Gather from both operands end to end. Products with the mask would let through a NaN from the other side."""
    within_limit(np.broadcast_shapes(*map(op.shape, range(3))))
    first, second = (np.arange(prod(op.shape(side)), dtype=np.int32).reshape(op.shape(side)) for side in (1, 2))
    second += first.size
    both = op.aside("Concat").concat([op.aside("Flatten").reshape(op[side], (-1,)) for side in (1, 2)], 0)
    steps = arithmetic(op.aside("Mul"), "Mul", op.indices(op[0]), np.asarray(first - second))
    return op.layer(ann.GatherDescriptor(), both, arithmetic(op.aside("Add"), "Add", steps, second))


def _cast(op: Operator, dtype: np.dtype[Any]) -> Value:
    op.ignore("saturate", "round_mode")  # they are for 8-bit floats
    if not isinstance(x := op.value(0), Tensor):
        return x.astype(dtype)
    return x if dtype == op.dtype() else op.wrapping_cast(x, TensorInfo((), layer_type_of(dtype)))


def _activation(function: str, *attributes: str) -> Translation:
    return lambda op: op.activation(op.floats(), ActivationFunction(function), *map(op.attribute, attributes))


def _step(op: Operator, function: str, x: Tensor, a: float = 0.0, b: float = 0.0) -> Tensor:
    return op.aside(function).activation(x, ActivationFunction(function), a, b)


def _clip(op: Operator) -> Value:
    x, (low, high) = op.value(0), (_bound(op, *each) for each in ((1, "min"), (2, "max")))
    known = [each.item() for each in (low, high) if isinstance(each, np.ndarray)]
    if isinstance(x, Tensor) and x.info.data_type.is_float and len(known) == 2 and np.isfinite(known).all():
        return op.activation(x, ActivationFunction.BoundedReLu, known[1], known[0])
    for bound, operation, function in (low, "Maximum", np.maximum), (high, "Minimum", np.minimum):
        if isinstance(x, np.ndarray) and isinstance(bound, np.ndarray):
            x = np.asarray(function(x, bound))
        elif bound is not None:
            x = arithmetic(op, operation, as_tensor(x), bound)
    return x


def _bound(op: Operator, position: int, name: str) -> Value | None:
    if op.opset < 11:
        return np.array(op.attribute(name), op.dtype())
    if not op.has(position):
        return None
    bound = op.value(position)
    return op.aside("Reshape").reshape(bound, ()) if isinstance(bound, Tensor) else bound.reshape(())


def _hard_sigmoid(op: Operator) -> Tensor:
    line = _step(op, "Linear", op.floats(), op.attribute("alpha"), op.attribute("beta"))
    return op.activation(line, ActivationFunction.BoundedReLu, 1, 0)


def _gelu(op: Operator) -> Tensor:
    x = op.floats()
    if op.choice("approximate", "none", "tanh") == "none":
        return op.activation(x, ActivationFunction.Gelu)
    # (1 + tanh(u)) / 2 is sigmoid(2u).
    factor = _step(op, "Linear", _step(op, "Square", x), 0.044715 * sqrt(8 / pi), sqrt(8 / pi))
    return arithmetic(op, "Mul", x, _step(op, "Sigmoid", arithmetic(op.aside("Mul"), "Mul", x, factor)))


def _selu(op: Operator) -> Tensor:
    elu = _step(op, "Elu", op.floats(), op.attribute("alpha"))
    return op.activation(elu, ActivationFunction.Linear, op.attribute("gamma"))


def _swish(op: Operator) -> Tensor:
    x, alpha = op.floats(), op.attribute("alpha")
    return arithmetic(op, "Mul", x, _step(op, "Sigmoid", x if alpha == 1 else _step(op, "Linear", x, alpha)))


def _mish(op: Operator) -> Tensor:
    return arithmetic(op, "Mul", op.floats(), _step(op, "TanH", _step(op, "SoftReLu", op[0]), 1, 1))


def _softsign(op: Operator) -> Tensor:
    return arithmetic(op, "Div", op.floats(), _step(op, "Linear", _step(op, "Abs", op[0]), 1, 1))


def _quantization(op: Operator) -> tuple[Array, Array]:
    """The scales and the zero points as float32, shaped to broadcast."""
    op.choice("block_size", 0)
    if (scales := op.array(1, "scale")).dtype != np.float32:
        raise InvalidArgumentError(f"a scale of type {scales.dtype} is not supported")
    zeros = op.array(2, "zero point").astype(np.float32) if op.has(2) else np.zeros_like(scales)
    op.ignore("axis")
    shape = (op.shape()[op.axis(1)], *[1] * (len(op.shape()) - 1 - op.axis(1))) if scales.size > 1 else ()
    return scales.reshape(shape), zeros.reshape(shape)


def _quantize(op: Operator) -> Tensor:
    """Our Quantize rounds ties away from zero, and ONNX's to even. So it gets whole numbers, and only clamps."""
    (scales, zeros), declared = _quantization(op), op.attribute("output_dtype")
    dtype = op.dtype(2) if op.has(2) else numpy_type(declared) if declared else np.dtype(np.uint8)
    op.ignore("saturate")
    steps = arithmetic(op.aside("Div"), "Div", op.floats(), scales)
    rounded = arithmetic(op.aside("Add"), "Add", steps, _ROUNDER)
    codes = arithmetic(op.aside("Sub"), "Sub", rounded, np.asarray(_ROUNDER - zeros))
    return op.layer(ann.QuantizeDescriptor(), codes, like=TensorInfo((), layer_type_of(dtype)))


def _dequantize(op: Operator) -> Tensor:
    (scales, zeros), codes = _quantization(op), op.aside("Cast").cast(op[0], DataType.Float32)
    return arithmetic(op, "Mul", arithmetic(op.aside("Sub"), "Sub", codes, zeros) if zeros.any() else codes, scales)


_COMPARISONS = {
    "Equal": np.equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
}
TRANSLATIONS: dict[str, Translation] = {
    "Add": _binary("Add", np.add),
    "Sum": _binary("Add", np.add),
    "Sub": _binary("Sub", np.subtract),
    "Mul": _binary("Mul", np.multiply),
    "Div": _binary("Div", _divide),
    "Max": _binary("Maximum", np.maximum),
    "Min": _binary("Minimum", np.minimum),
    "Mean": lambda op: arithmetic(op.aside("Div"), "Div", _chain("Add", op), len(op.node.input)),
    "Pow": _folded(lambda x, y: np.power(x, y).astype(x.dtype), _power),
    "Mod": lambda op: (_binary("Fmod", np.fmod) if op.attribute("fmod") else _binary("Mod", np.mod))(op),
    **{
        name: _folded(getattr(np, name.lower()), partial(_unary, name))
        for name in ("Abs", "Ceil", "Cos", "Exp", "Expm1", "IsInf", "IsNaN", "Log", "Log1p", "Sign", "Sin", "Sqrt")
    },
    "Neg": _folded(np.negative, partial(_unary, "Neg")),
    "Floor": _folded(np.floor, lambda op: op.layer(ann.FloorDescriptor(), op[0])),
    "Reciprocal": _folded(
        np.reciprocal, lambda op: arithmetic(op, "Div", as_tensor(np.ones((), op.dtype())), op.floats())
    ),
    "Erf": partial(_unary, "Erf"),
    "Round": _folded(np.rint, partial(_unary, "Round")),
    **{name: _folded(function, partial(_comparison, name)) for name, function in _COMPARISONS.items()},
    "And": _folded(np.logical_and, partial(_logical, "LogicalAnd")),
    "Or": _folded(np.logical_or, partial(_logical, "LogicalOr")),
    "Xor": _folded(np.logical_xor, partial(_comparison, "NotEqual")),
    "Not": _folded(np.logical_not, partial(_unary, "LogicalNot")),
    "Where": _folded(np.where, _where),
    "Cast": lambda op: _cast(op, numpy_type(op.attribute("to"))),
    "CastLike": lambda op: _cast(op, op.dtype(1)),
    "QuantizeLinear": _quantize,
    "DequantizeLinear": _dequantize,
    "Clip": _clip,
    "Elu": _activation("Elu", "alpha"),
    "Gelu": _gelu,
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": _activation("HardSwish"),
    "LeakyRelu": _activation("LeakyReLu", "alpha"),
    "Mish": _mish,
    "PRelu": lambda op: op.layer(ann.PreluDescriptor(), op.floats(), op[1]),
    "Relu": _activation("ReLu"),
    "Selu": _selu,
    "Sigmoid": _activation("Sigmoid"),
    "Softplus": _activation("SoftReLu"),
    "Softsign": _softsign,
    "Swish": _swish,
    "Tanh": lambda op: op.activation(op.floats(), ActivationFunction.TanH, 1, 1),
}

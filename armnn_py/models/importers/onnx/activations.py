"""The activations, and Clip."""

from functools import reduce

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import DataType
from armnn_py.core.graph import Tensor
from armnn_py.layers.activation import ActivationFunction
from armnn_py.models.importers import int64
from armnn_py.models.importers.onnx.operator import Operator, Translation
from armnn_py.models.importers.onnx.steps import activated, arithmetic
from armnn_py.models.importers.onnx.values import Value, as_tensor


def _activation(function: str, *attributes: str) -> Translation:
    return lambda op: op.activation(op.floats(), ActivationFunction(function), *map(op.attribute, attributes))


def _clip(op: Operator) -> Value:
    x, (low, high) = op.value(0), (_bound(op, *each) for each in ((1, "min"), (2, "max")))
    known = [each.item() for each in (low, high) if isinstance(each, np.ndarray)]
    if isinstance(x, Tensor) and x.info.data_type.is_float and len(known) == 2 and np.isfinite(known).all():
        return op.activation(x, ActivationFunction.BoundedReLu, known[1], known[0])
    if isinstance(x, Tensor) and x.info.data_type is DataType.Signed64:
        return _clip_int64(op, x, low, high)
    return _between(op, x, low, high)


def _clip_int64(op: Operator, x: Tensor, low: Value | None, high: Value | None) -> Tensor:
    bounds = {name: as_tensor(each) for name, each in (("Maximum", low), ("Minimum", high)) if each is not None}

    def plainly() -> Tensor:
        narrow = {name: op.indices(each) for name, each in bounds.items()}
        y = _between(op, op.indices(x), narrow.get("Maximum"), narrow.get("Minimum"))
        return op.aside("Cast").cast(as_tensor(y), DataType.Signed64)

    def exactly(op: Operator) -> Tensor:
        return reduce(lambda y, name: int64.arithmetic(op, name, y, bounds[name]), bounds, x)

    lowest, highest = (as_tensor(np.array(end, np.int64)) for end in DataType.Signed64.limits)
    return op.on_int64(np.clip, [x, bounds.get("Maximum", lowest), bounds.get("Minimum", highest)], plainly, exactly)


def _between(op: Operator, x: Value, low: Value | None, high: Value | None) -> Value:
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
    line = activated(op, "Linear", op.floats(), op.attribute("alpha"), op.attribute("beta"))
    return op.activation(line, ActivationFunction.BoundedReLu, 1, 0)


def _gelu(op: Operator) -> Tensor:
    x = op.floats()
    if op.choice("approximate", "none", "tanh") == "none":
        return op.activation(x, ActivationFunction.Gelu)
    return op.gelu_by_tanh(x)


def _selu(op: Operator) -> Tensor:
    elu = activated(op, "Elu", op.floats(), op.attribute("alpha"))
    return op.activation(elu, ActivationFunction.Linear, op.attribute("gamma"))


def _swish(op: Operator) -> Tensor:
    x, alpha = op.floats(), op.attribute("alpha")
    return arithmetic(op, "Mul", x, activated(op, "Sigmoid", x if alpha == 1 else activated(op, "Linear", x, alpha)))


def _mish(op: Operator) -> Tensor:
    return arithmetic(op, "Mul", op.floats(), activated(op, "TanH", activated(op, "SoftReLu", op[0]), 1, 1))


def _softsign(op: Operator) -> Tensor:
    return arithmetic(op, "Div", op.floats(), activated(op, "Linear", activated(op, "Abs", op[0]), 1, 1))


TRANSLATIONS: dict[str, Translation] = {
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

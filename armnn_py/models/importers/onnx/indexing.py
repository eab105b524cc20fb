"""The operators that read or write at indices, or by a mask."""

from collections.abc import Sequence
from functools import partial
from math import prod

import numpy as np

import armnn_py as ann
from armnn_py.core.data_types import Array
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.layers.rearranging import with_entry
from armnn_py.models.importers import int64
from armnn_py.models.importers.lowering import from_front
from armnn_py.models.importers.onnx.operator import Operator, Translation, folded
from armnn_py.models.importers.onnx.steps import broadcast, compared, counting_along, operand, step, taken
from armnn_py.models.importers.onnx.values import Value, as_tensor, within_limit

_REDUCTIONS = {"none": "Update", "add": "Add", "mul": "Mul", "max": "Max", "min": "Min"}
_UFUNCS: dict[str, np.ufunc] = {"Add": np.add, "Mul": np.multiply, "Max": np.maximum, "Min": np.minimum}


def _from_front(op: Operator, indices: Tensor, extents: int | Sequence[int]) -> Tensor:
    """As int32, with negative ones counted from the end."""
    indices = op.indices(indices)
    is_negative = op.indices(compared(op.aside("Less"), "Less", indices, 0))
    return step(op, "Add", indices, step(op, "Mul", is_negative, np.array(extents, np.int32)))


def _gather(op: Operator) -> Value:
    (x, indices), axis = op.operands, op.axis()
    if not isinstance(indices, Tensor):
        if ((indices < -x.shape[axis]) | (indices >= x.shape[axis])).any():
            raise InvalidArgumentError(f"an index lies outside the extent {x.shape[axis]}")
        if not isinstance(x, Tensor):
            within_limit(with_entry(x.shape, axis, indices.size))
            return x.take(indices, axis)
    return op.indexed(ann.GatherDescriptor(axis=axis), op[0], op[1])


def _gather_nd(op: Operator) -> Tensor:
    """Each tuple of indices gets its sample's number in front."""
    x, indices, count = op[0], op[1], op.attribute("batch_dims", 0)
    if not count:
        return op.indexed(ann.GatherNdDescriptor(), x, indices)
    if not 0 < count < min(len(x.shape), len(indices.shape)) or x.shape[:count] != indices.shape[:count]:
        raise InvalidArgumentError(f"its inputs do not share {count} batch axes")
    samples = np.arange(prod(x.shape[:count]), dtype=np.int32).repeat(prod(indices.shape[count:-1]))
    tuples = op.aside("Concat").concat([as_tensor(samples.reshape(*indices.shape[:-1], 1)), op.indices(indices)], -1)
    return op.layer(ann.GatherNdDescriptor(), op.aside("Reshape").reshape(x, (-1, *x.shape[count:])), tuples)


def _places(op: Operator, indices: Tensor, axis: int) -> Tensor:
    """For each index, the tuple that names its element of the first input. They form the rows of a matrix."""
    shape, rank = indices.shape, len(op.shape())
    if len(shape) != rank or any(n != axis and shape[n] > op.shape()[n] for n in range(rank)):
        raise InvalidArgumentError(f"indices of {list(shape)} do not fit data of {list(op.shape())}")
    within_limit((rank, *shape))
    columns = [as_tensor(each.reshape(-1, 1)) for each in np.indices(shape, np.int32)]
    columns[axis] = op.aside("Reshape").reshape(op.indices(indices), (-1, 1))
    return op.aside("Concat").concat(columns, 1) if rank > 1 else columns[0]


def _gather_elements(op: Operator) -> Tensor:
    elements = op.layer(ann.GatherNdDescriptor(), op[0], _places(op, op[1], op.axis()))
    return op.aside("Reshape").reshape(elements, op.shape(1))


def _scattered(op: Operator, tuples: Tensor, updates: Tensor) -> Tensor:
    """The layer takes neither booleans nor int64."""
    x, function = op[0], ann.ScatterNdFunction(_REDUCTIONS[op.choice("reduction", *_REDUCTIONS)])
    descriptor = ann.ScatterNdDescriptor(function=function)
    if x.info.data_type in descriptor.input_types:
        return op.layer(descriptor, x, tuples, updates)

    def plainly() -> Tensor:
        y = op.layer(descriptor, op.in_int32(x), tuples, op.in_int32(updates))
        return op.aside("Cast").cast(y, x.info.data_type)

    def exactly(op: Operator) -> Tensor:
        """It scatters the elements' places, and then gathers the elements."""
        both = op.aside("Concat").concat([op.aside("Flatten").reshape(each, (-1,)) for each in (x, updates)], 0)
        old, new = np.split(np.arange(*both.shape, dtype=np.int32), [x.info.num_elements])
        places = op.extra(descriptor, as_tensor(old.reshape(x.shape)), tuples, as_tensor(new.reshape(updates.shape)))
        return op.layer(ann.GatherDescriptor(), both, places)

    if not int64.is_int64(x):
        return plainly()
    exact_form = exactly if function is ann.ScatterNdFunction.Update else None
    return op.on_int64(partial(_scattered_in_numpy, function), [x, tuples, updates], plainly, exact_form)


def _scattered_in_numpy(function: str, x: Array, tuples: Array, updates: Array) -> Array:
    y, places = x.copy(), tuple(np.moveaxis(tuples, -1, 0))
    if function == "Update":
        y[places] = updates
    else:
        _UFUNCS[function].at(y, places, updates)
    return y


def _scatter_nd(op: Operator) -> Tensor:
    if not (op.shape(1) and op.shape(1)[-1] <= len(op.shape())):
        raise InvalidArgumentError(f"indices of {list(op.shape(1))} do not fit data of {list(op.shape())}")
    return _scattered(op, _from_front(op, op[1], op.shape()[: op.shape(1)[-1]]), op[2])


def _scatter_along(op: Operator, indices: Tensor, updates: Tensor) -> Tensor:
    if indices.shape != updates.shape:
        raise InvalidArgumentError("its indices and its updates must have one shape")
    return _scattered(op, _places(op, indices, op.axis()), op.aside("Reshape").reshape(updates, (-1,)))


def _tensor_scatter(op: Operator) -> Tensor:
    """It writes each sample's new keys or values into a cache."""
    shape, axis = op.shape(1), op.axis()
    places = as_tensor(counting_along(axis, len(shape), shape[axis]))
    if op.has(2):
        places = step(op, "Add", places, op.aside("Reshape").reshape(op.indices(op[2]), (-1, *[1] * (len(shape) - 1))))
    if op.choice("mode", "linear", "circular") == "circular":
        extent = op.shape()[axis]
        places = step(op, "Sub", places, step(op, "Mul", step(op, "FloorDiv", places, extent), extent))
    return _scatter_along(op, broadcast(op.aside("BroadcastTo"), places, shape), op[1])


def _one_hot(op: Operator) -> Tensor:
    shape, depth = op.shape(), int(op.array(1, "depth").item())
    axis = from_front(op.attribute("axis"), len(shape) + 1)
    classes = as_tensor(counting_along(axis, len(shape) + 1, depth))
    indices = _from_front(op, op[0], depth) if op.opset >= 11 else op.indices(op[0])
    indices = op.aside("Reshape").reshape(indices, (*shape[:axis], 1, *shape[axis:]))
    if op.shape(2) != (2,):
        raise InvalidArgumentError("it needs two values")
    is_hot = op.indices(compared(op.aside("Equal"), "Equal", indices, classes))
    return op.layer(ann.GatherDescriptor(), op[2], is_hot)


def _trilu(op: Operator) -> Value:
    x, (diagonal,) = op.value(0), op.numbers(1, "k") or (0,)
    triangle = np.triu if op.attribute("upper") else np.tril
    if len(x.shape) < 2:
        raise InvalidArgumentError("its input must have a rank of at least 2")
    if not isinstance(x, Tensor):
        return triangle(x, diagonal)
    return op.select(as_tensor(triangle(np.ones(x.shape[-2:], bool), diagonal)), x, operand(0, x))


def _compress(op: Operator) -> Tensor:
    x = op[0] if "axis" in op.given else op.aside("Reshape").reshape(op[0], (-1,))
    axis, kept = op.axis(), np.flatnonzero(op.array(1, "condition"))
    if kept.size and kept[-1] >= x.shape[axis]:
        raise InvalidArgumentError(f"its condition is longer than the extent {x.shape[axis]}")
    return taken(op, x, axis, kept)


TRANSLATIONS: dict[str, Translation] = {
    "Compress": _compress,
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "GatherND": _gather_nd,
    "NonZero": lambda op: np.array(np.nonzero(np.atleast_1d(op.array(0, "input"))), np.int64)[: len(op.shape())],
    "OneHot": _one_hot,
    **dict.fromkeys(
        ("Scatter", "ScatterElements"),
        lambda op: _scatter_along(op, _from_front(op, op[1], op.shape()[op.axis()]), op[2]),
    ),
    "ScatterND": _scatter_nd,
    "TensorScatter": _tensor_scatter,
    "Trilu": _trilu,
    "Where": folded(np.where, lambda op: op.select(op[0], op[1], op[2])),
}

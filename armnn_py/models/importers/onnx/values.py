"""A model's values by name. Constants stay NumPy arrays until a layer needs them, so any shape and type will do."""

from collections.abc import Iterable, Sequence
from copy import copy
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
import onnx

from armnn_py.core.data_types import LOW_BIT_TYPES, Array, DataType, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.files import DEFAULT_MAX_ELEMENTS
from armnn_py.layers.block_scales import Scaling

Value = Tensor | Array
# int8, uint8 and int16 get scale 1 and offset 0, since ONNX keeps quantization in the operators.
_LAYER_TYPES = {each.dtype: each for each in DataType if each is not DataType.QSymmS8}
_NUMPY_TYPES: dict[str, np.dtype[Any]] = {
    "FLOAT": np.dtype(np.float32),
    "DOUBLE": np.dtype(np.float64),
    "BFLOAT16": DataType.BFloat16.dtype,
    **{name: np.dtype(name.lower()) for name in ("FLOAT16", "BOOL")},
    **{f"{sign}INT{bits}": np.dtype(f"{sign.lower()}int{bits}") for sign in ("", "U") for bits in (8, 16, 32, 64)},
    **{each.upper(): each.dtype for each in LOW_BIT_TYPES if each.is_float},
    "INT4": DataType.QSymmS4.dtype,
    "UINT4": DataType.QAsymmU4.dtype,
}
_MOST_FOLDED_BYTES = 2**32


def numpy_type(number: int) -> np.dtype[Any]:
    if (name := onnx.TensorProto.DataType.Name(number)) not in _NUMPY_TYPES:
        raise InvalidArgumentError(f"the type {name} is not supported")
    return _NUMPY_TYPES[name]


def type_number(dtype: np.dtype[Any]) -> int:
    return int(onnx.TensorProto.DataType.Value(next(name for name, each in _NUMPY_TYPES.items() if each == dtype)))


def layer_type_of(dtype: np.dtype[Any]) -> DataType:
    if dtype not in _LAYER_TYPES:
        raise InvalidArgumentError(f"no layer takes a tensor of {dtype}")
    return _LAYER_TYPES[dtype]


def within_limit(shape: Iterable[int]) -> Shape:
    """Call this before making an array whose shape comes from the file."""
    shape = tuple(shape)
    if min(shape, default=0) < 0 or prod(extent or 1 for extent in shape) > DEFAULT_MAX_ELEMENTS:
        raise InvalidArgumentError(f"the shape {list(shape)!s:.100} must hold 0 to {DEFAULT_MAX_ELEMENTS} elements")
    return shape


def stored_array(tensor: Any) -> Array:
    within_limit(tensor.dims)
    dtype = numpy_type(tensor.data_type)
    return np.asarray(onnx.numpy_helper.to_array(tensor)).view(dtype)


def as_tensor(value: Value) -> Tensor:
    if isinstance(value, Tensor):
        return value
    if not value.size:
        raise InvalidArgumentError(f"no layer takes an empty tensor, here of shape {list(value.shape)}")
    return constant(value, TensorInfo(value.shape, layer_type_of(value.dtype)))


class Scaled(NamedTuple):
    """Elements with their scales, as the layers with block scales take them."""

    elements: Value
    tables: list[Value]
    """The scales, and perhaps the zero points."""
    block_size: int

    @property
    def scaling(self) -> Scaling:
        return Scaling.ScalesAndZeroPoints if len(self.tables) == 2 else Scaling.Scales


class Values:
    def __init__(self, initializers: Iterable[Any]) -> None:
        self._stored = {each.name: each for each in initializers}
        self._found: dict[str, Value] = {}
        self._untranslated: dict[str, str] = {}
        self._folded_bytes = 0
        self.scaled_weights: dict[Tensor, Scaled] = {}
        """What each of some constants was dequantized from."""

    def inner(self, initializers: Iterable[Any] = ()) -> Self:
        """For a body, which sees these values and keeps its own to itself."""
        inner = copy(self)
        inner._stored = self._stored | {each.name: each for each in initializers}
        inner._found, inner._untranslated = dict(self._found), dict(self._untranslated)
        return inner

    def __contains__(self, name: str) -> bool:
        return name in self._found or name in self._stored

    def __getitem__(self, name: str) -> Value:
        if name in self._untranslated:
            raise InvalidArgumentError(f"{name!r:.100} is {self._untranslated[name]}, which is not supported")
        if name not in self:
            raise InvalidArgumentError(f"{name!r:.100} is neither an input, a dense constant nor an earlier result")
        if name not in self._found:
            self._found[name] = stored_array(self._stored[name])
        return self._found[name]

    def tensor(self, name: str) -> Tensor:
        self._found[name] = found = as_tensor(self[name])
        return found

    def add(self, name: str, value: Value) -> None:
        if name in self:
            raise InvalidArgumentError(f"{name!r:.100} is defined twice")
        data = value.data if isinstance(value, Tensor) else value
        self._folded_bytes += 0 if data is None else data.nbytes
        if self._folded_bytes > _MOST_FOLDED_BYTES:
            raise InvalidArgumentError(f"the constants worked out so far take more than {_MOST_FOLDED_BYTES} bytes")
        self._found[name] = value if isinstance(value, Tensor) else np.asarray(value)

    def record(self, node: Any, results: Sequence[Value]) -> None:
        """An output with no result, such as Dropout's mask, is refused only if something reads it."""
        for position, name in enumerate(node.output):
            if name and position < len(results):
                self.add(name, results[position])
            elif name:
                self._untranslated[name] = f"output {position} of {node.op_type}"

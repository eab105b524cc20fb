"""One operator's view of a model's tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor, constant
from armnn_py.files import DEFAULT_MAX_ELEMENTS
from armnn_py.models.importers.flatbuffer import Table
from armnn_py.models.importers.lowering import Lowering, known_values

# MNN computes in 32 bits, also where the file says double (2), int64 (9) or bool (10).
_TYPES = {**dict.fromkeys((1, 2), DataType.Float32), **dict.fromkeys((3, 9, 10), DataType.Signed32)}


class Format(IntEnum):
    NCHW = 0
    NHWC = 1
    NC4HW4 = 2
    """It has NCHW's shape and logical order. We never pack the channels, but some operators ask whether MNN would."""


@dataclass(frozen=True)
class Value:
    tensor: Tensor | None
    """None is an empty list, which shape arithmetic makes and no layer takes."""
    format: Format


@dataclass(frozen=True)
class Operator(Lowering):
    table: Table
    inputs: list[Value]

    @property
    def options(self) -> Table:
        return self.table.table(2)

    @property
    def output_count(self) -> int:
        return len(self.table.integers(4))

    @property
    def default_format(self) -> Format:
        return Format(self.table.byte(6, Format.NHWC))

    def has(self, position: int) -> bool:
        return position < len(self.inputs)

    def __getitem__(self, position: int) -> Tensor:
        if not self.has(position) or (tensor := self.inputs[position].tensor) is None:
            raise InvalidArgumentError(f"its input {position} is missing or empty")
        return tensor

    @property
    def operands(self) -> list[Tensor]:
        return [self[position] for position in range(len(self.inputs))]

    def numbers(self, position: int, what: str) -> Shape:
        """Of a constant input, which may be empty."""
        if self.has(position) and self.inputs[position].tensor is None:
            return ()
        return tuple(known_values(self[position], what).ravel().tolist())

    def image(self, *ranks: int) -> Tensor:
        """The first input, with its channels on axis 1, as the converter arranges for every operator that needs it."""
        x = self[0]
        refuse_if(self.inputs[0].format is Format.NHWC, "an NHWC input")
        refuse_if(len(x.shape) not in ranks, f"an input of rank {len(x.shape)}")
        return x


Translation = Callable[[Operator], Value | Tensor | Sequence[Tensor]]
"""A bare tensor has the format of the first input."""


def refuse_if(condition: object, what: str) -> None:
    if condition:
        raise InvalidArgumentError(f"{what} is not supported")


def refuse_external(options: Table, field: int) -> None:
    refuse_if(options.has(field), "an external weight file")


def check_count(count: float) -> None:
    """Before a list of this length is made."""
    refuse_if(not count <= DEFAULT_MAX_ELEMENTS, f"a result of more than {DEFAULT_MAX_ELEMENTS} elements")


def data_type(number: int) -> DataType:
    refuse_if(number not in _TYPES, f"type number {number}")
    return _TYPES[number]


def stored(values: Array, shape: Sequence[int], what: str) -> Tensor:
    """A float constant, from the file's flat list."""
    try:
        return constant(values.reshape(shape).astype("f4"))
    except ValueError:
        raise InvalidArgumentError(f"its {what} of {values.size} values cannot have the shape {list(shape)}") from None


def folded(values: Array, format: Format) -> Value:
    if values.size:
        return Value(constant(values), format)
    refuse_if(values.ndim != 1, f"an empty tensor of rank {values.ndim}")
    return Value(None, format)

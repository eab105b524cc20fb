"""One node's view of its inputs and attributes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import onnx

from armnn_py.core.data_types import Array, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.layers.binary import BinaryOperation, ElementwiseBinaryDescriptor
from armnn_py.models.graph import GraphBuilder
from armnn_py.models.importers.lowering import Lowering, from_front, known_values
from armnn_py.models.importers.onnx.values import Value, Values, as_tensor

OWN_DOMAINS = ("", "ai.onnx")
_GELU_OPSET = 20


def kind_of(node: Any) -> str:
    return str(node.op_type) if node.domain in OWN_DOMAINS else f"{node.domain}.{node.op_type}"


def name_of(node: Any) -> str:
    return str(node.name or node.output[0])


@dataclass(frozen=True)
class Operator(Lowering):
    """An attribute that the translation never asks for must have its default, so none is overlooked."""

    node: Any
    opset: int
    model: Values
    defaults: dict[str, Any]
    given: dict[str, Any]
    unread: set[str]

    @classmethod
    def of(cls, builder: GraphBuilder, node: Any, opset: int, model: Values) -> Self:
        try:  # a Gelu may stand for its pattern in an older model
            schema = onnx.defs.get_schema(node.op_type, max(opset, _GELU_OPSET) if node.op_type == "Gelu" else opset)
        except onnx.defs.SchemaError:
            raise InvalidArgumentError(f"opset {opset} has no such operator") from None
        if not schema.min_input <= len(node.input) <= schema.max_input or len(node.output) > schema.max_output:
            raise InvalidArgumentError(f"in opset {opset} it cannot have this number of inputs or outputs")
        known, given = schema.attributes, {each.name: _decoded(each) for each in node.attribute}
        for each in node.attribute:
            if each.name not in known or each.type != known[each.name].type.value:
                raise InvalidArgumentError(f"in opset {opset} it has no attribute {each.name!r:.100} of this type")
        if missing := [name for name, each in known.items() if each.required and name not in given]:
            raise InvalidArgumentError(f"it lacks the attribute {missing[0]}")
        defaults = {name: _decoded(each.default_value) for name, each in known.items() if each.default_value.type}
        return cls(builder, name_of(node), node, opset, model, defaults, given, set(given))

    def attribute(self, name: str, otherwise: Any = None) -> Any:
        """The node's value, or else its opset's default, or else `otherwise`."""
        self.unread.discard(name)
        return self.given.get(name, self.defaults.get(name, otherwise))

    def choice(self, name: str, *supported: Any) -> Any:
        """The first is meant where the opset has no such attribute."""
        if (found := self.attribute(name, supported[0])) not in supported:
            raise unsupported(name, found)
        return found

    def ignore(self, *names: str) -> None:
        self.unread.difference_update(names)

    def refuse_unread_attributes(self) -> None:
        for name in sorted(self.unread):
            self.choice(name, self.defaults.get(name))

    def has(self, position: int) -> bool:
        return position < len(self.node.input) and bool(self.node.input[position])

    def __getitem__(self, position: int) -> Tensor:
        return self.model.tensor(self.node.input[position])

    def value(self, position: int) -> Value:
        """An array if it is constant."""
        found = self.model[self.node.input[position]]
        return found.data if isinstance(found, Tensor) and found.data is not None else found

    @property
    def operands(self) -> list[Value]:
        return list(map(self.value, range(len(self.node.input))))

    def shape(self, position: int = 0) -> Shape:
        return self.value(position).shape

    def dtype(self, position: int = 0) -> np.dtype[Any]:
        found = self.value(position)
        return found.info.data_type.dtype if isinstance(found, Tensor) else found.dtype

    def array(self, position: int, what: str) -> Array:
        found = self.value(position)
        return known_values(found, what) if isinstance(found, Tensor) else found

    def numbers(self, position: int, name: str) -> tuple[Any, ...]:
        """A list that older opsets give as an attribute, and newer ones as an input. It is empty if left out."""
        return tuple(self.array(position, name).ravel().tolist() if self.has(position) else self.attribute(name, ()))

    def axis(self, otherwise: int = 0) -> int:
        return from_front(self.attribute("axis", otherwise), len(self.shape()))

    def floats(self) -> Tensor:
        """The first input. Our layers would round and saturate narrow integers, where ONNX's do not."""
        if not self[0].info.data_type.is_float:
            raise InvalidArgumentError(f"the type {self.dtype()} is not supported")
        return self[0]


Translation = Callable[[Operator], Value | Sequence[Value]]


def unsupported(name: str, value: Any) -> InvalidArgumentError:
    return InvalidArgumentError(f"{name}={value!r:.100} is not supported")


def distinct_axes(axes: Sequence[int], rank: int) -> list[int]:
    if len(set(found := [from_front(axis, rank) for axis in axes])) < len(found):
        raise InvalidArgumentError(f"its axes {found!s:.100} name one twice")
    return found


def arithmetic(lowering: Lowering, operation: str, x: Tensor, y: Value | float) -> Tensor:
    """A plain number takes the type of `x`."""
    other = as_tensor(np.array(y, x.info.data_type.dtype) if isinstance(y, int | float) else y)
    return lowering.layer(ElementwiseBinaryDescriptor(operation=BinaryOperation(operation)), x, other)


def _decoded(attribute: Any) -> Any:
    found = onnx.helper.get_attribute_value(attribute)
    return found.decode(errors="replace") if isinstance(found, bytes) else found

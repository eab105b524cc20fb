"""One node's view of its inputs and attributes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import onnx

from armnn_py.core.data_types import Array, DataType, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.models.graph import GraphBuilder
from armnn_py.models.importers.lowering import Lowering, from_front, known_values
from armnn_py.models.importers.onnx.signatures import decoded, signature_of
from armnn_py.models.importers.onnx.values import Value, Values, as_tensor, within_limit

OWN_DOMAINS = ("", "ai.onnx")
_Result = TypeVar("_Result", bound=Value)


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
        known, given = signature_of(kind_of(node), opset), {each.name: decoded(each) for each in node.attribute}
        if len(node.input) not in known.input_counts or len(node.output) > known.most_outputs:
            raise InvalidArgumentError(f"in opset {opset} it cannot have this number of inputs or outputs")
        for each in node.attribute:
            if each.type != known.types.get(each.name):
                raise InvalidArgumentError(f"in opset {opset} it has no attribute {each.name!r:.100} of this type")
        if missing := [name for name in known.required if name not in given]:
            raise InvalidArgumentError(f"it lacks the attribute {missing[0]}")
        return cls(builder, name_of(node), node, opset, model, known.defaults, given, set(given))

    def aside(self, purpose: str) -> Self:
        return replace(self, name=f"{self.name}:{purpose}")

    def standing_for(self, kind: str, operands: Sequence[Value], opset: int = 0) -> Self:
        """Another operator, as a step of this one. It shares this one's attributes."""
        values, node = Values(()), onnx.helper.make_node(kind, [str(n) for n in range(len(operands))], ["result"])
        for name, each in zip(node.input, operands, strict=True):
            values.add(name, each)
        defaults = signature_of(kind, opset or self.opset).defaults | self.defaults
        return replace(self.aside(kind), node=node, opset=opset or self.opset, model=values, defaults=defaults)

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

    def in_int32(self, x: Tensor) -> Tensor:
        """No layer does arithmetic on other integers. An int64 that is not constant saturates at the ends of int32."""
        if _is_beyond_int32(x):
            raise InvalidArgumentError("a constant lies outside int32, and no layer computes this in int64")
        return self.indices(x)

    def on_int64(
        self,
        function: Callable[..., Array],
        operands: Sequence[Tensor],
        in_int32: Callable[[], Tensor],
        exactly: Callable[[Self], Tensor] | None,
    ) -> Tensor:
        """Any backend can run the layers of `in_int32`. One that can run those of `exactly` gets them instead.

        `function` is the operator in NumPy, by which a run finds out whether int32 is enough for its inputs.
        """
        try:
            result = in_int32()
        except InvalidArgumentError:
            if exactly and any(map(_is_beyond_int32, operands)):
                return exactly(self)
            raise
        add_exact_layers = partial(exactly, self.aside("int64")) if exactly else None
        return self.builder.stand_for_int64(result, self.name, function, operands, add_exact_layers)

    def offer(self, result: _Result, descriptor: Descriptor, *inputs: Value | int) -> _Result:
        """One layer in place of those that have just given this result, if it can take such inputs.

        A number stands for the operator's input at that position. The layers that gave the result must need each input.
        """
        with suppress(InvalidArgumentError):
            tensors = tuple(self[each] if isinstance(each, int) else as_tensor(each) for each in inputs)
            if isinstance(result, Tensor) and result not in tensors:
                descriptor.validate(WorkloadInfo(tuple(each.info for each in tensors), (result.info,)))
                self.builder.offer(result, (descriptor, tensors), *self.builder.forms_of(result)[:-1])
        return result


Translation = Callable[[Operator], Value | Sequence[Value]]


def _is_beyond_int32(x: Tensor) -> bool:
    lowest, highest = DataType.Signed32.limits
    return x.data is not None and not lowest <= int(x.data.min()) <= int(x.data.max()) <= highest


def unsupported(name: str, value: Any) -> InvalidArgumentError:
    return InvalidArgumentError(f"{name}={value!r:.100} is not supported")


def distinct_axes(axes: Sequence[int], rank: int) -> list[int]:
    if len(set(found := [from_front(axis, rank) for axis in axes])) < len(found):
        raise InvalidArgumentError(f"its axes {found!s:.100} name one twice")
    return found


def folded(function: Callable[..., Any], translation: Translation) -> Translation:
    """NumPy works out an elementwise operator on constants, of any type."""

    def translate(op: Operator) -> Any:
        if any(isinstance(each, Tensor) for each in op.operands):
            return translation(op)
        arrays = [op.array(position, "inputs") for position in range(len(op.node.input))]
        within_limit(np.broadcast_shapes(*(each.shape for each in arrays)))
        return function(*arrays)

    return translate

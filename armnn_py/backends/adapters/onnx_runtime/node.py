"""What a translation takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from armnn_py.backends.adapters.adapter import Translations
from armnn_py.backends.adapters.onnx_model import OPSET, quantization
from armnn_py.core.data_types import Array, DataLayout, DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo

TRANSLATIONS = Translations()
"""Each takes the descriptor, an `Input` for each input and the info of each output, and returns a `Node`."""

CONTRIB = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""


@dataclass(frozen=True)
class Input:
    """An input of the layer. As an operand it is fed to the session, where its bare `array` would be a constant."""

    array: Array
    """When a whole graph is written, one that is not constant only behaves like an array, and can be rearranged."""
    info: TensorInfo
    """The layer's own, however `array` has been rearranged."""

    def holding(self, array: Array) -> Self:
        return replace(self, array=array)


@dataclass(frozen=True)
class Node:
    operator: str
    operands: Sequence[Input | Array | None]
    attributes: dict[str, Any] = field(default_factory=dict)
    domain: str = ""
    opset: int = OPSET
    is_function: bool = False
    """Whether the runtime has no kernel of its own for it, and runs the operators by which ONNX defines it."""
    output_types: Sequence[DataType] = ()
    """The operator's, if they are not the layer's."""
    restore: Callable[..., Sequence[Array]] = lambda *outputs: outputs
    """Rearranges the operator's outputs into the layer's."""

    def then(self, rearrange: Callable[[Array], Array]) -> Self:
        return replace(self, restore=lambda *outputs: [rearrange(each) for each in self.restore(*outputs)])

    def channels_first(self, layout: DataLayout) -> Self:
        """Moves the first operand's channels to axis 1, and the output's back."""
        source, *others = self.operands
        assert isinstance(source, Input)
        moved = source.holding(np.moveaxis(source.array, layout.channel_axis, 1))
        return replace(self, operands=[moved, *others]).then(lambda y: np.moveaxis(y, 1, layout.channel_axis))

    def giving_indices(self, target: TensorInfo) -> Self:
        """ONNX's indices and extents are 64 bits wide."""
        return replace(self, output_types=[DataType.Signed64]).then(lambda y: y.astype(target.data_type.dtype))


def int64s(values: Any) -> Array:
    widened: Array = (values if hasattr(values, "astype") else np.array(values)).astype(np.int64)
    return widened


@np.errstate(over="ignore")
def constant(value: float, tensor: TensorInfo) -> Array:
    """A descriptor's field, as a scalar of the tensor's type."""
    return np.array(value).astype(tensor.data_type.dtype)


def qlinear(
    operator: str, sources: Sequence[Input], target: TensorInfo, domain: str = CONTRIB, **attributes: Any
) -> Node:
    """The quantized form of an operator: each input with its scale and zero point, then those of the output."""
    if target.data_type.bits != 8:
        raise UnsupportedLayerError(f"QLinear{operator} takes only 8-bit integers")
    operands: list[Input | Array] = []
    for each in sources:
        operands += [each, *quantization(each.info)]
    return Node(f"QLinear{operator}", [*operands, *quantization(target)], attributes, domain)

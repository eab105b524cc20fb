"""GatedActivation, which ArmNN lacks. With its defaults it is ONNX's SwiGLU."""

from collections.abc import Sequence
from enum import auto

from armnn_py.core.data_types import FLOAT_TYPES, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.enums import NamedEnum, Operation
from armnn_py.layers import layer

__all__ = ["GateFunction", "GatePacking", "GatedActivationDescriptor"]


class GateFunction(Operation):
    Swish = auto()
    """`x * sigmoid(alpha * x)`"""
    Gelu = auto()
    """`x * (1 + erf(x / sqrt(2))) / 2`"""
    GeluTanh = auto()
    """`x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x ** 3))) / 2`"""
    Sigmoid = auto()
    ReLu = auto()


class GatePacking(NamedEnum):
    """Where the gates and the values are. But for `Separate`, they share the last axis of one input."""

    Separate = auto()
    GateFirst = auto()
    GateLast = auto()
    Interleaved = auto()
    """Each gate is followed by its value."""

    def _places(self, width: int) -> tuple[slice, slice]:
        """Of so many gates, and of their values, along the last axis."""
        low, high = slice(0, width, 1), slice(width, 2 * width, 1)
        if self is GatePacking.Interleaved:
            return slice(0, 2 * width, 2), slice(1, 2 * width, 2)
        return high if self is GatePacking.GateLast else low, high if self is GatePacking.GateFirst else low


@layer
class GatedActivationDescriptor(Descriptor):
    """`function(gate) * (value + beta)`. The inputs are gate and value, of one shape, or one that holds both."""

    input_types = output_types = FLOAT_TYPES
    keeps_type = True

    function: GateFunction = GateFunction.Swish
    packing: GatePacking = GatePacking.Separate
    alpha: float = 1.0
    """Only Swish has it."""
    beta: float = 0.0
    limit: float = 0.0
    """Unless it is 0, the gate is first clamped to at most this, and the value to within this of 0."""

    @property
    def _is_elementwise(self) -> bool:
        return self.packing is GatePacking.Separate

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_at_least(0, "limit")
        self._check_input_count(input_shapes, 2 if self.packing is GatePacking.Separate else 1)
        shape = tuple(input_shapes[0])
        if self.packing is GatePacking.Separate:
            self._check_shape("inputs[1]", input_shapes[1], shape)
            return (shape,)
        if not shape or shape[-1] % 2:
            raise self._invalid(f"inputs[0].shape must end in an even extent for {self.packing}, but is {list(shape)}")
        return ((*shape[:-1], shape[-1] // 2),)

"""Faults in recognising a written-out layer. Each takes a near miss for the real thing."""

from typing import Any

from armnn_py.core.graph import Node, Tensor
from armnn_py.specimens.optimiser import has
from armnn_py.specimens.right.graph_formulas import FusesGelu, FusesNormalizations
from armnn_py.specimens.variant import Fault


class NormFusionIgnoresExponent(FusesNormalizations, Fault, when=has("Mean", "Power")):
    """Takes any power for a square."""

    def is_two(self, exponent: Tensor) -> bool:
        return True


class NormFusionIgnoresAxis(FusesNormalizations, Fault):
    """Normalises along the last axis, whichever the means are taken over."""

    def first_axis(self, mean: Node) -> int | None:
        layer: Any = mean.descriptor
        return -1 if layer.keep_dims else None


class NormFusionKeepsDefaultEpsilon(FusesNormalizations, Fault):
    """Does not pass the graph's epsilon on to the fused layer."""

    def epsilon(self, added: float) -> float:
        return 1e-5


class NormFusionIgnoresOperandOrder(FusesNormalizations, Fault, when=has("Mean", "Sub")):
    """Takes `mean - x` for `x - mean`."""

    def orders(self, difference: Node) -> list[tuple[Tensor, ...]]:
        return [difference.inputs, difference.inputs[::-1]]


class GeluFusionIgnoresSlope(FusesGelu, Fault):
    """Does not check what the argument of erf is divided by."""

    def is_slope(self, value: float) -> bool:
        return True


class GeluFusionIgnoresHalf(FusesGelu, Fault):
    """Checks that there is an outer factor, but not its value."""

    def is_half(self, value: float) -> bool:
        return value != 1


class GeluFusionMixesTensors(FusesGelu, Fault):
    """Does not check that the tensor inside erf is the one outside."""

    def is_same(self, inner: Tensor, outer: Tensor) -> bool:
        return True

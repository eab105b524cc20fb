"""FullyConnected and BatchMatMul."""

from collections.abc import Sequence
from dataclasses import field
from itertools import zip_longest
from math import prod

from armnn_py.core.data_types import COMPUTE_TYPES, DataLayout, Shape
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers import layer
from armnn_py.layers.block_scales import BLOCK_SCALES, BlockScaled, Scaling
from armnn_py.layers.weighted import WeightedDescriptor

__all__ = ["BatchMatMulDescriptor", "FullyConnectedDescriptor"]

# ArmNN finds larger cofactors by elimination without choosing its pivots, and that error has no bound.
LARGEST_ADJOINT = 3


@layer
class FullyConnectedDescriptor(BlockScaled, WeightedDescriptor):
    """The input, flattened to [N, K], times weights of [K, O], or of [O, K] with `transpose_weight_matrix`."""

    transpose_weight_matrix: bool = False
    constant_weights: bool = True
    """A hint that the weights and the bias stay the same between runs. It does not change the result."""
    input_scaling: Scaling = field(default=Scaling.Absent, metadata=BLOCK_SCALES)
    weights_scaling: Scaling = field(default=Scaling.Absent, metadata=BLOCK_SCALES)

    @property
    def _scale_inputs(self) -> tuple[tuple[str, ...], ...]:
        return self.input_scaling._inputs, self.weights_scaling._inputs

    @property
    def weights_layout(self) -> str:
        return "OI" if self.transpose_weight_matrix else "IO"

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_scale_shapes(input_shapes, 2 + self.bias_enabled)
        return super().infer_output_shapes(self._without_scales(input_shapes))

    def _check_types(self, info: WorkloadInfo) -> None:
        return self._check_product_types(info) if self.is_scaled else super()._check_types(info)

    def _output_shape(self, input_shape: Shape, weights_shape: Shape) -> Shape:
        self._check_rank("inputs[0]", input_shape, *(2, 4) if self.input_scaling is Scaling.Absent else [2])
        self._check_rank("inputs[1]", weights_shape, 2)
        self._check_input_channels(weights_shape, prod(input_shape[1:]))
        return input_shape[0], weights_shape[self.weights_layout.index("O")]


@layer
class BatchMatMulDescriptor(BlockScaled):
    """Matrix products, broadcast over the other axes. The adjoint is the adjugate: the transposed cofactors."""

    input_types = output_types = COMPUTE_TYPES
    keeps_type = True

    transpose_x: bool = False
    transpose_y: bool = False
    adjoint_x: bool = False
    adjoint_y: bool = False
    data_layout_x: DataLayout = DataLayout.NCHW
    data_layout_y: DataLayout = DataLayout.NCHW
    scaling_x: Scaling = field(default=Scaling.Absent, metadata=BLOCK_SCALES)
    scaling_y: Scaling = field(default=Scaling.Absent, metadata=BLOCK_SCALES)

    @property
    def _scale_inputs(self) -> tuple[tuple[str, ...], ...]:
        return self.scaling_x._inputs, self.scaling_y._inputs

    @property
    def matrix_axes(self) -> tuple[int, int]:
        """Those of the rows and the columns, in all three tensors: with channels last, the two before the last."""
        return (-2, -1) if self.data_layout_x.channel_axis == 1 else (-3, -2)

    def infer_output_shapes(self, input_shapes: Sequence[Shape]) -> tuple[Shape, ...]:
        self._check_scale_shapes(input_shapes, 2)
        self._check_input_count(self._without_scales(input_shapes), 2)
        if self.is_scaled and (self.adjoint_x or self.adjoint_y or self.data_layout_x.channel_axis != 1):
            raise self._invalid("scaling_x and scaling_y take no adjoint, and no layout with channels last")
        if (self.data_layout_x.channel_axis == 1) != (self.data_layout_y.channel_axis == 1):
            raise self._invalid("data_layout_x and data_layout_y must both have channels first, or both last")
        x, y = self._operand_shape(0, "x", input_shapes[0]), self._operand_shape(1, "y", input_shapes[1])
        rows, columns = self.matrix_axes
        if x[columns] != y[rows]:
            raise self._invalid(f"inputs[0] gives {x[columns]} columns, but inputs[1] gives {y[rows]} rows")
        x[columns] = y[rows] = 1  # the rows and the columns that are left then broadcast, like the other axes
        pairs = list(zip_longest(reversed(x), reversed(y), fillvalue=1))
        if any(1 not in pair and pair[0] != pair[1] for pair in pairs):
            raise self._invalid(
                f"inputs[0].shape {list(input_shapes[0])} and inputs[1].shape {list(input_shapes[1])} do not broadcast"
            )
        return (tuple(map(max, reversed(pairs))),)

    def _check_types(self, info: WorkloadInfo) -> None:
        return self._check_product_types(info) if self.is_scaled else super()._check_types(info)

    def _operand_shape(self, index: int, side: str, stored_shape: Shape) -> list[int]:
        """As it is multiplied."""
        shape, (rows, columns) = list(stored_shape), self.matrix_axes
        transposes, adjoint = getattr(self, f"transpose_{side}"), getattr(self, f"adjoint_{side}")
        if len(shape) < -rows:
            raise self._invalid(f"inputs[{index}].shape must have rank {-rows} or more, not {len(shape)}")
        if transposes and adjoint:
            raise self._invalid(f"transpose_{side} and adjoint_{side} exclude each other")
        if adjoint and not shape[rows] == shape[columns] <= LARGEST_ADJOINT:
            raise self._invalid(
                f"adjoint_{side} takes square matrices of up to {LARGEST_ADJOINT} rows, "
                f"not {shape[rows]} by {shape[columns]}"
            )
        if transposes:
            shape[rows], shape[columns] = shape[columns], shape[rows]
        return shape

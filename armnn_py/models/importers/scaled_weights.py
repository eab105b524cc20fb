"""Integer weights under floats, with a scale for the tensor, for each row, or for each block."""

from dataclasses import replace
from typing import NamedTuple

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.graph import Tensor, constant
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.block_scales import Scaling
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.layers.quantize import DequantizeDescriptor
from armnn_py.models.importers.lowering import Lowering


class ScaledWeights(NamedTuple):
    data_type: DataType
    elements: Array
    scales: Array
    zero_points: Array | None = None
    block_size: int = 0

    def real(self, lowering: Lowering, like: TensorInfo) -> Tensor:
        """The constant that a backend without block scales gets."""
        descriptor = DequantizeDescriptor(scaling=self._scaling, block_size=self.block_size)
        return lowering.extra(descriptor, *self._tensors(), like=like)

    def offer(self, lowering: Lowering, product: Tensor) -> Tensor:
        """To a backend with block scales, as the second factor of the layer that has just given this product."""
        for descriptor, (x, _, *bias) in lowering.builder.forms_of(product)[-1:]:
            if isinstance(descriptor, FullyConnectedDescriptor):
                descriptor = replace(descriptor, weights_scaling=self._scaling, block_size=self.block_size)
            else:
                assert isinstance(descriptor, BatchMatMulDescriptor)
                descriptor = replace(descriptor, scaling_y=self._scaling, block_size=self.block_size)
            elements, *tables = self._tensors()
            lowering.builder.offer(product, (descriptor, (x, elements, *bias, *tables)))
        return product

    @property
    def _scaling(self) -> Scaling:
        return Scaling.Scales if self.zero_points is None else Scaling.ScalesAndZeroPoints

    def _tensors(self) -> list[Tensor]:
        def typed(integers: Array) -> Tensor:
            return constant(integers.astype(self.data_type.dtype), TensorInfo(integers.shape, self.data_type))

        points = [] if self.zero_points is None else [self.zero_points]
        tables = [constant(each) if each.dtype.kind == "f" else typed(each) for each in (self.scales, *points)]
        return [typed(self.elements), *tables]

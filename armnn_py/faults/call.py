"""One call of a kernel, with the facts that kernels branch on."""

from dataclasses import dataclass, replace
from typing import Any, Self, cast

from armnn_py.core.data_types import DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.cast import CASTS
from armnn_py.layers.pooling import PoolingAlgorithm, PoolingDescriptor


@dataclass(frozen=True)
class Call:
    descriptor: Descriptor
    source: TensorInfo
    target: TensorInfo

    @classmethod
    def of(cls, descriptor: Descriptor, info: WorkloadInfo) -> Self:
        return cls(descriptor, info.input_infos[0], info.output_infos[0])

    def casts(self, sources: tuple[DataType, ...] = (), targets: tuple[DataType, ...] = ()) -> bool:
        return isinstance(self.descriptor, CASTS) and self._has_types(sources, targets)

    def quantizes(self, sources: tuple[DataType, ...] = (), targets: tuple[DataType, ...] = ()) -> bool:
        return self.descriptor.layer_type is LayerType.Quantize and self._has_types(sources, targets)

    def dequantizes(self, sources: tuple[DataType, ...] = (), targets: tuple[DataType, ...] = ()) -> bool:
        return self.descriptor.layer_type is LayerType.Dequantize and self._has_types(sources, targets)

    def pools(self, *algorithms: PoolingAlgorithm, types: tuple[DataType, ...] = ()) -> bool:
        if not isinstance(self.descriptor, PoolingDescriptor):
            return False
        return self.descriptor.pool_type in (algorithms or PoolingAlgorithm) and self._has_types(types, ())

    def _has_types(self, sources: tuple[DataType, ...], targets: tuple[DataType, ...]) -> bool:
        return self.source.data_type in (sources or DataType) and self.target.data_type in (targets or DataType)

    @property
    def pooling(self) -> PoolingDescriptor:
        return cast(PoolingDescriptor, self.descriptor)

    @property
    def channels(self) -> int:
        return self.source.shape[self.pooling.data_layout.channel_axis]

    @property
    def channels_last(self) -> bool:
        return self.pooling.data_layout.channel_axis != 1

    @property
    def output_width(self) -> int:
        return self.target.shape[self.pooling.data_layout.spatial_axes[-1]]

    def has_window(self, size: int, stride: int) -> bool:
        return set(self.pooling.window) == {size} and set(self.pooling.strides) == {stride}

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, descriptor=replace(self.descriptor, **changes))

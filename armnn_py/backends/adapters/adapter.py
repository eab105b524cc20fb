"""What the adapters of other runtimes share: a table with a translation for each layer that the runtime has."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from armnn_py.core.descriptor import Descriptor
from armnn_py.core.factory import ArrayWorkloadFactory, LayerSupport
from armnn_py.core.layer_type import LayerType
from armnn_py.core.registry import Registry
from armnn_py.core.tensor_info import WorkloadInfo

_T = TypeVar("_T", bound=Callable[..., Any])


class Translations(Registry[LayerType, Any]):
    def of(self, *descriptors: type[Descriptor]) -> Callable[[_T], _T]:
        """Marks the function that translates these layers. It raises UnsupportedLayerError for a form it cannot."""
        return self.under(*(each.layer_type for each in descriptors))


class Adapter(ArrayWorkloadFactory):
    translations: ClassVar[Translations]

    def is_layer_supported(self, descriptor: Descriptor, info: WorkloadInfo) -> LayerSupport:
        if descriptor.layer_type not in self.translations:
            return LayerSupport(False, f"there is no translation of {descriptor.layer_type}")
        for data_type in info.data_types:
            if data_type.format.feature not in ("", *self.features):
                return LayerSupport(False, f"there is no translation of {data_type}")
        return super().is_layer_supported(descriptor, info)

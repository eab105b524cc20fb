"""The backend: it compiles a layer's translation, and calls it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import jax
import numpy as np

from armnn_py.backends.adapters.adapter import Adapter
from armnn_py.backends.adapters.jax import TRANSLATIONS, Input, Traced
from armnn_py.backends.adapters.jax.conventions import conventions_on
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.features import TYPE_FEATURES
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.binary import BinaryOperation

modules_in(__package__)

# JAX keeps what it has traced for each shape, and every case has other shapes.
_COMPILES_BETWEEN_CLEARINGS = 500


class JAX(Adapter):
    translations = TRANSLATIONS
    features = TYPE_FEATURES | {"OnnxElementwise", "OnnxReductions"}

    def __init__(self) -> None:
        (device,) = jax.numpy.zeros(()).devices()
        self.device = f"JAX {jax.__version__}, {device.platform} ({device.device_kind})"
        self.conventions = conventions_on(device)

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        is_power = getattr(descriptor, "operation", None) is BinaryOperation.Power
        if is_power and DataType.Signed32 in info.data_types and (inputs[1] < 0).any():
            raise UnsupportedLayerError("an integer has no negative power")
        axes = tuple(inputs[1].tolist()) if descriptor.layer_type is LayerType.ReverseV2 else None
        with jax.enable_x64(DataType.Signed64 in info.data_types):
            return [np.asarray(each) for each in _jitted(descriptor, info, axes, repr(descriptor))(*inputs)]


@lru_cache(maxsize=8)
def _jitted(descriptor: Descriptor, info: WorkloadInfo, axes: tuple[int, ...] | None, spelling: str) -> Any:
    """`axes` stand for the second input, if XLA must know it. `spelling` tells a field of -0.0 from one of 0.0."""
    if _jitted.cache_info().misses % _COMPILES_BETWEEN_CLEARINGS == 0:
        jax.clear_caches()

    def layer(*arrays: Traced) -> Any:
        sources = map(Input, arrays if axes is None else (arrays[0], axes), info.input_infos)
        return jax.tree.leaves(TRANSLATIONS[descriptor.layer_type](descriptor, *sources, *info.output_infos))

    return jax.jit(layer)

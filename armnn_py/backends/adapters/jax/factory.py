"""The backend: it compiles a layer's translation, or those of a whole graph together, and calls it."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import count
from typing import Any

import jax
import numpy as np

from armnn_py.backends.adapters.jax import TRANSLATIONS, Input, Traced
from armnn_py.backends.adapters.jax.conventions import conventions_on
from armnn_py.backends.adapters.model_files import blaming
from armnn_py.backends.adapters.whole_graphs import Compiled, GraphAdapter
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.factory import require_support
from armnn_py.core.features import TYPE_FEATURES
from armnn_py.core.graph import Graph, Tensor
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.binary import BinaryOperation

modules_in(__package__)

# JAX keeps what it has traced for each shape, and every case has other shapes.
_COMPILES_BETWEEN_CLEARINGS = 500
_COMPILES = count(1)


class JAX(GraphAdapter):
    translations = TRANSLATIONS
    features = TYPE_FEATURES | {"OnnxElementwise", "OnnxReductions"}

    def __init__(self) -> None:
        (device,) = jax.numpy.zeros(()).devices()
        self.device = f"JAX {jax.__version__}, {device.platform} ({device.device_kind})"
        self.conventions = conventions_on(device)
        super().__init__()

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        axes = _from_values(descriptor, inputs, info)
        with jax.enable_x64(DataType.Signed64 in info.data_types):
            return [np.asarray(each) for each in _jitted(descriptor, info, axes, repr(descriptor))(*inputs)]

    def compile_whole(self, graph: Graph) -> Compiled:
        """One jit, in which the graph's constants are XLA's too."""

        def whole(*arrays: Traced) -> list[Traced]:
            values = dict(zip(graph.inputs.values(), arrays, strict=True))

            def value_of(tensor: Tensor) -> Traced:
                return values[tensor] if tensor in values else jax.numpy.asarray(tensor.data)

            for node in graph.nodes:
                with blaming(node):
                    require_support(self, node.descriptor, node.info)
                    axes = _from_values(node.descriptor, [each.data for each in node.inputs], node.info)
                    results = _traced(node.descriptor, node.info, axes, *map(value_of, node.inputs))
                values.update(zip(node.outputs, results, strict=True))
            return list(map(value_of, graph.outputs.values()))

        ports = *graph.inputs.values(), *graph.outputs.values()
        types = {each.info.data_type for each in ports}.union(*(node.info.data_types for node in graph.nodes))
        slots = [jax.ShapeDtypeStruct(each.shape, each.info.data_type.dtype) for each in graph.inputs.values()]
        with jax.enable_x64(DataType.Signed64 in types):
            compiled = _jit(whole).lower(*slots).compile()

        def run(inputs: Sequence[Array]) -> list[Array]:
            with jax.enable_x64(DataType.Signed64 in types):
                return [np.asarray(each) for each in compiled(*inputs)]

        return run


def _from_values(descriptor: Descriptor, inputs: Sequence[Array | None], info: WorkloadInfo) -> tuple[int, ...] | None:
    """The axes that XLA must know in place of the second input, if any. None among the inputs is not yet known."""
    is_power = getattr(descriptor, "operation", None) is BinaryOperation.Power
    if is_power and DataType.Signed32 in info.data_types and (inputs[1] is None or (inputs[1] < 0).any()):
        raise UnsupportedLayerError("an integer has no negative power")
    if descriptor.layer_type is not LayerType.ReverseV2:
        return None
    if inputs[1] is None:
        raise UnsupportedLayerError("the axes must be a constant")
    return tuple(inputs[1].tolist())


@lru_cache(maxsize=8)
def _jitted(descriptor: Descriptor, info: WorkloadInfo, axes: tuple[int, ...] | None, spelling: str) -> Any:
    """`spelling` tells a field of -0.0 from one of 0.0."""
    return _jit(partial(_traced, descriptor, info, axes))


def _traced(descriptor: Descriptor, info: WorkloadInfo, axes: tuple[int, ...] | None, *arrays: Traced) -> Any:
    sources = map(Input, arrays if axes is None else (arrays[0], axes), info.input_infos)
    return jax.tree.leaves(TRANSLATIONS[descriptor.layer_type](descriptor, *sources, *info.output_infos))


def _jit(function: Callable[..., Any]) -> Any:
    if next(_COMPILES) % _COMPILES_BETWEEN_CLEARINGS == 0:
        jax.clear_caches()
    return jax.jit(function)

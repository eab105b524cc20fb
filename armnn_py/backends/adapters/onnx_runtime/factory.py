"""The backend: it makes a session for each graph, and for each translated layer, of which it checks the kernel."""

import ctypes
import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from armnn_py.backends.adapters.whole_graphs import Compiled, GraphAdapter
from armnn_py.core.conventions import CastRounding, Conventions, QuantizeTies
from armnn_py.core.data_types import INT4_TYPES, Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.features import TYPE_FEATURES
from armnn_py.core.graph import Graph
from armnn_py.core.layer_type import LayerType
from armnn_py.core.packing import is_packed, pack, unpack
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # the switch in the API comes too late for the first event
try:
    import onnx
    import onnxruntime as ort
    from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

    from armnn_py.backends.adapters.onnx_model import element_type, one_node_model
    from armnn_py.backends.adapters.onnx_runtime.node import TRANSLATIONS, Input, Node
except ImportError as error:
    raise BackendUnavailableError(f'{error}; install the extra: pip install ".[onnxruntime]"') from error

modules_in(__package__)

_PACKED = {each.dtype: each for each in DataType if is_packed(each)}


class OnnxRuntime(GraphAdapter):
    device = f"ONNX Runtime {ort.__version__}, CPU"
    translations = TRANSLATIONS
    model_formats = (".onnx",)
    features = TYPE_FEATURES | {"BlockScales", "OnnxElementwise", "OnnxReductions"}
    conventions = (
        Conventions(quantize_ties=QuantizeTies.HalfEven)
        .where(layers=[LayerType.Cast], cast_saturates=False)
        .where(layers=[LayerType.Cast], data_types=INT4_TYPES, cast_rounding=CastRounding.HalfAway)
        # An average goes to the even *stored* value, which an odd offset makes the odd number of steps.
        .where(layers=[LayerType.Pooling2d, LayerType.Pooling3d], quantize_ties=QuantizeTies.Either)
        .where(
            layers=[
                LayerType.Activation,
                LayerType.GatedActivation,
                LayerType.Lstm,
                LayerType.UnidirectionalSequenceLstm,
            ],
            data_types=[DataType.Float32],
            approximate_activations=True,
        )
        .where(layers=[LayerType.Attention], data_types=[DataType.Float16], rounds_each_step=True)
    )

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        sources = map(Input, inputs, info.input_infos)
        node: Node = TRANSLATIONS[descriptor.layer_type](descriptor, *sources, *info.output_infos)
        session = _session(node, node.output_types or [each.data_type for each in info.output_infos])
        fed = [each for each in node.operands if isinstance(each, Input)]
        feeds = {slot.name: each for slot, each in zip(session.get_inputs(), fed, strict=True)}
        return list(node.restore(*_run(session, feeds)))

    def compile_graph(self, graph: Graph) -> Compiled:
        """This runtime has a switch. But even when that is off, it merges the casts round a Float16 operator."""
        has_float16 = any(DataType.Float16 in node.info.data_types for node in graph.nodes)
        return super().compile_graph(graph) if has_float16 else self.compile_whole(graph)

    def compile_whole(self, graph: Graph) -> Compiled:
        model = self.model_of(graph)
        try:
            session = _start(model.source, _options(self.optimises))
        except ort_errors.NotImplemented as error:
            raise UnsupportedLayerError(re.sub(r"^.*NOT_IMPLEMENTED : | node with name.*", "", str(error))) from None
        except ort_errors.Fail as error:
            if "is under development" not in str(error):
                raise
            raise UnsupportedLayerError("the model needs a later opset than this version has") from None

        def run(inputs: Sequence[Array]) -> list[Array]:
            feeds = dict(zip(model.inputs, map(Input, inputs, model.inputs.values()), strict=True))
            return model.in_shape(_run(session, feeds, list(model.outputs)))

        return run


def _run(session: Any, feeds: Mapping[str, Input], outputs: Sequence[str] | None = None) -> list[Array]:
    arrays = list(map(_memory_of, feeds.values()))  # the values below only borrow their memory
    # NumPy's own route, `session.run`, cannot carry BFloat16.
    values = {
        name: ort.OrtValue.ortvalue_from_numpy_with_onnx_type(array, element_type(each.info.data_type))
        for (name, each), array in zip(feeds.items(), arrays, strict=True)
    }
    return list(map(_to_array, session.run_with_ort_values(outputs, values)))


def _memory_of(source: Input) -> Array:
    """A value takes its shape from the array, so packed bytes lie at the start of one of the full shape."""
    if is_packed(source.info.data_type):
        return np.resize(pack(source.array, source.info.data_type), source.array.shape)
    return np.asarray(source.array, order="C")


def _to_array(value: Any) -> Array:
    memory = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    dtype = onnx.helper.tensor_dtype_to_np_dtype(value.element_type())
    if dtype in _PACKED:
        return unpack(np.frombuffer(memory, np.uint8), TensorInfo(value.shape(), _PACKED[dtype]))
    return np.frombuffer(memory, dtype).reshape(value.shape())


_REFUSALS: dict[tuple[object, ...], str] = {}
"""Why an operator has no kernel for some types. Asking again would cost a session."""


def _session(node: Node, types: Sequence[DataType]) -> Any:
    arrays = [each.array if isinstance(each, Input) else each for each in node.operands if each is not None]
    kernel = node.domain, node.operator, *(each.dtype for each in arrays), *types
    if kernel in _REFUSALS:
        raise UnsupportedLayerError(_REFUSALS[kernel])
    inputs = [(each.info.data_type, each.array.shape) if isinstance(each, Input) else each for each in node.operands]
    model = one_node_model(
        node.operator, inputs, types, domain=node.domain, opset_version=node.opset, **node.attributes
    )
    try:
        return _load(model, node.operator, node.is_function)
    except UnsupportedLayerError as error:
        _REFUSALS[kernel] = str(error)
        raise


def _options(optimises: bool) -> Any:
    options, levels = ort.SessionOptions(), ort.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimises else levels.ORT_DISABLE_ALL
    options.log_severity_level = 4  # errors arrive as exceptions too
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def _start(model: Path | bytes, options: Any) -> Any:
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"], enable_fallback=False)


@lru_cache(maxsize=8)
def _load(model: bytes, operator: str, is_function: bool) -> Any:
    options = _options(optimises=False)
    with TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "as_run.onnx"))
        try:
            session = _start(model, options)
        except (ort_errors.NotImplemented, ort_errors.InvalidGraph, ort_errors.Fail) as error:
            if "is under development" in str(error):
                raise UnsupportedLayerError(f"{operator} needs a later opset than this version has") from None
            if not isinstance(error, ort_errors.NotImplemented) and "Type Error" not in str(error):
                raise
            raise UnsupportedLayerError(f"{operator} has no kernel for this type") from None
        as_run = onnx.load(options.optimized_model_filepath)
    # Even with optimisation off, a missing Float16 kernel is replaced by the Float32 one between two casts.
    if not is_function and [each.op_type for each in as_run.graph.node] != [operator]:
        raise UnsupportedLayerError(f"{operator} would run on the kernel of another type")
    return session

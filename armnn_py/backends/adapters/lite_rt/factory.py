"""The two backends."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.conventions import BUILTIN_CONVENTIONS, XNNPACK_CONVENTIONS
from armnn_py.backends.adapters.lite_rt.model import Operator, one_operator_model, translate
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.backends.adapters.whole_graphs import Compiled, GraphAdapter
from armnn_py.core.data_types import Array, Shape
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.graph import Graph
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo

try:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType
except ImportError as error:
    raise BackendUnavailableError(f'{error}; install the extra: pip install ".[litert]"') from error

modules_in(__package__)  # each registers its translations

# Many kernels look at the type only when they run, and each has its own words for a refusal.
_NO_KERNEL = re.compile(
    r"not (currently |yet )?support|unsupported|only .*support|supports? only|requires float", re.IGNORECASE
)
_WHOLE = "graph"
_REFUSED_VALUE = re.compile(r"Division by 0|negative value for int32|indices_has_only_positive_elements")


def operator_for(descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> Operator:
    return translate(descriptor, [*map(Tensor.of, info.input_infos, inputs), *map(Tensor.of, info.output_infos)])


class LiteRT(GraphAdapter):
    device = f"LiteRT {version('ai-edge-litert')}, builtin CPU kernels"
    translations = TRANSLATIONS
    model_formats = (".tflite",)
    conventions = BUILTIN_CONVENTIONS
    features: Collection[str] = (
        "FusedClamp", "GroupedConvolution", "Int16x8", "OnnxElementwise", "OnnxReductions",
        "Signed64Bias", "Signed64Indices", "Signed64Reductions",
    )  # fmt: skip
    resolver: ClassVar[Any] = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        operator = operator_for(descriptor, inputs, info)
        interpreter = self._load(operator.name, lambda: _interpreter(one_operator_model(operator), self.resolver))
        _require_types(interpreter, operator.name, [each.info for each in operator.outputs])
        for index, tensor in enumerate(operator.tensors):
            if tensor.data is not None and not tensor.is_constant:
                interpreter.set_tensor(index, tensor.for_operator())
        _invoke(interpreter, operator.name)
        return [
            each.for_layer(interpreter.get_tensor(operator.tensors.index(each)))
            if each
            else np.zeros(target.shape, target.data_type.dtype)
            for each, target in zip(operator.results or operator.outputs, info.output_infos, strict=True)
        ]

    def compile_layer(self, piece: Graph) -> Compiled:
        return self.compile_whole(piece, may_be_left=True)  # to the builtin kernel, as in the whole graph

    def compile_whole(self, graph: Graph, may_be_left: bool = False) -> Compiled:
        model, name = self.model_of(graph), _WHOLE
        shapes = [each.shape for each in model.inputs.values()]
        interpreter = self._load(name, lambda: _start(model.source, self.resolver, shapes), may_be_left)
        _require_types(interpreter, name, model.outputs.values())
        # By position, which the importer keeps, since a file's tensors need not have names.
        sources = [each["index"] for each in interpreter.get_input_details()]
        targets = [each["index"] for each in interpreter.get_output_details()]

        def run(inputs: Sequence[Array]) -> list[Array]:
            for index, array in zip(sources, inputs, strict=True):
                interpreter.set_tensor(index, array)
            _invoke(interpreter, name)
            return model.in_shape(list(map(interpreter.get_tensor, targets)))

        return run

    def _load(self, name: str, start: Callable[[], Any], may_be_left: bool = False) -> Any:
        try:
            interpreter = start()
        except RuntimeError as error:
            reason = re.sub(r"^\S+:\d+ |Node number.*", "", str(error), flags=re.DOTALL)
            raise UnsupportedLayerError(
                f"{_culprit(error, name)} refuses it: {reason.strip() or 'no reason given'}"
            ) from None
        # XNNPACK declines without a word, and only this private method tells.
        is_delegated = self.resolver is OpResolverType.BUILTIN and not may_be_left
        if is_delegated and all(each["op_name"] != "DELEGATE" for each in interpreter._get_ops_details()):
            raise UnsupportedLayerError(f"XNNPACK leaves this {name} to the builtin kernel")
        return interpreter


class XNNPACK(LiteRT):
    device = f"LiteRT {version('ai-edge-litert')}, XNNPACK delegate"
    conventions = XNNPACK_CONVENTIONS
    features = ()  # its failures depend on the CPU, and those in the later forms are not listed
    resolver = OpResolverType.BUILTIN


def _start(model: Path | bytes, resolver: Any, shapes: Sequence[Shape] = ()) -> Any:
    content = model.read_bytes() if isinstance(model, Path) else model
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=resolver)
    for slot, shape in zip(interpreter.get_input_details() if shapes else (), shapes, strict=True):
        if tuple(slot["shape"]) != shape:
            interpreter.resize_tensor_input(slot["index"], shape)
    interpreter.allocate_tensors()
    return interpreter


_interpreter = lru_cache(maxsize=8)(_start)


def _require_types(interpreter: Any, name: str, outputs: Iterable[TensorInfo]) -> None:
    """A kernel may replace the model's output type with its own."""
    for found, wanted in zip(interpreter.get_output_details(), outputs, strict=True):
        if found["dtype"] != wanted.data_type.dtype:
            raise UnsupportedLayerError(f"{name} has no kernel for this output type")


def _culprit(error: RuntimeError, name: str) -> str:
    found = re.search(r"Node number \d+ \((\w+)\)", str(error))
    return found[1] if found and name == _WHOLE else name


def _invoke(interpreter: Any, name: str) -> None:
    try:
        interpreter.invoke()
    except RuntimeError as error:
        if found := _REFUSED_VALUE.search(str(error)):
            raise UnsupportedLayerError(f"{_culprit(error, name)} refuses it: {found[0]}") from None
        if not _NO_KERNEL.search(str(error)):
            raise
        raise UnsupportedLayerError(f"{_culprit(error, name)} has no kernel for this type") from None

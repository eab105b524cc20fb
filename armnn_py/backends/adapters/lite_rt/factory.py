"""The two backends."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib.metadata import version
from math import inf
from typing import Any, ClassVar

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.schema_py_generated import ActivationFunctionType

from armnn_py.backends.adapters.adapter import Adapter
from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.conventions import BUILTIN_CONVENTIONS, XNNPACK_CONVENTIONS
from armnn_py.backends.adapters.lite_rt.model import Operator, one_operator_model
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.core.data_types import Array
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.clamp import clamp_of

modules_in(__package__)  # each registers its translations

# Many kernels look at the type only when they run, and each has its own words for a refusal.
_NO_KERNEL = re.compile(
    r"not (currently |yet )?support|unsupported|only .*support|supports? only|requires float", re.IGNORECASE
)
_REFUSED_VALUE = re.compile(r"Division by 0|negative value for int32")
_FUSED: dict[tuple[float, float], Any] = {
    (0, inf): ActivationFunctionType.RELU,
    (0, 6): ActivationFunctionType.RELU6,
    (-1, 1): ActivationFunctionType.RELU_N1_TO_1,
}


def operator_for(descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> Operator:
    tensors = *map(Tensor.of, info.input_infos, inputs), *map(Tensor.of, info.output_infos)
    operator: Operator = TRANSLATIONS[descriptor.layer_type](descriptor, *tensors)
    if not (limits := clamp_of(descriptor)):
        return operator
    if limits not in _FUSED or operator.table == "NONE":
        raise UnsupportedLayerError(f"{operator.name} has no such fused activation")
    return replace(operator, options={**operator.options, "fusedActivationFunction": _FUSED[limits]})


class LiteRT(Adapter):
    device = f"LiteRT {version('ai-edge-litert')}, builtin CPU kernels"
    translations = TRANSLATIONS
    conventions = BUILTIN_CONVENTIONS
    features: Collection[str] = (
        "FusedClamp", "GroupedConvolution", "Int16x8", "OnnxElementwise", "OnnxReductions",
        "Signed64Bias", "Signed64Indices", "Signed64Reductions",
    )  # fmt: skip
    resolver: ClassVar[Any] = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        operator = operator_for(descriptor, inputs, info)
        interpreter = self._load(operator)
        for index, tensor in enumerate(operator.tensors):
            if tensor.data is not None and not tensor.is_constant:
                interpreter.set_tensor(index, tensor.for_operator())
        try:
            interpreter.invoke()
        except RuntimeError as error:
            if found := _REFUSED_VALUE.search(str(error)):
                raise UnsupportedLayerError(f"{operator.name} refuses it: {found[0]}") from None
            if not _NO_KERNEL.search(str(error)):
                raise
            raise UnsupportedLayerError(f"{operator.name} has no kernel for this type") from None
        return [
            each.for_layer(interpreter.get_tensor(operator.tensors.index(each)))
            if each
            else np.zeros(target.shape, target.data_type.dtype)
            for each, target in zip(operator.results or operator.outputs, info.output_infos, strict=True)
        ]

    def _load(self, operator: Operator) -> Any:
        try:
            interpreter = _interpreter(one_operator_model(operator), self.resolver)
        except RuntimeError as error:
            reason = re.sub(r"^\S+:\d+ |Node number.*", "", str(error), flags=re.DOTALL)
            raise UnsupportedLayerError(f"{operator.name} refuses it: {reason.strip() or 'no reason given'}") from None
        # XNNPACK declines without a word, and only this private method tells.
        is_delegated = self.resolver is OpResolverType.BUILTIN
        if is_delegated and all(each["op_name"] != "DELEGATE" for each in interpreter._get_ops_details()):
            raise UnsupportedLayerError(f"XNNPACK leaves this {operator.name} to the builtin kernel")
        # A kernel may replace the model's output type with its own.
        for found, wanted in zip(interpreter.get_output_details(), operator.outputs, strict=True):
            if found["dtype"] != wanted.data_type.dtype:
                raise UnsupportedLayerError(f"{operator.name} has no kernel for this output type")
        return interpreter


class XNNPACK(LiteRT):
    device = f"LiteRT {version('ai-edge-litert')}, XNNPACK delegate"
    conventions = XNNPACK_CONVENTIONS
    features = ()  # its failures depend on the CPU, and those in the later forms are not listed
    resolver = OpResolverType.BUILTIN


@lru_cache(maxsize=8)
def _interpreter(model: bytes, resolver: Any) -> Any:
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    return interpreter

"""The two backends."""

import re
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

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

modules_in(__package__)  # each registers its translations

# Many kernels look at the type only when they run, and each has its own words for a refusal.
_NO_KERNEL = re.compile(
    r"not (currently |yet )?support|unsupported|only .*support|supports? only|requires float", re.IGNORECASE
)
_REFUSED_VALUE = re.compile(r"Division by 0|negative value for int32")


class LiteRT(Adapter):
    device = f"LiteRT {version('ai-edge-litert')}, builtin CPU kernels"
    translations = TRANSLATIONS
    conventions = BUILTIN_CONVENTIONS
    delegated: ClassVar[bool] = False

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        tensors = *map(Tensor.of, info.input_infos, inputs), *map(Tensor.of, info.output_infos)
        operator: Operator = self.translations[descriptor.layer_type](descriptor, *tensors)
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
            interpreter = _interpreter(one_operator_model(operator), self.delegated)
        except RuntimeError as error:
            reason = re.sub(r"^\S+:\d+ |Node number.*", "", str(error), flags=re.DOTALL)
            raise UnsupportedLayerError(f"{operator.name} refuses it: {reason.strip() or 'no reason given'}") from None
        # XNNPACK declines without a word, and only this private method tells.
        if self.delegated and all(each["op_name"] != "DELEGATE" for each in interpreter._get_ops_details()):
            raise UnsupportedLayerError(f"XNNPACK leaves this {operator.name} to the builtin kernel")
        # A kernel may replace the model's output type with its own.
        for found, wanted in zip(interpreter.get_output_details(), operator.outputs, strict=True):
            if found["dtype"] != wanted.data_type.dtype:
                raise UnsupportedLayerError(f"{operator.name} has no kernel for this output type")
        return interpreter


class XNNPACK(LiteRT):
    device = f"LiteRT {version('ai-edge-litert')}, XNNPACK delegate"
    conventions = XNNPACK_CONVENTIONS
    delegated = True


@lru_cache(maxsize=8)
def _interpreter(model: bytes, delegated: bool) -> Any:
    resolver = OpResolverType.BUILTIN if delegated else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    return interpreter

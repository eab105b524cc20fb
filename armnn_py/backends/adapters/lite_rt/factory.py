"""The two backends, and the conventions that each declares."""

import re
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from armnn_py.backends.adapters.adapter import Adapter
from armnn_py.backends.adapters.lite_rt import TRANSLATIONS
from armnn_py.backends.adapters.lite_rt.model import Operator, one_operator_model
from armnn_py.backends.adapters.lite_rt.tensor import Tensor
from armnn_py.core.conventions import Conventions, QuantizeTies
from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.binary import ARITHMETIC

modules_in(__package__)  # each registers its translations

# Many kernels look at the type only when they run, and each has its own words for a refusal.
_NO_KERNEL = re.compile(
    r"not (currently |yet )?support|unsupported|only .*support|supports? only|requires float", re.IGNORECASE
)
_REFUSED_VALUE = re.compile(r"Division by 0|negative value for int32")
_RESCALING = (
    *(each.layer_type for each in ARITHMETIC),
    *map(LayerType, ["Activation", "ElementwiseUnary", "Prelu", "Mean", "Reduce", "BatchMatMul", "FullyConnected"]),
    *map(LayerType, ["Convolution2d", "DepthwiseConvolution2d", "TransposeConvolution2d"]),
)


class LiteRT(Adapter):
    device = f"LiteRT {version('ai-edge-litert')}, builtin CPU kernels"
    translations = TRANSLATIONS
    conventions = (
        Conventions()
        .where(layers=[LayerType.Cast], cast_saturates=False)  # an integer wraps
        .where(layers=[LayerType.Cast], data_types=FLOAT_TYPES, cast_saturates=True)
        # Ties go to even in the vector body, and away from zero in the tail.
        .where(layers=[LayerType.Quantize], quantize_ties=QuantizeTies.Either, fixed_point_requantization=True)
        # The stored mean is rounded away from 0, which is not away from the offset.
        .where(
            layers=[LayerType.Pooling2d, LayerType.Resize],
            data_types=[DataType.QAsymmU8, DataType.QAsymmS8],
            quantize_ties=QuantizeTies.Either,
        )
        .where(layers=_RESCALING, fixed_point_requantization=True)
        .where(
            layers=[LayerType.Softmax, LayerType.Activation],
            data_types=[DataType.Float16],
            accumulator=DataType.Float16,
        )
        .where(layers=[LayerType.Activation], data_types=[DataType.BFloat16], accumulator=DataType.BFloat16)
    )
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
    conventions = (
        Conventions(flush_subnormals=True)
        .where(layers=[LayerType.Quantize], quantize_ties=QuantizeTies.HalfEven, fixed_point_requantization=True)
        # From Float16 to QAsymmU8 alone, the offset is added before rounding.
        .where(layers=[LayerType.Quantize], data_types=[DataType.Float16], quantize_ties=QuantizeTies.Either)
        .where(
            layers=[LayerType.Quantize],
            data_types=[DataType.QAsymmS8, DataType.QSymmS8],
            quantize_ties=QuantizeTies.HalfEven,
        )
        .where(layers=[LayerType.Reduce, LayerType.Mean, LayerType.Resize], quantize_ties=QuantizeTies.Either)
        .where(layers=["ElementwiseBinary", "Addition", "Subtraction"], fixed_point_requantization=True)
        .where(layers=["Multiplication"], quantize_ties=QuantizeTies.HalfEven)
        .where(layers=["ElementwiseUnary"], approximate_activations=True)
        .where(
            layers=["Pooling2d", "Softmax", "Activation", "ElementwiseUnary", "ElementwiseBinary"],
            data_types=[DataType.Float16],
            accumulator=DataType.Float16,
        )
    )
    delegated = True


@lru_cache(maxsize=8)
def _interpreter(model: bytes, delegated: bool) -> Any:
    resolver = OpResolverType.BUILTIN if delegated else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    return interpreter

"""LiteRT's builtin kernels, and its XNNPACK delegate. A layer is a model of one operator, made by a translation."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np

from armnn_py.core.conventions import Conventions, QuantizeTies
from armnn_py.core.data_types import FLOAT_TYPES, Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.errors import BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.factory import ArrayWorkloadFactory
from armnn_py.core.layer_type import LayerType
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.layers.pooling import PaddingMethod, PoolingAlgorithm, PoolingDescriptor
from armnn_py.layers.window import Window

try:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType
    from ai_edge_litert.schema_py_generated import Padding

    from armnn_py.backends.adapters.tflite_model import Operator, one_operator_model
except ImportError as error:
    raise BackendUnavailableError(f'{error}; install the extra: pip install ".[litert]"') from error


class LiteRT(ArrayWorkloadFactory):
    device = f"LiteRT {version('ai-edge-litert')}, builtin CPU kernels"
    conventions = (
        Conventions()
        .where(layers=[LayerType.Cast], cast_saturates=False)  # an integer wraps
        .where(layers=[LayerType.Cast], data_types=FLOAT_TYPES, cast_saturates=True)
        # Ties go to even in the vector body, and away from zero in the tail.
        .where(layers=[LayerType.Quantize], quantize_ties=QuantizeTies.Either, fixed_point_requantization=True)
        # The stored mean is rounded away from 0, which is not away from the offset.
        .where(
            layers=[LayerType.Pooling2d],
            data_types=[DataType.QAsymmU8, DataType.QAsymmS8],
            quantize_ties=QuantizeTies.Either,
        )
    )
    delegated: ClassVar[bool] = False

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        operator, interpreter = _load(descriptor, info, self.delegated)
        for index, array in enumerate(inputs):
            interpreter.set_tensor(index, array.transpose(operator.axes) if operator.axes else array)
        try:
            interpreter.invoke()
        except RuntimeError as error:
            if "not currently supported" not in str(error):  # some kernels look at the type only now
                raise
            raise UnsupportedLayerError(f"{operator.name} has no kernel for this type") from None
        outputs = [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]
        return [array.transpose(np.argsort(operator.axes)) if operator.axes else array for array in outputs]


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
        .where(layers=[LayerType.Pooling2d], data_types=[DataType.Float16], accumulator=DataType.Float16)
    )
    delegated = True


@lru_cache(maxsize=8)
def _load(descriptor: Descriptor, info: WorkloadInfo, delegated: bool) -> tuple[Operator, Any]:
    if descriptor.layer_type not in TRANSLATIONS:
        raise UnsupportedLayerError(f"LiteRT has no operator for {descriptor.layer_type}")
    operator = TRANSLATIONS[descriptor.layer_type](descriptor, *info.input_infos, *info.output_infos)
    resolver = OpResolverType.BUILTIN if delegated else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=one_operator_model(operator, info), experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    # XNNPACK declines without a word, and only this private method tells.
    if delegated and all(each["op_name"] != "DELEGATE" for each in interpreter._get_ops_details()):
        raise UnsupportedLayerError(f"XNNPACK leaves this {operator.name} to the builtin kernel")
    # A kernel may replace the model's output type with its own.
    for found, wanted in zip(interpreter.get_output_details(), info.output_infos, strict=True):
        if found["dtype"] != wanted.data_type.dtype:
            raise UnsupportedLayerError(f"{operator.name} has no kernel for this output type")
    return operator, interpreter


def cast(descriptor: Descriptor, source: TensorInfo, target: TensorInfo) -> Operator:
    if saturates(descriptor) and target.data_type.is_float:
        raise UnsupportedLayerError("CAST does not saturate to a float")
    return Operator("CAST")


def quantize(descriptor: Descriptor, source: TensorInfo, target: TensorInfo) -> Operator:
    types = source.data_type, target.data_type
    if types[0] is DataType.BFloat16 or types == (DataType.QSymmS16, DataType.QAsymmU8):
        raise UnsupportedLayerError("QUANTIZE has no kernel for these types")
    if source.data_type.is_quantized and (source.scales or target.scales):
        raise UnsupportedLayerError("QUANTIZE does not requantize per axis")
    return Operator("QUANTIZE")


def dequantize(descriptor: Descriptor, source: TensorInfo, target: TensorInfo) -> Operator:
    return Operator("DEQUANTIZE")


def pooling(descriptor: PoolingDescriptor, source: TensorInfo, target: TensorInfo) -> Operator:
    if source.data_type.is_quantized:
        if descriptor.pool_type is PoolingAlgorithm.L2:
            raise UnsupportedLayerError("L2_POOL_2D has no kernel for this type")
        if (source.scale, source.offset) != (target.scale, target.offset):
            raise UnsupportedLayerError("pooling does not requantize")
    height, width = windows = descriptor.windows(source.shape)
    counts_padding = descriptor.padding_method is PaddingMethod.IgnoreValue
    touches_padding = not all(np.array_equal(each.spans(), each.padded_spans()) for each in windows)
    if counts_padding and touches_padding and descriptor.pool_type is not PoolingAlgorithm.Max:
        raise UnsupportedLayerError("padding never counts in the divisor")
    options = {
        "padding": _padding(windows),
        "filterHeight": height.size,
        "filterWidth": width.size,
        "strideH": height.stride,
        "strideW": width.stride,
    }
    axes = (0, height.axis, width.axis, descriptor.data_layout.channel_axis)
    return Operator(f"{descriptor.pool_type.upper()}_POOL_2D", "Pool2DOptions", options, axes)


def _padding(windows: Sequence[Window]) -> Any:
    """The scheme that puts the windows where the layer has them."""

    def is_valid(each: Window) -> bool:
        return (each.pad_before, each.positions) == (0, (each.extent - each.size) // each.stride + 1)

    def is_same(each: Window) -> bool:
        positions = -(-each.extent // each.stride)
        missing = max((positions - 1) * each.stride + each.size - each.extent, 0)
        return (each.pad_before, each.positions) == (missing // 2, positions)

    if all(map(is_valid, windows)):
        return Padding.VALID
    if all(map(is_same, windows)):
        return Padding.SAME
    raise UnsupportedLayerError("padding must be SAME or VALID")


# Each takes the descriptor, then the info of each input and output.
TRANSLATIONS: dict[LayerType, Callable[..., Operator]] = {
    **{each.layer_type: cast for each in CASTS},
    LayerType.Dequantize: dequantize,
    LayerType.Pooling2d: pooling,
    LayerType.Quantize: quantize,
}

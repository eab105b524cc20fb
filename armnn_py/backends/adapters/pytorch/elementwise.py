"""The unary and binary layers that work element by element."""

import torch
from torch.nn import functional

from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor, quantization
from armnn_py.backends.adapters.refusals import refuse_quantized, refuse_requantizing, requantizes
from armnn_py.core.data_types import DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.binary import (
    ARITHMETIC,
    Arithmetic,
    BinaryOperation,
    ComparisonDescriptor,
    ComparisonOperation,
    LogicalBinaryDescriptor,
)
from armnn_py.layers.unary import ElementwiseUnaryDescriptor, FloorDescriptor

_ARITHMETIC = {
    BinaryOperation.Add: torch.add,
    BinaryOperation.Sub: torch.sub,
    BinaryOperation.Mul: torch.mul,
    BinaryOperation.Div: torch.div,
    BinaryOperation.Maximum: torch.maximum,
    BinaryOperation.Minimum: torch.minimum,
    BinaryOperation.Power: torch.pow,
    BinaryOperation.FloorDiv: torch.floor_divide,
    BinaryOperation.Mod: torch.remainder,
    BinaryOperation.Fmod: torch.fmod,
    BinaryOperation.SqDiff: lambda *pair: functional.mse_loss(*torch.broadcast_tensors(*pair), reduction="none"),
}
_QUANTIZED = {BinaryOperation.Add: torch.ops.quantized.add, BinaryOperation.Mul: torch.ops.quantized.mul}
_COMPARISONS = {
    ComparisonOperation.Equal: torch.eq,
    ComparisonOperation.NotEqual: torch.ne,
    ComparisonOperation.Greater: torch.gt,
    ComparisonOperation.GreaterOrEqual: torch.ge,
    ComparisonOperation.Less: torch.lt,
    ComparisonOperation.LessOrEqual: torch.le,
}


def _name_of(operation: str) -> str:
    return operation.lower().replace("logical", "logical_")


@TRANSLATIONS.of(ElementwiseUnaryDescriptor)
def unary(descriptor: ElementwiseUnaryDescriptor, source: Input, target: TensorInfo) -> Tensor:
    name = _name_of(descriptor.operation)
    return getattr(torch, name)(source.plain(name))


@TRANSLATIONS.of(FloorDescriptor)
def floor(descriptor: FloorDescriptor, source: Input, target: TensorInfo) -> Tensor:
    return torch.floor(source.stored)


@TRANSLATIONS.of(*ARITHMETIC)
def arithmetic(descriptor: Arithmetic, first: Input, second: Input, target: TensorInfo) -> Tensor:
    operation = descriptor.operation
    if operation in (BinaryOperation.Maximum, BinaryOperation.Minimum):
        refuse_requantizing(operation, first.info, second.info, target)
    elif operation in _QUANTIZED and target.data_type.is_quantized:
        # Left to broadcast the first input, they warn that this is deprecated.
        return _QUANTIZED[operation](first.labelled().expand(target.shape), second.labelled(), *quantization(target))
    else:
        refuse_quantized(operation, target)
    if operation is BinaryOperation.Div and target.data_type is DataType.Signed32:
        return torch.div(first.stored, second.stored, rounding_mode="trunc")
    return _ARITHMETIC[operation](first.stored, second.stored)


@TRANSLATIONS.of(ComparisonDescriptor)
def comparison(descriptor: ComparisonDescriptor, first: Input, second: Input, target: TensorInfo) -> Tensor:
    if requantizes(first.info, second.info):
        raise UnsupportedLayerError("quantized tensors would be compared by the Float32 kernel")
    return _COMPARISONS[descriptor.operation](first.stored, second.stored)


@TRANSLATIONS.of(LogicalBinaryDescriptor)
def logical(descriptor: LogicalBinaryDescriptor, first: Input, second: Input, target: TensorInfo) -> Tensor:
    return getattr(torch, _name_of(descriptor.operation))(first.stored, second.stored)

"""Products whose scales are tensors: FP8 by `_scaled_mm`, and the kernels for weights of 4 and 8 bits."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import NamedTuple

import torch

from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor, element_type
from armnn_py.core.data_types import DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.block_scales import BlockScaled, Operand

FAST_ACCUMULATION = ContextVar("use_fast_accum", default=False)
_TILE = 16
_GROUP_SIZES = (32, 64, 128, 256)


class _Rows(NamedTuple):
    """With the terms of each sum side by side."""

    elements: Tensor
    scales: Tensor = None


def scaled_product(
    descriptor: BlockScaled, inputs: Sequence[Input], transposes: tuple[bool, bool], target: TensorInfo
) -> Tensor:
    first, second = descriptor.operands(inputs)
    if any(each.stored.ndim != 2 for each in inputs[:2]):
        raise UnsupportedLayerError("the scaled products take only single matrices")
    if any(each.zero_points or each.tensor_scale for each in (first, second)) or not second.scales:
        raise UnsupportedLayerError("the scaled products take scales for the weights, and no second level")
    x, w = _by_rows(first, transposes[0]), _by_rows(second, not transposes[1])
    bias = next((each.stored for each in descriptor._without_scales(inputs)[2:]), None)
    if first.scales:
        return _scaled_mm(x, w, bias, target)
    if bias is not None or {w.scales.dtype, element_type(target)} != {x.elements.dtype}:
        raise UnsupportedLayerError("the kernels for narrow weights take no bias, and only one type of float")
    return _weights_only(x.elements, w, inputs[1].info.data_type, descriptor.block_size)


def _by_rows(operand: Operand[Input], transposes: bool) -> _Rows:
    tensors = (torch.atleast_2d(each.stored) for each in operand if each)
    return _Rows(*((each.T if transposes else each).clone(memory_format=torch.contiguous_format) for each in tensors))


def _scaled_mm(x: _Rows, w: _Rows, bias: Tensor, target: TensorInfo) -> Tensor:
    types, (columns, terms) = [each.elements.dtype for each in (x, w)], w.elements.shape
    if not all(each.is_floating_point and each.itemsize == 1 for each in types):
        raise UnsupportedLayerError("_scaled_mm is translated only for FP8")
    is_per_tensor = x.scales.numel() == w.scales.numel() == 1
    is_per_row = all(each.scales.shape == (len(each.elements), 1) for each in (x, w))
    if {x.scales.dtype, w.scales.dtype} != {torch.float32} or not (is_per_tensor or is_per_row):
        raise UnsupportedLayerError("_scaled_mm is translated only for Float32 scales, per tensor or per row")
    if bias is not None and bias.dtype != element_type(target):
        raise UnsupportedLayerError("the bias must have the output's type")
    if x.elements.is_cuda:
        _check_for_cuda(types, terms, columns, bias)
    scales = x.scales, w.scales.view(1, -1)
    options = {"out_dtype": element_type(target), "use_fast_accum": FAST_ACCUMULATION.get()}
    return torch._scaled_mm(x.elements, w.elements.T, *scales, bias, **options)


def _check_for_cuda(types: list[torch.dtype], terms: int, columns: int, bias: Tensor) -> None:
    if torch.cuda.get_device_capability() < (8, 9):
        raise UnsupportedLayerError("the GPU has no FP8 tensor cores")
    if torch.float8_e4m3fn not in types or not {torch.float8_e4m3fn, torch.float8_e5m2}.issuperset(types):
        raise UnsupportedLayerError("on CUDA one factor must be Float8E4M3FN, and the other that or Float8E5M2")
    if terms % _TILE or columns % _TILE:
        raise UnsupportedLayerError(f"on CUDA the terms and the columns must be multiples of {_TILE}")
    if bias is not None and bias.dtype == torch.float32:
        raise UnsupportedLayerError("on CUDA a Float32 result takes no bias")


def _weights_only(x: Tensor, w: _Rows, data_type: DataType, block_size: int) -> Tensor:
    columns, terms = w.elements.shape
    if not x.is_cpu:
        raise UnsupportedLayerError("the kernels for narrow weights are translated only for the CPU")
    if data_type is DataType.QSymmS8 and w.scales.shape == (columns, 1):
        return torch._weight_int8pack_mm(x, w.elements, w.scales.flatten())
    if data_type is not DataType.QSymmS4:
        raise UnsupportedLayerError("narrow weights must be QSymmS4 in groups, or QSymmS8 by rows")
    if block_size not in _GROUP_SIZES or terms % block_size or w.scales.shape != (columns, terms // block_size):
        raise UnsupportedLayerError("4-bit weights need whole groups of 32, 64, 128 or 256")
    if columns % _TILE:
        raise UnsupportedLayerError(f"4-bit weights need a multiple of {_TILE} columns")
    # The kernel takes 8 off each code, scales it, and adds an offset.
    packed = torch._convert_weight_to_int4pack_for_cpu((w.elements & 15 ^ 8).int(), 1)
    scales_and_offsets = torch.stack([w.scales.T, torch.zeros_like(w.scales.T)], -1).contiguous()
    return torch._weight_int4pack_mm_for_cpu(x, packed, block_size, scales_and_offsets)

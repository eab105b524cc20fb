"""Scales that are tensors: QuantizeLinear and DequantizeLinear in blocks, and MatMulNBits."""

from collections.abc import Sequence

import numpy as np

from armnn_py.backends.adapters.onnx_model import element_type
from armnn_py.backends.adapters.onnx_runtime.node import CONTRIB, Input, Node
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.core.packing import pack
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.block_scales import BlockScaled
from armnn_py.layers.quantize import QuantizeDescriptor, Recoding

_BLOCK_SIZES = (16, 32, 64, 128, 256)


def recode_blocks(descriptor: Recoding, inputs: Sequence[Input], target: TensorInfo) -> Node:
    ((source, scales, zero_points, tensor_scale),) = descriptor.operands(inputs)
    quantizes = isinstance(descriptor, QuantizeDescriptor)
    operator = "QuantizeLinear" if quantizes else "DequantizeLinear"
    real, elements = (source.info, target) if quantizes else (target, source.info)
    if scales is None or tensor_scale:
        raise UnsupportedLayerError(f"{operator} takes one level of given scales")
    if scales.info.data_type is not real.data_type or elements.data_type.bits == 6:
        raise UnsupportedLayerError(f"{operator} has no kernel for these elements and scales")
    if zero_points and (zero_points.info.data_type, zero_points.info.shape) != (elements.data_type, scales.info.shape):
        raise UnsupportedLayerError("zero points must have the elements' type and the scales' shape")

    attributes = {"output_dtype": element_type(target.data_type)} if quantizes else {}
    counts, runs = scales.info.shape, descriptor.block_shape(real.shape, scales.info.shape)
    varying, shared = ([axis for axis, each in enumerate(extents) if each > 1] for extents in (counts, runs))
    if not varying:
        counts = ()
    elif len(varying) == 1 and varying[0] not in shared:
        counts, attributes["axis"] = (-1,), varying[0]
    elif len(shared) == 1:
        attributes |= {"axis": shared[0], "block_size": runs[shared[0]]}
    else:
        raise UnsupportedLayerError("blocks must lie along one axis")
    tables = [each.holding(each.array.reshape(counts)) for each in (scales, zero_points) if each]
    return Node(operator, [source, *tables], attributes)


def narrow_weights(descriptor: BlockScaled, inputs: Sequence[Input], transposes: tuple[bool, bool]) -> Node:
    (x, w), size = descriptor.operands(inputs), descriptor.block_size
    data_type, source = w.elements.info.data_type, x.elements
    if x.scales or not w.scales or w.tensor_scale or data_type.is_float or w.elements.array.ndim != 2:
        raise UnsupportedLayerError("MatMulNBits takes floats, and one matrix of integers with scales")
    tables = [np.atleast_2d(each.array) for each in w if each]
    codes, scales, *zeros = (each if transposes[1] else each.T for each in tables)
    columns, terms = codes.shape
    if size not in _BLOCK_SIZES or any(each.shape != (columns, -(-terms // size)) for each in (scales, *zeros)):
        raise UnsupportedLayerError("MatMulNBits takes blocks of 16 to 256 terms, in powers of two")
    if any(each.dtype not in (source.array.dtype, codes.dtype) for each in (scales, *zeros)):
        raise UnsupportedLayerError("scales and zero points must have the input's type")
    if not zeros and data_type.limits[0] == 0:  # the operator's default lies in the middle
        zeros = [np.zeros(scales.shape, codes.dtype)]
    if zeros and zeros[0].dtype == codes.dtype:
        zeros = [_packed(zeros[0], data_type, 8 // data_type.bits)]
    elif zeros and data_type is not DataType.QAsymmU4:
        raise UnsupportedLayerError("zero points that are floats need QAsymmU4 weights")

    rows = source.holding(source.array.swapaxes(-2, -1)) if transposes[0] else source
    weights = _packed(codes, data_type, size).reshape(*scales.shape, -1)
    bias = next((each.array for each in descriptor._without_scales(inputs)[2:]), None)
    operands: list[Input | Array | None] = [rows, weights, scales, next(iter(zeros), None), None, bias]
    return Node(
        "MatMulNBits", operands, {"K": terms, "N": columns, "bits": data_type.bits, "block_size": size}, CONTRIB
    )


def _packed(rows: Array, data_type: DataType, multiple: int) -> Array:
    """Unsigned, with each row padded to a multiple of so many elements."""
    codes = (rows.astype(np.int16) - data_type.limits[0]).astype(np.uint8)
    codes = np.pad(codes, [(0, 0), (0, -rows.shape[1] % multiple)])
    return (pack(codes, data_type) if data_type.bits < 8 else codes).reshape(len(rows), -1)

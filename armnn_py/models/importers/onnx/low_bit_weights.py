"""ONNX Runtime's operators on packed weights with a scale for each block: MatMulNBits and GatherBlockQuantized."""

from math import ceil

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.layers.indexing import GatherDescriptor
from armnn_py.models.importers.lowering import from_front
from armnn_py.models.importers.onnx import products
from armnn_py.models.importers.onnx.operator import Operator, Translation, unsupported
from armnn_py.models.importers.onnx.quantization import dequantized, for_each_element
from armnn_py.models.importers.onnx.signatures import CONTRIB
from armnn_py.models.importers.onnx.steps import step
from armnn_py.models.importers.onnx.values import Scaled, layer_type_of


def _unpacked(packed: Array, bits: int) -> Array:
    """Along the last axis, with each byte's low bits first."""
    if packed.dtype != np.uint8:
        raise InvalidArgumentError(f"packed elements must be stored as uint8, not {packed.dtype}")
    codes = (packed[..., None] >> np.arange(0, 8, bits, dtype=np.uint8)) & np.uint8(2**bits - 1)
    return np.asarray(codes.reshape(*packed.shape[:-1], -1), np.uint8 if bits == 8 else DataType.QAsymmU4.dtype)


def _block_size(op: Operator) -> int:
    if (size := op.attribute("block_size")) < 1:
        raise unsupported("block_size", size)
    return int(size)


def _weights(op: Operator, codes: Array, tables: list[Array], axis: int) -> Tensor:
    """Dequantized, in the type of the scales."""
    size = _block_size(op)
    needed = (*codes.shape[:axis], ceil(codes.shape[axis] / size), *codes.shape[axis + 1 :])
    if any(each.shape != needed for each in tables):
        raise InvalidArgumentError(f"its scales and zero points must have the shape {list(needed)}")
    scales, zeros = (for_each_element(op, each, axis, codes.shape[axis], size) for each in tables)
    weights = op.cast(dequantized(op, codes, scales, zeros), layer_type_of(tables[0].dtype))
    op.model.scaled_weights[weights] = Scaled(codes, list(tables), size)
    return weights


def _mat_mul_n_bits(op: Operator) -> Tensor:
    op.ignore("accuracy_level")  # it lets a runtime be less exact
    if op.has(4):
        raise InvalidArgumentError("its deprecated input g_idx is not supported")
    terms, columns, bits = op.attribute("K"), op.attribute("N"), op.choice("bits", 4, 2, 8)
    blocks, packed, scales = ceil(terms / _block_size(op)), op.array(1, "weights"), op.array(2, "scales")
    if min(terms, columns) < 1 or packed.size * 8 != columns * blocks * _block_size(op) * bits:
        raise InvalidArgumentError(f"its weights do not hold {columns} columns of {terms} terms")
    codes = _unpacked(packed.reshape(columns, -1), bits)[:, :terms]
    if not op.has(3):
        zeros = np.full((columns, blocks), 2 ** (bits - 1), codes.dtype)
    elif (zeros := op.array(3, "zero points").reshape(columns, -1)).dtype == np.uint8:
        zeros = _unpacked(zeros, bits)[:, :blocks]
    weights = _weights(op, codes.T, [scales.reshape(columns, -1).T, zeros.T], 0)
    if not op.has(5):
        return products.matrix_product(op, op.floats(), weights)
    return step(op, "Add", products.matrix_product(op, op.floats(), weights), op[5])


def _gather_block_quantized(op: Operator) -> Tensor:
    codes, scales, bits = op.array(0, "data"), op.array(2, "scales"), op.choice("bits", 4, 2, 8)
    zeros = op.array(3, "zero points") if op.has(3) else None
    if is_packed := codes.dtype == np.uint8:
        codes = _unpacked(codes, bits)
        zeros = None if zeros is None else _unpacked(zeros, bits)[..., : scales.shape[-1]]
    zeros = np.full(scales.shape, is_packed * 2 ** (bits - 1)) if zeros is None else zeros
    table = _weights(op, codes, [scales, zeros], from_front(op.attribute("quantize_axis"), codes.ndim))
    return op.indexed(GatherDescriptor(axis=op.attribute("gather_axis")), table, op[1])


TRANSLATIONS: dict[str, Translation] = {
    f"{CONTRIB}GatherBlockQuantized": _gather_block_quantized,
    f"{CONTRIB}MatMulNBits": _mat_mul_n_bits,
}

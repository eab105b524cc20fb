"""Weights that the converter quantized with `--weightQuantBits`: MNN's table IDSTQuan."""

from math import prod

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.models.importers.flatbuffer import Table
from armnn_py.models.importers.mnn.operator import check_count, refuse_if
from armnn_py.models.importers.scaled_weights import ScaledWeights

_CODEBOOK = 1  # the other types are sparse, or those of older converters


def scaled_weights(table: Table, outputs: int) -> ScaledWeights:
    """With a row for each output channel."""
    refuse_if(table.integer(2) != _CODEBOOK or table.has(13), "this compression of the weights")
    refuse_if(table.flag(10), "a quantized model")
    elements, bits = _decoded(table.array(0, "u1"), "<u4" if table.flag(11) else "<u2")
    numbers = table.array(14, "f2").astype("f4") if table.byte(15) else table.array(1, "f4")
    numbers, is_asymmetric = numbers * np.float32(table.real(4)), bool(table.integer(9))
    blocks = numbers.size // (1 + is_asymmetric)
    if outputs < 1 or not blocks or blocks % outputs or elements.size % blocks:
        raise InvalidArgumentError(f"its {elements.size} weights cannot form {blocks} blocks in {outputs} rows")
    rows, block_size = elements.reshape(outputs, -1), elements.size // blocks * (blocks > outputs)
    if not is_asymmetric:
        data_type = DataType.QSymmS4 if bits <= 4 else DataType.QSymmS8
        return ScaledWeights(data_type, rows, numbers.reshape(outputs, -1), block_size=block_size)

    # Each block has the value of the lowest element and a step. One without a step is a single step from zero.
    lowest, steps = numbers.reshape(outputs, -1, 2).transpose(2, 0, 1).astype("f8")
    first, is_flat = min(table.integer(8) or -128, 0), steps == 0
    rows = np.where(is_flat.repeat(elements.size // blocks, 1), np.int8(0), rows)
    zero_points = np.where(is_flat, -1, first - lowest / np.where(is_flat, 1, steps))
    scales, data_type = np.where(is_flat, lowest, steps), DataType.QSymmS4 if bits <= 4 else DataType.QAsymmS8
    return ScaledWeights(data_type, rows, scales.astype("f4"), zero_points.astype("f4"), block_size)


def _decoded(data: Array, extent_type: str) -> tuple[Array, int]:
    """The data holds a shape, a codebook, and each weight's place in that. It gives the weights and their width."""
    start = 1 + int(data[0]) * np.dtype(extent_type).itemsize
    check_count(count := prod(data[1:start].view(extent_type).tolist()))
    size = int(data[start]) or 256
    codebook, bits = np.sort(data[start + 1 :][:size].view("i1")), max((size - 1).bit_length(), 1)
    digits = np.unpackbits(data[start + 1 + size :])[: count * bits].reshape(count, bits)
    weights = codebook[np.packbits(digits, axis=1)[:, 0] >> (8 - bits)]
    return weights, 1 + max(int(codebook[-1]), ~int(codebook[0])).bit_length()

"""FullyConnected and BatchMatMul."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.block_scales import scaled_product
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.pieces import Index, blocks, parts, pieces
from armnn_py.reference.separable import joined
from armnn_py.reference.weighted import Block, weighted_sum


@reference_for(FullyConnectedDescriptor)
def fully_connected(
    descriptor: FullyConnectedDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    source, weights, *biases = inputs
    rows, is_transposed = source.reshape(len(source), -1), descriptor.transpose_weight_matrix
    if descriptor.is_scaled:
        return [scaled_product(descriptor, [rows, *inputs[1:]], (False, is_transposed), info, conventions)]

    def block_of(box: Index) -> Block:
        if is_transposed:
            return Block(lambda x, w: x @ w.T, rows[box[0]], weights[box[1]])
        return Block(np.matmul, rows[box[0]], weights[:, box[1]])

    terms = rows.shape[1]
    boxes = blocks(info.output_infos[0].shape, [0], 1, terms, terms)
    return [weighted_sum(block_of, boxes, terms, 1, biases, info, conventions)]


@reference_for(BatchMatMulDescriptor)
def batch_mat_mul(
    descriptor: BatchMatMulDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    axes, (target,) = descriptor.matrix_axes, info.output_infos
    if descriptor.is_scaled:
        return [scaled_product(descriptor, inputs, (descriptor.transpose_x, descriptor.transpose_y), info, conventions)]

    def operand(stored: Array, source: TensorInfo, transposes: bool, adjoint: bool) -> tuple[Estimate, float]:
        """With its matrices in the last two axes, and what one unit of it is worth to an integer kernel."""
        matrices = Estimate.of(stored, source, conventions)
        matrices = matrices.moved(lambda each: np.moveaxis(each, axes, (-1, -2) if transposes else (-2, -1)))
        scale = source.scale
        return (_adjugate(matrices), scale ** (matrices.value.shape[-1] - 1)) if adjoint else (matrices, scale)

    rows, columns = (len(target.shape) + axis for axis in axes)

    def part(stored: Array, box: Index, own_axis: int, transposes: bool) -> Array:
        """The matrices of a box, cut to its rows or its columns."""
        index = list(box)
        index[rows] = index[columns] = slice(None)
        index[rows + columns - own_axis if transposes else own_axis] = box[own_axis]
        return np.asarray(*parts([stored], tuple(index)))

    def expect(box: Index) -> Expectation:
        first = part(inputs[0], box, rows, descriptor.transpose_x)
        second = part(inputs[1], box, columns, descriptor.transpose_y)
        x, x_step = operand(first, info.input_infos[0], descriptor.transpose_x, descriptor.adjoint_x)
        y, y_step = operand(second, info.input_infos[1], descriptor.transpose_y, descriptor.adjoint_y)
        result = x.dot(y, np.matmul, x.value.shape[-1]).moved(lambda each: np.moveaxis(each, (-2, -1), axes).copy())
        return result.stored_in(target, x_step * y_step)

    if descriptor.adjoint_x or descriptor.adjoint_y:  # a cofactor needs the whole matrix
        return [joined(expect, pieces(target.shape, axes), target.shape)]
    terms = inputs[0].shape[axes[not descriptor.transpose_x]]
    return [joined(expect, blocks(target.shape, [rows], columns, terms, terms), target.shape)]


def _adjugate(matrices: Estimate) -> Estimate:
    size = matrices.value.shape[-1]

    def following(rows: int, columns: int) -> Estimate:
        """In each element's place, the one so many rows and columns further on, cyclically; then transposed."""
        return matrices.moved(lambda each: np.roll(each, (-rows, -columns), (-2, -1)).swapaxes(-2, -1))

    if size == 1:
        return matrices.lift(np.ones_like(matrices.value))
    if size == 2:
        return following(1, 1) * np.array([[1, -1], [-1, 1]])
    return following(1, 1) * following(2, 2) - following(1, 2) * following(2, 1)

"""FullyConnected and BatchMatMul."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.separable import in_pieces
from armnn_py.reference.weighted import weighted_sum


@reference_for(FullyConnectedDescriptor)
def fully_connected(
    descriptor: FullyConnectedDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    def product(source: Array, weights: Array) -> Array:
        return np.asarray(
            source.reshape(len(source), -1) @ (weights.T if descriptor.transpose_weight_matrix else weights)
        )

    return [weighted_sum(product, inputs[0][0].size, 1, inputs, info, conventions)]


@reference_for(BatchMatMulDescriptor)
def batch_mat_mul(
    descriptor: BatchMatMulDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    axes, (target,) = descriptor.matrix_axes, info.output_infos

    def operand(stored: Array, source: TensorInfo, transposes: bool, adjoint: bool) -> tuple[Estimate, float]:
        """With its matrices in the last two axes, and what one unit of it is worth to an integer kernel."""
        matrices = Estimate.of(stored, source, conventions)
        matrices = matrices.moved(lambda each: np.moveaxis(each, axes, (-1, -2) if transposes else (-2, -1)))
        scale = source.scale
        return (_adjugate(matrices), scale ** (matrices.value.shape[-1] - 1)) if adjoint else (matrices, scale)

    def expect(first: Array, second: Array) -> Expectation:
        x, x_step = operand(first, info.input_infos[0], descriptor.transpose_x, descriptor.adjoint_x)
        y, y_step = operand(second, info.input_infos[1], descriptor.transpose_y, descriptor.adjoint_y)
        result = x.dot(y, np.matmul, x.value.shape[-1]).moved(lambda each: np.moveaxis(each, (-2, -1), axes).copy())
        return result.stored_in(target, x_step * y_step)

    return [in_pieces(expect, inputs, target.shape, axes)]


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

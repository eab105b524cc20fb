"""LayerNormalization."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.layer_normalization import LayerNormalizationDescriptor, normalized_axes
from armnn_py.reference import reference_for
from armnn_py.reference.elementwise import or_nan
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.normalization import moments, standardized
from armnn_py.reference.separable import in_pieces


@reference_for(LayerNormalizationDescriptor)
def layer_normalization(
    descriptor: LayerNormalizationDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (target, *statistics), axes = info.output_infos, normalized_axes(descriptor, inputs[0].ndim)
    real = partial(Estimate.of, info=target, conventions=conventions)

    def expect(*pieces: Array) -> Expectation:
        x, scale, *bias = map(real, pieces)
        shift = bias[0] if bias else x.lift(0.0)
        return normalized(x, axes, descriptor.epsilon, scale, shift, target.data_type).stored_in(target)

    found = [in_pieces(expect, inputs, target.shape, axes)]
    if statistics:
        mean, variance = moments(real(inputs[0]), axes)
        # A running mean subtracts an infinity from itself.
        found.append(or_nan(mean.stored_in(statistics[0]), np.isinf(mean.value)))
        found.append((1 / (variance + descriptor.epsilon).sqrt()).stored_in(statistics[1]))
    return found


def normalized(
    x: Estimate, axes: tuple[int, ...], epsilon: float, scale: Estimate, shift: Estimate, data_type: DataType
) -> Estimate:
    mean, variance = moments(x, axes)
    result = standardized(x, mean, variance + epsilon, scale, shift)
    if data_type is DataType.Float32 or x.step_format:
        return result
    return result.widened(partial(_narrow_steps, result - shift, scale, data_type))


def _narrow_steps(scaled: Estimate, scale: Estimate, data_type: DataType) -> Array:
    """ONNX's own definition rounds the normalized value to the tensor's type, and then its product with the scale."""
    form = data_type.format
    error = form.epsilon * (scaled.size + scaled.error) + form.smallest_subnormal * (scale.size + 1) / 2
    return np.where(scaled.size + error > form.largest, np.inf, error)

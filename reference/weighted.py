"""Sums of inputs times weights, plus a bias: what the convolutions and FullyConnected share."""

from collections.abc import Callable, Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import TensorInfo, WorkloadInfo
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.rounding import FLOAT32, is_power_of_two


def weighted_sum(
    product: Callable[[Array, Array], Array],
    terms: int,
    channel_axis: int,
    inputs: Sequence[Array],
    info: WorkloadInfo,
    conventions: Conventions,
) -> Expectation:
    """`product(input, weights)` sums up to `terms` products for each element of the output."""
    (source, weights, *_), (target,) = info.input_infos, info.output_infos
    by_channel = [-1 if axis == channel_axis else 1 for axis in range(len(target.shape))]
    bias = None
    if len(inputs) > 2:
        bias = _bias(inputs[2], info.input_infos[2], conventions).moved(lambda values: values.reshape(by_channel))
    x, w = Estimate.of(inputs[0], source, conventions), Estimate.of(inputs[1], weights, conventions)
    integer_step = source.scale * weights.scale_array.astype(np.float64).reshape(by_channel)
    return x.dot(w, product, terms, bias).stored_in(target, integer_step)


def _bias(stored: Array, info: TensorInfo, conventions: Conventions) -> Estimate:
    if info.data_type.is_float:
        return Estimate.of(stored, info, conventions)
    whole = stored.astype(np.float64)
    real = whole * info.scale_array

    def carried() -> Array:
        # A float kernel rounds the integer. An integer kernel's unit is input scale x weight scale, unrounded.
        return np.where(is_power_of_two(info.scale_array), 0.0, 2 * FLOAT32.unit_roundoff * np.abs(real))

    return Estimate(real, conventions, carried, rounds=True)

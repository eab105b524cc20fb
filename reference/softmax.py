"""Softmax and LogSoftmax."""

from collections.abc import Sequence

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.softmax import LogSoftmaxDescriptor, SoftmaxDescriptor, SoftmaxLike
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.separable import separable
from armnn_py.reference.transcendental import exp, log

# Below this an exponential is 0 even in float64.
_VANISHES = -1000.0
# What rescaling a running sum costs, in epsilons: an exponential, and a product.
_RESCALING = 3.5


@reference_for(SoftmaxDescriptor, LogSoftmaxDescriptor)
@separable(lambda descriptor: [descriptor.axis])
def softmax(
    descriptor: SoftmaxLike, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    x, axis, beta = Estimate.of(inputs[0], info.input_infos[0], conventions), descriptor.axis, descriptor.beta
    largest = x.derive(x.value.max(axis, keepdims=True), lambda: x.error.max(axis, keepdims=True))
    shifted = (x - largest) * beta
    if beta != 1:
        shifted = shifted.or_as(x * beta - largest * beta)
    powers = exponentials(shifted)
    total = powers.sum((axis,)).widened(lambda: online_error(powers, axis))
    if isinstance(descriptor, SoftmaxDescriptor):
        return [(powers / total).stored_in(info.output_infos[0])]
    return [(shifted - log(total)).stored_in(info.output_infos[0])]


def exponentials(shifted: Estimate) -> Estimate:
    """Masks are often the lowest float. If such a logit overflows, its exponential is still 0."""
    return exp(shifted.where(~(shifted.value < _VANISHES), -np.inf))


def online_error(powers: Estimate, axis: int) -> Array:
    """An online kernel rescales its sum at each new maximum, so a term at most once for each greater one."""
    descending = -np.sort(-np.moveaxis(powers.size, axis, -1))
    rescaled = (descending * np.arange(descending.shape[-1]) * (descending < 1)).sum(-1)
    return np.expand_dims(_RESCALING * powers.format.epsilon * rescaled, axis)

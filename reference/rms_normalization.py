"""RmsNormalization."""

from collections.abc import Sequence
from functools import partial
from math import prod

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.layer_normalization import normalized_axes
from armnn_py.layers.rms_normalization import RmsNormalizationDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation
from armnn_py.reference.narrowing import perhaps_rounded
from armnn_py.reference.separable import in_pieces


@reference_for(RmsNormalizationDescriptor)
def rms_normalization(
    descriptor: RmsNormalizationDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (target,), axes = info.output_infos, normalized_axes(descriptor, inputs[0].ndim)

    def expect(*pieces: Array) -> Expectation:
        x, *scale = map(partial(Estimate.of, conventions=conventions), pieces, info.input_infos)
        result = x / (_mean(x * x, axes) + descriptor.epsilon).sqrt()
        return (perhaps_rounded(result, target.data_type) * scale[0] if scale else result).stored_in(target)

    return [in_pieces(expect, inputs, target.shape, axes)]


def _mean(terms: Estimate, axes: tuple[int, ...]) -> Estimate:
    """A plain sum, of which a kernel may weight each term before it adds."""
    count = prod(terms.value.shape[axis] for axis in axes)
    return (terms.sum(axes, skips_zeros=True) / count).or_as((terms * (1 / count)).sum(axes, skips_zeros=True))

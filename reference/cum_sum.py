"""CumSum."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import Array
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.cum_sum import CumSumDescriptor
from armnn_py.reference import reference_for
from armnn_py.reference.estimate import Estimate
from armnn_py.reference.expectation import Expectation, exactly
from armnn_py.reference.separable import separable


@reference_for(CumSumDescriptor)
@separable(lambda descriptor: [descriptor.axis])
def cum_sum(
    descriptor: CumSumDescriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    (stored,), (target,), scan = inputs, info.output_infos, partial(_scan, descriptor)
    if target.data_type.is_float:
        counts = scan(np.ones(stored.shape))
        return [Estimate.of(stored, target, conventions).summed_by(scan, counts, skips_zeros=True).stored_in(target)]

    def overflows(terms: Array) -> Array:
        whole, (lowest, highest) = scan(terms), target.data_type.limits
        has_wrapped = np.abs(whole - scan(terms.astype(np.float64))) > 2.0**63  # by a multiple of 2**64
        return np.asarray(has_wrapped | (whole < lowest) | (whole > highest))

    wide = stored.astype(np.int64)
    return [exactly(scan(wide).astype(stored.dtype), overflows(np.minimum(wide, 0)) | overflows(np.maximum(wide, 0)))]


def _scan(descriptor: CumSumDescriptor, terms: Array) -> Array:
    sums = np.zeros(terms.shape, np.result_type(terms, np.int64))
    step, skipped = -1 if descriptor.reverse else 1, int(descriptor.exclusive)
    source, target = (np.moveaxis(each, descriptor.axis, 0)[::step] for each in (terms, sums))
    np.cumsum(source[: len(source) - skipped], 0, out=target[skipped:])
    return sums

"""Cast and the four conversions."""

from collections.abc import Callable, Sequence

import numpy as np

from armnn_py.core.conventions import CastRounding, Conventions
from armnn_py.core.data_types import LOW_BIT_TYPES, Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.reference import reference_for
from armnn_py.reference.elementwise import or_value
from armnn_py.reference.expectation import NOWHERE, AcceptedRange, Expectation, Mask, exactly, is_nan
from armnn_py.reference.pieces import piecewise
from armnn_py.reference.rounding import round_half_away, to_float, to_float64, to_integer

TO_WHOLE: dict[CastRounding, Callable[[Array], Array]] = {
    CastRounding.TowardZero: np.trunc,
    CastRounding.HalfAway: round_half_away,
    CastRounding.HalfEven: np.rint,
    CastRounding.Floor: np.floor,
}


@reference_for(*CASTS)
def cast(
    descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo, conventions: Conventions
) -> list[Expectation]:
    source, target = info.input_infos[0].data_type, info.output_infos[0].data_type
    lowest, highest = target.limits

    def to_a_float(stored: Array) -> Array:
        real = to_float64(stored)
        if saturates(descriptor):
            real = np.where(np.isfinite(real), np.clip(real, lowest, highest), real)
        return to_float(real, target)

    def to_an_integer(stored: Array) -> tuple[Array, Mask]:
        undefined: Mask
        if source.is_float:
            whole = TO_WHOLE[conventions.cast_rounding](to_float64(stored))
            value, undefined = to_integer(whole, target), np.isnan(whole)
            out_of_range = (whole < float(lowest)) | (whole >= float(highest + 1))
        else:
            whole = stored.astype(np.int64)  # float64 would lose the large ones
            value, undefined = np.clip(whole, lowest, highest).astype(target.dtype), np.False_
            out_of_range = value != whole
        return value, undefined if conventions.cast_saturates else undefined | out_of_range

    smallest = max((each.format.smallest_normal for each in (source, target) if each.is_float), default=0.0)
    flushes = conventions.flush_in_casts and source.is_float

    def or_zero(found: Expectation) -> Expectation:
        """Of the input's sign, where the input or the result is subnormal."""

        def zeros(stored: Array) -> tuple[Array, Array]:
            real = to_float64(stored)
            return np.asarray(np.copysign(0.0, real)).astype(target.dtype), np.asarray(np.abs(real) < smallest)

        return or_value(found, *piecewise(zeros, *inputs))

    def limit_for_infinity(stored: Array) -> tuple[Array, Array]:
        real = to_float64(stored)
        return to_float(np.clip(real, lowest, highest), target), np.asarray(np.isinf(real))

    def to_a_scale() -> Expectation:
        """Of what lies just outside the range, zero included, some libraries make the limit and others NaN."""
        real, value = to_float64(*inputs), piecewise(to_a_float, *inputs)
        too_small = np.asarray(real < (smallest if flushes else lowest))
        nan_passes = is_nan(value) | ((too_small | (real > highest)) & (not saturates(descriptor)))
        found = Expectation(value, lambda: AcceptedRange(value, value, nan_passes, np.asarray(real < 0)))
        return or_value(found, to_float(np.array(lowest), target), too_small)

    if target is DataType.Boolean:
        found = exactly(piecewise(lambda stored: to_float64(stored) != 0, *inputs))
        flushes |= conventions.flush_subnormals and source.is_float  # this cast is a comparison with 0
        return [or_zero(found) if flushes else found]
    if not target.is_float:
        return [exactly(*piecewise(to_an_integer, *inputs))]
    if target.format.has_sign:
        found = exactly(piecewise(to_a_float, *inputs), NOWHERE if target.format.has_nan else is_nan(*inputs))
        found = or_zero(found) if flushes else found
    else:
        found = to_a_scale()
    if saturates(descriptor) and target in LOW_BIT_TYPES:  # ONNX and the GPUs' instructions saturate infinity too
        found = or_value(found, *piecewise(limit_for_infinity, *inputs))
    return [found]

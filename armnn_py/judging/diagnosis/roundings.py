"""Looks for another way of storing the right result that gives the backend's output."""

from collections.abc import Callable, Iterator

import numpy as np

from armnn_py.core.data_types import LOW_BIT_TYPES, SMALL_FLOAT_TYPES, Array, DataType
from armnn_py.judging.diagnosis.evidence import EXPLAINS, Evidence, Finding
from armnn_py.layers.cast import CASTS, saturates
from armnn_py.reference.expectation import is_nan, ordinal
from armnn_py.reference.pieces import Index, parts, pieces
from armnn_py.reference.rounding import finite_or_zero, round_half_away, to_float, to_float64, to_integer

_Store = Callable[[Array], Array]
_WRAPS = "wrapping round instead of saturating"
_MODES: dict[str, Callable[[Array], Array]] = {
    "round-toward-zero": np.trunc,
    "round-half-away-from-zero": round_half_away,
    "round-half-up": lambda steps: np.floor(steps + 0.5),
    "round-half-toward-zero": lambda steps: np.copysign(np.ceil(np.abs(steps) - 0.5), steps),
    "round-down": np.floor,
    "round-up": np.ceil,
}


def other_roundings(evidence: Evidence) -> Iterator[Finding]:
    comparison = evidence.comparison
    is_cast = isinstance(evidence.case.descriptor, CASTS)
    unrounded = evidence.case.inputs[0] if is_cast else comparison.expected.real
    if unrounded is None or evidence.target.data_type is DataType.Boolean:
        return
    accepted = comparison.expected.accepted
    # What becomes of NaN is no matter of rounding, and other findings tell of it.
    excused = accepted.unspecified | is_nan(unrounded)
    if (excused | ~comparison.wrong).all():
        return
    but = ", apart from NaN" * bool((excused & comparison.wrong).any())
    has_leeway = (accepted.low != accepted.high) & ~comparison.wrong
    if is_cast:  # where several answers pass, the backend's need not be the one that a way below gives
        several = (ordinal(accepted.low) != ordinal(accepted.high)) | (accepted.nan_passes & ~is_nan(accepted.low))
        has_leeway = several & ~comparison.wrong
        excused = excused | has_leeway
    unit = evidence.target.scale_array if evidence.target.data_type.is_quantized and not is_cast else 1.0

    def fits(name: str, store: _Store, box: Index) -> bool:
        source, given, excuse, leeway, scale = parts([unrounded, comparison.actual, excused, has_leeway, unit], box)
        real, actual = to_float64(source), to_float64(given)
        # Arithmetic before the rounding leaves the backend's result a little to either side of ours.
        samples = [real] if is_cast else [real, real * (1 + 2.0**-20), real * (1 - 2.0**-20)]
        hits = [_agree(to_float64(store(sample / scale)), actual) for sample in samples]
        # With that leeway every rule for ties would fit, so those get none where it matters.
        if "half" in name and not (hits[0] | excuse | leeway).all():
            return False
        return bool((np.any(hits, axis=0) | excuse).all())

    ways, boxes = _ways_to_store(evidence, is_cast), pieces(unrounded.shape)
    matching = [name for name, store in ways.items() if all(fits(name, store, box) for box in boxes)]
    # A few elements often fit several. The summary picks the one that fits the most cases.
    for name in matching:
        cause = f"bit for bit {name}" if is_cast else f"matches {name}"
        yield Finding(cause, EXPLAINS, (cause if len(matching) == 1 else f"consistent with {name}") + but)


def _agree(one: Array, other: Array) -> Array:
    """Some formats overflow to NaN."""
    return np.asarray((one == other) | (np.isnan(one) & np.isnan(other)))


def _ways_to_store(evidence: Evidence, is_cast: bool) -> dict[str, _Store]:
    """Each takes real numbers, in units of the output's scale if it has one."""
    info, data_type = evidence.target, evidence.target.data_type
    lowest, highest = data_type.limits
    offset = 0 if is_cast else info.offset

    def rounded_by(mode: Callable[[Array], Array]) -> _Store:
        def store(real: Array) -> Array:
            if not data_type.is_float:
                return to_integer(mode(real) + offset, data_type)
            ulp = data_type.format.ulp(real)
            return to_float(mode(real / ulp) * ulp, data_type)

        return store

    def by_way_of(between: DataType) -> _Store:
        final = rounded_by(np.rint if data_type.is_float else np.trunc)
        if between.is_float:
            return lambda real: final(to_float64(to_float(real, between)))
        return lambda real: final(to_float64(to_integer(np.trunc(real), between)))

    ways = {name: rounded_by(mode) for name, mode in _MODES.items()}
    if not is_cast and data_type is DataType.Float32:
        return {}  # there, the arithmetic's own error is as large as a rounding
    if is_cast:
        detours = [DataType.Float32, DataType.Float16, *[DataType.Signed32] * (not data_type.is_float)]
        detours += [DataType.BFloat16] * (data_type in LOW_BIT_TYPES)
        ways |= {f"a conversion by way of {between}": by_way_of(between) for between in detours}
    if not data_type.is_float:
        whole = np.trunc if is_cast else round_half_away
        ways[_WRAPS] = lambda real: to_integer(whole(real) + offset, DataType.Signed64).astype(data_type.dtype)
        return ways

    smallest = data_type.format.smallest_normal
    ways["flushing subnormal results to zero"] = lambda real: to_float(real * (np.abs(real) >= smallest), data_type)
    ways["clamping to the largest finite value"] = lambda real: to_float(np.clip(real, lowest, highest), data_type)
    if data_type in SMALL_FLOAT_TYPES and evidence.comparison.wrong_count >= 3:  # their limits are easily confused
        top = np.abs(finite_or_zero(to_float64(evidence.comparison.actual))).max()
        if 0 < top < highest:
            ways[f"saturating at {top:g}"] = lambda real: to_float(np.clip(real, -top, top), data_type)
    if data_type is DataType.Float8E8M0:
        ways["rounding the logarithm"] = lambda real: to_float(np.exp2(np.rint(np.log2(real))), data_type)
    if saturates(evidence.case.descriptor):
        ways = {name: _after_clamping(store, data_type) for name, store in ways.items()}
    if data_type is DataType.Float8E8M0:
        ways[_WRAPS] = _wrapped_exponent
    return ways


def _after_clamping(store: _Store, data_type: DataType) -> _Store:
    return lambda real: store(np.where(np.isfinite(real), np.clip(real, *data_type.limits), real))


def _wrapped_exponent(real: Array) -> Array:
    scale = DataType.Float8E8M0
    fraction, exponent = np.frexp(np.where(real == 0, scale.limits[0], real))
    codes = np.where(np.isfinite(real), exponent - (fraction < 0.75) + scale.format.bias, 0xFF)
    return codes.astype(np.uint8).view(scale.dtype)

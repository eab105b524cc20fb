"""The reference's casts of the low-bit types, against gfloat, ml_dtypes and a search among all their values."""

import math
from bisect import bisect_left
from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from gfloat import RoundMode, decode_float, formats, round_ndarray
from support import expected, make_case

import armnn_py as ann
from armnn_py.core.data_types import INT4_TYPES, LOW_BIT_TYPES, SMALL_FLOAT_TYPES, bits_of
from armnn_py.judging.diagnosis.input_classes import input_classes
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import aimed, every_step, every_value
from armnn_py.reference.encoding import Bound, encode

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
F32, INF, NAN = ann.DataType.Float32, math.inf, math.nan
E4M3, E5M2, E4M3FNUZ, E5M2FNUZ, E8M0, E2M3, E3M2, E2M1, S4, U4 = LOW_BIT_TYPES
GFLOAT = {
    E4M3: formats.format_info_ocp_e4m3,
    E5M2: formats.format_info_ocp_e5m2,
    E4M3FNUZ: replace(formats.format_info_ocp_e4m3, bias=8, has_nz=False, num_high_nans=0),
    E5M2FNUZ: replace(formats.format_info_ocp_e4m3, precision=3, bias=16, has_nz=False, num_high_nans=0),
    E8M0: formats.format_info_ocp_e8m0,
    E2M3: formats.format_info_ocp_e2m3,
    E3M2: formats.format_info_ocp_e3m2,
    E2M1: formats.format_info_ocp_e2m1,
}


def cast(values, source, target, saturate=False):
    return expected(make_case(ann.CastDescriptor(saturate=saturate), values, source, target))


def hard(source, target, aim="mixed", count=4000):
    return aimed(source, target, Entropy("example").words(count), aim)


def probes(target):
    return np.concatenate([every_step(F32, target), hard(F32, target)])


def texts(values):
    """These tell -0 from 0, and make all NaNs equal."""
    return [str(float(each)) for each in values]


def passing(accepted, data_type):
    """The values that a range of one element accepts."""
    codes = every_value(data_type)
    return set(texts(codes[accepted.contains(codes)]))


@pytest.mark.parametrize("source", GFLOAT)
def test_every_code_has_gfloats_value(source):
    theirs = [decode_float(GFLOAT[source], code).fval for code in range(2**source.bits)]
    assert texts(cast(every_value(source), source, F32).value) == texts(theirs)


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize("target", SMALL_FLOAT_TYPES)
def test_float32_rounds_as_in_gfloat(target, saturate):
    values = probes(target)
    values = values[~np.isnan(values)]
    # Without a code for overflow, gfloat rounds only with saturation.
    theirs = round_ndarray(GFLOAT[target], values.astype(float), sat=saturate or not target.format.has_nan)
    ours, finite = cast(values, F32, target, saturate), np.isfinite(values)
    assert texts(ours.value[finite]) == texts(theirs[finite])
    assert ours.accepted.contains(theirs.astype(target.dtype)).all()


def test_a_scale_rounds_as_in_gfloat_with_ties_away():
    values = probes(E8M0)
    values = values[values >= E8M0.limits[0]]
    theirs = round_ndarray(GFLOAT[E8M0], values.astype(float), RoundMode.TiesToAway)
    assert texts(cast(values, F32, E8M0).value) == texts(theirs)


@pytest.mark.parametrize("target", SMALL_FLOAT_TYPES)
def test_ml_dtypes_answer_passes_and_no_other_code(target):
    values = probes(target)
    accepted, theirs = cast(values, F32, target).accepted, values.astype(target.dtype)
    free = np.isnan(values) & (not target.format.has_nan)
    for code in every_value(target):
        right = np.where(np.isnan(theirs), np.isnan(code), bits_of(theirs) == bits_of(np.asarray(code)))
        np.testing.assert_array_equal(accepted.contains(np.full_like(theirs, code)), right | free)


def test_a_scale_rounds_as_in_ml_dtypes():
    values = probes(E8M0)
    assert texts(cast(values, F32, E8M0).value) == texts(values.astype(E8M0.dtype))


@pytest.mark.parametrize("target", INT4_TYPES)
def test_ml_dtypes_integers_agree_only_within_the_range(target):
    values = probes(target)
    fits = (np.trunc(values) >= target.limits[0]) & (np.trunc(values) <= target.limits[1])
    passes = cast(values, F32, target).accepted.contains(values.astype(target.dtype))
    assert passes[fits].all()
    assert not passes[values >= target.limits[1] + 1].any()  # it gives 0


@cache
def ladder(target):
    """The magnitudes in order of their codes, and the one that would come next."""
    form = GFLOAT[target]
    sizes = [Fraction(decode_float(form, code).fval) for code in range(form.code_of_max + 1)]
    return [*sizes, 2 * sizes[-1] - (0 if target is E8M0 else sizes[-2])]


def nearest_by_search(value, target, saturate):
    """In exact arithmetic. Of a finite value, which for a scale is positive."""
    sizes, size = ladder(target), abs(Fraction(value))
    above = max(1, min(bisect_left(sizes, size), len(sizes) - 1))
    code = min(above - 1, above, key=lambda code: (abs(sizes[code] - size), -code if target is E8M0 else code % 2))
    overflow = sizes[-2] if saturate or target.bits < 8 else INF if target is E5M2 else NAN
    result = math.copysign(overflow if code == len(sizes) - 1 else sizes[code], value)
    return result + 0.0 if target in (E4M3FNUZ, E5M2FNUZ) else result


@pytest.mark.parametrize("target", LOW_BIT_TYPES)
def test_every_source_is_rounded_once(target):
    for source in ann.DataType:
        values = hard(source, target, count=60)
        values = values[np.isfinite(values.astype(float)) & ((values.astype(float) > 0) | (target is not E8M0))]
        exact = [float(each) if source.is_float else int(each) for each in values]
        for saturate in (False, True):
            if target.is_float:
                right = [nearest_by_search(each, target, saturate) for each in exact]
            else:
                right = [max(target.limits[0], min(math.trunc(each), target.limits[1])) for each in exact]
            assert texts(cast(values, source, target, saturate).value) == texts(right), (source, saturate)


@pytest.mark.parametrize(
    ("target", "value", "plain", "saturated"),
    [
        (E4M3, 464, "448.0", "448.0"),
        (E4M3, 465, "nan", "448.0"),
        (E4M3, -INF, "nan", "nan -448.0"),
        (E4M3, NAN, "nan", "nan"),
        (E5M2, 61440, "inf", "57344.0"),
        (E5M2, INF, "inf", "inf 57344.0"),
        (E4M3FNUZ, -1e-9, "0.0", "0.0"),
        (E2M1, -1e-9, "-0.0", "-0.0"),
        (E2M1, INF, "6.0", "6.0"),
        (E8M0, 3, "4.0", "4.0"),
        (E8M0, 0, f"nan {2.0**-127}", f"{2.0**-127}"),
        (E8M0, 2.0**-127, f"{2.0**-127}", f"{2.0**-127}"),
        (E8M0, 2.0**127, f"{2.0**127}", f"{2.0**127}"),
        (E8M0, 1.25 * 2.0**127, f"nan {2.0**127}", f"{2.0**127}"),
        (E8M0, 1.5 * 2.0**127, "nan", f"{2.0**127}"),
        (S4, -8.9, "-8.0", "-8.0"),
        (U4, 16, "15.0", "15.0"),
    ],
)
def test_all_that_passes_at_the_edges(target, value, plain, saturated):
    for saturate, values in ((False, plain), (True, saturated)):
        assert passing(cast([value], F32, target, saturate).accepted, target) == set(values.split())


@pytest.mark.parametrize(("target", "value"), [(E2M1, NAN), (E3M2, NAN), (S4, NAN), (E8M0, -1)])
def test_what_a_type_cannot_hold_is_unspecified(target, value):
    assert np.all(cast([value], F32, target).accepted.unspecified)


@pytest.mark.parametrize(("target", "value", "code"), [(E2M1, 1, 0b0010), (E2M3, -1, 0b101000)])
def test_bits_above_a_narrow_code_are_wrong(target, value, code):
    accepted = cast([value], F32, target).accepted
    assert np.flatnonzero(accepted.contains(np.arange(256, dtype=np.uint8).view(target.dtype))).tolist() == [code]


@pytest.mark.parametrize(
    ("data_type", "real", "error", "values"),
    [
        (E5M2, 60000, 2000, "57344.0 inf"),
        (E4M3, 450, 30, "416.0 448.0 nan"),
        (E4M3, 600, 30, "nan"),
        (E4M3, 0, 0, "0.0 -0.0"),
        (E4M3FNUZ, -245, 5, "-240.0 nan"),
        (E4M3FNUZ, 0, 2**-10, "-0.0009765625 0.0 0.0009765625"),
        (E2M1, 9, 5, "4.0 6.0"),
    ],
)
def test_the_range_of_an_inexact_result(data_type, real, error, values):
    result = encode(np.array([real], float), ann.TensorInfo((1,), data_type), ann.Conventions(), lambda: Bound(error))
    assert passing(result.accepted, data_type) == set(values.split())


@pytest.mark.parametrize("target", SMALL_FLOAT_TYPES)
def test_an_error_that_overflows_both_ways_accepts_everything(target):
    result = encode(np.zeros(1), ann.TensorInfo((1,), target), ann.Conventions(), lambda: Bound(1e9, nan_passes=True))
    assert result.accepted.contains(every_value(target)).all()


@pytest.mark.parametrize("data_type", SMALL_FLOAT_TYPES)
def test_hard_data_hits_its_aims(data_type):
    for aim, kind in (("ties", "tie"), ("tiny", "subnormal"), ("overflowing", "overflowing"), ("near_ties", "inexact")):
        assert input_classes(hard(F32, data_type, aim), F32, data_type)[kind].mean() > 0.3
    codes = every_value(data_type)
    special = codes[~np.isfinite(codes) | (codes == 0)]
    assert set(bits_of(special)) <= set(bits_of(hard(data_type, F32, "special"))) <= set(bits_of(codes))

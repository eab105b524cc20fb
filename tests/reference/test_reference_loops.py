"""The reference against plain scalar loops in exact arithmetic, written from the layers' definitions."""

import math
from fractions import Fraction
from itertools import product

import gfloat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import expected, make_case
from test_rounding import GFLOAT

import armnn_py as ann
from armnn_py.core.data_types import ARMNN_TYPES
from armnn_py.layer_tests import strategies
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import aimed

pytestmark = pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")


def scalar(stored):
    return int(stored) if stored.dtype.kind in "iub" else float(stored)


def nearest_float(value, data_type):
    if isinstance(value, int):  # too long for a double, perhaps
        step = 2 ** max(abs(value).bit_length() - GFLOAT[data_type].precision, 0)
        value = round(Fraction(value, step)) * step
    return gfloat.round_float(GFLOAT[data_type], float(value))


def clamp(value, data_type):
    return max(data_type.limits[0], min(data_type.limits[1], value))


def decoded(array, info, index):
    if info.data_type.is_float:
        value = float(array[index])
        return Fraction(value) if math.isfinite(value) else value
    scale = info.scales[index[info.quantization_dim]] if info.scales else info.scale
    return (int(array[index]) - info.offset) * Fraction(scale)


def encoded(real, info, index):
    if info.data_type.is_float:
        return nearest_float(float(real), info.data_type)
    if not math.isfinite(real):
        return 0 if math.isnan(real) else clamp(real, info.data_type)
    steps = Fraction(real) / Fraction(info.scales[index[info.quantization_dim]] if info.scales else info.scale)
    whole = math.floor(abs(steps) + Fraction(1, 2))
    return clamp((whole if steps > 0 else -whole) + info.offset, info.data_type)


def assert_reference_agrees(case, results):
    """The exact answer is accepted, and is the reference's own value wherever nothing else is."""
    (target,), reference = case.info.output_infos, expected(case)
    exact = np.array(results).astype(target.data_type.dtype).reshape(target.shape)
    assert reference.accepted.contains(exact).all()
    assert reference.accepted.contains(reference.value).all()
    ours, theirs = reference.value.astype(float), exact.astype(float)
    settled = ~np.broadcast_to(reference.accepted.unspecified | reference.accepted.nan_passes, exact.shape)
    settled &= reference.accepted.low.astype(float) == reference.accepted.high.astype(float)
    np.testing.assert_array_equal(ours[settled], theirs[settled])


@pytest.mark.parametrize("source", ARMNN_TYPES)
def test_conversions(source):
    for target, saturate in product(ARMNN_TYPES, (False, True)):
        values = aimed(source, target, Entropy(f"{source}{target}").words(300))
        reference = expected(make_case(ann.CastDescriptor(saturate=saturate), values, source, target))
        unspecified = np.broadcast_to(reference.accepted.unspecified, values.shape)
        for value, got, masked in zip(map(scalar, values), map(scalar, reference.value), unspecified, strict=True):
            assert masked == (math.isnan(value) and not target.is_float and target != "Boolean")
            if target == "Boolean":
                assert got == (value != 0)
            elif target.is_float:
                want = nearest_float(clamp(value, target) if saturate and math.isfinite(value) else value, target)
                assert repr(got) == repr(want)
            elif not masked:
                assert got == clamp(math.trunc(value) if math.isfinite(value) else value, target)


@given(strategies.cases("Quantize") | strategies.cases("Dequantize"))
def test_quantization(case):
    (source,), (target,), (array,) = case.info.input_infos, case.info.output_infos, case.inputs
    if source.data_type.is_float and target.data_type.is_float:
        results = [nearest_float(float(value), target.data_type) for value in array.flat]
    else:
        results = [encoded(decoded(array, source, index), target, index) for index in np.ndindex(*array.shape)]
    assert_reference_agrees(case, results)


def pooled(descriptor, array, info, index):
    spans, counted = [[position] for position in index], 1
    for number, axis in enumerate(descriptor.data_layout.spatial_axes):
        begin = index[axis] * descriptor.strides[number] - descriptor.pads_before[number]
        end = min(begin + descriptor.window[number], array.shape[axis] + descriptor.pads_after[number])
        spans[axis] = [position for position in range(begin, end) if 0 <= position < array.shape[axis]]
        counted *= end - begin
    values = [decoded(array, info, position) for position in product(*spans)]
    if not values:
        return 0
    divisor = counted if descriptor.padding_method == "IgnoreValue" else len(values)
    if descriptor.pool_type == "Max":
        return max((value for value in values if value == value), default=math.nan)
    if descriptor.pool_type == "Average":
        return sum(values) / divisor
    return math.sqrt(sum(value * value for value in values) / divisor)


def small(case):
    return case.info.output_infos[0].num_elements * math.prod(case.descriptor.window) < 20_000


@settings(max_examples=settings().max_examples * 3)
@given(st.one_of(strategies.cases("Pooling2d"), strategies.cases("Pooling3d")).filter(small))
def test_windows(case):
    (source,), (target,) = case.info.input_infos, case.info.output_infos
    reals = {index: pooled(case.descriptor, case.inputs[0], source, index) for index in np.ndindex(*target.shape)}
    assert_reference_agrees(case, [encoded(real, target, index) for index, real in reals.items()])

"""ONNX's further elementwise operations and reductions, against exact arithmetic and worked examples."""

import math
from fractions import Fraction

import numpy as np
import pytest
from support import accepts, expected, floats, make_case

import armnn_py as ann
from armnn_py.judging.case import passes_on_zeros

INF, NAN, EPSILON = math.inf, math.nan, 2.0**-23


def unary(operation, values, *types_and_quantizations):
    descriptor = ann.ElementwiseUnaryDescriptor(operation=operation)
    return make_case(descriptor, values, *types_and_quantizations or ["Float32"])


def remainder(operation, x, y, data_type="Float32"):
    tensor = ann.TensorInfo(np.shape(x) or (1,), ann.DataType(data_type))
    inputs = [np.reshape(each, tensor.shape).astype(tensor.data_type.dtype) for each in (x, y)]
    descriptor = ann.ElementwiseBinaryDescriptor(operation=operation)
    return ann.Case("example", descriptor, ann.WorkloadInfo([tensor, tensor], [tensor]), inputs)


def reducing(operation, values, data_type="Float32"):
    return make_case(ann.ReduceDescriptor(reduce_operation=operation), values, data_type)


def passing(case, values, **conventions):
    return [value for value in values if accepts(case, [value], **conventions)]


@pytest.mark.parametrize(
    ("operation", "x", "right", "wrong"),
    [
        ("Log1p", 1e-8, [1e-8], [0, 1.00001e-8]),
        ("Log1p", -1, [-INF], [NAN, -104]),
        ("Log1p", -1.5, [NAN], [-INF]),
        ("Log1p", INF, [INF], [NAN]),
        ("Expm1", 1e-8, [1e-8], [0, 1.00001e-8]),
        ("Expm1", -INF, [-1], [NAN, 0]),
        ("Expm1", -1e30, [-1], [-0.9999]),
        ("Expm1", 89, [INF], [NAN, 3e38]),
        ("Erf", 1e-20, [1.1283792e-20], [0]),
        ("Erf", -INF, [-1], [NAN]),
        ("Cos", 2.0**100, [math.cos(2.0**100)], [1, 0, NAN]),
        ("Cos", INF, [NAN], [0]),
        ("Reciprocal", -0.0, [-INF], [INF, NAN]),
        ("Reciprocal", 4, [0.25], [0.25 + EPSILON / 4]),
        ("Round", 2.5, [2], [3]),
        ("Round", -3.5, [-4], [-3]),
        ("Round", 0.5 - EPSILON / 4, [0], [1]),
        ("Round", 2**23 + 1, [2**23 + 1], [2**23, 2**23 + 2]),
        ("Sign", -0.0, [0], [-1, 1]),
        ("Sign", -1e-45, [-1], [0]),
        ("Sign", NAN, [NAN, 0], [1, -1]),
    ],
)
def test_the_hard_values_of_a_function(operation, x, right, wrong):
    assert passing(unary(operation, [x]), right + wrong) == right


@pytest.mark.parametrize("operation", ["Log1p", "Expm1"])
@pytest.mark.parametrize("habit", ["approximate_activations", "rounds_each_step", "flush_subnormals"])
def test_no_habit_excuses_the_cancellation_near_zero(operation, habit):
    assert passing(unary(operation, [2**-12], "Float16"), [0, 2**-12], **{habit: True}) == [2**-12]


def test_the_steps_of_a_function_may_flush_only_if_that_is_declared():
    case = unary("Log1p", [2.3e-38])
    assert (passing(case, [0]), passing(case, [0, 7e-38], flush_subnormals=True)) == ([], [0])


def test_a_subnormal_has_no_sign_only_where_it_is_flushed():
    assert passing(unary("Sign", [1e-40]), [-1, 0, 1], flush_subnormals=True) == [0, 1]


def test_a_quantized_half_goes_to_even_unless_decoding_rounds():
    assert passing(unary("Round", [5], "QAsymmS8", None, (0.5, 0), (1.0, 0)), range(5)) == [2]
    assert passing(unary("Round", [25], "QAsymmS8", None, (0.1, 0), (1.0, 0)), range(5)) == [2, 3]


def test_the_predicates_know_every_nan_and_both_infinities():
    values = floats(0x7F800001, 0xFFC00000, 0x7F800000, 0xFF800000, 0x7F7FFFFF, 0)
    assert expected(unary("IsNaN", values, "Float32", "Boolean")).value.tolist() == [1, 1, 0, 0, 0, 0]
    assert expected(unary("IsInf", values, "Float32", "Boolean")).value.tolist() == [0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(("operation", "whole"), [("Mod", math.floor), ("Fmod", math.trunc)])
def test_a_remainder_is_that_of_exact_fractions_at_any_quotient(operation, whole):
    random = np.random.default_rng(0)
    case = remainder(operation, *np.ldexp(random.uniform(-1, 1, (2, 500)), random.integers(-30, 100, (2, 500))))
    pairs = zip(*(map(Fraction, each.tolist()) for each in case.inputs), strict=True)
    truth = np.array([float(x - y * whole(x / y)) for x, y in pairs]).astype(np.float32)
    accepted = expected(case).accepted
    assert accepted.low.tolist() == truth.tolist() == accepted.high.tolist()


@pytest.mark.parametrize(
    ("x", "y", "mod", "fmod"),
    [(-7, 3, 2, -1), (7, -3, -2, 1), (-6, 3, 0, 0), (-1e-20, 1, 1, -1e-20), (-2, INF, INF, -2), (2, INF, 2, 2)],
)
def test_mod_has_the_divisors_sign_and_fmod_the_dividends(x, y, mod, fmod):
    for operation, right in ("Mod", mod), ("Fmod", fmod):
        assert set(passing(remainder(operation, x, y), [mod, fmod, y, NAN])) == {right}


@pytest.mark.parametrize("operation", ["Mod", "Fmod"])
def test_no_remainder_is_nan_in_floats_and_unspecified_in_integers(operation):
    for x, y in (1, 0), (INF, 2):
        assert passing(remainder(operation, x, y), [0, x, NAN]) == [NAN]
    found = expected(remainder(operation, [1, -(2**31), 2**31 - 1], [0, -1, 2**30], "Signed32"))
    assert (found.accepted.unspecified.tolist(), found.value[2]) == ([True, True, False], 2**30 - 1)


@pytest.mark.parametrize(
    ("operation", "values", "data_type", "right", "wrong"),
    [
        ("L1", [-(2**30), 1], "Signed32", [2**30 + 1], [2**30]),
        ("SumSquare", [-46340, 1], "Signed32", [46340**2 + 1], [46340**2]),
        ("L2", [300, -400], "Float16", [500], [INF, 500.25]),
        ("L2", [0, 0], "Float32", [0], [NAN, 1e-6]),
        ("L2", [-INF, 1], "Float32", [INF], [NAN]),
        ("LogSumExp", [1000, 1000], "Float32", [1000 + math.log(2)], [INF, 1000.69]),
        ("LogSumExp", [-1000, -1000], "Float32", [-1000 + math.log(2)], [-INF]),
        ("LogSumExp", [-INF, -INF], "Float32", [-INF], [NAN, -3e38]),
        ("LogSumExp", [-INF, 2], "Float32", [2], [NAN, 2.00001]),
        ("LogSumExp", [INF, 2], "Float32", [INF], [NAN]),
        ("LogSumExp", [INF, NAN], "Float32", [NAN], [INF]),
        ("All", [1, 1, 0], "Boolean", [False], [True]),
        ("Any", [0, 0, 1], "Boolean", [True], [False]),
    ],
)
def test_the_hard_rows_of_a_reduction(operation, values, data_type, right, wrong):
    assert passing(reducing(operation, values, data_type), right + wrong) == right


def test_a_single_answer_of_no_is_not_weak_data():
    one, two = (ann.ReduceDescriptor(reduce_operation="Any", v_axis=axes) for axes in ((), (1,)))
    cases = [make_case(descriptor, np.zeros((2, 3)), "Boolean") for descriptor in (one, two)]
    assert [passes_on_zeros(case, [expected(case)]) for case in cases] == [False, True]

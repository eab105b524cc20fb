"""Reduce, Mean and ArgMinMax, against scalar loops and worked examples."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pytest
from support import accepts, expected, make_case, unsized_cases

import armnn_py as ann

NAN, INF = np.nan, np.inf
FOLDS = {
    "Sum": sum,
    "Max": max,
    "Min": min,
    "Prod": math.prod,
    "Mean": lambda terms: sum(terms) / len(terms),
    "L1": lambda terms: sum(map(abs, terms)),
    "L2": lambda terms: math.hypot(*terms),
    "SumSquare": lambda terms: sum(each**2 for each in terms),
    "LogSumExp": lambda terms: math.log(math.fsum(map(math.exp, terms))),
}


def reducing(operation, values, data_type="Float32", *quantizations):
    return make_case(ann.ReduceDescriptor(reduce_operation=operation), values, data_type, None, *quantizations)


def seeking(function, values, data_type="Float32", axis=-1):
    return make_case(ann.ArgMinMaxDescriptor(function=function, axis=axis), values, data_type, "Signed32")


@pytest.mark.parametrize("operation", FOLDS)
def test_every_set_of_axes_matches_exact_fractions(operation):
    x = np.random.default_rng(1).uniform(-2, 2, (2, 3, 4)).astype(np.float32)
    for axes in (each for count in (1, 2, 3) for each in combinations((2, 0, 1), count)):
        groups = defaultdict(list)
        for index in np.ndindex(x.shape):
            groups[tuple(0 if axis in axes else at for axis, at in enumerate(index))].append(Fraction(float(x[index])))
        layer = ann.ReduceDescriptor(v_axis=axes, keep_dims=True, reduce_operation=operation)
        real = expected(make_case(layer, x, "Float32")).real
        assert real.size == len(groups)
        for index, terms in groups.items():
            assert real[index] == pytest.approx(float(FOLDS[operation](terms)), rel=1e-12)


def test_output_shapes():
    assert ann.MeanDescriptor().infer_output_shapes([(2, 3)]) == ((1,),)
    assert ann.MeanDescriptor(keep_dims=True).infer_output_shapes([(2, 3)]) == ((1, 1),)
    assert ann.MeanDescriptor(axis=[2, 0]).infer_output_shapes([(2, 3, 4)]) == ((3,),)
    assert ann.ArgMinMaxDescriptor().infer_output_shapes([(5,)]) == ((1,),)


@pytest.mark.parametrize("layer", ["Reduce", "Mean"])
def test_the_cases_meet_every_set_of_axes(layer):
    ranks = ((case, len(case.info.input_infos[0].shape)) for case in unsized_cases(layer))
    assert len({(rank, case.descriptor.reduced_axes(rank)) for case, rank in ranks}) == 1 + 3 + 7 + 15 + 31


@pytest.mark.parametrize(
    ("operation", "values", "right"),
    [("Sum", [2**30, 1, -4], 2**30 - 3), ("Mean", [-3, -4], -3), ("Prod", [46339, -46337], -2147210243)],
)
def test_signed32_is_exact_and_its_mean_truncates(operation, values, right):
    case = reducing(operation, values, "Signed32")
    assert [accepts(case, [right + step]) for step in (-1, 0, 1)] == [False, True, False]


def test_signed32_is_unspecified_only_where_it_may_overflow():
    assert accepts(reducing("Sum", [2**30, 2**30, -5], "Signed32"), [7])
    assert accepts(reducing("Prod", [2**16, 2**15], "Signed32"), [7])
    assert not accepts(reducing("Prod", [2**16, -(2**15)], "Signed32"), [7])
    assert not accepts(reducing("Prod", [2**30] * 40 + [0], "Signed32"), [7])


@pytest.mark.parametrize(("operation", "right"), [("Sum", 12), ("Mean", 3), ("Prod", -210)])
def test_small_whole_numbers_allow_no_error(operation, right):
    accepted = expected(reducing(operation, [7, -2, 5, 3] if operation == "Prod" else [7, -2, 5, 2])).accepted
    assert accepted.low == accepted.high == right


def test_a_quantized_mean_follows_the_declared_tie_rule():
    case = reducing("Mean", [8, 7], "QAsymmU8", (0.5, 10))
    assert [accepts(case, [each]) for each in (7, 8)] == [True, False]
    assert [accepts(case, [each], quantize_ties="HalfEven") for each in (7, 8)] == [False, True]


def test_a_product_passes_in_any_order():
    factors = np.float32([1.1e-30, 1.3e-14, 1.7e20, -3.1])
    case = reducing("Prod", factors)
    results = {float(math.prod(order)) for order in permutations(factors)}
    assert max(results) - min(results) > 0.01 * abs(min(results))  # some orders pass through a subnormal
    assert all(accepts(case, [each]) for each in results)
    assert not accepts(case, [1e-20])
    assert accepts(reducing("Prod", [1e30, 1e30, 1e-30]), [INF])
    assert not accepts(reducing("Prod", [1.1, 1.3, 1.7]), [2.431 * (1 + 2**-21)])


@pytest.mark.parametrize(
    ("rule", "passing"), [("Either", [True, True]), ("Propagate", [True, False]), ("Ignore", [False, True])]
)
def test_nan_in_an_extreme(rule, passing):
    for operation, number in (("Max", 5), ("Min", 2)):
        case = reducing(operation, [2, NAN, 5])
        assert [accepts(case, [each], nan_in_max=rule) for each in (NAN, number)] == passing


def test_a_fixed_point_mean_may_shift_by_the_power_of_two_below_its_divisor():
    """LiteRT takes a sixth of 16 as 16 / 3, rounded to 5, then halved. That is a tie, but the true 2.67 is none."""
    near, far = (reducing("Mean", [-5, -5, last], "QAsymmS8", (1, 0), (2, 0)) for last in (-6, -7))
    assert accepts(near, [-2], fixed_point_requantization=True)
    assert not accepts(near, [-2])
    assert not accepts(far, [-2], fixed_point_requantization=True)


def test_the_first_index_wins():
    values = [[1, 7, 7], [-0.0, 0.0, 7]]
    assert expected(seeking("Max", values)).value.tolist() == [1, 2]
    assert expected(seeking("Min", values)).value.tolist() == [0, 0]
    assert expected(seeking("Max", values, axis=0)).value.tolist() == [0, 0, 0]
    assert not accepts(seeking("Max", values), [2, 2])
    assert expected(seeking("Max", [2**62, 2**62 + 1], "Signed64")).value.tolist() == [1]


@pytest.mark.parametrize(("rule", "passing"), [("Either", [0, 1, 2, 3]), ("Propagate", [1]), ("Ignore", [2])])
def test_nan_in_an_index(rule, passing):
    case = seeking("Min", [[5, NAN, 2, NAN], [4, 3, 2, 1]])
    assert [index for index in range(4) if accepts(case, [index, 3], nan_in_max=rule)] == passing
    assert not accepts(case, [passing[0], 2], nan_in_max=rule)


def test_subnormals_tie_only_if_flushing_is_declared():
    case = seeking("Max", [0, 1e-40, -1])
    assert not accepts(case, [0])
    assert accepts(case, [0], flush_subnormals=True)

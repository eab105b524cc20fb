"""The layers with two broadcast inputs, and Fused, against scalar loops and worked examples."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from support import accepts, expected

import armnn_py as ann

INF, NAN = math.inf, math.nan
EXACTLY = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Maximum": max,
    "Minimum": min,
    "SqDiff": lambda x, y: (x - y) ** 2,
    "Power": operator.pow,
    "Mod": operator.mod,
    "Fmod": math.fmod,
}
RELATIONS = {
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
    "Less": operator.lt,
    "LessOrEqual": operator.le,
}


def case_of(descriptor, inputs, data_type="Float32", quantizations=((),) * 6):
    data_type = ann.DataType(data_type)
    arrays = [np.asarray(each).astype(data_type.dtype) for each in inputs]
    shapes = [each.shape for each in arrays]
    output_type = data_type if descriptor.keeps_type else ann.DataType.Boolean
    tensors = [(shape, data_type) for shape in shapes]
    tensors += [(shape, output_type) for shape in descriptor.infer_output_shapes(shapes)]
    infos = [ann.TensorInfo(*tensor, *each) for tensor, each in zip(tensors, quantizations, strict=False)]
    return ann.Case("example", descriptor, ann.WorkloadInfo(infos[: len(arrays)], infos[len(arrays) :]), arrays)


def binary(operation, x, y, *rest):
    return case_of(ann.ElementwiseBinaryDescriptor(operation=operation), [x, y], *rest)


def comparison(operation, x, y, *rest):
    return case_of(ann.ComparisonDescriptor(operation=operation), [x, y], *rest)


def passing(case, values, **conventions):
    return [value for value in values if accepts(case, [value], **conventions)]


@pytest.mark.parametrize("data_type", ["Float32", "Signed32"])
@pytest.mark.parametrize("operation", EXACTLY)
def test_values_are_those_of_a_loop_in_fractions(operation, data_type):
    x, y = [[[-7, 1, 6]], [[-1, 2, 9]]], [[-3], [-2], [1], [2], [5]]
    result = expected(binary(operation, x, y, data_type)).value
    assert result.shape == (2, 5, 3)
    for i, j, k in np.ndindex(result.shape):
        truth = EXACTLY[operation](Fraction(x[i][0][k]), Fraction(y[j][0]))
        assert result[i, j, k] == (math.trunc(truth) if data_type == "Signed32" else np.float32(truth))


def test_the_deprecated_layers_spell_their_operations():
    layers = ("Addition", "Subtraction", "Multiplication", "Division", "Maximum", "Minimum")
    results = [expected(case_of(getattr(ann, f"{layer}Descriptor")(), [6, 4])).value for layer in layers]
    assert results == [10, 2, 24, 1.5, 6, 4]


@pytest.mark.parametrize("data_type", ["Float32", "Float16", "BFloat16"])
@pytest.mark.parametrize("operation", ["Add", "Sub", "Mul"])
def test_one_operation_is_correctly_rounded(operation, data_type):
    generator = np.random.default_rng(0)
    case = binary(
        operation, *np.ldexp(generator.uniform(-2, 2, (2, 5000)), generator.integers(-12, 6, (2, 5000))), data_type
    )
    accepted, rounded = expected(case).accepted, EXACTLY[operation](*case.inputs)
    assert (accepted.low == rounded).all()
    assert (accepted.high == rounded).all()


def test_integers_are_exact_until_they_overflow_or_divide_by_zero():
    assert passing(binary("Add", [2**24], [1], "Signed32"), [2**24, 2**24 + 1]) == [2**24 + 1]
    for operation, x, y in (
        ("Add", [2**31 - 2, 2**31 - 1], [1, 1]),
        ("Div", [1, 1], [1, 0]),
        ("FloorDiv", [1 - 2**31, -(2**31)], [-1, -1]),
        ("SqDiff", [46340, 2**31 - 1], [0, -(2**31)]),
        ("Power", [-2, 2], [31, 64]),
        ("Power", [0, 0], [0, -1]),
    ):
        assert expected(binary(operation, x, y, "Signed32")).accepted.unspecified.tolist() == [False, True]


def test_a_whole_quotient_has_one_floor_and_a_nearly_whole_one_two():
    assert passing(binary("FloorDiv", [41], [41]), [0, 1, 2]) == [1]
    assert passing(binary("FloorDiv", [1], [0.1]), [8, 9, 10, 11]) == [9, 10]
    assert passing(binary("FloorDiv", [1e-30], [1e30]), [-1, 0, 1]) == [0]


def test_powers_follow_c():
    result = expected(binary("Power", [-2, -2, NAN, 1, 0], [3, 0.5, 0, NAN, -1])).value
    np.testing.assert_array_equal(result, [-8, NAN, 1, 1, INF])
    assert passing(binary("Power", [2], [0.5]), [1.4142, 1.414214, 1.41422]) == [1.414214]


@pytest.mark.parametrize("operation", ["Maximum", "Minimum"])
@pytest.mark.parametrize(("rule", "right"), [("Either", [NAN, 3]), ("Propagate", [NAN]), ("Ignore", [3])])
def test_nan_in_a_maximum_goes_as_declared(operation, rule, right):
    for x, y in ((NAN, 3), (3, NAN)):
        assert passing(binary(operation, [x], [y]), [NAN, 3, INF, -INF], nan_in_max=rule) == right
    assert passing(binary(operation, [NAN], [NAN]), [NAN, INF, -INF], nan_in_max=rule) == [NAN]


def test_integer_kernels_get_both_sides_of_a_tie_and_little_more():
    quantizations = (0.5, 10), (0.25, 20), (1.0, 100)
    tie, quarter = (binary("Add", [13], [y], "QAsymmU8", quantizations) for y in (24, 25))
    assert passing(tie, [102, 103]) == [103]
    assert passing(tie, [101, 102, 103, 104], fixed_point_requantization=True) == [102, 103]
    assert passing(quarter, [102, 103, 104], fixed_point_requantization=True) == [103]


@pytest.mark.parametrize("operation", RELATIONS)
def test_comparisons_are_pythons(operation):
    values = [NAN, -INF, -1, -0.0, 0.0, 2.0**-149, 1, INF]
    result = expected(comparison(operation, np.reshape(values, (-1, 1)), values)).value
    assert result.tolist() == [[RELATIONS[operation](x, y) for y in values] for x in values]


def test_differently_scaled_inputs_compare_either_way_only_next_to_equality():
    def answers(x, y, first, second):
        return passing(comparison("Equal", [x], [y], "QAsymmS8", (first, second, ())), [False, True])

    assert answers(3, 1, (0.1, 0), (0.3, 0)) == [False, True]
    assert answers(4, 1, (0.1, 0), (0.3, 0)) == [False]
    assert answers(5, 7, (0.1, 5), (0.3, 7)) == [True]
    assert answers(13, 3, (0.1, 10), (0.1, 0)) == [True]
    assert answers(4, 1, (0.25, 0), (1.0, 0)) == [True]


def test_any_byte_but_zero_is_true():
    x, y = np.array([0, 0, 2, 255], np.uint8).view(bool), np.array([0, 4, 0, 1], np.uint8).view(bool)
    tensor = ann.TensorInfo((4,), "Boolean")
    for descriptor, truth in (
        (ann.LogicalBinaryDescriptor(), [0, 0, 0, 1]),
        (ann.LogicalBinaryDescriptor(operation="LogicalOr"), [0, 1, 1, 1]),
        (ann.ComparisonDescriptor(), [1, 0, 0, 1]),
    ):
        case = ann.Case("example", descriptor, ann.WorkloadInfo([tensor, tensor], [tensor]), [x, y])
        assert expected(case).value.view(np.uint8).tolist() == truth


def test_prelu_looks_at_alpha_only_below_zero():
    case = case_of(ann.PreluDescriptor(), [[[-2], [0], [3]], [0.5, -4, INF]])
    assert expected(case).value.tolist() == [[-1, 8, -INF], [0, 0, 0], [3, 3, 3]]


def test_fused_gives_the_sum_first_and_goes_on_with_it_unrounded():
    inputs = [[[1, 2], [3, 4]], [[10, 20], [30, 40]], [2, -1], [[5, 6]]]
    total, result = case_of(ann.FusedDescriptor(), inputs).expectations(ann.Conventions())
    assert (total.value.tolist(), result.value.tolist()) == ([[11, 22], [33, 44]], [[27, -16], [71, -38]])
    case = case_of(ann.FusedDescriptor(num_output_slots=1), [[2048], [1], [1], [-2048]], "Float16")
    assert passing(case, [0, 1]) == [1]
    assert passing(case, [0, 1], accumulator="Float16") == [0, 1]

"""Activation, ElementwiseUnary, Floor and FakeQuantization against the standard library and worked examples."""

import math

import numpy as np
import pytest
from support import accepts, expected, make_case, unsized_cases

import armnn_py as ann

INF, NAN, EPSILON = math.inf, math.nan, 2.0**-23
A, B = 1.5, -0.75
FORMULAS = {
    "Sigmoid": lambda x: 0.5 + math.tanh(x / 2) / 2,
    "TanH": lambda x: A * math.tanh(B * x),
    "Linear": lambda x: A * x + B,
    "ReLu": lambda x: max(x, 0),
    "BoundedReLu": lambda x: sorted([B, x, A])[1],
    "SoftReLu": lambda x: math.log1p(math.exp(x)),
    "LeakyReLu": lambda x: x if x > 0 else A * x,
    "Abs": abs,
    "Sqrt": lambda x: math.sqrt(x) if x >= 0 else NAN,
    "Square": lambda x: x**2,
    "Elu": lambda x: x if x > 0 else A * math.expm1(x),
    "HardSwish": lambda x: 0 if x < -3 else x if x > 3 else x * (x + 3) / 6,
    "Gelu": lambda x: x * math.erfc(-x / math.sqrt(2)) / 2,
}
OPERATIONS = {
    "Abs": abs,
    "Exp": math.exp,
    "Sqrt": FORMULAS["Sqrt"],
    "Rsqrt": lambda x: x**-0.5 if x > 0 else NAN,
    "Neg": lambda x: -x,
    "Log": lambda x: math.log(x) if x > 0 else NAN,
    "Sin": math.sin,
    "Ceil": math.ceil,
    "Erf": math.erf,
    "Cos": math.cos,
    "Log1p": lambda x: math.log1p(x) if x > -1 else NAN,
    "Expm1": math.expm1,
    "Reciprocal": lambda x: 1 / x,
    "Round": round,
    "Sign": lambda x: math.copysign(1, x),
}
LAYERS = [
    *((ann.ActivationDescriptor(function=name, a=A, b=B), formula) for name, formula in FORMULAS.items()),
    *((ann.ElementwiseUnaryDescriptor(operation=name), formula) for name, formula in OPERATIONS.items()),
    (ann.FloorDescriptor(), math.floor),
]


def activation(function, values, data_type="Float32", *quantizations, **settings):
    return make_case(ann.ActivationDescriptor(function=function, **settings), values, data_type, None, *quantizations)


def unary(operation, values, data_type="Float32", *quantizations):
    return make_case(ann.ElementwiseUnaryDescriptor(operation=operation), values, data_type, None, *quantizations)


@pytest.mark.parametrize(("descriptor", "formula"), LAYERS)
def test_values_are_those_of_the_standard_library(descriptor, formula):
    case = make_case(descriptor, np.linspace(-20, 20, 4000), "Float32")
    truth = [formula(x) for x in case.inputs[0].tolist()]
    np.testing.assert_allclose(expected(case).real, truth, rtol=1e-14, atol=4e-15)


@pytest.mark.parametrize(("descriptor", "formula"), LAYERS)
def test_five_digits_are_not_enough(descriptor, formula):
    case = make_case(descriptor, [1.25], "Float32")
    truth = formula(1.25)
    assert accepts(case, [truth])
    for factor in (1 - 4e-6, 1 + 4e-6):
        assert not accepts(case, [truth * factor], approximate_activations=True)


@pytest.mark.parametrize(
    ("function", "x", "right", "wrong"),
    [
        ("Elu", -1e-9, [-1e-9, 0], [-1e-6]),
        ("SoftReLu", -30, [9.4e-14, 0], [1e-6]),
        ("SoftReLu", 100, [100], [INF]),
        ("Gelu", -7, [-8.96e-12, 0], [-1e-5]),
        ("Gelu", -1e30, [0], [-1e-5, NAN]),
        ("Gelu", -INF, [0, NAN], [-INF]),
        ("HardSwish", -INF, [0, NAN], [-INF]),
        ("HardSwish", 3e38, [3e38], [INF]),
        ("Sigmoid", -30, [math.exp(-30)], [0]),
        ("LeakyReLu", NAN, [NAN], [0]),
    ],
)
def test_a_tail_may_be_inaccurate_as_in_armnn_but_not_overflow(function, x, right, wrong):
    case = activation(function, [x], a=1)
    assert [value for value in right + wrong if accepts(case, [value])] == right


def test_approximate_activations_relax_only_small_results():
    for case, truth in ((activation("Sigmoid", [-30]), 0), (unary("Log", [1]), 0), (unary("Sin", [math.pi]), -8.7e-8)):
        assert not accepts(case, [truth + 1.4 * EPSILON])
        assert accepts(case, [truth + 1.4 * EPSILON], approximate_activations=True)
        assert not accepts(case, [truth + 3.1 * EPSILON], approximate_activations=True)
    assert not accepts(unary("Exp", [-30]), [0], approximate_activations=True)


def test_an_approximate_gelu_has_an_absolute_error_in_its_erf():
    x = 2.0**-5
    case, truth = activation("Gelu", [x]), x * (1 + math.erf(x / math.sqrt(2))) / 2
    assert not accepts(case, [truth + x / 2 * 5 * EPSILON])
    assert accepts(case, [truth + x / 2 * 5 * EPSILON], approximate_activations=True)
    assert not accepts(case, [truth + x / 2 * 9 * EPSILON], approximate_activations=True)


@pytest.mark.parametrize(("rule", "passing"), [("Either", [NAN, -1]), ("Propagate", [NAN]), ("Ignore", [-1])])
def test_a_clamp_treats_nan_as_declared(rule, passing):
    case = activation("BoundedReLu", [NAN], a=6, b=-1)
    assert [value for value in (NAN, -1, 0, 6) if accepts(case, [value], nan_in_max=rule)] == passing


def test_quantized_ties_follow_the_rule():
    case = activation("LeakyReLu", [95, 97, 105], "QAsymmU8", (1.0, 100), (1.0, 10), a=0.5)
    assert accepts(case, [7, 8, 15])
    assert not accepts(case, [8, 8, 15])
    assert accepts(case, [8, 8, 15], quantize_ties="HalfEven")


def test_a_ceiling_next_to_a_whole_number_may_go_either_way_but_no_further():
    case = unary("Ceil", [10], "QAsymmS8", (0.1, 0), (1.0, 0))  # in float32, 0.1 is a little more
    assert expected(case).value == [1]
    assert [value for value in range(4) if accepts(case, [value])] == [1, 2]


def test_a_flushed_subnormal_may_count_as_zero():
    for case, flushed in ((make_case(ann.FloorDescriptor(), [-1e-40], "Float32"), 0), (unary("Sqrt", [-1e-40]), 0)):
        assert not accepts(case, [flushed])
        assert accepts(case, [flushed], flush_subnormals=True)
    assert not accepts(make_case(ann.FloorDescriptor(), [1e-40], "Float32"), [-1], flush_subnormals=True)


def test_integers_and_booleans_are_exact():
    found = expected(unary("Neg", [2**24 + 1, -5, -(2**31)], "Signed32"))
    assert found.value[:2].tolist() == [-(2**24) - 1, 5]
    assert found.accepted.unspecified.tolist() == [False, False, True]
    assert expected(unary("LogicalNot", [True, False], "Boolean")).value.tolist() == [False, True]


def test_fake_quantization_gives_codes_with_a_truncated_offset():
    case = make_case(ann.FakeQuantizationDescriptor(), [-10, -6, 0, 1, 5.9, INF], "Float32")
    assert expected(case).value.tolist() == [0, 0, 127, 148, 252, 255]
    case = make_case(ann.FakeQuantizationDescriptor(min=1, max=5), [1, 4], "Float32")
    assert accepts(case, [1, 192])
    assert not accepts(case, [0, 191])


@pytest.mark.parametrize("data_type", ["Float16", "BFloat16", "QAsymmU8", "QAsymmS8", "QSymmS16"])
def test_every_finite_narrow_value_is_tried(data_type):
    cases = [case for case in unsized_cases("Activation") if case.name.startswith(f"Activation-Gelu-{data_type}-")]
    values = np.concatenate([case.inputs[0].ravel() for case in cases])
    every = np.arange(256**values.itemsize, dtype=f"u{values.itemsize}")
    with np.errstate(invalid="ignore"):
        finite = every[np.isfinite(every.view(values.dtype).astype(np.float32))]
    assert np.isin(finite, values.view(every.dtype)).all()

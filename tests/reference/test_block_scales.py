"""Block scales by worked examples, and the bound of a truncating accumulator."""

import ml_dtypes
import numpy as np
import pytest
from gfloat import compute_scale_amax, quantize_block
from gfloat import formats as ocp
from known_faults import FAULTS, calls

import armnn_py as ann
from armnn_py.judging.runner import check_stored_outputs
from armnn_py.reference import evaluate
from armnn_py.specimens.kernels.block_scales import multiplies_fp8
from armnn_py.specimens.right.block_scales import FastFp8TensorCore, Fp8TensorCore

E4M3, E8M0, FP4 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e8m0fnu, ml_dtypes.float4_e2m1fn
TYPES = {each.dtype: each for each in ann.DataType}
THIRTEEN_BITS = ann.Conventions(accumulator_bits=13)


def case_of(descriptor, inputs, *output_types, outputs=None):
    shapes = descriptor.infer_output_shapes([each.shape for each in inputs])
    info = ann.WorkloadInfo(
        [ann.TensorInfo(each.shape, TYPES[each.dtype]) for each in inputs],
        list(map(ann.TensorInfo, shapes, output_types)),
    )
    return ann.Case("example", descriptor, info, inputs, outputs)


def values_of(case):
    return [each.value.astype(float).tolist() for each in case.expectations(ann.Conventions())]


def choosing(rule, size):
    return ann.QuantizeDescriptor(scaling="Scales", scale_rule=rule, block_size=size)


def test_a_last_partial_block_has_its_own_scale_and_zero_point():
    codes, zeros = (np.array(each, ml_dtypes.uint4) for each in ([0, 15, 3, 4, 9], [8, 3, 10]))
    descriptor = ann.DequantizeDescriptor(scaling="ScalesAndZeroPoints", block_size=2)
    case = case_of(descriptor, [codes, np.float32([0.5, 2, -3]), zeros], "Float32")
    assert values_of(case) == [[-4, 3.5, 0, 2, 3]]


def test_the_scales_come_after_the_bias_in_the_order_of_their_tensors():
    descriptor = ann.FullyConnectedDescriptor(
        bias_enabled=True, input_scaling="Scales", weights_scaling="ScalesAndTensorScale", block_size=2
    )
    x, w = np.array([[1, 2, 3]], E4M3), np.array([[1], [-0.5], [6]], FP4)
    further = np.float32([[2, 10]]), np.array([[4], [0.5]], E4M3), np.float32([3])
    assert values_of(case_of(descriptor, [x, w, np.float32([0.25]), *further], "Float32")) == [[[270.25]]]


@pytest.mark.parametrize(
    ("rule", "scales"),
    [("Floor", [1, 1, 1, 1]), ("Ceil", [1, 2, 2, 2]), ("RatioCeil", [1, 1, 2, 2]), ("Even", [1, 1, 1, 2])],
)
def test_each_rule_goes_on_to_the_next_power_at_its_own_place(rule, scales):
    case = case_of(choosing(rule, 1), [np.float32([4, -6, 6.5, 7])], "Float4E2M1", "Float8E8M0")
    assert values_of(case)[1] == scales


@pytest.mark.parametrize(
    ("elements", "block_format"),
    [
        ("Float8E4M3FN", ocp.format_info_mxfp8_e4m3),
        ("Float8E5M2", ocp.format_info_mxfp8_e5m2),
        ("Float6E2M3", ocp.format_info_mxfp6_e2m3),
        ("Float6E3M2", ocp.format_info_mxfp6_e3m2),
        ("Float4E2M1", ocp.format_info_mxfp4_e2m1),
    ],
)
def test_mx_agrees_with_gfloat(elements, block_format):
    generator = np.random.default_rng(0)
    x = (generator.standard_t(2, (12, 32)) * 2.0 ** generator.integers(-40, 40, (12, 1))).astype(np.float32)
    codes, scales = map(np.array, values_of(case_of(choosing("Floor", 32), [x], elements, "Float8E8M0")))
    theirs = [quantize_block(block_format, row, compute_scale_amax) for row in x.astype(float)]
    np.testing.assert_array_equal(codes * scales, theirs)


@pytest.mark.parametrize(
    ("elements", "scale", "passes"), [([6, 2], 1, True), ([4, 1], 2, True), ([4, 1], 1, False), ([6, 2], 2, False)]
)
def test_where_two_scales_pass_the_elements_must_follow_the_chosen_one(elements, scale, passes):
    x, outputs = np.float32([np.nextafter(np.float32(8), 0), 2]), [np.array(elements, FP4), np.array([scale], E8M0)]
    case = case_of(choosing("Floor", 32), [x], "Float4E2M1", "Float8E8M0", outputs=outputs)
    assert check_stored_outputs(case).passed == passes


@pytest.mark.parametrize(("scale", "passes"), [(2.0**-127, True), (1, True), (np.nan, False)])
def test_a_block_of_zeros_may_have_any_scale_that_is_a_number(scale, passes):
    outputs = [np.zeros(4, FP4), np.array([scale], E8M0)]
    case = case_of(choosing("Floor", 32), [np.zeros(4, np.float32)], "Float4E2M1", "Float8E8M0", outputs=outputs)
    assert check_stored_outputs(case).passed == passes


# An H100's largest error on uniform positive E4M3, as a power of two of the sum: usual, and with fast accumulation.
@pytest.mark.parametrize(("terms", "usual", "fast"), [(64, -11, -11), (1024, -10.4, -6), (16384, -10.8, -4.3)])
def test_thirteen_bits_admit_what_an_h100_loses(terms, usual, fast):
    x, w = np.random.default_rng(0).uniform(size=(2, 8, terms)).astype(E4M3)
    descriptor = ann.BatchMatMulDescriptor(transpose_y=True, scaling_x="Scales", scaling_y="Scales")
    case = case_of(descriptor, [x, w, *np.ones((2, 1), np.float32)], "Float32")
    (expected,) = evaluate(descriptor, case.inputs, case.info, THIRTEEN_BITS)
    for measured, model in ((usual, Fp8TensorCore), (fast, FastFp8TensorCore)):
        assert expected.accepted.contains(expected.value * np.float32(1 - 2**measured)).all()
        result = ann.run_case(model(), case)
        assert result.passed
        assert np.log2((1 - result.actual_data / expected.value).max()) > measured - 1


@pytest.mark.parametrize(
    "name",
    [
        "BlockSizeFromTheScales",
        "BlockSumsInFloat16",
        "MxThroughFloat16",
        "PartialBlockLeftOut",
        "PartialBlockReusesAScale",
        "RowsShareTheFirstScale",
        "ScalesInBf16",
        "ScalesTransposed",
        "SubnormalElementsFlushed",
    ],
)
def test_a_fault_in_fp8_is_still_caught_under_thirteen_bits(name):
    fault = type(name, (FAULTS[name],), {"conventions": THIRTEEN_BITS})
    cases = (case for call, case in calls("FullyConnected") if multiplies_fp8(call) and fault.applies(call))
    assert not all(ann.run_case(fault(), case).passed for case in cases)


def test_under_thirteen_bits_zeros_fail_everywhere_and_each_exact_case_shows_a_lost_term():
    for call, case in calls("FullyConnected"):
        if case.features and multiplies_fp8(call) and case.info.num_bytes < 100_000:
            (expected,) = case.expectations(THIRTEEN_BITS)
            assert not expected.accepted.contains_zeros, case.name
            if "-integers" in case.name and case.info.input_infos[0].shape[1] < 2**14:
                x = case.inputs[0].copy()
                x[:, -1] = 0
                (wrong,) = evaluate(case.descriptor, [x, *case.inputs[1:]], case.info, THIRTEEN_BITS)
                assert not expected.accepted.contains(wrong.value).all(), case.name


@pytest.mark.parametrize("bits", [0, 24, 13.0, True, "13"])
def test_the_bits_are_a_whole_number_that_float32_has(bits):
    with pytest.raises(ann.InvalidArgumentError, match="accumulator_bits must be"):
        ann.Conventions(accumulator_bits=bits)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("FloorRuleRoundsUp", "matches scale_rule=RatioCeil"),
        ("NibblesSwapped", "swaps the two elements in each byte of input 0"),
        ("PartialBlockReusesAScale", "wrong only in a last partial block"),
        ("RowsShareTheFirstScale", "uses only the first scale of input 1"),
        ("ScalesTransposed", "reads the scales of input 1 transposed"),
        ("TensorScaleIgnored", "ignores the tensor scale of input 0"),
    ],
)
def test_a_slip_is_named(name, cause):
    fault, every = (
        FAULTS[name],
        (each for layer in ("Dequantize", "Quantize", "FullyConnected") for each in calls(layer)),
    )
    results = (ann.run_case(fault(), case) for call, case in every if fault.applies(call))
    assert cause in [each.cause for each in next(each for each in results if not each.passed).findings]


def test_cases_survive_a_case_file(tmp_path):
    every = (case for layer in ("Quantize", "FullyConnected") for _, case in calls(layer))
    cases = [case for case in every if "BlockScales" in case.features and case.info.num_bytes < 3000][::20]
    ann.save_cases(tmp_path / "cases.json", cases)
    for case, loaded in zip(cases, ann.load_cases(tmp_path / "cases.json"), strict=True):
        assert (loaded.descriptor, loaded.info) == (case.descriptor, case.info)
        assert [each.tobytes() for each in loaded.inputs] == [each.tobytes() for each in case.inputs]

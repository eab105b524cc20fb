"""The suite misses no fault, and raises no false alarm."""

import random
from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given, settings
from known_faults import FAULTS, MEND_THE_SUBSET, calls, is_large, quick_catchers
from support import command, floats, make_case, row_case

import armnn_py as ann
from armnn_py.core.factory import checked_outputs
from armnn_py.executing.execution import Execution
from armnn_py.judging.comparison import Tolerance
from armnn_py.judging.runner import judge
from armnn_py.layer_tests import default_cases, strategies
from armnn_py.layer_tests.sizes import is_sized
from armnn_py.layers import descriptor_classes
from armnn_py.specimens import all_faults, correct_variants
from armnn_py.specimens.call import Call
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.kernels.products import CONVOLUTIONS, DILATED
from armnn_py.specimens.right import fast_convolution, operands, roundings, steps
from armnn_py.specimens.wrong import large

VARIANTS = sorted(correct_variants(), key=lambda each: (each.conventions != ann.Conventions(), repr(each.conventions)))
CAST, INF = ann.CastDescriptor(), np.inf


def test_the_catalogue_is_large_and_explains_each_fault():
    assert len(FAULTS) == len(all_faults()) >= 60
    assert all(fault.__doc__ for fault in FAULTS.values())


def catches(fault, cases):
    """Whether one of the cases fails because of the fault."""
    results = (ann.run_case(fault(), case) for case in cases)
    try:
        caught = next((result for result in results if not result.passed), None)
    except ann.BackendError as error:
        return "out of bounds" in str(error)
    if caught is None:
        return False
    sound = ann.run_case(Float32Backend(), caught.case)
    assert sound.passed
    breaks_its_word = (
        caught.conventions.in_force(caught.case.descriptor, caught.case.info).cast_rounding != "TowardZero"
    )
    assert caught.problem or breaks_its_word or as_bytes(caught) != as_bytes(sound)
    return True


def as_bytes(result):
    return [output.tobytes() for output in result.execution.runs[0]]


def test_each_layer_catches_two_faults_and_one_is_on_a_single_path(each_layer):
    small = [(call, case) for call, case in calls(each_layer) if not is_large(case)]
    paths = {fault: [case for call, case in small if fault.applies(call)] for fault in FAULTS.values()}
    narrowest_first = sorted(paths, key=lambda fault: len(paths[fault]))
    caught = list(islice((fault for fault in narrowest_first if catches(fault, paths[fault])), 2))
    assert len(caught) == 2
    assert len(paths[caught[0]]) <= len(small) / 3


def test_every_fault_is_caught_and_by_the_quick_subset():
    noted = quick_catchers()
    missed = [name for name, fault in FAULTS.items() if name not in noted or not catches(fault, [noted[name]])]
    assert missed == [], f"either no case catches these, or {MEND_THE_SUBSET}"


@pytest.mark.parametrize(
    ("fault", "layers", "types"),
    [
        (large.TallProductsAreZero, ["BatchMatMul"], ()),
        (large.BlockedProductLosesATerm, ["BatchMatMul", "FullyConnected"], ()),
        (large.OutputChannelWrapsAt16Bits, CONVOLUTIONS, ()),
        (large.PointwiseIgnoresTrailingPadding, DILATED, ()),
        (large.TransposedPointwiseWritesPastOutput, ["TransposeConvolution2d"], ()),
        (large.ArgOfOneElementIsItsPlace, ["ArgMinMax"], ()),
        (large.PreluTakesSlopesAsChannelsFirst, ["Prelu"], ()),
        (large.VarianceOverflowsHalf, ["InstanceNormalization"], ["Float16"]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_fault_of_size_or_geometry_is_caught_in_every_type_and_layout(fault, layers, types):
    missed = []
    for layer in layers:
        kind = descriptor_classes()[layer]
        on_path = [(call, case) for call, case in calls(layer) if fault.applies(call)]
        for kernel in product(types or kind.input_types, getattr(kind, "layouts", [None])):
            cases = (case for call, case in on_path if kernel == kernel_of(call, kernel[1]))
            missed += [(layer, *kernel)] * (not catches(fault, cases))
    assert missed == []


def kernel_of(call, has_layout):
    return call.source.data_type, has_layout and call.layout


def assert_correct_backends_pass(case):
    """Most variants give some other's very bits on most cases, so each answer is judged only once."""
    call, judged = Call.of(case.descriptor, case.info), set()
    for backend in (Float32Backend, *(variant for variant in VARIANTS if variant.applies(call))):
        outputs = checked_outputs(backend().run(case.descriptor, case.inputs, case.info), case.info)
        conventions = backend.conventions.in_force(case.descriptor, case.info)
        bits = tuple(each.tobytes() for each in outputs)
        if (conventions, bits) not in judged:
            judge(case, Execution([outputs]), backend.backend_id, conventions, Tolerance.strict).assert_passed()
            judged.add((conventions, bits))


def test_correct_backends_pass_every_small_case_and_some_large_ones(each_layer):
    cases = default_cases(each_layer, features=ann.ALL_FEATURES, max_bytes="2MB")
    sized = [case for case in cases if is_sized(case)]
    for case in [case for case in cases if not is_sized(case)] + random.Random(0).sample(sized, min(len(sized), 8)):
        assert_correct_backends_pass(case)


@pytest.mark.parametrize(
    "variant",
    [
        operands.TensorFloatOperands,
        operands.TruncatedTensorFloatOperands,
        operands.HalfOperands,
        operands.Bf16Operands,
        operands.ThreeBf16Products,
        steps.BiasAfterRounding,
        steps.RoundsEachStep,
        fast_convolution.TensorFloatWinograd,
        fast_convolution.HalfWinograd,
        fast_convolution.Winograd4x4,
        fast_convolution.Winograd6x6,
        fast_convolution.FourierConvolution,
        roundings.FlushingCast,
        roundings.ComparesSubnormalsAsZero,
    ],
)
def test_a_habit_fails_unless_it_is_declared(variant):
    silent = type("Silent", (variant,), {"conventions": ann.Conventions()})
    assert catches(silent, (case for call, case in calls() if variant.applies(call)))


def test_correct_backends_pass_random_cases(each_layer):
    fewer = settings(max_examples=settings().max_examples // 3)
    fewer(given(strategies.cases(each_layer, features=ann.ALL_FEATURES))(assert_correct_backends_pass))()


# The inputs on which real backends showed these faults.
@pytest.mark.parametrize(
    ("name", "case", "right", "wrong"),
    [
        ("Bf16Truncates", make_case(CAST, floats(0x3F80C000), "Float32", "BFloat16"), [1 + 2**-7], [1]),
        (
            "Bf16RoundsUpOnlyIfOdd",
            make_case(CAST, floats(0x3F84C000), "Float32", "BFloat16"),
            [1 + 5 / 128],
            [1 + 4 / 128],
        ),
        ("Bf16CarryThroughNan", make_case(CAST, floats(0x7F800001), "Float32", "BFloat16"), [np.nan], [INF]),
        ("F16FlushesSubnormals", make_case(CAST, floats(0x38400000), "Float32", "Float16"), [3 * 2**-16], [0]),
        ("F16TiesAway", make_case(CAST, [2049], "Float32", "Float16"), [2048], [2050]),
        ("CastTo64BitsBy32", make_case(CAST, [2**32], "Float32", "Signed64"), [2**32], [2**31 - 1]),
        ("CastWraps", make_case(CAST, [200], "Float32", "QAsymmS8"), [127], [-56]),
        ("PaddingCountsAsZero", row_case([-1, -1, -1], 3, 2, (1, 1)), [-1, -1], [0, 0]),
        ("MissesEmptyTrailingWindow", row_case([1, 2], 1, 1, (1, 2)), [0, 1, 2, 0], [0, 1, 2, -INF]),
        ("CeilingKeepsWindowPastInput", row_case([1, 2], 1, 2, output_shape_rounding="Ceiling"), [1], [1, 0]),
        ("QuantizedAverageTruncates", row_case([1, 2, 2], 3, data_type="QAsymmU8", pool_type="Average"), [2], [1]),
        ("QuantizeStopsAtMinus127", make_case(ann.QuantizeDescriptor(), [-128], "Float32", "QAsymmS8"), [-128], [-127]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_the_ones_that_shipped(name, case, right, wrong):
    result = ann.run_case(FAULTS[name](), case)
    np.testing.assert_array_equal(result.expected_data.astype(float).ravel(), right)
    np.testing.assert_array_equal(result.actual_data.astype(float).ravel(), wrong)
    assert not result.passed


def test_the_command_counts_a_write_out_of_bounds_as_caught(tmp_path):
    chosen = "--layer=TransposeConvolution2d", "--case=*-Float32-NHWC-pointwise-*", "--fault=*WritesPastOutput"
    done = command(tmp_path, "faults", *chosen)
    assert (done.returncode, "1 of 1 faults caught" in done.stdout) == (0, True)


def test_the_command_scores_case_files_and_flags_weak_cases(tmp_path):
    ann.save_cases(tmp_path / "weak.json", [row_case([0, -1], 2), row_case([-INF, -INF], 2)])
    done = command(tmp_path, "faults", "weak.json", "--fault", "MaxHasFloor", "--fault", "Bf16Truncates")
    rows = [line.split()[:4] for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert ["MaxHasFloor", "1", "of", "2"] in rows
    assert ["Bf16Truncates", "MISSED"] in [row[:2] for row in rows]
    assert "An all-zero output passes 1 of the cases" in done.stdout

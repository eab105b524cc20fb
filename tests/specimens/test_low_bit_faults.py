"""Each low-bit type's own cases pass ml_dtypes' casts, and catch and name each slip in rounding."""

from functools import partial
from itertools import islice

import numpy as np
import pytest
from known_faults import calls
from support import command, make_case

import armnn_py as ann
from armnn_py.core.data_types import INT4_TYPES, LOW_BIT_TYPES, SMALL_FLOAT_TYPES
from armnn_py.judging.record import Record
from armnn_py.judging.sweep import Sweep, check_block
from armnn_py.layer_tests import default_cases
from armnn_py.layer_tests.data.entropy import Entropy
from armnn_py.layer_tests.data.hard_values import aimed
from armnn_py.layer_tests.laws import check_cast_laws
from armnn_py.layers.cast import low_bit_pairs
from armnn_py.reports.grouping import group_failures
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.right.roundings import SaturatesInfinity, ScaleFromBits
from armnn_py.specimens.wrong import low_bit_cast as wrong

F32, E4M3, E8M0 = ann.DataType.Float32, ann.DataType.Float8E4M3FN, ann.DataType.Float8E8M0
WRAPS = "bit for bit wrapping round instead of saturating"


class MlDtypes(ann.ArrayWorkloadFactory):
    features = ann.ALL_FEATURES

    @np.errstate(all="ignore")
    def run(self, descriptor, inputs, info):
        return [inputs[0].astype(info.output_infos[0].data_type.dtype)]


def small_cases(source, target):
    return [case for call, case in calls("Cast") if call.casts([source], [target]) and case.info.num_bytes < 32_000]


def causes(fault, cases):
    """Those of the summary, for the first few failures."""
    records = []
    for result in islice((each for case in cases if not (each := ann.run_case(fault(), case)).passed), 8):
        records.append(Record("Faulty", "Cast", result.case.name))
        records[-1].fill(result)
    return {group.cause for group in group_failures(records)}


@pytest.mark.parametrize("target", [*SMALL_FLOAT_TYPES, E8M0])
def test_ml_dtypes_casts_from_float32_pass(target):
    cases = [case for case in small_cases(F32, target) if not case.descriptor.saturate]
    assert any(case.name.endswith("every_step") for case in cases)
    for case in cases:
        ann.run_case(MlDtypes(), case).assert_passed()


@pytest.mark.parametrize("target", SMALL_FLOAT_TYPES)
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (wrong.SmallFloatByWayOfF16, "bit for bit a conversion by way of Float16"),
        (wrong.SmallFloatTiesAway, "bit for bit round-half-away-from-zero"),
        (wrong.SmallFloatFlushesSubnormals, "consistent with flush_in_casts=True"),
        (wrong.SmallFloatTruncates, "bit for bit round-toward-zero"),
    ],
)
def test_each_small_float_catches_and_names_each_slip(fault, cause, target):
    for saturate in (False, True):  # a backend may have only one of the forms
        cases = [case for case in small_cases(F32, target) if case.descriptor.saturate == saturate]
        assert causes(fault, cases) == {cause}


@pytest.mark.parametrize(
    ("fault", "source", "target", "cause"),
    [
        (wrong.E8M0Truncates, F32, E8M0, "bit for bit round-toward-zero"),
        (wrong.E8M0RoundsTheLogarithm, F32, E8M0, "bit for bit rounding the logarithm"),
        (wrong.E8M0Wraps, F32, E8M0, WRAPS),
        (wrong.E4M3SaturatesAt240, F32, E4M3, "bit for bit saturating at 240"),
        (wrong.E4M3OverflowsEarly, F32, E4M3, "wrong only for overflowing inputs"),
        (wrong.Int4ReadAsUnsigned, ann.DataType.QSymmS4, F32, "wrong only for negative inputs"),
        *((wrong.Int4Truncates, F32, each, "consistent with cast_rounding='TowardZero'") for each in INT4_TYPES),
        *((wrong.Int4RoundsToNearest, F32, each, "consistent with cast_rounding='HalfAway'") for each in INT4_TYPES),
    ],
)
def test_the_other_slips_are_named(fault, source, target, cause):
    assert cause in causes(fault, small_cases(source, target))


@pytest.mark.parametrize("target", INT4_TYPES)
@pytest.mark.parametrize("source", [F32, ann.DataType.Signed32, ann.DataType.QAsymmS8])
def test_wrapping_to_four_bits_is_named(source, target):
    result = ann.run_case(wrong.Int4Wraps(), small_cases(source, target)[0])
    assert not result.passed
    assert WRAPS in [finding.cause for finding in result.findings]


@pytest.mark.parametrize("backend", [Float32Backend, SaturatesInfinity, ScaleFromBits])
def test_right_backends_obey_the_laws(backend):
    run = partial(ann.run_case, backend())
    for source, target in low_bit_pairs():
        if backend is Float32Backend or source is F32:
            descriptor = ann.CastDescriptor(saturate=backend is SaturatesInfinity)
            values = aimed(source, target, Entropy("laws").words(100))
            check_cast_laws(run(make_case(descriptor, values, source, target)), run).assert_passed()


def test_fuzzing_finds_and_shrinks_a_double_rounding(tmp_path):
    backend = f"--backend={wrong.__name__}:SmallFloatByWayOfF16"
    done = command(tmp_path, "fuzz", backend, "--layer=Cast", "--case=Cast-Float32-to-Float4E2M1-fuzz", "--seed=0")
    (case,) = ann.load_cases(*(tmp_path / "armnn-failures").iterdir())
    assert (done.returncode, case.inputs[0].size) == (1, 1)
    assert "by way of Float16" in done.stdout


@pytest.mark.parametrize(
    ("backend", "target", "start", "counts"),
    [
        (wrong.SmallFloatTiesAway, E4M3, 0x3F800000, {"tie": 1}),
        # Within half a step of Float16 above the tie at 1.0625, and below the one at 1.1875.
        (wrong.SmallFloatByWayOfF16, E4M3, 0x3F800000, {"inexact": 2 * 2**12}),
        (wrong.E8M0Truncates, E8M0, 0x3FB00000, {"tie": 1, "inexact": 2**20 - 1}),
        (Float32Backend, ann.DataType.Float4E2M1, 0x7F700000, {}),
    ],
)
def test_a_sweep_counts_every_wrong_input(backend, target, start, counts):
    assert check_block(backend(), Sweep(ann.CastDescriptor(), F32, target), start, 2**21).wrong == counts


@pytest.mark.parametrize("source", LOW_BIT_TYPES)
def test_a_sweep_takes_every_code(source):
    (tally,) = Sweep(ann.CastDescriptor(), source, F32).blocks(Float32Backend())
    assert (tally.checked, tally.wrong) == (2**source.bits, {})


def test_a_backend_without_the_feature_is_offered_no_case_and_no_sweep():
    old = MlDtypes()
    old.features = ()
    assert not {*LOW_BIT_TYPES} & {each for case in default_cases("Cast") for each in case.info.data_types}
    assert not any(ann.run_case(old, small_cases(each, F32)[0]).supported for each in LOW_BIT_TYPES)
    with pytest.raises(ann.UnsupportedLayerError, match="does not declare the feature Float8"):
        next(Sweep(ann.CastDescriptor(), F32, E4M3).blocks(old))

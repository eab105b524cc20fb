"""A convention is advised to an honest backend, narrowly, and never to a wrong one."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from toy_converters import cli

import armnn_py as ann
from armnn_py.judging.diagnosis import alternatives, habits
from armnn_py.judging.record import Record
from armnn_py.layer_tests import default_cases
from armnn_py.reports import as_json
from armnn_py.reports.advice import conventions_of
from armnn_py.reports.shard_part import ShardPart
from armnn_py.reports.summary import Summary
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.kernels.attention import OtherAttention, Tiled
from armnn_py.specimens.right.block_scales import FastFp8TensorCore
from armnn_py.specimens.right.fast_convolution import TensorFloatWinograd
from armnn_py.specimens.right.operands import Bf16Operands, HalfOperands, TensorFloatOperands, ThreeBf16Products
from armnn_py.specimens.right.products import FixedPointProducts, HalfProducts
from armnn_py.specimens.right.roundings import FlushesToZero, TiesToEven
from armnn_py.specimens.right.steps import BiasAfterRounding
from armnn_py.specimens.wrong.block_scales import TensorCoreKeepsTenBits

DENSE = "FullyConnected"


class Zeros(Float32Backend):
    shortest = 1

    def add_up(self, terms):
        return super().add_up(terms) * (len(terms) < self.shortest)


class ZerosInLongSums(Zeros):
    shortest = 256


class LosesATerm(Float32Backend):
    def add_up(self, terms):
        return super().add_up(terms[1:] if len(terms) > 256 else terms)


class LosesTheTail(Float32Backend):
    def add_up(self, terms):
        return super().add_up(terms[: len(terms) // 16 * 16] if len(terms) > 64 else terms)


class HalfAndWrong(HalfProducts):
    def add_up(self, terms):
        return super().add_up(terms) + 100 * (terms.shape[1] == 1)


@cache
def cases_of(layer, part):
    return [case for case in default_cases(layer, suite=1, max_bytes="60kB") if part in case.name]


def summary_of(backend, cases, conventions=None):
    factory, records = backend(), []
    factory.conventions = conventions or ann.Conventions()
    for case in cases:
        records.append(Record("Toy", str(case.layer_type), case.name, device="board"))
        records[-1].fill(ann.run_case(factory, case))
    return Summary(records, [], "strict")


def advice(summary):
    return json.loads(as_json.render(summary))["backends"]["Toy"]["advice"]


@pytest.mark.parametrize(
    ("backend", "layer", "part", "data_type", "settings"),
    [
        (HalfProducts, DENSE, "Float16", "Float16", {"accumulator": "Float16"}),
        (TensorFloatOperands, DENSE, "-Float32", "Float32", {"operands": "TFloat32"}),
        (HalfOperands, DENSE, "-Float32", "Float32", {"operands": "Float16"}),
        (ThreeBf16Products, DENSE, "-Float32", "Float32", {"operands": "BFloat16x3"}),
        (
            TensorFloatWinograd,
            "Convolution2d",
            "-Float32",
            "Float32",
            {"convolution": "Winograd", "operands": "TFloat32"},
        ),
        (BiasAfterRounding, DENSE, "-Float16", "Float16", {"rounds_each_step": True}),
        (FixedPointProducts, DENSE, "-QAsymmU8", "QAsymmU8", {"fixed_point_requantization": True}),
        (TiesToEven, "Quantize", "-Float32-to-QSymmS16", "QSymmS16", {"quantize_ties": "HalfEven"}),
        (
            TiesToEven,
            "Cast",
            "-Float32-to-Signed32",
            "Signed32",
            {"cast_rounding": "HalfEven", "cast_saturates": False},
        ),
    ],
)
def test_an_honest_habit_gets_its_narrowest_convention(backend, layer, part, data_type, settings):
    summary = summary_of(backend, cases := cases_of(layer, part))
    assert advice(summary) == [{"layers": [layer], "data_types": [data_type], **settings}]
    assert summary_of(backend, cases, conventions_of(summary.backends[0].advised)).succeeded


def test_an_fp8_tensor_core_gets_its_bits_and_one_that_keeps_fewer_than_it_declares_gets_nothing():
    every = default_cases(DENSE, features=ann.ALL_FEATURES, max_bytes="20kB")
    cases = [case for case in every if "-Float8E4M3FN-fp8e4m3-" in case.name]
    summary = summary_of(FastFp8TensorCore, cases)
    assert advice(summary) == [{"layers": [DENSE], "data_types": ["Float8E4M3FN"], "accumulator_bits": 13}]
    declared = conventions_of(summary.backends[0].advised)
    assert summary_of(FastFp8TensorCore, cases, declared).succeeded
    coarse = summary_of(TensorCoreKeepsTenBits, cases, declared)
    assert (coarse.succeeded, advice(coarse)) == (False, [])


@pytest.mark.parametrize("junk", [np.nan, 3.0])
def test_junk_in_wholly_masked_rows_gets_its_convention(junk):
    class Junk(OtherAttention, when=lambda _: True):
        class Kernel(Tiled):
            def divided(self, found):
                return np.where(found.total == 0, np.float32(junk), super().divided(found))

    cases = [case for case in default_cases("Attention", max_bytes="100kB") if "-Float32-" in case.name]
    expected = {"layers": ["Attention"], "data_types": ["Float32"], "zeros_in_masked_rows": False}
    assert advice(summary_of(Junk, cases)) == [expected]


def test_an_overflow_in_float32_is_not_put_down_to_float16():
    class MultipliesFirst(Float32Backend):
        def run(self, descriptor, inputs, info):
            with np.errstate(all="ignore"):
                return [inputs[0] * np.clip(inputs[0] + 3, 0, 6) / 6]

    summary = summary_of(MultipliesFirst, cases_of("Activation", "-HardSwish-Float32"))
    assert not summary.succeeded
    assert advice(summary) == []


@pytest.mark.parametrize("layer", [DENSE, "Convolution2d", "DepthwiseConvolution2d"])
def test_nor_is_a_lost_infinity_put_down_to_an_algorithm(layer):
    class Saturates(Float32Backend):
        def run(self, descriptor, inputs, info):
            return [np.nan_to_num(super().run(descriptor, inputs, info)[0], nan=np.nan)]

    summary = summary_of(Saturates, cases_of(layer, "-Float32-"))
    assert not summary.succeeded
    assert advice(summary) == []


def test_nor_is_an_error_of_a_few_ulps():
    class RoughQuotients(Float32Backend):
        def run(self, descriptor, inputs, info):
            return [super().run(descriptor, inputs, info)[0] * np.float32(1 + 2**-21)]

    summary = summary_of(RoughQuotients, cases_of("Division", "-Float32-broadcast"))
    assert not summary.succeeded
    assert advice(summary) == []


def test_only_the_operations_that_need_it_are_named():
    cases = cases_of("Activation", "-Abs-Float32") + cases_of("Activation", "-Sigmoid-Float32")
    (call,) = advice(summary_of(FlushesToZero, cases))
    assert call["operations"] == ["Abs"]


@pytest.mark.parametrize("backend", [Zeros, ZerosInLongSums, LosesATerm, LosesTheTail])
def test_a_wrong_kernel_hears_of_no_convention(backend):
    summary = summary_of(backend, cases_of(DENSE, "Float"))
    assert not summary.succeeded
    assert summary.backends[0].habits == []
    assert not any("consistent with" in line and "=" in line for line in summary.lines())
    assert not any("declare" in record.message for record in summary.records)
    # Not even if the run is narrowed to the failures that a wide bound would hide.
    hidden = [record for record in summary.records if record.fits or not record.failed]
    assert advice(Summary(hidden, [], "strict")) == []


def test_declared_operands_are_not_undone():
    summary = summary_of(Bf16Operands, cases_of(DENSE, "-Float32"), ann.Conventions(operands="TFloat32"))
    assert not summary.succeeded
    assert summary.backends[0].habits == []


def test_one_case_is_not_enough():
    records = summary_of(HalfProducts, cases_of(DENSE, "-Float16")).records
    sharp = next(record for record in records if "diagnosis: consistent with accumulator" in record.message)
    assert advice(Summary([sharp], [], "strict")) == []


def test_a_rule_that_would_fail_what_passed_is_not_advised():
    cases = cases_of("Quantize", "-Float32-to-QSymmS16")
    even, away = (summary_of(backend, cases).records for backend in (TiesToEven, Float32Backend))
    mixed = [*even, *(replace(record, case=f"other {record.case}") for record in away)]
    assert [call["quantize_ties"] for call in advice(Summary(mixed, [], "strict"))] == ["Either"]

    cases = cases_of("Cast", "-Float32-to-Signed32")
    even, truncated = (summary_of(backend, cases).records for backend in (TiesToEven, Float32Backend))
    assert advice(Summary([*even, *truncated], [], "strict")) == []


def test_a_bug_beside_a_habit_is_to_be_mended_first():
    summary = summary_of(HalfAndWrong, cases_of(DENSE, "-Float16"))
    assert advice(summary) == []
    assert any("accumulator='Float16' would explain" in line for line in summary.lines())
    (bug,) = (group for group in summary.groups if not group.is_habit)
    assert "rows = 1" in bug.rules[0].conditions
    for record in bug.records:
        record.excuse("known")
    assert [call["accumulator"] for call in advice(Summary(summary.records, [], "strict"))] == ["Float16"]


def test_advice_survives_a_shard():
    summary = summary_of(TiesToEven, cases_of("Quantize", "-Float32-to-QSymmS16"))
    part = ShardPart(1, 1, "", [], "", "strict", {}, [], [], [], summary.records)
    records = ShardPart.from_json(json.loads(json.dumps(part.to_json()))).records
    assert advice(Summary(records, [], "strict")) == advice(summary) != []


class Doubles(ann.ArrayWorkloadFactory):
    def run(self, descriptor, inputs, info):
        return [2 * inputs[0] @ inputs[1]]


def test_a_large_case_costs_few_runs_of_the_reference(monkeypatch):
    runs, evaluate = [], habits.evaluate
    for module in (alternatives, habits):
        monkeypatch.setattr(module, "evaluate", lambda *arguments: runs.append(1) or evaluate(*arguments))
    data = [np.random.default_rng(0).normal(size=shape).astype(np.float32) for shape in [(4, 1024), (1024, 1024)]]
    infos = [ann.TensorInfo(each.shape, "Float32") for each in data]
    result = ann.run_case(
        Doubles(), ann.Case("large", ann.BatchMatMulDescriptor(), ann.WorkloadInfo(infos, infos[:1]), data)
    )
    assert "consistent with" not in result.message
    assert 0 < len(runs) <= 4


class TooWide(HalfProducts):
    conventions = ann.Conventions(accumulator="BFloat16", flush_subnormals=True)


def find(backend):
    selection = "--layer", DENSE, "--case=*-Float16-*", "--suite=1", "--max-bytes=100kB"
    return cli("conventions", "--backend", f"{__file__}:{backend}", "--in-process", *selection)


def test_the_command_prints_code_that_works_and_what_is_too_wide():
    result = find("TooWide")
    assert result.exit_code == 0, result.output
    assert "It now declares accumulator='BFloat16' for" in result.output
    assert "It now declares flush_subnormals=True for" in result.output
    exec(result.output[result.output.index("conventions = ") :], pasted := {"ann": ann})
    assert pasted["conventions"] == ann.Conventions().where(layers=DENSE, data_types="Float16", accumulator="Float16")


def test_the_command_lists_what_no_convention_explains():
    result = find("ZerosInLongSums")
    assert result.exit_code == 1
    assert "failures unexplained" in result.output
    assert result.output.endswith("\nconventions = ann.Conventions()\n")

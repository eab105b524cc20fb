from functools import partial
from itertools import count, product

import numpy as np
import pytest
from support import command

import armnn_py as ann
from armnn_py.core.data_types import bits_of
from armnn_py.core.handles import HostTensorHandle, TensorHandleFactory
from armnn_py.judging import sweep as sweeping
from armnn_py.judging.sweep import Sweep, check_block
from armnn_py.judging.sweep_runs import find_runs
from armnn_py.specimens.float32 import Float32Backend
from armnn_py.specimens.wrong import cast

COUNT = 2**18
F32, BF16 = ann.DataType.Float32, ann.DataType.BFloat16
# Around zero, one, Float16's smallest normal and its overflow, 2**31, and from the finite through to NaN.
STARTS = [0, 0x3F7E0000, 0x387E0000, 0x477E0000, 0x4EFE0000, 0x7F7E0000, 0x80000000, 0xC2FE0000, 0xFF7E0000]
TO_BF16 = Sweep(ann.CastDescriptor(), F32, BF16)
CHUNK = 2**20  # the least for which both of OpenCL's tensors are arrays of the host's


@pytest.fixture(scope="module", params=["host", "OpenCL"])
def factory(request):
    return ann.create_factory("OpenCL") if request.param == "OpenCL" else Float32Backend()


@pytest.fixture
def spoiled(factory, monkeypatch):
    """The backend, with `spoil(source, target, execute)` in place of each execution."""
    monkeypatch.setattr(sweeping, "_CHUNK", CHUNK)
    create = factory.create_workload

    def with_fault(spoil):
        def create_workload(queue, info):
            workload = create(queue, info)
            workload.execute = partial(spoil, *queue.inputs, *queue.outputs, workload.execute)
            return workload

        monkeypatch.setattr(factory, "create_workload", create_workload)
        return factory

    return with_fault


def answering(answer, places):
    """These inputs get these bits."""

    def spoil(source, target, execute):
        execute()
        output = target.read()
        bits_of(output)[np.isin(bits_of(source.read()), places)] = answer
        target.write(output)

    return spoil


def wrong_inputs(tally):
    return sorted(pattern for pairs in tally.examples.values() for pattern, _ in pairs)


@pytest.mark.parametrize("target", ann.DataType)
@pytest.mark.parametrize("source", [F32, ann.DataType.Signed32])
def test_runs_are_what_the_reference_gives_element_by_element(source, target):
    sweep = Sweep(ann.CastDescriptor(), source, target)

    def right_bits(patterns):
        return bits_of(sweep.expected(patterns, ann.Conventions()).value)

    for start in STARTS:
        if (runs := find_runs(right_bits, start, COUNT)) is None:
            assert len(np.unique(right_bits(np.arange(start, start + COUNT)))) > COUNT // 64
            continue
        spread = np.repeat(runs[1], np.diff(runs[0], append=start + COUNT)).view(target.dtype)
        assert sweep.expected(np.arange(start, start + COUNT), ann.Conventions()).accepted.contains(spread).all()


@pytest.mark.parametrize(
    ("backend", "start", "wrong"),
    [
        (Float32Backend, 0x7F7E0000, {}),
        (cast.Bf16TiesAway, 0x3F800000, {"tie": 2}),
        (cast.Bf16Truncates, 0x3F800000, {"tie": 2, "inexact": 4 * 0x7FFF}),
        (cast.Bf16CarryThroughNan, 0x7F800000, {"NaN": 0x8000}),
    ],
)
def test_wrong_inputs_are_counted_by_class(backend, start, wrong):
    assert check_block(backend(), Sweep(ann.CastDescriptor(), F32, BF16), start, COUNT).wrong == wrong


def test_one_wrong_input_among_millions_is_found():
    class Needle(Float32Backend):
        def narrow(self, values, target):
            return super().narrow(np.where(bits_of(values) == 0x40312345, 0, values), target)

    tally = check_block(Needle(), Sweep(ann.CastDescriptor(), F32, BF16), 0x40000000, 2**22)
    assert tally.examples == {"inexact": [(0x40312345, 0)]}


@pytest.mark.parametrize(
    ("source", "target", "start", "count", "skipped"),
    [
        (F32, BF16, 0x7B000000, 2**23, 0x7B7B0001),
        (F32, BF16, 0xFA800000, 2**23, 0xFAFA0001),
        (F32, BF16, 0x7F800000, 2**18, 0x7F800001),
        (F32, "Boolean", 0, 2**18, 0),
        (F32, "Boolean", 0, 2**18, 1),
        ("Signed32", "QAsymmU8", 0, 2**18, 0x7B),
        ("Signed32", "QAsymmU8", 0, 2**18, 0xFA),
        ("QAsymmU8", "QAsymmU8", 0, 2**8, 0x7B),
        ("QAsymmU8", "QAsymmU8", 0, 2**8, 0xFA),
    ],
)
def test_an_unwritten_element_is_found_even_if_junk_is_its_answer(source, target, start, count, skipped):
    class Skips(ann.Workload):
        def execute(self):
            (given,), (output,) = self.queue.inputs, self.queue.outputs
            with np.errstate(all="ignore"):
                whole = np.minimum(given.array, 255) if target == "QAsymmU8" else given.array
                np.copyto(output.array, whole, "unsafe", where=bits_of(given.array) != skipped)

    class Skipping(ann.WorkloadFactory):
        create_workload = Skips

    sweep = Sweep(ann.CastDescriptor(), ann.DataType(source), ann.DataType(target))
    tally = check_block(Skipping(), sweep, start, count)
    assert tally.wrong.total() == 1
    assert [pattern for pairs in tally.examples.values() for pattern, _ in pairs] == [skipped]


@pytest.mark.parametrize("answer", [0, 0x3F83, 0x7F80])
@pytest.mark.parametrize("start", [0x3F800000, 0x7F900000], ids=["numbers", "NaNs"])
def test_one_wrong_element_is_found_wherever_it_lies(spoiled, start, answer):
    # At the ends of the block, of a chunk, of a run and of a stretch of like NaNs, and far from any.
    places = [start + each for each in (0, 0x8001, 0x1FFFF, CHUNK - 1, CHUNK + 0x10000, CHUNK + 12345, 2 * CHUNK - 1)]
    tally = check_block(spoiled(answering(answer, places)), TO_BF16, start, 2 * CHUNK)
    assert wrong_inputs(tally) == sorted(places)


@pytest.mark.parametrize("skipped", range(4))
def test_an_output_that_is_left_from_the_last_chunk_or_block_is_found(spoiled, skipped):
    """Here every input has the same answer, and the second block gets the memory of the first."""
    executions = count()
    factory = spoiled(lambda source, target, execute: next(executions) == skipped or execute())
    sweep = Sweep(ann.CastDescriptor(), F32, ann.DataType.Float16)
    wrong = [check_block(factory, sweep, start, 2 * CHUNK).wrong.total() for start in (0, 2 * CHUNK)]
    assert wrong == ([CHUNK, 0] if skipped < 2 else [0, CHUNK])


def test_a_backend_that_keeps_its_first_answers_is_found(spoiled):
    kept = []

    def replay(source, target, execute):
        if not kept:
            execute()
            kept.append(target.read())
        target.write(kept[0])

    assert check_block(spoiled(replay), TO_BF16, 0x3F800000, 2 * CHUNK).wrong.total() >= CHUNK - 1


def test_a_backend_that_changes_its_input_still_gets_every_input(spoiled):
    seen = []

    def wipe(source, target, execute):
        seen.append(bits_of(source.read()))
        execute()
        source.write(np.zeros(CHUNK, np.float32))

    check_block(spoiled(wipe), TO_BF16, 0x3F800000, 3 * CHUNK)
    assert np.array_equal(np.concatenate(seen), np.arange(3 * CHUNK) + 0x3F800000)


def test_the_answer_to_a_changed_input_is_wrong(spoiled):
    def change(source, target, execute):
        (values := source.read())[777] *= 2
        source.write(values)
        execute()

    tally = check_block(spoiled(change), TO_BF16, 0x3F800000, 2 * CHUNK)
    assert wrong_inputs(tally) == [0x3F800000 + 777, 0x3F800000 + CHUNK + 777]


def test_a_handle_with_copies_of_its_own_is_used_through_them():
    class LosesOne(HostTensorHandle):
        def copy_out(self, array):
            array[...] = self.array
            array[5] = 0

    factory = Float32Backend()
    factory.tensor_handle_factory = TensorHandleFactory(LosesOne)
    assert wrong_inputs(check_block(factory, TO_BF16, 0x3F800000, 2**10)) == [0x3F800005]


def test_a_stretch_that_passes_at_only_one_end_is_judged_input_by_input():
    """The reference's answer stays at the limit, but beyond the limit anything passes."""

    class Constant(ann.ArrayWorkloadFactory):
        conventions = ann.Conventions(cast_saturates=False)

        def run(self, descriptor, inputs, info):
            return [np.full(inputs[0].shape, 5, np.int8)]

    sweep = Sweep(ann.CastDescriptor(), F32, ann.DataType.QAsymmS8)
    assert check_block(Constant(), sweep, 0x43000000 - 2**17, 2**18).wrong.total() == 2**17
    sweep = Sweep(ann.CastDescriptor(), ann.DataType.Signed32, ann.DataType.QAsymmS8)
    assert check_block(Constant(), sweep, 2**32 - 2**18, 2**18).wrong.total() == 128


@pytest.mark.parametrize("target", ann.DataType)
@pytest.mark.parametrize("source", [F32, ann.DataType.Signed32])
def test_within_a_run_the_inputs_for_which_an_answer_passes_lie_side_by_side(source, target):
    near = np.concatenate([np.arange(0, 2**32, 2**21), 2 ** np.arange(32), 2**32 - 2 ** np.arange(32)])
    patterns = np.unique((near[:, np.newaxis] + [-1, 0, 1]) % 2**32)
    lax = ann.Conventions(cast_saturates=False, flush_in_casts=True, flush_subnormals=True)
    with np.errstate(all="ignore"):
        answers = np.array([0, -0.0, 1, 3, np.inf, -np.inf, np.nan, *target.limits], np.float64).astype(target.dtype)
    for saturate, conventions in product({False, target.is_float}, (ann.Conventions(), lax)):
        expected = Sweep(ann.CastDescriptor(saturate=saturate), source, target).expected(patterns, conventions)
        run = np.cumsum((np.diff(bits_of(expected.value), prepend=0) != 0) | (patterns == 2**31))
        for answer in answers:
            places = np.flatnonzero(expected.accepted.contains(np.full(len(patterns), answer)))
            assert (np.diff(run[places])[np.diff(places) > 1] > 0).all(), (saturate, conventions, answer)


def test_the_command(tmp_path):
    done = command(
        tmp_path, "sweep", "float16", "float32", "--backend", "armnn_py.specimens.wrong.cast:F16WidensSubnormalsToZero"
    )
    assert done.returncode == 1
    assert "2,046 of 65,536 inputs are wrong" in done.stdout
    assert "subnormal" in done.stdout
    assert "(0x0001)" in done.stdout
    assert command(tmp_path, "sweep", "Boolean", "Signed64", "--backend", "CpuRef").returncode == 0
    assert command(tmp_path, "sweep", "Signed64", "Float32", "--backend", "CpuRef").returncode == 2

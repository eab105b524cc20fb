"""TopK passes every right answer and no other, wherever outputs are judged."""

from itertools import product

import numpy as np
import pytest
from toy_converters import cli

import armnn_py as ann
from armnn_py.judging.comparison import compared
from armnn_py.layer_tests import default_cases
from armnn_py.specimens.right.top_k import TopKPrefersLast
from armnn_py.specimens.wrong.top_k import TopKIsUnstable, TopKNeverSorts, TopKUnpairsIndices


def case_of(rows, **settings):
    descriptor, x = ann.TopKDescriptor(**settings), np.float32(rows)
    shape, _ = descriptor.infer_output_shapes([x.shape])
    outputs = [ann.TensorInfo(shape, each) for each in ("Float32", "Signed64")]
    return ann.Case("example", descriptor, ann.WorkloadInfo([ann.TensorInfo(x.shape, "Float32")], outputs), [x])


def judged(case, values, indices, **conventions):
    return compared([np.float32(values), np.int64(indices)], case.expectations(ann.Conventions(**conventions)))


def passing_rows(comparisons):
    return (~(comparisons[0].wrong | comparisons[1].wrong).any(-1)).tolist()


def is_right(descriptor, row, indices):
    def rank(index):
        return -row[index] if descriptor.largest else row[index], index * descriptor.stable

    if len(set(indices) & set(range(len(row)))) < len(indices):
        return False
    found = list(map(rank, indices))
    return (found if descriptor.sorted else sorted(found)) == sorted(map(rank, range(len(row))))[: len(indices)]


@pytest.mark.parametrize(("k", "largest", "is_sorted", "stable"), [*product((1, 3, 4), *[(False, True)] * 3)])
def test_of_all_answers_just_the_right_ones_pass(k, largest, is_sorted, stable):
    pairs = list(product(product((-1, 0, 2), repeat=4), product(range(-1, 5), repeat=k)))[:: 7 if k == 4 else 1]
    rows, indices = map(np.array, zip(*pairs, strict=True))
    case = case_of(rows, k=k, largest=largest, sorted=is_sorted, stable=stable)
    found = judged(case, np.take_along_axis(rows, indices % 4, 1), indices)
    assert passing_rows(found) == [is_right(case.descriptor, *each) for each in pairs]
    nearest = zip(rows[::11].tolist(), found[1].expected.value[::11].tolist(), strict=True)
    assert all(is_right(case.descriptor, *each) for each in nearest)


def test_a_value_belongs_to_the_index_beside_it():
    case = case_of([[4, 8, 6]] * 3, k=2, sorted=False)
    assert passing_rows(judged(case, [[6, 8], [8, 6], [6, 8]], [[2, 1], [1, 2], [1, 2]])) == [True, True, False]


def test_only_the_wrong_slot_is_blamed():
    _, indices = judged(case_of([[4, 8, 4, 4, 1]], k=3), [[8, 4, 4]], [[1, 3, 3]])
    assert indices.expected.value.tolist() == [[1, 3, 0]]


def test_the_zeros_tie():
    assert passing_rows(judged(case_of([[-0.0, 0.0]] * 2, stable=True), [[0.0]] * 2, [[0], [1]])) == [True, False]


def test_nan_and_flushed_subnormals_leave_only_their_own_rows_open():
    case = case_of([[1, np.nan, 0], [-1, 0, 1e-40], [1e-40, 0, 1]])
    answer = [[0], [0], [0]], [[2], [1], [1]]
    assert passing_rows(judged(case, *answer)) == [True, False, False]
    assert passing_rows(judged(case, *answer, flush_subnormals=True)) == [True, True, False]


@pytest.mark.parametrize(
    ("fault", "settings", "cause"),
    [(TopKNeverSorts, {}, "matches sorted=False"), (TopKIsUnstable, {"stable": True}, "matches stable=False")],
)
def test_an_ignored_setting_is_named(fault, settings, cause):
    assert cause in ann.run_case(fault(), case_of([[4, 6, 4, 8, 4]], k=3, **settings)).message


@pytest.mark.parametrize(("board", "status"), [(TopKPrefersLast, 0), (TopKUnpairsIndices, 1)])
def test_an_export_passes_the_other_right_answers(tmp_path, board, status):
    cases = [case for case in default_cases("TopK") if case.name.startswith("TopK-Float32-ties-")]
    frozen, backend = tmp_path / "frozen", f"--backend={board.__module__}:{board.__name__}"
    assert cli("export", frozen, "--layer=TopK", "--case=TopK-Float32-ties-*").exit_code == 0
    for case in cases:
        for index, output in enumerate(board().run(case.descriptor, case.inputs, case.info)):
            output.tofile(tmp_path / f"{case.name}.output{index}.bin")
    assert cli("verify", frozen, tmp_path).exit_code == status
    assert cli("replay", frozen, backend).exit_code == status

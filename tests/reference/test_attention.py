"""Attention, against scalar loops and worked examples."""

import math

import numpy as np
import pytest
from support import accepts, expected, unsized_cases

import armnn_py as ann


def attention_case(q, k, v, mask=None, data_type="Float32", **settings):
    """Of one head, from matrices."""
    dtype = ann.DataType(data_type).dtype
    arrays = [np.asarray(each).astype(dtype)[np.newaxis, np.newaxis] for each in (q, k, v)]
    infos = [ann.TensorInfo(each.shape, data_type) for each in arrays]
    if mask is not None:
        arrays.append(np.asarray(mask))
        infos.append(ann.TensorInfo(arrays[-1].shape, "Boolean" if arrays[-1].dtype == bool else data_type))
    output = ann.TensorInfo((1, 1, len(q), len(v[0])), data_type)
    return ann.Case("example", ann.AttentionDescriptor(**settings), ann.WorkloadInfo(infos, [output]), arrays)


def row_by_loops(descriptor, inputs, batch, head, query):
    q, k, v, *masks = (each if each.dtype == bool else each.astype(float) for each in inputs)
    (_, heads, queries, size), (_, key_heads, keys, _) = q.shape, k.shape
    position = query + (keys - queries if descriptor.alignment == "BottomRight" else 0)
    own, scores = (batch, head * key_heads // heads), {}
    for key in range(keys):
        if (descriptor.is_causal and key > position) or 0 <= descriptor.right_window_size < key - position:
            continue
        if 0 <= descriptor.left_window_size < position - key:
            continue
        score = math.fsum(q[batch, head, query] * k[*own, key]) * (descriptor.scale or size**-0.5)
        score = descriptor.softcap * math.tanh(score / descriptor.softcap) if descriptor.softcap else score
        for mask in masks:
            entry = np.broadcast_to(mask, (*q.shape[:3], keys))[batch, head, query, key]
            score += (0 if entry else -math.inf) if mask.dtype == bool else entry
        if score != -math.inf:
            scores[key] = score
    largest = max(scores.values(), default=0)
    weights = {key: math.exp(score - largest) for key, score in scores.items()}
    total = math.fsum(weights.values())
    return sum((weight / total * v[*own, key] for key, weight in weights.items()), np.zeros(v.shape[-1]))


def test_values_match_scalar_loops():
    for case in unsized_cases("Attention")[::3]:
        real = expected(case).real
        for row in (0, 0, 0), tuple(extent - 1 for extent in real.shape[:3]):
            by_loops = row_by_loops(case.descriptor, case.inputs, *row)
            np.testing.assert_allclose(real[row], by_loops, rtol=1e-9, atol=1e-9, err_msg=case.name)


def test_the_default_conventions_leave_no_element_of_any_case_open():
    assert not [case.name for case in unsized_cases("Attention") if expected(case).accepted.unspecified.any()]


@pytest.mark.parametrize("mask", [np.array([[True], [False]]), np.float32([[0], [-np.inf]])])
def test_a_wholly_masked_row_is_zero_unless_declared(mask):
    case = attention_case([[1], [1]], [[1]], [[5]], mask)
    assert accepts(case, [5, 0])
    assert not accepts(case, [5, 5])
    assert accepts(case, [5, np.nan], zeros_in_masked_rows=False)
    assert not accepts(case, [0, 0], zeros_in_masked_rows=False)


def test_a_masked_value_that_is_not_finite_leaves_only_its_column_open():
    case = attention_case([[1]], [[1], [1]], [[2, 3], [np.inf, 0]], is_causal=True)
    assert accepts(case, [2, 3])
    assert accepts(case, [np.nan, 3])
    assert not accepts(case, [2, 0])


@pytest.mark.parametrize("data_type", ["Float32", "Float16", "BFloat16"])
def test_one_key_lost_from_four_thousand_shows(data_type):
    values = np.arange(4096)[:, np.newaxis] % 128 == np.arange(128)
    case = attention_case([[0]], np.zeros((4096, 1)), values, data_type=data_type)
    assert accepts(case, values.mean(0))
    assert not accepts(case, values[1:].mean(0))

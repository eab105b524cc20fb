"""The layers of transformers, on worked examples."""

import math

import numpy as np
import pytest
from support import accepts, expected

import armnn_py as ann

BF16 = ann.DataType.BFloat16.dtype
TYPE_OF = {np.dtype(bool): "Boolean", np.dtype(np.int32): "Signed32", np.dtype(np.int64): "Signed64", BF16: "BFloat16"}
CUM_SUM, X = ann.CumSumDescriptor, [[[[1, 2, 3, 4]]]]


def case_of(descriptor, *inputs, like=0):
    """A list stands for Float32."""
    arrays = [np.float32(each) if isinstance(each, list) else each for each in inputs]
    infos = [ann.TensorInfo(each.shape, TYPE_OF.get(each.dtype, "Float32")) for each in arrays]
    (shape,) = descriptor.infer_output_shapes([each.shape for each in arrays])
    output = ann.TensorInfo(shape, infos[like].data_type)
    return ann.Case("example", descriptor, ann.WorkloadInfo(infos, [output]), arrays)


def swish(x, alpha=1):
    return x / (1 + math.exp(-alpha * x))


@pytest.mark.parametrize(
    ("descriptor", "inputs", "result"),
    [
        (ann.RmsNormalizationDescriptor(epsilon=3.5), [[3, -4], [2, 1]], [1.5, -1]),
        (
            ann.GroupNormalizationDescriptor(num_groups=2, epsilon=0),
            [[[1, 3, 20, 10]], [1, 2, 3, 4], [0, 0, 0, 9]],
            [-1, 2, 3, 5],
        ),
        (ann.RotaryEmbeddingDescriptor(), [X, [[0, 1]], [[1, 0]]], [-3, 2, 1, 4]),
        (ann.RotaryEmbeddingDescriptor(interleaved=True), [X, [[0, 1]], [[1, 0]]], [-2, 1, 3, 4]),
        (
            ann.RotaryEmbeddingDescriptor(rotary_embedding_dim=2),
            [X, [[1], [0]], [[0], [-1]], np.int64([1])],
            [2, -1, 3, 4],
        ),
        (
            ann.RotaryEmbeddingDescriptor(base=100),
            [[[[[1, 1, 0, 0]]]], np.int32([5])],
            [math.cos(5), math.cos(0.5), math.sin(5), math.sin(0.5)],
        ),
        (ann.GatedActivationDescriptor(), [[1, -2], [3, 4]], [3 * swish(1), 4 * swish(-2)]),
        (ann.GatedActivationDescriptor(function="ReLu", packing="GateFirst"), [[1, -2, 3, 4]], [3, 0]),
        (ann.GatedActivationDescriptor(function="ReLu", packing="GateLast"), [[1, -2, 3, 4]], [3, -8]),
        (
            ann.GatedActivationDescriptor(packing="Interleaved", alpha=0.5, beta=1, limit=7),
            [[9, -9, -9, 9]],
            [-6 * swish(7, 0.5), 8 * swish(-9, 0.5)],
        ),
        (CUM_SUM(), [[1, 2, 3]], [1, 3, 6]),
        (CUM_SUM(exclusive=True), [[1, 2, 3]], [0, 1, 3]),
        (CUM_SUM(reverse=True), [[1, 2, 3]], [6, 5, 3]),
        (CUM_SUM(axis=0, exclusive=True, reverse=True), [[[1], [2], [3]]], [5, 3, 0]),
    ],
)
def test_worked_examples(descriptor, inputs, result):
    np.testing.assert_allclose(expected(case_of(descriptor, *inputs)).value.ravel(), result, rtol=2e-7)


def test_select_broadcasts_all_three_and_keeps_the_sign_of_zero():
    case = case_of(ann.SelectDescriptor(), np.array([True, False]), [[-0.0], [2]], [9], like=1)
    assert accepts(case, [-0.0, 9, 2, 9])
    assert not accepts(case, [0.0, 9, 2, 9])


def test_rounding_before_the_scale_passes_and_truncating_does_not():
    x, scale = np.random.default_rng(0).normal(size=(2, 512)).astype(BF16)
    case, wide = case_of(ann.RmsNormalizationDescriptor(), x, scale), np.float32(x)
    normalized = wide / np.sqrt(np.mean(wide * wide) + np.float32(1e-5))
    assert accepts(case, normalized * scale)
    assert accepts(case, normalized.astype(BF16) * scale)
    assert not accepts(case, ((normalized * scale).view(np.int32) & -(2**16)).view(np.float32))


def test_a_position_that_is_one_off_fails_at_a_million():
    def at(position):
        return case_of(ann.RotaryEmbeddingDescriptor(base=5e5), np.ones((1, 1, 1, 128), BF16), np.int64([position]))

    assert not accepts(at(10**6), expected(at(10**6 + 1)).value)


def test_each_sum_has_the_range_of_its_own_terms():
    case = case_of(CUM_SUM(), [0.1, 1e12, 0.1])
    assert accepts(case, [0.1, 1e12, 1e12 + 1e5])
    assert not accepts(case, [0.1001, 1e12, 1e12])


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integer_sums_are_unspecified_from_where_they_may_overflow(dtype):
    found = expected(case_of(CUM_SUM(), dtype([np.iinfo(dtype).max - 1, 1, -5, 1])))
    assert found.accepted.unspecified.tolist() == [False, False, False, True]

"""A graph's range admits folded constants, another order of operations, and fused kernels."""

import ml_dtypes
import numpy as np
import pytest
from written_graphs import gelu, given, layer_norm, rms_norm

import armnn_py as ann


@pytest.fixture(params=[np.float32, np.float16, ml_dtypes.bfloat16])
def dtype(request):
    return request.param


@pytest.fixture(params=["gaussian", "whole", "tiny", "shifted"])
def draw(request, dtype):
    """Gives float32 arrays of values that the type holds."""
    random = np.random.default_rng(0)

    def draw(*shape):
        x = random.standard_normal(shape)
        kinds = {"gaussian": x, "whole": np.rint(2 * x), "tiny": x / 300, "shifted": x + 4}
        return kinds[request.param].astype(dtype).astype(np.float32)

    return draw


@pytest.fixture
def folded(dtype):
    return lambda constant: constant.astype(dtype).astype(np.float32)


def test_two_products_may_be_merged(draw, dtype, folded):
    x, first, second, bias = draw(40, 16), draw(16, 3), draw(3, 20), draw(3)
    graph = (given(x, dtype) @ first + bias) @ second
    assert graph.share_accepted(x @ folded(first @ second) + folded(bias @ second)) == 1


def test_scales_may_go_into_the_weights(draw, dtype, folded):
    x, weights, before, after = 30 * draw(40, 8), draw(8, 20), draw(8), draw(20)
    graph = (given(x, dtype) / 3 * before) @ weights * after
    assert graph.share_accepted(folded(x) @ folded(before[:, None] * weights * after / 3)) == 1


def test_a_batch_normalization_may_go_into_a_convolution(draw, dtype, folded):
    x, weights, (bias, mean, beta, gamma) = draw(2, 5, 5, 8), draw(6, 1, 1, 8), draw(4, 6)
    variance = folded(np.abs(draw(6)) + 0.5)
    graph = given(x, dtype).then(ann.Convolution2dDescriptor(bias_enabled=True, data_layout="NHWC"), weights, bias)
    graph = graph.then(ann.BatchNormalizationDescriptor(eps=1e-3, data_layout="NHWC"), mean, variance, beta, gamma)
    scale = gamma / np.sqrt(variance + np.float32(1e-3))
    assert graph.share_accepted(x @ folded(weights[:, 0, 0].T * scale) + folded((bias - mean) * scale + beta)) == 1


def test_sums_may_be_regrouped_across_a_transpose(draw, dtype, folded):
    x, large, small = draw(30, 30), folded(500 * draw(30, 30)), draw(30, 30)
    graph = (given(x, dtype) + large).then(ann.TransposeDescriptor(dim_mappings=(1, 0))) - large.T + small
    assert graph.share_accepted(x.T + small) == 1
    assert graph.share_accepted(folded(x + large).T + folded(small - large.T)) == 1


def test_a_fused_clamp_ends_a_chain(draw, dtype, folded):
    x, weights, scale = draw(40, 8), draw(8, 20), draw(20)
    graph = (given(x, dtype) @ weights).then(ann.MultiplicationDescriptor(clamp_min=0), scale)
    assert graph.share_accepted(np.maximum(x @ folded(weights * scale), 0)) == 1
    assert graph.expected().accepted.low.min() >= 0


def assert_encloses(decomposed, fused):
    """Any kernel that passes as the one layer passes in the place of its parts."""
    accepted = fused.expected().accepted
    assert decomposed.share_accepted(accepted.low) == decomposed.share_accepted(accepted.high) == 1


def test_a_layer_norm_may_be_fused(draw, dtype):
    x, gamma, beta = given(draw(40, 16), dtype), draw(16), draw(16)
    assert_encloses(layer_norm(x, gamma, beta), x.then(ann.LayerNormalizationDescriptor(epsilon=1e-5), gamma, beta))


def test_an_rms_norm_may_be_fused(draw, dtype):
    x, gamma = given(draw(40, 16), dtype), draw(16)
    assert_encloses(rms_norm(x, gamma), x.then(ann.RmsNormalizationDescriptor(epsilon=1e-5), gamma))


def test_a_gelu_may_be_fused(draw, dtype):
    x = given(draw(40, 16), dtype)
    assert_encloses(gelu(x), x.then(ann.ActivationDescriptor(function="Gelu")))


def test_a_hard_swish_may_be_fused(draw, dtype):
    x = given(draw(40, 16) - 3, dtype)
    clipped = (x + 3).then(ann.ActivationDescriptor(function="BoundedReLu", a=6))
    for gate in clipped, x.then(ann.AdditionDescriptor(clamp_min=0, clamp_max=6), 3):
        assert_encloses(x * gate / 6, x.then(ann.ActivationDescriptor(function="HardSwish")))


@pytest.mark.parametrize("shifts", [True, False])
def test_a_softmax_may_be_fused(draw, dtype, shifts):
    x = given(draw(40, 16), dtype)
    powers = (x - x.reduce("Max") if shifts else x).unary("Exp")
    assert_encloses(powers / powers.reduce("Sum"), x.then(ann.SoftmaxDescriptor()))


def test_an_attention_may_be_fused(draw, dtype):
    q, k, v = (draw(1, 2, 12, 16) for _ in range(3))
    mask = np.triu(np.full((12, 12), ml_dtypes.finfo(dtype).min), 1)
    scores = given(q, dtype) @ k.swapaxes(2, 3) * 0.25 + mask
    fused = given(q, dtype).then(ann.AttentionDescriptor(is_causal=True), k, v)
    assert_encloses(scores.then(ann.SoftmaxDescriptor()) @ v, fused)

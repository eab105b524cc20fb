"""assert_correct, on NumPy's arrays. tests/peers has those of the frameworks."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.layer_tests import default_cases

CAUSAL, PRODUCT = ann.AttentionDescriptor(is_causal=True), ann.BatchMatMulDescriptor()
Q, K, V = np.random.default_rng(0).standard_normal((3, 1, 2, 300, 64), np.float32)
X, Y = Q[0, 0], K[0, 0].T
HALVES = [ann.DataType.Float16.dtype, ann.DataType.BFloat16.dtype]
pytestmark = pytest.mark.filterwarnings("error")


def attention(q, k, v, peeking_rows=0, weights_in=np.float32):
    q, k, v = (each.astype(np.float32) for each in (q, k, v))
    rows = np.arange(300)[:, np.newaxis]
    seen = np.arange(300) <= rows + (rows >= 300 - peeking_rows)
    scores = np.where(seen, q @ k.swapaxes(-1, -2) / np.sqrt(64), -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return (weights / weights.sum(-1, keepdims=True)).astype(weights_in).astype(weights.dtype) @ v


@pytest.mark.parametrize("dtype", [np.float32, *HALVES])
def test_one_key_too_many_in_the_last_rows_fails(dtype):
    inputs = [each.astype(dtype) for each in (Q, K, V)]
    ann.assert_correct(attention(*inputs).astype(dtype), CAUSAL, *inputs)
    with pytest.raises(AssertionError, match=r"(?s)sees one key too many at the end.*only in the last \d\d rows"):
        ann.assert_correct(attention(*inputs, peeking_rows=40).astype(dtype), CAUSAL, *inputs)


def test_a_result_that_numpy_widened_is_judged_as_float32():
    ann.assert_correct(X.astype(np.float64) @ Y, PRODUCT, X, Y)
    with pytest.raises(AssertionError):
        ann.assert_correct(X.astype(np.float64) @ Y + 1e-3, PRODUCT, X, Y)


@pytest.mark.parametrize("dtype", [*HALVES, ann.DataType.Float8E4M3FN.dtype])
def test_narrow_inputs_may_give_a_float32_result_which_is_held_to_that_type(dtype):
    x, y = X.astype(dtype), Y.astype(dtype)
    product = x.astype(np.float32) @ y.astype(np.float32)
    ann.assert_correct(product, PRODUCT, x, y)
    with pytest.raises(AssertionError):
        ann.assert_correct(product.astype(np.float16).astype(np.float32), PRODUCT, x, y)


def test_factors_may_have_the_inputs_type_but_no_narrower_one():
    inputs = [each.astype(np.float16) for each in (Q, K, V)]
    ann.assert_correct(attention(*inputs, weights_in=np.float16), CAUSAL, *inputs)
    with pytest.raises(AssertionError):
        ann.assert_correct(attention(Q, K, V, weights_in=np.float16), CAUSAL, Q, K, V)
    x = X.astype(np.float16)
    with pytest.raises(AssertionError):
        ann.assert_correct(x.astype(np.float32) @ Y.astype(np.float16), PRODUCT, x, Y)


def test_conventions_apply():
    product = X.astype(np.float16).astype(np.float32) @ Y
    with pytest.raises(AssertionError, match="operands="):
        ann.assert_correct(product, PRODUCT, X, Y)
    ann.assert_correct(product, PRODUCT, X, Y, conventions=ann.Conventions(operands="Float16"))


def test_a_quantized_tensor_comes_with_its_info():
    x, info = np.float32([0.3, -1.2, 99]), ann.TensorInfo((3,), "QAsymmS8", scale=0.5, offset=1)
    ann.assert_correct((np.int8([2, -1, 127]), info), ann.QuantizeDescriptor(), x)
    with pytest.raises(AssertionError, match="1 of 3"):
        ann.assert_correct((np.int8([1, -1, 127]), info), ann.QuantizeDescriptor(), x)


def test_several_outputs_are_a_list():
    (case, *_) = default_cases("Splitter")
    outputs = list(ann.run_case(ann.create_factory("CpuRef"), case).comparisons)
    pairs = [(each.actual, info) for each, info in zip(outputs, case.info.output_infos, strict=True)]
    inputs = list(zip(case.inputs, case.info.input_infos, strict=True))
    ann.assert_correct(pairs, case.descriptor, *inputs)
    with pytest.raises(AssertionError, match="outputs must number"):
        ann.assert_correct(pairs[:1], case.descriptor, *inputs)


@pytest.mark.parametrize(
    ("weakness", "actual", "descriptor", "inputs"),
    [
        ("an output of zeros", 0 * V, CAUSAL, (Q, K, 0 * V)),
        ("one value", 0 * V + 1, CAUSAL, (Q, K, 0 * V + 1)),
        ("a copy", abs(X), ann.ActivationDescriptor(function="ReLu"), (abs(X),)),
        ("any value", np.int32([0, 0, 1]), ann.CastDescriptor(), (np.float32([np.nan, np.nan, 1]),)),
    ],
)
def test_weak_data_gets_a_warning(weakness, actual, descriptor, inputs):
    with pytest.warns(UserWarning, match=f"too weak to judge .*: {weakness}") as caught:
        ann.assert_correct(actual, descriptor, *inputs)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("error", "message", "arguments"),
    [
        (AssertionError, r"shape must be \[300, 300\]", ((X @ Y)[1:], PRODUCT, X, Y)),
        (AssertionError, "data_type must be Float32", ((X @ Y).astype(np.float16), PRODUCT, X, Y)),
        (ann.InvalidArgumentError, "inputs must number", (X @ Y, PRODUCT, X)),
        (ann.InvalidArgumentError, "must be a descriptor", (X @ Y, type(PRODUCT), X, Y)),
        (ann.InvalidArgumentError, "input 1 .* float64.* to float32", (X @ Y, PRODUCT, X, Y.astype(float))),
        (ann.InvalidArgumentError, "output 0 is NoneType", (None, PRODUCT, X, Y)),
    ],
)
def test_a_misfit_is_named(error, message, arguments):
    with pytest.raises(error, match=message):
        ann.assert_correct(*arguments)


def test_the_callers_arrays_stay_writable():
    x, y = X.copy(), Y.copy()
    ann.assert_correct(product := x @ y, PRODUCT, x, y)
    assert all(each.flags.writeable for each in (x, y, product))

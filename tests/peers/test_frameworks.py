"""PyTorch's and JAX's tensors, into assert_correct and out of a case."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.core.frameworks import to_framework, to_numpy
from armnn_py.layer_tests import default_cases

torch, jax = pytest.importorskip("torch"), pytest.importorskip("jax")
TYPES = ("Float32", "Float16", "BFloat16", "Float8E4M3FN", "Float8E5M2", "Float8E4M3FNUZ", "Float8E8M0")


@pytest.mark.parametrize("framework", ["numpy", "torch", "jax"])
@pytest.mark.parametrize("data_type", [ann.DataType(each) for each in TYPES])
def test_every_bit_survives_and_the_framework_reads_the_same_numbers(framework, data_type):
    array = np.arange(256, dtype=np.uint8).repeat(4).view(data_type.dtype).reshape(4, -1).T
    tensor = to_framework(array, framework)
    assert to_numpy(tensor).tobytes() == array.tobytes()
    widened = tensor.float() if framework == "torch" else tensor.astype(np.float32)
    normal = ~(np.abs(array.astype(np.float32)) < 2.0**-126)  # XLA flushes
    np.testing.assert_array_equal(to_numpy(widened)[normal], array.astype(np.float32)[normal])


def test_a_view_that_needs_gradients_is_judged():
    x = torch.randn(40, 7, generator=torch.Generator().manual_seed(0)).bfloat16().requires_grad_().T[1:]
    ann.assert_correct(x.softmax(-1), ann.SoftmaxDescriptor(), x)
    with pytest.raises(AssertionError, match="BFloat16"):
        ann.assert_correct(x.softmax(0), ann.SoftmaxDescriptor(), x)


def test_fp8_is_judged_from_either_framework():
    x = np.linspace(-300, 300, 999, dtype=np.float32)
    for cast in torch.tensor(x).to(torch.float8_e4m3fn), jax.numpy.asarray(x).astype("float8_e4m3fn"):
        ann.assert_correct(cast, ann.CastDescriptor(), x)
        with pytest.raises(AssertionError):
            ann.assert_correct(cast, ann.CastDescriptor(), x * np.float32(1.01))


def test_pytorchs_pairs_of_fp4_are_unpacked():
    pairs = torch.tensor([[0x21, 0xF7]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    assert to_numpy(pairs).astype(np.float32).tolist() == [[0.5, 1, 6, -6]]


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_a_case_gives_its_inputs_as_tensors(framework):
    case = next(each for each in default_cases("Addition") if each.info.input_infos[0].data_type == "BFloat16")
    a, b = case.inputs_as(framework, "cpu")
    assert isinstance(a, torch.Tensor if framework == "torch" else jax.Array)
    ann.assert_correct(a + b, case.descriptor, a, b)


@pytest.mark.parametrize(
    ("framework", "data_type", "message"),
    [
        ("torch", "QSymmS4", "no tensors of int4"),
        ("jax", "Signed64", "jax_enable_x64"),
        ("pytorch", "Float32", "torch"),
    ],
)
def test_what_a_framework_cannot_hold_is_refused(framework, data_type, message):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        to_framework(np.zeros(2, ann.DataType(data_type).dtype), framework)

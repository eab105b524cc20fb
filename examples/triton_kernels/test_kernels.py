"""pytest examples/triton_kernels. Without a GPU, set TRITON_INTERPRET=1."""

import kernels
import pytest
import torch

import armnn_py as ann
from armnn_py.layer_tests import default_cases

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
LAYERS = "Softmax", "RmsNormalization", "BatchMatMul", "Attention"
TYPES = {"Float32", "Float16", "BFloat16", "Float8E4M3FN", "Float8E8M0"}


def test_attention_on_data_of_ones_own():
    q, k, v = torch.randn(3, 1, 2, 300, 64, generator=torch.Generator().manual_seed(0)).to(DEVICE, torch.float16)
    ann.assert_correct(kernels.attention(q, k, v, is_causal=True), ann.AttentionDescriptor(is_causal=True), q, k, v)


def kernel_for(case, kernels=kernels):
    """A function of the case's inputs, or None if the kernels do not take its form."""
    shapes, types = [each.shape for each in case.info.input_infos], [each.data_type for each in case.info.input_infos]
    if not TYPES.issuperset(case.info.data_types):
        return None
    match case.descriptor, shapes:
        case ann.SoftmaxDescriptor(beta=1, axis=axis), [x] if axis in (-1, len(x) - 1):
            return kernels.softmax
        case ann.RmsNormalizationDescriptor(axis=axis) as d, [x, w] if axis in (-1, len(x) - 1) and w == x[-1:]:
            return lambda x, weight: kernels.rms_norm(x, weight, d.epsilon)
        case ann.BatchMatMulDescriptor() as d, [a, b] if d == ann.BatchMatMulDescriptor() and a[:-2] == b[:-2]:
            return kernels.matmul
        case ann.BatchMatMulDescriptor(block_size=32 | 128) as d, [_, _, _, _] if types[0] == types[1]:
            dtype = getattr(torch, case.info.output_infos[0].data_type.dtype.name)
            return lambda *inputs: scaled_product(kernels, d, dtype, *inputs)
        case ann.AttentionDescriptor(softcap=0, right_window_size=-1) as d, [q, k, v] if k == v:
            if q[2] == k[2] or d.alignment == "BottomRight" or not d.is_causal:
                return lambda q, k, v: kernels.attention(q, k, v, d.is_causal, d.left_window_size, d.scale)
    return None


def scaled_product(kernels, descriptor, dtype, a, b, a_scales, b_scales):
    """One pair of matrices at a time, each laid out as the kernel wants it."""
    a, a_scales = (each.mT if descriptor.transpose_x else each for each in (a, a_scales.float()))
    b, b_scales = (each.mT if descriptor.transpose_y else each for each in (b, b_scales.float()))
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    stacks = (each.expand(*batch, -1, -1).reshape(-1, *each.shape[-2:]) for each in (a, b, a_scales, b_scales))
    products = [
        kernels.scaled_matmul(*(each.contiguous() for each in inputs), descriptor.block_size, dtype)
        for inputs in zip(*stacks, strict=True)
    ]
    return torch.stack(products).reshape(*batch, *products[0].shape)


CASES = list(filter(kernel_for, default_cases(*LAYERS, features=ann.ALL_FEATURES, max_bytes="32MB")))
if DEVICE == "cpu":  # Triton's interpreter is slow, and computes on the bits of a BFloat16 as if they were an integer
    CASES = [case for case in CASES if "-sized-" not in case.name and "BFloat16" not in case.info.data_types]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the interpreter computes with NumPy, which warns of infinities
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_on_the_hard_data_of_the_suite(case):
    inputs = case.inputs_as("torch", DEVICE)
    ann.assert_correct(kernel_for(case)(*inputs), case.descriptor, *inputs)

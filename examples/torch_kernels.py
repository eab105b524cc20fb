"""PyTorch on a GPU, held to one of its kernels.

armnn-py test --backend examples/torch_kernels.py:Flash --layer Attention
"""

from torch.nn.attention import SDPBackend, sdpa_kernel

from armnn_py.backends.adapters.pytorch.block_scales import FAST_ACCUMULATION
from armnn_py.backends.adapters.pytorch.factory import TorchCuda


class OneAttention(TorchCuda):
    """A form that the kernel does not take is unsupported."""

    kernel: SDPBackend

    def __init__(self):
        with sdpa_kernel(self.kernel):  # the conventions follow from the kernels that may run
            super().__init__()

    def run(self, descriptor, inputs, info):
        with sdpa_kernel(self.kernel):
            return super().run(descriptor, inputs, info)


class Flash(OneAttention):
    kernel = SDPBackend.FLASH_ATTENTION


class Efficient(OneAttention):
    kernel = SDPBackend.EFFICIENT_ATTENTION


class Cudnn(OneAttention):
    kernel = SDPBackend.CUDNN_ATTENTION


class FastAccumulation(TorchCuda):
    """It asks `_scaled_mm` never to move an FP8 sum out of the tensor core's narrow accumulator."""

    def run(self, descriptor, inputs, info):
        token = FAST_ACCUMULATION.set(True)
        try:
            return super().run(descriptor, inputs, info)
        finally:
            FAST_ACCUMULATION.reset(token)

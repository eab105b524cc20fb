"""The two backends: they hand arrays to a layer's translation as tensors."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch

from armnn_py.backends.adapters.adapter import Adapter
from armnn_py.backends.adapters.pytorch import TRANSLATIONS
from armnn_py.backends.adapters.pytorch.conventions import ON_CPU, on_cuda
from armnn_py.backends.adapters.pytorch.in_place import overwrite
from armnn_py.backends.adapters.pytorch.tensors import Input, Tensor
from armnn_py.core.data_types import Array, DataType
from armnn_py.core.descriptor import Descriptor
from armnn_py.core.discovery import modules_in
from armnn_py.core.errors import BackendUnavailableError, UnsupportedLayerError
from armnn_py.core.factory import LayerSupport
from armnn_py.core.features import TYPE_FEATURES
from armnn_py.core.frameworks import to_numpy
from armnn_py.core.packing import is_packed
from armnn_py.core.tensor_info import WorkloadInfo
from armnn_py.layers.quantize import Recoding

modules_in(__package__)
_QUANTIZED_ENGINE = threading.Lock()  # translations switch it, and the process has only one

_AS_CODES = [each.dtype for each in DataType if is_packed(each)]
"""PyTorch computes in none of these, so a translation gets their bits, one element a byte."""


class Torch(Adapter):
    device = f"PyTorch {torch.__version__}, CPU ({torch.backends.cpu.get_cpu_capability()})"
    translations = TRANSLATIONS
    _place = torch.device("cpu")
    conventions = ON_CPU
    features = TYPE_FEATURES | {"BlockScales", "OnnxElementwise", "OnnxReductions"}
    buffer_kinds = ("offset", "misaligned", "strided", "aliased")
    thread_safe = True

    def is_layer_supported(self, descriptor: Descriptor, info: WorkloadInfo) -> LayerSupport:
        if isinstance(descriptor, Recoding) and descriptor.is_scaled:
            return LayerSupport(False, "no operator quantizes or dequantizes in blocks")
        return super().is_layer_supported(descriptor, info)

    def run(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> list[Array]:
        with self._running(info):
            output = self._translation(descriptor, inputs, info)()
            return list(map(to_numpy, [output] if torch.is_tensor(output) else output))

    def run_in_place(
        self, descriptor: Descriptor, inputs: Sequence[Array], outputs: Sequence[Array], info: WorkloadInfo
    ) -> None:
        with self._running(info):
            translation = self._translation(descriptor, inputs, info)
            index = next(index for index, each in enumerate(inputs) if np.may_share_memory(each, outputs[0]))
            overwrite(target := translation.args[1 + index].stored, translation)
            outputs[0][...] = to_numpy(target)

    def _translation(self, descriptor: Descriptor, inputs: Sequence[Array], info: WorkloadInfo) -> partial[Tensor]:
        sources = map(Input, [_to_tensor(each, self._place) for each in inputs], info.input_infos)
        return partial(TRANSLATIONS[descriptor.layer_type], descriptor, *sources, *info.output_infos)

    @contextmanager
    def _running(self, info: WorkloadInfo) -> Iterator[None]:
        turn = _QUANTIZED_ENGINE if any(each.is_quantized for each in info.data_types) else nullcontext()
        with turn, self._place, warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*quantized tensor creation functions")  # deprecated, but still offered
            warnings.filterwarnings("ignore", "RNN module weights are not part of")  # so cuDNN copies them first
            try:
                yield
            except NotImplementedError as error:  # eager mode never falls back on another type's kernel
                raise UnsupportedLayerError(str(error).splitlines()[0]) from None
            except RuntimeError as error:
                if "without overflow" not in str(error):
                    raise
                raise UnsupportedLayerError("a parameter must fit the tensor's type") from None


class TorchCuda(Torch):
    """It changes none of PyTorch's settings."""

    device = f"PyTorch {torch.__version__}, CUDA"

    def __init__(self) -> None:
        if torch.__version__ < "2.9":  # it compares as a version
            raise BackendUnavailableError(f"it needs PyTorch 2.9 or later, not {torch.__version__}")
        if not torch.cuda.is_available():
            lack = "finds no CUDA device" if torch.version.cuda else "was built without CUDA"
            raise BackendUnavailableError(f"PyTorch {torch.__version__} {lack}")
        self._place = torch.device("cuda", torch.cuda.current_device())
        self.device += f" {torch.version.cuda}, cuDNN {torch.backends.cudnn.version()}, {torch.cuda.get_device_name()}"
        self.conventions = on_cuda()

    @contextmanager
    def _running(self, info: WorkloadInfo) -> Iterator[None]:
        try:
            with super()._running(info):
                yield
        except RuntimeError:
            _crash_if_the_context_is_lost()
            raise


def _crash_if_the_context_is_lost() -> None:
    """After an illegal access or a failed assertion, every CUDA call fails until the process ends.

    So it ends, as it would have on a CPU. The case gets the blame, and the next one gets a new worker.
    """
    try:
        torch.cuda.synchronize()
    except RuntimeError as error:
        print("The CUDA context is lost:", str(error).partition("\n")[0], file=sys.stderr, flush=True)
        os._exit(1)


# By way of bytes, since torch does not know NumPy's BFloat16.
def _to_tensor(array: Array, place: torch.device) -> Tensor:
    """A view stays one: the tensor has its strides, and its offset into the memory round it."""
    whole: Any = array.base
    size = array.itemsize
    is_a_view = isinstance(whole, np.ndarray) and whole.flags.c_contiguous and min(array.strides, default=0) >= 0
    if not is_a_view or any(each % size for each in (whole.nbytes, array.ctypes.data - whole.ctypes.data)):
        whole = array = array.copy()
    memory = torch.from_numpy(whole.reshape(-1).view(np.uint8)).to(place)
    memory = memory.view(torch.uint8 if array.dtype in _AS_CODES else getattr(torch, array.dtype.name))
    start = (array.ctypes.data - whole.ctypes.data) // size
    return memory.as_strided(array.shape, [each // size for each in array.strides], start)

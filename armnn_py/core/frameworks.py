"""Stored values to and from PyTorch and JAX. Neither is imported until a caller brings or asks for its tensors."""

import sys
from importlib import import_module
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array, DataType
from armnn_py.core.errors import InvalidArgumentError, unknown_name


def to_numpy(tensor: Any) -> Array:
    """From any device."""
    if not ((torch := sys.modules.get("torch")) and torch.is_tensor(tensor)):
        return np.asarray(tensor)
    stored = tensor.int_repr() if tensor.is_quantized else tensor.detach()
    # By way of bytes, since PyTorch does not know NumPy's BFloat16 and FP8.
    memory: Array = stored.flatten().clone(memory_format=torch.contiguous_format).view(torch.uint8).cpu().numpy()
    if (name := str(stored.dtype).removeprefix("torch.")) == "float4_e2m1fn_x2":  # the low half comes first
        return np.stack([memory & 15, memory >> 4], -1).view(DataType.Float4E2M1.dtype).reshape(*stored.shape[:-1], -1)
    return memory.view(name).reshape(stored.shape)


def _to_torch(array: Array, device: Any) -> Any:
    torch = import_module("torch")
    if array.dtype.name.endswith("int4") or not hasattr(torch, array.dtype.name):  # its int4 is only a name
        raise InvalidArgumentError(f"PyTorch has no tensors of {array.dtype}")
    memory = torch.from_numpy(array.flatten().view(np.uint8)).to(device or "cpu")
    return memory.view(getattr(torch, array.dtype.name)).view(array.shape)


def _to_jax(array: Array, device: Any) -> Any:
    jax = import_module("jax")
    if jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype:
        raise InvalidArgumentError(f"JAX would cut {array.dtype} to 32 bits; set jax_enable_x64")
    return jax.device_put(array, jax.devices(device)[0] if isinstance(device, str) else device)


_CONVERSIONS = {"numpy": lambda array, _: array.copy(), "torch": _to_torch, "jax": _to_jax}


def to_framework(array: Array, framework: str, device: Any = None) -> Any:
    """A copy with the same bits."""
    if (convert := _CONVERSIONS.get(str(framework).lower())) is None:
        raise unknown_name("framework", framework, _CONVERSIONS)
    return convert(array, device)

"""Tensors in .npy files. The header is checked before anything is allocated, and nothing is ever unpickled."""

from pathlib import Path
from typing import Any

import numpy as np

from armnn_py.core.data_types import Array, bits_of
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.packing import is_packed
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.system.files import replacing


def npy_has(dtype: np.dtype[Any]) -> bool:
    """Whether the type is one of NumPy's own, and not an extension such as those of ml_dtypes."""
    return dtype.type.__module__ == "numpy"


def write_npy(path: Path, array: Array) -> None:
    """Little-endian, in C order. A type that the format lacks goes as its bits, and is never packed."""
    plain = array if npy_has(array.dtype) else bits_of(array)
    with replacing(path) as file:
        np.save(file, np.asarray(plain, plain.dtype.newbyteorder("<"), order="C"), allow_pickle=False)


def map_npy(path: Path) -> "np.memmap[Any, Any]":
    """The file's array, mapped and not read."""
    if not path.is_file():
        raise InvalidArgumentError("is not a file" if path.exists() else "is missing")
    try:
        with np.errstate(all="ignore"):
            mapped = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # NumPy passes on whatever its parser of headers raises
        raise InvalidArgumentError(f"is not a whole .npy file of numbers ({str(error)[:100]})") from None
    if extra := path.stat().st_size - mapped.offset - mapped.nbytes:
        raise InvalidArgumentError(f"has {extra} bytes after its data")
    return mapped


def check_npy(path: Path, info: TensorInfo) -> Array:
    """The file's array, mapped. It has the tensor's shape, or is flat."""
    mapped = map_npy(path)
    own = info.data_type.dtype
    bits, untyped = np.dtype(f"u{own.itemsize}"), np.dtype(f"V{own.itemsize}")  # np.save writes an extension untyped
    wanted, *others = (bits, untyped) if not npy_has(own) else (own, bits) if own == np.bool_ else (own,)
    if mapped.dtype.newbyteorder("=") not in (wanted, *others):
        raise InvalidArgumentError(f"has type {mapped.dtype!s:.40}, but {info.data_type} is stored as {wanted}")
    if mapped.shape not in (info.shape, (info.num_elements,)):
        raise InvalidArgumentError(f"has shape {list(mapped.shape)}, not {list(info.shape)}")
    if is_packed(info.data_type) and (code := bits_of(mapped).max()) >= info.data_type.format.code_count:
        raise InvalidArgumentError(f"has the byte {code}, but each must be one {info.data_type.bits}-bit element")
    return mapped


def read_npy(path: Path, info: TensorInfo) -> Array:
    mapped = check_npy(path, info)
    return np.array(mapped, mapped.dtype.newbyteorder("="), order="C").view(info.data_type.dtype).reshape(info.shape)

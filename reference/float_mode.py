"""Keeps a backend's floating-point mode out of the reference.

Merely loading a library that was linked with -ffast-math makes the thread flush subnormals to zero.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from armnn_py.core.errors import BackendError

_FE_DFL_ENV = ctypes.c_void_p(-1)  # in glibc and musl


@contextmanager
def ieee_arithmetic() -> Iterator[None]:
    """Subnormals work inside, and NumPy does not warn of overflow or NaN. The backend's mode returns afterwards."""
    with np.errstate(all="ignore"):
        if sys.float_info.min / 2 != 0:
            yield
            return
        if sys.platform != "linux":
            raise BackendError("a library has set this thread to flush subnormals, which corrupts the reference")
        library, saved = ctypes.CDLL(None), ctypes.create_string_buffer(256)
        library.fegetenv(saved)
        library.fesetenv(_FE_DFL_ENV)
        try:
            yield
        finally:
            library.fesetenv(saved)

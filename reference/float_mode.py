"""Keeps a backend's floating-point mode out of the reference.

Merely loading a library that was linked with -ffast-math makes the thread flush subnormals to zero, and a backend
that models its hardware may set another rounding direction.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from armnn_py.core.errors import BackendError

_FE_DFL_ENV = ctypes.c_void_p(-1)  # in glibc and musl


def has_default_mode() -> bool:
    """Whether this thread keeps subnormals, and rounds to nearest."""
    tiny = sys.float_info.min
    return tiny / 2 != 0 and 1 - tiny == 1 + tiny


@contextmanager
def ieee_arithmetic() -> Iterator[None]:
    """Inside, the mode is the default, and NumPy does not warn of overflow or NaN. The backend's returns afterwards."""
    with np.errstate(all="ignore"):
        if has_default_mode():
            yield
            return
        if sys.platform != "linux":
            raise BackendError("a library has changed this thread's floating-point mode, which corrupts the reference")
        library, saved = ctypes.CDLL(None), ctypes.create_string_buffer(256)
        library.fegetenv(saved)
        library.fesetenv(_FE_DFL_ENV)
        try:
            yield
        finally:
            library.fesetenv(saved)

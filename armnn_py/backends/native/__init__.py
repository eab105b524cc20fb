"""Backends in a shared library. include/armnn_py.h is the interface, and docs/c-interface.md its guide."""

from armnn_py.backends.native.factory import NativeWorkloadFactory

__all__ = ["NativeWorkloadFactory"]

"""Kernels for a GPU, each built for one shape. Every `launch` is False where it leaves the layer to another kernel."""

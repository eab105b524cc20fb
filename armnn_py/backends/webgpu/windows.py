"""Sliding windows, as windows.wgsl takes them."""

from collections.abc import Sequence

from armnn_py.backends.strides import dense_strides
from armnn_py.core.data_types import Shape
from armnn_py.layers.window import Window

_NO_AXIS = (1, 1, 1, 0, 1, 1, 1, 0)


def window_fields(windows: Sequence[Window], source: Shape) -> list[int]:
    """Those of `struct Window`, where each `vec3` takes four words."""
    steps, axes = dense_strides(source), []
    for axis, extent, size, stride, before, after, positions, dilation in reversed(windows):
        axes.append((extent, size, stride, before, before + extent + after, positions, dilation, steps[axis]))
    return [field for vector in zip(*axes, *[_NO_AXIS] * (4 - len(axes)), strict=True) for field in vector]

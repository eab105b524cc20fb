"""Pairs of strided views, as strided.wgsl takes them."""

from armnn_py.core.data_types import Shape


def view_fields(shape: Shape, first_strides: Shape, second_strides: Shape, starts: Shape = (0, 0)) -> list[int]:
    """Each `vec3` starts at a multiple of four words."""
    axes = [(*axis, 0) for axis in zip(shape, first_strides, second_strides, strict=True) if axis[0] > 1]
    return [*starts, len(axes), 0, *(field for axis in reversed(axes) for field in axis)]

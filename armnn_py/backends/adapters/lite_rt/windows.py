"""LiteRT's operators take no amounts of padding, only one of two schemes."""

from collections.abc import Sequence
from typing import Any

from tflite import Padding

from armnn_py.core.errors import UnsupportedLayerError
from armnn_py.layers.window import Window


def padding_scheme(windows: Sequence[Window]) -> Any:
    """The scheme that puts the windows where the layer has them."""

    def is_valid(each: Window) -> bool:
        return (each.pad_before, each.positions) == (0, (each.extent - _span(each)) // each.stride + 1)

    def is_same(each: Window) -> bool:
        positions = -(-each.extent // each.stride)
        missing = max((positions - 1) * each.stride + _span(each) - each.extent, 0)
        return (each.pad_before, each.positions) == (missing // 2, positions)

    if all(map(is_valid, windows)):
        return Padding.VALID
    if all(map(is_same, windows)):
        return Padding.SAME
    raise UnsupportedLayerError("padding must be SAME or VALID")


def _span(window: Window) -> int:
    return (window.size - 1) * window.dilation + 1

"""Pooling and Pooling3D. MNN fixes the output's extents and the front pads, from which the rest follows."""

from typing import NamedTuple

import armnn_py as ann
from armnn_py.core.graph import Tensor
from armnn_py.models.importers.lowering import Lowering
from armnn_py.models.importers.mnn.operator import Operator, Translation, refuse_if

_EXPLICIT, _VALID, _SAME = range(3)
_BY_PAD_MODE, _COUNT_PADS, _SKIP_PADS = range(3)


class _Axis(NamedTuple):
    size: int = 1
    stride: int = 1
    before: int = 0
    positions: int = 1

    def overhang(self, extent: int) -> int:
        """How far the last window reaches past the input."""
        return max((self.positions - 1) * self.stride + self.size - self.before - extent, 0)


def _axis(extent: int, size: int, stride: int, pads: tuple[int, int], mode: int, rounds_up: bool = False) -> _Axis:
    refuse_if(min(size, stride) < 1, "a kernel or stride below 1")
    refuse_if(mode > _SAME or (mode != _EXPLICIT and any(pads)), f"pad mode number {mode} with the pads {list(pads)}")
    refuse_if(pads[0] >= size, "a window that lies wholly in the padding")
    if mode == _SAME:
        unpadded = _Axis(size, stride, 0, -(-extent // stride))
        return unpadded._replace(before=unpadded.overhang(extent) // 2)
    slack = max(extent + sum(pads) - size, 0) + (stride - 1 if rounds_up and mode == _EXPLICIT else 0)
    return _Axis(size, stride, pads[0], slack // stride + 1)


def _pool(op: Lowering, x: Tensor, algorithm: int, axes: list[_Axis], counts_pads: bool = False) -> Tensor:
    refuse_if(algorithm > 1, f"pool type number {algorithm}")
    if len(x.shape) == 3:
        result = _pool(op, op.aside("Unsqueeze").reshape(x, (*x.shape, 1)), algorithm, [*axes, _Axis()], counts_pads)
        return op.aside("Squeeze").reshape(result, result.shape[:3])
    window, strides, before, positions = zip(*axes, strict=True)
    after = overhangs = tuple(axis.overhang(extent) for axis, extent in zip(axes, x.shape[2:], strict=True))
    if counts_pads := counts_pads and algorithm == 1 and any(before):
        after = tuple(map(min, overhangs, before))  # MNN's divisor takes the back pad to equal the front one
    descriptor = (ann.Pooling2dDescriptor if len(axes) == 2 else ann.Pooling3dDescriptor).from_axes(
        window, strides, before, after,
        pool_type=ann.PoolingAlgorithm.Average if algorithm else ann.PoolingAlgorithm.Max,
        padding_method=ann.PaddingMethod.IgnoreValue if counts_pads else ann.PaddingMethod.Exclude,
        output_shape_rounding=ann.OutputShapeRounding("Floor" if after == overhangs else "Ceiling"),
    )  # fmt: skip
    result = op.layer(descriptor, x)
    refuse_if(result.shape[2:] != positions, "a last window that reaches so far into the padding")
    return result


def _global(op: Operator, algorithm: int) -> Tensor:
    x = op.image(3, 4, 5)
    return _pool(op, x, algorithm, [_Axis(extent) for extent in x.shape[2:]])


def _pooling(op: Operator) -> Tensor:
    x, options = op.image(3, 4), op.options
    algorithm, mode, rounds_up, counting = options.byte(7), options.byte(8), options.flag(10, True), options.byte(12)
    if options.flag(2):
        return _global(op, algorithm)
    rank = len(x.shape) - 2
    both_sides, window, strides = ((options.integer(width + 1), options.integer(width)) for width in (0, 3, 5))
    pads = options.integers(11) or both_sides[:rank] * 2
    refuse_if(len(pads) != 2 * rank or (rank == 1 and both_sides != (pads[0], 0)), f"the padding {list(pads)!s:.60}")
    refuse_if(counting > _SKIP_PADS, f"count type number {counting}")
    axes = [
        _axis(x.shape[2 + n], window[n], strides[n], (pads[n], pads[rank + n]), mode, rounds_up) for n in range(rank)
    ]
    by_default = counting == _BY_PAD_MODE and mode == _EXPLICIT and not options.has(11)
    return _pool(op, x, algorithm, axes, counting == _COUNT_PADS or by_default)


def _pooling_3d(op: Operator) -> Tensor:
    options = op.options
    strides, window, pads = map(options.integers, range(3))
    algorithm, mode = options.byte(3), options.byte(4)
    if options.flag(5):  # the converter writes every global pooling from ONNX like this, whatever the rank
        return _global(op, algorithm)
    x = op.image(5)
    refuse_if({len(strides), len(window), len(pads)} != {3}, "leaving out the strides, the kernel or the pads")
    depth, *plane = (_axis(x.shape[2 + n], window[n], strides[n], (pads[n], pads[n]), mode) for n in range(3))
    # An average counts the pads of the height and the width, but not those of the depth.
    if algorithm and pads[0] and any(pads[1:]):
        x = _pool(op.aside("planes"), x, algorithm, [_Axis(positions=x.shape[2]), *plane], counts_pads=True)
        return _pool(op, x, algorithm, [depth, *(_Axis(positions=extent) for extent in x.shape[3:])])
    return _pool(op, x, algorithm, [depth, *plane], counts_pads=any(pads[1:]))


TRANSLATIONS: dict[str, Translation] = {"Pooling": _pooling, "Pooling3D": _pooling_3d}

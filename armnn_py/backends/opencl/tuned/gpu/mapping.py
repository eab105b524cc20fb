"""The layers in which each output comes from one element of each input: elementwise ones, casts, copies and Pad."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from math import gcd, prod
from typing import TYPE_CHECKING

import numpy as np

from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.tuned.gpu.vectors import LOADS_FOR_AN_ELEMENT, Constants, lanes_in, launch_pieces, takes
from armnn_py.backends.strides import dense_strides
from armnn_py.core.data_types import FLOAT_TYPES, Shape

if TYPE_CHECKING:
    from armnn_py.backends.opencl.strided import View


class Formula(IntEnum):
    Copy = 0
    Cast = 1
    Activation = 2
    Unary = 3
    Binary = 4


def launch(
    plan: Plan, formula: Formula, operation: int, sources: Sequence[View], target: View, a: float = 0.0, b: float = 0.0
) -> bool:
    """The views have as many elements. `operation` is the general kernel's number, or whether a cast saturates."""
    types = {each.info.data_type for each in (*sources, target)}
    if formula is Formula.Cast:
        has_types = all(each.is_float for each in types)
    else:
        has_types = formula is Formula.Copy or (len(types) == 1 and types <= set(FLOAT_TYPES))
    if not (has_types and takes(plan, [*sources, target], LOADS_FOR_AN_ELEMENT * prod(target.shape))):
        return False
    operands = [(each, each.axes[0], each.axes[1], _alignment(each)) for each in sources]
    _launch(plan, operands, target, {"FORMULA": formula, "OPERATION": operation}, a, b, 0)
    return True


def launch_padding(plan: Plan, source: View, target: View, border: int, before: Shape, filler: float) -> bool:
    """As `extend` in padding.py."""
    if not takes(plan, [source, target], LOADS_FOR_AN_ELEMENT * prod(target.shape)):
        return False
    axes: list[Shape] = []  # innermost first: the target's extent, the source's, and the padding before it
    for axis in reversed(list(zip(target.shape, source.shape, before or [0] * len(source.shape), strict=True))):
        # An axis without padding joins the next one, unless that one mirrors or repeats.
        if axes and axes[-1][0] == axes[-1][1] and (not border or axis[0] == axis[1] or axes[-1][0] == 1):
            axes[-1] = tuple(axes[-1][0] * each for each in axis)
        else:
            axes.append(axis)
    shape, extents, pads = zip(*axes or [(1, 1, 0)], strict=True)
    alignment = 1 if border and shape[0] > extents[0] else gcd(shape[0], extents[0], pads[0])
    constants: Constants = {
        "FORMULA": Formula.Copy,
        "OPERATION": 0,
        "BORDER": border,
        "EXTENTS": extents,
        "BEFORE": pads,
    }
    (codes,) = source.element(filler).repeat(4 // source.item_size).view(np.uint32).tolist()
    _launch(plan, [(source, shape, dense_strides(extents[::-1])[::-1], alignment)], target, constants, 0.0, 0.0, codes)
    return True


def _alignment(view: View) -> int:
    """The view can be cut into vectors of any length that divides this."""
    (length, *others), (step, *strides) = view.axes
    return gcd(view.start, length if others else 0, *strides) if step == 1 else 1


def _launch(
    plan: Plan,
    operands: Sequence[tuple[View, Shape, Shape, int]],
    target: View,
    formula: Constants,
    *arguments: float,
) -> None:
    """An operand comes with its shape, its strides and its alignment."""
    first, second, count = operands[0][0], operands[-1][0], prod(target.shape)
    lanes = min(lanes_in(target, _alignment(target)), lanes_in(first))
    constants = dict(formula)
    for name, view in ("SOURCE", first), ("TARGET", target):
        constants |= {f"{name}_TYPE": view.info.data_type.number, f"{name}_SIZE": view.item_size}
    for name, (_, shape, strides, alignment) in ("FIRST", operands[0]), ("SECOND", operands[-1]):
        constants |= {f"{name}_SHAPE": shape, f"{name}_STRIDES": strides, f"{name}_IS_ALIGNED": alignment % lanes == 0}
    constants["TARGET_SHAPE"], constants["TARGET_STRIDES"] = target.axes
    tensors = (part for each in (first, second, target) for part in (each.buffer, each.start))
    launch_pieces(plan, "mapping", count, lanes, first.item_size, constants, *tensors, *arguments)

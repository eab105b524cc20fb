"""Concat along an axis, and Stack, of a few tensors."""

from collections.abc import Sequence
from math import prod

from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned.gpu.vectors import LOADS_FOR_AN_ELEMENT, Constants, lanes_in, launch_pieces, takes

_MOST_SOURCES = 8


def launch(plan: Plan, sources: Sequence[View], target: View, axis: int) -> bool:
    """The views are whole tensors."""
    count = prod(target.shape)
    if len(sources) > _MOST_SOURCES or any(each.is_requantized_for(target) for each in sources):
        return False
    if not takes(plan, [target], LOADS_FOR_AN_ELEMENT * count):
        return False
    rows, lanes = prod(target.shape[:axis]), lanes_in(target)
    lengths = tuple(prod(each.shape) // rows for each in sources)
    is_aligned = lanes_in(target, *lengths) == lanes
    constants: Constants = {
        "SIZE": target.item_size,
        "LENGTH": sum(lengths),
        "LENGTHS": lengths,
        "IS_ALIGNED": is_aligned,
    }
    buffers = [each.buffer for each in (*sources, *[sources[0]] * (_MOST_SOURCES - len(sources)), target)]
    launch_pieces(plan, "concat", count, lanes, target.item_size, constants, *buffers)
    return True

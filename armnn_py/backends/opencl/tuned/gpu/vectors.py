"""What the launchers of a GPU's kernels share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import gcd
from typing import TYPE_CHECKING, Any

from armnn_py.backends.opencl.plan import Plan

if TYPE_CHECKING:
    from armnn_py.backends.opencl.strided import View

Constants = Mapping[str, int | tuple[int, ...]]
VECTOR_BYTES = 16
LOADS_FOR_AN_ELEMENT = 16  # finding its place costs a general kernel as much
_NEIGHBOURS, _MOST_PIECES = 128, 8  # see `IN_PIECES`
_BYTES_IN_FLIGHT = {1: 32, 2: 64, 4: 32}  # that a work item loads before it waits, for each size of element
_MOST_ELEMENTS = 2**31 - 2**20  # the kernels count in `int`, and a little past the end


def takes(plan: Plan, views: Iterable[View], loads: int) -> bool:
    """Whether to use a GPU's kernel on these tensors, in place of a general one that makes so many loads."""
    fits = all(each.item_size <= 4 and each.buffer.size // each.item_size <= _MOST_ELEMENTS for each in views)
    return fits and bool(plan.device.info.endian_little) and plan.uses_gpu_kernel(loads)


def lanes_in(view: View, *multiples: int) -> int:
    """The most elements in a vector, if it must divide all these numbers."""
    return gcd(VECTOR_BYTES // view.item_size, *multiples)


def power_of_two_within(number: int) -> int:
    return 1 << max(number.bit_length() - 1, 0)


def launch_pieces(
    plan: Plan, name: str, count: int, lanes: int, item_size: int, constants: Constants, *arguments: Any
) -> None:
    """For a kernel that goes through so many elements with `IN_PIECES`."""
    pieces = min(_BYTES_IN_FLIGHT[item_size] // (lanes * item_size), _MOST_PIECES)
    constants = {**constants, "COUNT": count, "LANES": lanes, "PIECES": pieces, "NEIGHBOURS": _NEIGHBOURS}
    items = -(-count // (_NEIGHBOURS * pieces * lanes)) * _NEIGHBOURS
    plan.launch(f"tuned/gpu/{name}", name, items, *arguments, constants=constants, group_size=_NEIGHBOURS)


def launch_groups(plan: Plan, name: str, groups: int, local_bytes: int, constants: Constants, *arguments: Any) -> bool:
    """For a kernel whose items work together in groups of exactly GROUP. False if the device has no such groups."""
    file, size, device = f"tuned/gpu/{name}", constants["GROUP"], plan.device
    assert isinstance(size, int)
    if size > device.group_limit or local_bytes > device.info.local_mem_size:
        return False
    if size > device.largest_group(device.lend_kernel(plan, file, name, tuple(constants.items()))):
        return False
    plan.launch(file, name, groups * size, *arguments, constants=constants, group_size=size)
    return True

"""Lets a CPU's kernel for floats take the other types, through scratch memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyopencl as cl

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.core.data_types import COMPUTE_TYPES, DataType

_FILE, _PIECE = "tuned/floats", 4096  # as in floats.cl


def suits(plan: Plan, handles: Handles) -> bool:
    """Whether the tensors can be had as floats, and are worth a build."""
    largest = max(each.info.num_elements for each in handles)
    fit = all(each.info.data_type in COMPUTE_TYPES for each in handles) and 4 * largest <= plan.device.largest_buffer
    return fit and plan.uses_cpu_kernel(largest)


def decoded(plan: Plan, source: View, file: str = _FILE, in_steps: bool = False, repeats: int = 1) -> cl.Buffer:
    """A whole tensor, with each element so many times. `file` may be any that includes floats.cl, to spare a build."""
    floats: cl.Buffer = source.buffer
    if source.info.data_type is not DataType.Float32 or repeats > 1:
        floats = plan.device.allocate(4 * source.info.num_elements * repeats)
        _decode(plan, source, floats, file, in_steps, repeats)
    return floats


def _decode(
    plan: Plan, source: View, floats: cl.Buffer, file: str = _FILE, in_steps: bool = False, repeats: int = 1
) -> None:
    count, unit = source.info.num_elements, 1.0 if in_steps else source.info.scale
    plan.launch(file, "decode", -(-count // _PIECE), *source.tensor, floats, count, repeats, unit, group_size=1)


def room_for(plan: Plan, target: View) -> cl.Buffer:
    """For a kernel to fill with the floats that `encode` then stores in the whole tensor."""
    is_float32 = target.info.data_type is DataType.Float32
    floats: cl.Buffer = target.buffer if is_float32 else plan.device.allocate(4 * target.info.num_elements)
    return floats


def encode(plan: Plan, floats: cl.Buffer, target: View, file: str = _FILE) -> None:
    if floats is not target.buffer:
        count = target.info.num_elements
        plan.launch(file, "encode", -(-count // _PIECE), floats, *target.tensor, count, group_size=1)


@contextmanager
def standing_in(plan: Plan, handles: Handles) -> Iterator[list[cl.Buffer]]:
    """Floats for a layer's inputs and, last, for its one output, which gets them when the block ends."""
    *sources, target = map(View.of, handles)
    yield (buffers := [*(decoded(plan, each) for each in sources), room_for(plan, target)])
    encode(plan, buffers[-1], target)


def convert(plan: Plan, handles: Handles) -> bool:
    """Gives the second tensor the real values of the first. False if the kernels do not suit them."""
    source, target = map(View.of, handles)
    if source.info.data_type is target.info.data_type is DataType.Float32 or not suits(plan, handles):
        return False
    if target.info.data_type is DataType.Float32:
        _decode(plan, source, target.buffer)
    else:
        encode(plan, decoded(plan, source), target)
    return True

"""Attention on a CPU's vectors."""

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.tuned import floats
from armnn_py.core.data_types import Shape

_QUERIES, _LARGEST_HEAD = 16, 256  # as in attention.cl
_LARGEST_DISTANCE = 2**31  # between a query and a key, which the kernel counts in `int`


def launch(
    plan: Plan, inputs: Handles, outputs: Handles, band: tuple[int, int], scale: float, softcap: float, strides: Shape
) -> bool:
    """False if the kernel does not suit the tensors. `strides` are the mask's."""
    (batch, heads, queries, size), (_, key_heads, keys, width) = inputs[0].info.shape, inputs[2].info.shape
    handles, group = [*inputs[:3], *outputs], heads // key_heads
    if max(size, width) > _LARGEST_HEAD or max(queries, keys, *map(abs, band)) >= _LARGEST_DISTANCE:
        return False
    if not floats.suits(plan, handles):
        return False
    items, extents = batch * key_heads * -(-group * queries // _QUERIES), (heads, group, queries, keys, size, width)
    with floats.standing_in(plan, handles) as buffers:
        arguments = *buffers, inputs[-1], *extents, *band, scale, softcap, len(inputs) == 4, strides
        plan.launch("tuned/attention", "attend", items, *arguments, group_size=1)
    return True

"""Resize on a CPU."""

from contextlib import nullcontext

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import floats
from armnn_py.core.data_types import Shape

_COLUMNS = 128  # as in resize.cl
_PIECE = 2**14  # elements


def launch(plan: Plan, handles: Handles, down: Shape, across: Shape, inner: int, is_bilinear: bool) -> bool:
    """False if the kernel does not suit the tensors. The axes are packed as for the general kernel."""
    if not floats.suits(plan, handles):
        return False
    (source, target), width = map(View.of, handles), across[1]
    lines, run = target.info.num_elements // width // inner, -(-_PIECE // (min(width, _COLUMNS) * inner))
    computes = is_bilinear or source.is_requantized_for(target)
    with floats.standing_in(plan, handles) if computes else nullcontext([source.buffer, target.buffer]) as buffers:
        arguments = *buffers, lines, run, down, across, inner, is_bilinear, 4 if computes else source.item_size
        plan.launch("tuned/resize", "resize_lines", -(-lines // run) * -(-width // _COLUMNS), *arguments, group_size=1)
    return True

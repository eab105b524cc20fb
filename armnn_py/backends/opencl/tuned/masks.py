"""Comparison and Select for a CPU. `axes` are the output's extents and each input's strides, from the last axis on."""

from collections.abc import Sequence

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import floats
from armnn_py.backends.opencl.tuned.elementwise import pieces
from armnn_py.core.data_types import Shape
from armnn_py.core.handles import TensorHandle

# The result where the first input is less, equal or greater, and where one is NaN.
_TRUTH = {
    "Equal": (0, 1, 0, 0),
    "Greater": (0, 0, 1, 0),
    "GreaterOrEqual": (0, 1, 1, 0),
    "Less": (1, 0, 0, 0),
    "LessOrEqual": (1, 1, 0, 0),
    "NotEqual": (1, 0, 1, 1),
}


def launch_comparison(plan: Plan, operation: str, inputs: Handles, target: TensorHandle, axes: Sequence[Shape]) -> bool:
    """False if the operation is no comparison, or the kernel does not suit the tensors."""
    if operation not in _TRUTH or not floats.suits(plan, inputs):
        return False
    buffers = *(floats.decoded(plan, View.of(each)) for each in inputs), target.buffer
    plan.launch("tuned/masks", "compare_floats", pieces(axes[0]), *buffers, *_TRUTH[operation], *axes, group_size=1)
    return True


def launch_select(plan: Plan, inputs: Handles, target: TensorHandle, axes: Sequence[Shape]) -> None:
    arguments = *(each.buffer for each in (*inputs, target)), target.info.data_type.dtype.itemsize, *axes
    plan.launch("tuned/masks", "select_pieces", pieces(axes[0]), *arguments, group_size=1)

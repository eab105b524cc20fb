"""Reduce, Mean and ArgMinMax on a CPU's vectors. The source is [outer, length, inner]."""

import pyopencl as cl

from armnn_py.backends.opencl.plan import Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import floats
from armnn_py.core.data_types import Shape
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.reduce import ReduceOperation

_FILE, _WIDTH = "tuned/reducing", 32  # as in reducing.cl
_OPERATIONS = (*ReduceOperation, "Variance")


def launch(plan: Plan, operation: ReduceOperation, source: TensorHandle, target: TensorHandle, reduced: View) -> bool:
    """False if the kernel lacks the type, or if the reduced axes are not adjacent."""
    (length, *others), (inner, *_) = reduced.axes
    if others or length == 1 or not floats.suits(plan, [source, target]):
        return False
    shape, maxima = (target.info.num_elements // inner, length, inner), None
    with floats.standing_in(plan, [source, target]) as (terms, totals):
        if operation is ReduceOperation.LogSumExp:
            reduce_rows(plan, "Max", terms, maxima := plan.device.allocate(4 * target.info.num_elements), shape)
        reduce_rows(plan, operation, terms, totals, shape, maxima)
    return True


def reduce_rows(
    plan: Plan,
    operation: str,
    source: cl.Buffer,
    target: cl.Buffer,
    shape: Shape,
    centres: cl.Buffer | None = None,
    copies: int = 1,
) -> None:
    """Of floats. `centres` is laid out like the target, and has the means for "Variance" or LogSumExp's maxima."""
    outer, length, inner = shape
    arguments = source, centres or source, target, _OPERATIONS.index(operation), length, inner, copies
    plan.launch(_FILE, "reduce_rows", outer * -(-inner // _WIDTH), *arguments, group_size=1)


def launch_choice(
    plan: Plan, source: TensorHandle, target: TensorHandle, length: int, inner: int, greatest: bool
) -> bool:
    """False if the kernel does not suit the tensor."""
    if length >= 2**32 or not floats.suits(plan, [source]):
        return False
    steps = floats.decoded(plan, View.of(source), in_steps=True)  # a scale could round two values to one
    items = target.info.num_elements // inner * -(-inner // _WIDTH)
    plan.launch(_FILE, "choose_in_rows", items, steps, target, length, inner, greatest, group_size=1)
    return True

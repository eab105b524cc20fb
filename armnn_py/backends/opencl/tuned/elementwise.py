"""The activations and the arithmetic that networks use most, on a CPU's vectors."""

from math import prod

from armnn_py.backends.opencl.plan import Handles, Plan
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import floats
from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.handles import TensorHandle

# As in pieces.cl, elementwise.cl and curves.cl.
_PIECE = 2048
_FUNCTIONS = ("Linear", "ReLu", "BoundedReLu", "LeakyReLu", "HardSwish")
_OPERATIONS = ("Add", "Sub", "Mul", "Div", "Maximum", "Minimum", "SqDiff", "Power", "Prelu")


def launch_activation(
    plan: Plan, function: str, a: float, b: float, source: TensorHandle, target: TensorHandle
) -> bool:
    """False if the kernel lacks the function or the type."""
    if function not in _FUNCTIONS or not _takes(plan, [source, target]):
        return False
    count = target.info.num_elements
    with floats.standing_in(plan, [source, target]) as buffers:
        arguments = *buffers, count, _FUNCTIONS.index(function), a, b
        plan.launch("tuned/elementwise", "activate_floats", -(-count // _PIECE), *arguments, group_size=1)
    return True


def launch_curve(plan: Plan, handles: Handles, is_activation: bool, function: int, a: float, b: float) -> bool:
    """Any function of one input, by its number in the general kernel. False if the kernel does not suit the tensors."""
    if not floats.suits(plan, handles):
        return False
    count = handles[0].info.num_elements
    with floats.standing_in(plan, handles) as buffers:
        arguments = *buffers, count, is_activation, function, a, b
        plan.launch("tuned/curves", "map_floats", -(-count // _PIECE), *arguments, group_size=1)
    return True


def launch_gate(plan: Plan, handles: Handles, gates: View, first_value: int, *fields: float) -> bool:
    """`gates` has two axes, and the values lie like them. False if the kernel does not suit the tensors."""
    if not floats.suits(plan, handles):
        return False
    (rows, length), (pitch, step) = gates.shape, gates.strides
    with floats.standing_in(plan, handles) as (*sources, target):
        arguments = sources[0], sources[-1], target, length, step, pitch, gates.start, first_value, *fields
        plan.launch("tuned/curves", "gate_floats", rows * -(-length // _PIECE), *arguments, group_size=1)
    return True


def launch_binary(
    plan: Plan,
    operation: str,
    first: TensorHandle,
    second: TensorHandle,
    target: TensorHandle,
    extents: Shape,
    *steps: Shape,
) -> bool:
    """False if the kernel lacks the operation or the type. Extents and strides start at the last axis."""
    handles = first, second, target
    if operation not in _OPERATIONS or not _takes(plan, handles):
        return False
    with floats.standing_in(plan, handles) as buffers:
        arguments = *buffers, _OPERATIONS.index(operation), extents, *steps
        plan.launch("tuned/elementwise", "combine_floats", pieces(extents), *arguments, group_size=1)
    return True


def pieces(extents: Shape) -> int:
    """The work items of a kernel that calls `piece_of`. The extents start at the last axis."""
    return -(-extents[0] // _PIECE) * prod(extents[1:])


def _takes(plan: Plan, handles: Handles) -> bool:
    return all(each.info.data_type is DataType.Float32 for each in handles) or floats.suits(plan, handles)

"""The activations and the arithmetic that networks use most, in Float32 on a CPU's vectors."""

from math import prod

from armnn_py.backends.opencl.plan import Plan
from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.handles import TensorHandle
from armnn_py.layers.activation import ActivationDescriptor

# As in elementwise.cl.
_PIECE = 2048
_FUNCTIONS = ("Linear", "ReLu", "BoundedReLu", "LeakyReLu", "HardSwish")
_OPERATIONS = ("Add", "Sub", "Mul", "Div", "Prelu")


def launch_activation(plan: Plan, descriptor: ActivationDescriptor, source: TensorHandle, target: TensorHandle) -> bool:
    """False if the kernel lacks the function or the type."""
    if descriptor.function not in _FUNCTIONS or target.info.data_type is not DataType.Float32:
        return False
    count = target.info.num_elements
    arguments = source.buffer, target.buffer, count, _FUNCTIONS.index(descriptor.function), descriptor.a, descriptor.b
    plan.launch("tuned/elementwise", "activate_floats", -(-count // _PIECE), *arguments, group_size=1)
    return True


def launch_binary(
    plan: Plan, operation: str, first: TensorHandle, second: TensorHandle, target: TensorHandle, *strides: Shape
) -> bool:
    """False if the kernel lacks the operation or the type. The inputs' strides start at the last axis."""
    handles = first, second, target
    if operation not in _OPERATIONS or any(each.info.data_type is not DataType.Float32 for each in handles):
        return False
    axes = _merged(target.info.shape[::-1], *strides)
    extents, *steps = zip(*axes, strict=True)
    pieces = -(-extents[0] // _PIECE) * prod(extents[1:])
    arguments = *(each.buffer for each in handles), _OPERATIONS.index(operation), len(extents), extents, *steps
    plan.launch("tuned/elementwise", "combine_floats", pieces, *arguments, group_size=1)
    return True


def _merged(extents: Shape, *strides: Shape) -> list[Shape]:
    """Each axis's extent and strides, with axes that follow on in both inputs made one, so that rows are long."""
    axes: list[Shape] = []
    for extent, *steps in zip(extents, *strides, strict=True):
        if axes and steps == [axes[-1][0] * step for step in axes[-1][1:]]:
            axes[-1] = (axes[-1][0] * extent, *axes[-1][1:])
        elif extent > 1:
            axes.append((extent, *steps))
    return axes or [(1, 0, 0)]

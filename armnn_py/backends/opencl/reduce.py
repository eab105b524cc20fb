"""Reduce, Mean and ArgMinMax."""

from math import prod

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import reducing as tuned
from armnn_py.layers.reduce import (
    ArgMinMaxDescriptor,
    ArgMinMaxFunction,
    MeanDescriptor,
    ReduceDescriptor,
    ReduceOperation,
)


@launches(ReduceDescriptor, MeanDescriptor)
def reduce(plan: Plan, descriptor: ReduceDescriptor | MeanDescriptor, inputs: Handles, outputs: Handles) -> None:
    (source,), (target,) = inputs, outputs
    rank, rows = len(source.info.shape), target.info.num_elements
    axes = sorted({*descriptor.reduced_axes(rank)})
    kept, reduced = (View.of(source).transposed(each) for each in (sorted({*range(rank)} - {*axes}), axes))
    if tuned.launch(plan, descriptor.reduce_operation, source, target, reduced):
        return
    operation = list(ReduceOperation).index(descriptor.reduce_operation)
    length = source.info.num_elements // rows
    plan.launch("reduce", "reduce", rows, source, target, rows, length, *kept.axes, *reduced.axes, operation)


@launches(ArgMinMaxDescriptor)
def arg_min_max(plan: Plan, descriptor: ArgMinMaxDescriptor, inputs: Handles, outputs: Handles) -> None:
    (source,), (target,) = inputs, outputs
    length, *inner = source.info.shape[descriptor.axis :]
    rows, greatest = target.info.num_elements, descriptor.function is ArgMinMaxFunction.Max
    if not tuned.launch_choice(plan, source, target, length, prod(inner), greatest):
        plan.launch("reduce", "arg_min_max", rows, source, target, rows, length, prod(inner), greatest)

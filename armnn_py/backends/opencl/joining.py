"""Concat and Stack."""

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View, copy
from armnn_py.backends.opencl.tuned.gpu import concat as gpu
from armnn_py.layers.joining import ConcatDescriptor, StackDescriptor
from armnn_py.layers.rearranging import with_entry


@launches(ConcatDescriptor)
def concat(plan: Plan, descriptor: ConcatDescriptor, inputs: Handles, outputs: Handles) -> None:
    sources, target = list(map(View.of, inputs)), View.of(outputs[0])
    if not descriptor.view_origins and gpu.launch(plan, sources, target, descriptor.concat_axis):
        return
    for origin, source in zip(descriptor.origins([each.shape for each in sources]), sources, strict=True):
        copy(plan, source, target.box(origin, source.shape))


@launches(StackDescriptor)
def stack(plan: Plan, descriptor: StackDescriptor, inputs: Handles, outputs: Handles) -> None:
    target, axis = View.of(outputs[0]), descriptor.axis
    if gpu.launch(plan, list(map(View.of, inputs)), target, axis):
        return
    corner, layer = (0,) * len(target.shape), with_entry(target.shape, axis, 1)
    for index, source in enumerate(inputs):
        copy(plan, View.of(source), target.box(with_entry(corner, axis, index), layer))

"""GatedActivation."""

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import elementwise as tuned
from armnn_py.layers.gated_activation import GatedActivationDescriptor, GateFunction


@launches(GatedActivationDescriptor)
def gated_activation(plan: Plan, descriptor: GatedActivationDescriptor, inputs: Handles, outputs: Handles) -> None:
    count, (*_, width) = outputs[0].info.num_elements, (1, *outputs[0].info.shape)
    rows, length = count // width, inputs[0].info.num_elements * width // count
    source = View.of(inputs[0]).reshaped((rows, length))
    gates, values = (source.sliced([range(rows), range(length)[each]]) for each in descriptor.packing._places(width))
    fields = list(GateFunction).index(descriptor.function), descriptor.alpha, descriptor.beta, descriptor.limit
    if tuned.launch_gate(plan, [*inputs, *outputs], gates, values.start, *fields):
        return
    arguments = inputs[0], inputs[-1], *outputs, count, *gates.axes, gates.start, values.start
    plan.launch("gated_activation", "gated_activation", count, *arguments, *fields)

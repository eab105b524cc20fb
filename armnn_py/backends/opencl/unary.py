"""Activation, ElementwiseUnary, Floor and FakeQuantization."""

from armnn_py.backends.opencl.plan import Handles, Plan, launches
from armnn_py.backends.opencl.strided import View
from armnn_py.backends.opencl.tuned import elementwise as tuned
from armnn_py.backends.opencl.tuned.gpu import mapping
from armnn_py.layers.activation import ActivationDescriptor, ActivationFunction
from armnn_py.layers.unary import (
    ElementwiseUnaryDescriptor,
    FakeQuantizationDescriptor,
    FloorDescriptor,
    UnaryOperation,
    codes_of,
)

_OPERATIONS = (*UnaryOperation, "Floor")


@launches(ActivationDescriptor)
def activation(plan: Plan, descriptor: ActivationDescriptor, inputs: Handles, outputs: Handles) -> None:
    if plan.uses_cpu_kernels and tuned.launch_activation(
        plan, descriptor.function, descriptor.a, descriptor.b, inputs[0], outputs[0]
    ):
        return
    count, function = outputs[0].info.num_elements, list(ActivationFunction).index(descriptor.function)
    if tuned.launch_curve(plan, [*inputs, *outputs], True, function, descriptor.a, descriptor.b):
        return
    source, target, parameters = View.of(inputs[0]), View.of(outputs[0]), (descriptor.a, descriptor.b)
    if not mapping.launch(plan, mapping.Formula.Activation, function, [source], target, *parameters):
        plan.launch("unary", "activation", count, *inputs, *outputs, count, function, *parameters)


@launches(ElementwiseUnaryDescriptor, FloorDescriptor)
def unary(
    plan: Plan, descriptor: ElementwiseUnaryDescriptor | FloorDescriptor, inputs: Handles, outputs: Handles
) -> None:
    count = outputs[0].info.num_elements
    operation = _OPERATIONS.index("Floor" if isinstance(descriptor, FloorDescriptor) else descriptor.operation)
    if tuned.launch_curve(plan, [*inputs, *outputs], False, operation, 0.0, 0.0):
        return
    if not mapping.launch(plan, mapping.Formula.Unary, operation, [View.of(inputs[0])], View.of(outputs[0])):
        plan.launch("unary", "unary", count, *inputs, *outputs, count, operation)


@launches(FakeQuantizationDescriptor)
def fake_quantization(plan: Plan, descriptor: FakeQuantizationDescriptor, inputs: Handles, outputs: Handles) -> None:
    count, codes = outputs[0].info.num_elements, codes_of(descriptor, ())
    plan.launch("unary", "fake_quantization", count, *inputs, *outputs, count, codes.scale, float(codes.offset))

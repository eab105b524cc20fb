"""Small graphs on exact data, and backends that get them wrong."""

import numpy as np

import armnn_py as ann
from armnn_py.specimens.float32 import Float32Backend

INFO = ann.TensorInfo((3, 3), "Float32")
X = np.float32([[1, -2, 3], [4, 5, -6], [-7, 8, 9]])
ADD, SUBTRACT, MULTIPLY = ann.AdditionDescriptor(), ann.SubtractionDescriptor(), ann.MultiplicationDescriptor()
RELU = ann.ActivationDescriptor(function="ReLu")
NEGATE = ann.ElementwiseUnaryDescriptor(operation="Neg")


def case_of(steps, outputs=None, name="toy"):
    """Each step is a name, a descriptor and its inputs: names, or arrays for constants. The input is called x."""
    tensors, nodes = {"x": ann.Tensor(INFO)}, []
    for step, descriptor, *sources in steps:
        inputs = [tensors[each] if isinstance(each, str) else ann.Tensor(INFO, np.float32(each)) for each in sources]
        tensors[step] = ann.Tensor(INFO)
        nodes.append(ann.Node(step, descriptor, tuple(inputs), (tensors[step],)))
    given = {each: tensors[each] for each in outputs or [nodes[-1].name]}
    return ann.Case.of_graph(name, ann.Graph({"x": tensors["x"]}, given, tuple(nodes)), [X])


def padded(before, after):
    """A ReLu of a subtraction, amid layers that do not matter."""
    steps = [("a0", NEGATE, "x"), *((f"a{n + 1}", NEGATE, f"a{n}") for n in range(before - 1))]
    steps += [("less", SUBTRACT, steps[-1][0], X.T), ("b0", RELU, "less")]
    return case_of(steps + [(f"b{n + 1}", ADD, f"b{n}", X) for n in range(after)])


class LosesRelu(Float32Backend):
    """Fuses a ReLu into the subtraction before it, and forgets it. It leaves a result that is an output alone."""

    def compile_graph(self, graph):
        inner = {node.outputs[0] for node in graph.nodes if node.descriptor == SUBTRACT} - {*graph.outputs.values()}
        copy = ann.ReshapeDescriptor(target_shape=INFO.shape)
        nodes = (
            ann.Node(node.name, copy, node.inputs, node.outputs)
            if node.descriptor == RELU and node.inputs[0] in inner
            else node
            for node in graph.nodes
        )
        return super().compile_graph(ann.Graph(graph.inputs, graph.outputs, tuple(nodes)))

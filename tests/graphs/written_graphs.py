"""Graphs that a test writes as a formula, on its own data."""

import numpy as np

import armnn_py as ann
from armnn_py.core.graph import constant


class Written:
    """A tensor with the nodes that make it. A number or an array beside it becomes a constant of its type."""

    def __init__(self, tensor, nodes=()):
        self.tensor, self.nodes = tensor, nodes

    def then(self, descriptor, *others, to=None):
        """`to` is the output's type, and perhaps its scale and offset."""
        info = self.tensor.info
        operands = [self, *(x if isinstance(x, Written) else given(x, info.data_type.dtype) for x in others)]
        (shape,) = descriptor.infer_output_shapes([each.tensor.shape for each in operands])
        output = ann.Tensor(ann.TensorInfo(shape, *to or (info.data_type, info.scale, info.offset)))
        earlier = dict.fromkeys(node for each in operands for node in each.nodes)
        node = ann.Node(str(id(output)), descriptor, tuple(each.tensor for each in operands), (output,))
        return Written(output, (*earlier, node))

    def binary(self, operation, other):
        return self.then(ann.ElementwiseBinaryDescriptor(operation=operation), other)

    def __add__(self, other):
        return self.binary("Add", other)

    def __sub__(self, other):
        return self.binary("Sub", other)

    def __mul__(self, other):
        return self.binary("Mul", other)

    def __truediv__(self, other):
        return self.binary("Div", other)

    def __pow__(self, other):
        return self.binary("Power", other)

    def __matmul__(self, other):
        return self.then(ann.BatchMatMulDescriptor(), other)

    def unary(self, operation):
        return self.then(ann.ElementwiseUnaryDescriptor(operation=operation))

    def reduce(self, operation, axis=1):
        return self.then(ann.ReduceDescriptor(reduce_operation=operation, v_axis=(axis,), keep_dims=True))

    def cast(self, data_type):
        return self.then(ann.CastDescriptor(), to=[data_type])

    def quantized(self, scale, offset=0):
        return self.then(ann.QuantizeDescriptor(), to=["QAsymmS8", scale, offset])

    def dequantized(self):
        return self.then(ann.DequantizeDescriptor(), to=["Float32"])

    @property
    def case(self):
        return ann.Case.of_graph("written", ann.Graph({}, {"y": self.tensor}, self.nodes), [])

    def expected(self, **conventions):
        return self.case.expectations(ann.Conventions(**conventions))[0]

    def share_accepted(self, values):
        return self.expected().accepted.contains(np.asarray(values).astype(self.tensor.info.data_type.dtype)).mean()


def given(values, dtype=np.float32):
    return Written(constant(np.asarray(values).astype(dtype)))


def layer_norm(x, gamma, beta, axis=1, exponent=2, epsilon=1e-5):
    deviation = x - x.reduce("Mean", axis)
    return deviation / ((deviation**exponent).reduce("Mean", axis) + epsilon).unary("Sqrt") * gamma + beta


def rms_norm(x, gamma):
    return x * ((x * x).reduce("Mean") + 1e-5).unary("Rsqrt") * gamma


def gelu(x, root=2**0.5):
    return x * ((x / root).unary("Erf") + 1) * 0.5

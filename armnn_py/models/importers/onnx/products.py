"""Gemm and MatMul."""

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.layers.activation import ActivationFunction
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.models.importers.onnx.operator import Operator, Translation, arithmetic


def _scaled(op: Operator, x: Tensor, attribute: str) -> Tensor:
    factor = op.attribute(attribute)
    return x if factor == 1 else op.aside(attribute).activation(x, ActivationFunction.Linear, factor)


def _gemm(op: Operator) -> Tensor:
    x, weights, transposed = op.floats(), op[1], bool(op.attribute("transB"))
    if (len(x.shape), len(weights.shape)) != (2, 2):
        raise InvalidArgumentError("only matrices of rank 2 are supported")
    x = op.aside("Transpose").transpose(x, (1, 0) if op.attribute("transA") else (0, 1))
    addend = _scaled(op, op[2], "beta") if op.attribute("beta") and op.has(2) else None
    columns, biases = weights.shape[not transposed], []
    if addend and op.attribute("alpha") == 1 and addend.shape in ((columns,), (1, columns)):
        biases, addend = [op.aside("Reshape").reshape(addend, (columns,))], None
    descriptor = FullyConnectedDescriptor(
        bias_enabled=bool(biases),
        transpose_weight_matrix=transposed,
        constant_weights=all(each.data is not None for each in (weights, *biases)),
    )
    product = _scaled(op, op.layer(descriptor, x, weights, *biases), "alpha")
    return arithmetic(op.aside("Add"), "Add", product, addend) if addend else product


def _mat_mul(op: Operator) -> Tensor:
    """A vector is a row on the left and a column on the right, and the result lacks that axis."""
    x, y, reshape = op.floats(), op[1], op.aside("Reshape").reshape
    has_rows, has_columns = len(x.shape) != 1, len(y.shape) != 1
    product = op.layer(
        BatchMatMulDescriptor(), x if has_rows else reshape(x, (1, -1)), y if has_columns else reshape(y, (-1, 1))
    )
    *batch, rows, columns = product.shape
    return reshape(product, batch + [rows] * has_rows + [columns] * has_columns)


TRANSLATIONS: dict[str, Translation] = {"Gemm": _gemm, "MatMul": _mat_mul}

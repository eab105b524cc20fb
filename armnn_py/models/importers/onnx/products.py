"""Gemm and MatMul."""

from dataclasses import replace

from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph import Tensor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.layers.activation import ActivationFunction
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor
from armnn_py.models.importers.onnx.operator import Operator, Translation
from armnn_py.models.importers.onnx.steps import step


def _scaled(op: Operator, x: Tensor, attribute: str) -> Tensor:
    factor = op.attribute(attribute)
    return x if factor == 1 else op.aside(attribute).activation(x, ActivationFunction.Linear, factor)


def _gemm(op: Operator) -> Tensor:
    x, weights, transposed = op.floats(), op[1], bool(op.attribute("transB"))
    if len(weights.shape) != 2 or not x.shape or (len(x.shape) != 2 and op.opset < 29):
        raise InvalidArgumentError("only matrices of rank 2 are supported")
    axes = list(range(len(x.shape)))
    x = op.aside("Transpose").transpose(x, axes[:-2] + axes[-2:][:: -1 if op.attribute("transA") else 1])
    rows, x = x.shape[:-1], op.aside("Flatten").reshape(x, (-1, x.shape[-1]))
    addend = _scaled(op, op[2], "beta") if op.attribute("beta") and op.has(2) else None
    columns, biases = weights.shape[not transposed], []
    if addend and op.attribute("alpha") == 1 and addend.shape in ((columns,), (1, columns)):
        biases, addend = [op.aside("Reshape").reshape(addend, (columns,))], None
    descriptor = FullyConnectedDescriptor(
        bias_enabled=bool(biases),
        transpose_weight_matrix=transposed,
        constant_weights=all(each.data is not None for each in (weights, *biases)),
    )
    product = op.layer(descriptor, x, weights, *biases)
    if stored := op.model.scaled_weights.get(weights):
        whole = replace(descriptor, weights_scaling=stored.scaling, block_size=stored.block_size)
        op.offer(product, whole, x, stored.elements, *biases, *stored.tables)
    product = _scaled(op, op.aside("Reshape").reshape(product, (*rows, columns)), "alpha")
    return step(op, "Add", product, addend) if addend else product


def matrix_product(op: Operator, x: Tensor, y: Tensor, like: TensorInfo | None = None) -> Tensor:
    """A vector is a row on the left and a column on the right, and the result lacks that axis."""
    reshape, has_rows, has_columns = op.aside("Reshape").reshape, len(x.shape) != 1, len(y.shape) != 1
    x, y = x if has_rows else reshape(x, (1, -1)), y if has_columns else reshape(y, (-1, 1))
    product = op.layer(BatchMatMulDescriptor(), x, y, like=like)
    if stored := op.model.scaled_weights.get(y):
        whole = BatchMatMulDescriptor(scaling_y=stored.scaling, block_size=stored.block_size)
        op.offer(product, whole, x, stored.elements, *stored.tables)
    *batch, rows, columns = product.shape
    return reshape(product, batch + [rows] * has_rows + [columns] * has_columns)


TRANSLATIONS: dict[str, Translation] = {"Gemm": _gemm, "MatMul": lambda op: matrix_product(op, op.floats(), op[1])}

"""A matrix product, with what is folded into it from before and after."""

from armnn_py.layer_tests.cases.graphs.builder import Builder, Results, Value
from armnn_py.layer_tests.cases.graphs.parts import (
    ACTIVATIONS,
    activated,
    batch_normalized,
    multiplied,
)
from armnn_py.layer_tests.cases.graphs.patterns import FLOATS, pattern
from armnn_py.layer_tests.cases.graphs.values import distinct, fine
from armnn_py.layers.matmul import BatchMatMulDescriptor, FullyConnectedDescriptor

_RANKS = {"MatMul": 2, "Batched": 3, "Gemm": 2}


@pattern(FLOATS, every=3, kind=_RANKS, operation=("Add", "Mul", "Sub", "Div"))
def product_affine(g: Builder, kind: str, operation: str) -> Results:
    y = multiplied(g.input(_RANKS[kind]), kind)
    return y.binary(operation, g.along("operand", y, -1))


@pattern(side=("left", "right", "result"), operation=("Mul", "Div"), every=3)
def scaled_product(g: Builder, side: str, operation: str) -> Results:
    """Of two inputs. One number moves freely through a product, and a row or a column does not."""

    def scaled(x: Value, place: str) -> Value:
        if place != side:
            return x
        shapes = {"scalar": (), "row": x.shape[-1:], "column": (x.shape[-2], 1), "deeper": (1, 1, 1, 1)}
        return x.binary(operation, g.weights(shapes[g.vary("scale", *shapes)], distinct))

    x = g.input(3)
    y = g.input((x.shape[0], x.shape[2], x.shape[1]))
    return scaled(scaled(x, "left") @ scaled(y, "right"), "result")


@pattern(FLOATS, kind=("MatMul", "Batched"), every=3)
def product_activation(g: Builder, kind: str) -> Results:
    y = multiplied(g.input(_RANKS[kind], fine), kind)
    return activated(y + g.weights(y.shape[-1:]), g.vary("function", "ReLu", *ACTIVATIONS))


@pattern(kind=_RANKS)
def product_residual(g: Builder, kind: str) -> Results:
    y = multiplied(x := g.input(_RANKS[kind]), kind)
    shapes = {"whole": y.shape, "row": y.shape[-1:], "column": (y.shape[-2], 1), "wider": (2, *y.shape)}
    return y + (x if g.deviates("own_input") else g.input(shapes[g.vary("residual", *shapes)], distinct))


@pattern(side=("left", "right", "result"), rank=(2, 4))
def transposed_product(g: Builder, side: str, rank: int) -> Results:
    orders = [(1, 0), (0, 1)] if rank == 2 else [(0, 1, 3, 2), (0, 2, 1, 3), (1, 0, 3, 2), (1, 2, 0, 3), (1, 2, 3, 0)]
    order = g.vary("order", *orders)
    x = g.input((min(g.extent, 4),) * rank)
    y = x if g.deviates("same_input") else g.weights(x.shape) if rank == 2 else g.input(x.shape)
    if side == "result":
        return (x @ y).transpose(*order)
    return x.transpose(*order) @ y if side == "left" else x @ y.transpose(*order)


@pattern(side=("input", "result"))
def transposed_gemm(g: Builder, side: str) -> Results:
    """Transposing the result moves the bias to the other axis."""
    x = g.input(2)
    return multiplied(x.transpose(1, 0), "Gemm") if side == "input" else multiplied(x, "Gemm").transpose(1, 0)


@pattern()
def product_batch_norm(g: Builder) -> Results:
    y = multiplied(g.input(2), g.vary("kind", "MatMul", "Gemm"))
    rows, columns = y.shape
    shapes = {"columns": (rows, columns, 1, 1), "rows": (1, rows, columns, 1)}
    return batch_normalized(y.reshape(*shapes[g.vary("channels", *shapes)]), g.vary("epsilon", 1e-5, 0.75))


@pattern(joined=("series", "sum", "concat"))
def product_pair(g: Builder, joined: str) -> Results:
    x = g.input(2)
    first = multiplied(x, kind := g.vary("kind", "MatMul", "Gemm"))
    first = first.relu() if g.deviates("relu") else first
    if joined == "series":
        return multiplied(first, kind)
    second = multiplied(x, kind)
    return first + second if joined == "sum" else first.concat(g.vary("axis", 1, 0), second)


@pattern()
def flattened_product(g: Builder) -> Results:
    """A linear layer on tokens, as it is exported through a product of rank 2."""
    x = g.input(3)
    batch, tokens, width = x.shape
    y = multiplied(x.reshape(-1, width), "Gemm")
    shapes = {"same": x.shape, "turned": (tokens, batch, width), "merged": (batch, tokens * width)}
    y = y.reshape(*shapes[g.vary("shape", *shapes)])
    return y + g.along("bias", y, -1)


@pattern(operation=("Mul", "Div"))
def plain_gemm_scale(g: Builder, operation: str) -> Results:
    """These weights are not transposed, so the scale belongs on their last axis."""
    x = g.input(2)
    y = x.then(FullyConnectedDescriptor(), g.constant(x.shape[-1:] * 2))
    return y.binary(operation, g.along("scale", y, -1))


@pattern(side=("left", "right"))
def twice_transposed_product(g: Builder, side: str) -> Results:
    """A Transpose and the product's own flag cancel."""
    x, y = g.input((g.extent,) * 2), g.input((g.extent,) * 2)
    if side == "left":
        return x.transpose(1, 0).then(BatchMatMulDescriptor(transpose_x=True), y)
    return x.then(BatchMatMulDescriptor(transpose_y=True), y.transpose(1, 0))

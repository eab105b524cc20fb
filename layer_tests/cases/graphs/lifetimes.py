"""Diamonds, long-lived tensors and views, which catch a memory plan that reuses a buffer too soon."""

from armnn_py.layer_tests.cases.graphs.builder import Builder, Choices, Results, Value
from armnn_py.layer_tests.cases.graphs.parts import (
    convolved,
)
from armnn_py.layer_tests.cases.graphs.patterns import FLOATS, pattern
from armnn_py.layer_tests.cases.graphs.values import distinct


def _step(x: Value, kind: str) -> Value:
    """A layer that keeps the shape. All but the last three could work in place."""
    steps: Choices = {
        "ReLu": x.relu,
        "Neg": lambda: -x,
        "Add": lambda: x + x.builder.constant(x.shape[-1:], distinct),
        "Softmax": x.softmax,
        "Transpose": lambda: x.transpose(0, 1, 3, 2),
        "Conv": lambda: convolved(x, "Depthwise"),
        "MatMul": lambda: x @ x.builder.constant(x.shape[-1:] * 2),
    }
    return steps[kind]()


def _source(g: Builder) -> Value:
    x = g.input((g.batch, *[g.extent] * 3))
    return x if g.deviates("from_input") else x + x


@pattern(FLOATS, every=5, left=("ReLu", "Softmax", "Conv"), right=("Add", "Transpose", "MatMul"))
def diamond(g: Builder, left: str, right: str) -> Results:
    x = _source(g)
    return _step(x, left) - _step(x, right)


@pattern(FLOATS, length=(3, 6, 11), every=3)
def long_lived(g: Builder, length: int) -> Results:
    """One tensor waits while a chain of others of its size comes and goes."""
    x = y = _source(g)
    for index in range(length):
        y = _step(y, ("Add", "Transpose", "ReLu", "Neg")[index % 4])
    return [y, x] if g.deviates("only_output") else y + x


@pattern(joined=("Add", "Concat"))
def nested_skips(g: Builder, joined: str) -> Results:
    """As in a U-Net: tensors of several sizes wait at once, and are used in reverse order, or in the same."""
    waiting = [_source(g)]
    for _ in range(3):
        waiting.append(_step(waiting[-1].pad({1: (0, 1)}, 1.0), "Add"))
    y = waiting.pop().relu()
    for skip in waiting[:: g.vary("order", -1, 1)]:
        y = y.concat(1, skip) if joined == "Concat" else y.reduce("Max", 1) + skip
    return y


@pattern(view=("Reshape", "Slice", "Split", "Concat"), then=("Add", "ReLu"), every=3)
def aliased(g: Builder, view: str, then: str) -> Results:
    """A view may share its source's buffer, so working on it in place would spoil the source."""
    x = _source(g)
    x = _step(x, "Add") if g.deviates("long_source") else x  # which may itself have been made in place
    views = {
        "Reshape": lambda: x.reshape(-1, g.extent),
        "Slice": lambda: x.slice(g.vary("axis", 1, 3), 1),
        "Split": lambda: x.split(g.vary("axis", 1, 3), 1)[1],
        "Concat": lambda: x.concat(g.vary("axis", 1, 0), x if g.deviates("itself") else -x),
    }
    changed = _step(views[view](), then)
    return [changed + changed, x + x]  # in this order, so that the source is read after the view has changed


@pattern(outputs=(2, 5))
def fan_out(g: Builder, outputs: int) -> Results:
    """Early outputs must last to the end."""
    results = [_source(g)]
    for kind in ("Add", "ReLu", "Transpose", "Neg", "Conv")[:outputs]:
        results.append(_step(results[-1], kind))
    if g.deviates("equal_outputs"):
        results += [results[-1].reshape(*results[-1].shape) for _ in range(2)]
    return results[:0:-1] if g.deviates("reversed") else results[1:]

"""Random graphs: patterns, their near misses and single layers, each fed by what came before."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from math import prod

import numpy as np

from armnn_py.core.conventions import Conventions
from armnn_py.core.data_types import DataType, Shape
from armnn_py.core.errors import InvalidArgumentError
from armnn_py.core.graph_descriptor import GraphDescriptor
from armnn_py.core.tensor_info import TensorInfo
from armnn_py.judging.case import Case
from armnn_py.judging.subgraphs import Parts
from armnn_py.layer_tests.cases import FuzzTarget, fuzz_targets_for
from armnn_py.layer_tests.cases.graphs.builder import Builder, Results, Value
from armnn_py.layer_tests.cases.graphs.parts import ACTIVATIONS, activated, batch_normalized, convolved, pooled
from armnn_py.layer_tests.cases.graphs.patterns import FLOATS, PATTERNS
from armnn_py.layer_tests.cases.graphs.values import Fill, distinct, long, positive, slight, whole
from armnn_py.layer_tests.data.drawn import seeds
from armnn_py.layer_tests.families import FUZZ_EXAMPLES, Drawn

_LARGEST, _SMALLEST = 2.0**12, 2.0**-40
_MOST_ELEMENTS = 4096


class _Composer(Builder):
    """Where a pattern asks for an input, it mostly gets an earlier result."""

    results: tuple[Value, ...] = ()

    def input(self, shape: Shape | int, fill: Fill = whole, like: TensorInfo | None = None) -> Value:
        shape = self.shape(shape) if isinstance(shape, int) else shape
        if like or fill in (positive, long) or not self.results or not self.pick.between(0, 7):
            return super().input(shape, fill, like)
        x = self.pick("source", [each for each in self.results if each.shape == shape] or self.results)
        if prod(x.shape) < prod(shape):
            return super().input(shape, fill)
        x = x.reshape(-1).slice(0, 0, prod(shape)) if prod(x.shape) > prod(shape) else x
        return x if x.shape == shape else x.reshape(*shape)


def _single_layer(g: Builder, x: Value) -> Results:
    pick, axis = g.pick, g.pick.between(0, x.rank - 1)

    def operand() -> Value:
        shape = tuple(pick("extent", (each, 1)) for each in x.shape[pick.between(0, x.rank) :])
        return g.input(x.shape) if pick.flag("fed") else g.constant(shape, distinct)

    layers: list[Callable[[], Results]] = [
        lambda: x.binary(pick("operation", ("Add", "Sub", "Mul", "Maximum", "Minimum")), operand()),
        lambda: operand().binary(pick("operation", ("Add", "Sub", "Mul")), x),
        lambda: activated(x, pick("function", ["ReLu"] * 4 + [*ACTIVATIONS])),
        lambda: x.unary(pick("operation", ("Neg", "Abs"))),
        lambda: x.softmax(axis),
        lambda: x.reduce(pick("operation", ("Sum", "Mean", "Max", "Min")), axis, keep=pick.flag("keep") or x.rank < 2),
        lambda: x.transpose(*pick.shuffled(range(x.rank))),
        lambda: x.reshape(*x.shape[:axis][:3], -1),
        lambda: x.slice(axis, pick.between(0, x.shape[axis] - 1)),
        lambda: x.split(axis, 1),
        lambda: x.concat(axis, g.input(x.shape)),
        lambda: x.pad({axis: (pick.between(0, 2), pick.between(0, 2))}, pick("value", (0.0, 0.0, 1.0))),
        lambda: x @ g.constant(x.shape[-1:] * 2, slight),
        lambda: convolved(x, pick("kind", ("Conv", "Pointwise", "Depthwise", "Deconv", "ConvNHWC")), fill=slight),
        lambda: pooled(x, pick("kind", ("Max", "Average", "CountingAverage", "MaxNHWC")), pick.between(0, 1), 3),
        lambda: batch_normalized(x),
    ]
    return pick("layer", layers[: None if x.rank == 4 else 13 if x.rank > 1 else 12])()


def _composed(g: _Composer, with_patterns: bool) -> list[Value]:
    """Gives the results that nothing uses, and now and then one that something does."""
    pick, made = g.pick, []
    for turn in range(pick.between(2, 5 if with_patterns else 10)):
        if with_patterns and (not turn or pick.flag("pattern")):
            pattern = pick("pattern", PATTERNS)
            variant = pick("variant", pick("kind", (pattern.usual, pattern.misses)))
            g.data_type = pattern.data_type
            made += g.write(variant.write, variant.miss)
        else:
            x = pick("source", g.results[-3:]) if g.results else g.input(pick("rank", (4, 4, 3, 2)))
            made += g.write(partial(_single_layer, x=x))
        g.results = tuple(each for each in made if each.tensor.info.data_type is g.real_type)
    used = {each for node in g.nodes for each in node.inputs}
    return [each for each in made if each.tensor not in used or not pick.between(0, 7)]


def _is_tame(case: Case) -> bool:
    """Infinities, underflow and the like are the layers' cases' business. Here they would only blunt the range."""
    parts = Parts(case, Conventions())
    for tensor in (each for node in parts.graph.nodes for each in node.outputs):
        sizes = np.abs(parts.value(tensor).astype(np.float64))
        if not (sizes.size <= _MOST_ELEMENTS and 0 < sizes.max() <= _LARGEST and sizes[sizes > 0].min() > _SMALLEST):
            return False
    return True


def _drawn(name: str, data_type: DataType, with_patterns: bool, seed: str) -> Case:
    for attempt in count():
        g = _Composer(Drawn(own_seed := f"{name} {seed} {attempt}"), data_type)
        with suppress(InvalidArgumentError):  # as when a window is larger than what earlier layers have left
            case = g.sketch(_composed(g, with_patterns)).case(name, own_seed, suite=2)
            if not case.features and _is_tame(case):
                break
    return case


@fuzz_targets_for(GraphDescriptor)
def targets(kind: type[GraphDescriptor]) -> Iterator[FuzzTarget]:
    for word, with_patterns in ("RandomLayers", False), ("RandomPatterns", True):
        for data_type in FLOATS:
            name = f"Graph-{word}-{data_type}-fuzz"
            strategy = seeds.map(partial(_drawn, name, data_type, with_patterns))
            yield FuzzTarget(name, kind.layer_type, data_type, data_type, strategy, FUZZ_EXAMPLES, suite=2)

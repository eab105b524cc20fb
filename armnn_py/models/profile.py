"""Where a model's time goes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import prod
from typing import Any, NamedTuple

from armnn_py.core.data_types import Array
from armnn_py.core.graph import Node
from armnn_py.layers.convolution import TransposeConvolution2dDescriptor
from armnn_py.layers.matmul import BatchMatMulDescriptor
from armnn_py.layers.pooling import PoolingDescriptor
from armnn_py.layers.weighted import WeightedDescriptor
from armnn_py.models.executor import Executor

FORMAT = 1


def operations(node: Node) -> int:
    """As MNN counts: a multiply-add is one, and a layer without products does one for each element that it gives."""
    descriptor, source, target = node.descriptor, node.inputs[0].info, node.outputs[0].info
    if isinstance(descriptor, WeightedDescriptor):
        weights = dict(zip(descriptor.weights_layout, node.inputs[1].shape, strict=True))
        if isinstance(descriptor, TransposeConvolution2dDescriptor):
            return source.num_elements * prod(weights.values()) // weights["I"]
        return target.num_elements * prod(weights.values()) // weights["O"]
    if isinstance(descriptor, BatchMatMulDescriptor):
        return target.num_elements * source.shape[descriptor.matrix_axes[not descriptor.transpose_x]]
    if isinstance(descriptor, PoolingDescriptor):
        return target.num_elements * prod(descriptor.window)
    return sum(each.info.num_elements for each in node.outputs)


class Cost(NamedTuple):
    """Of one layer, or of all of one type, in one run."""

    name: str
    type: str
    milliseconds: float
    calls: int
    mflops: float


class Profile:
    def __init__(self, executor: Executor, inputs: Sequence[Array], runs: Iterable[object]) -> None:
        self._executor = executor
        self._spans: dict[Node, list[tuple[float, float]]] = {node: [] for node in executor.graph.nodes}
        self.runs = 0
        for _ in runs:
            executor.run(inputs, lambda node, began, ended: self._spans[node].append((began, ended)))
            self.runs += 1

    def _type_of(self, node: Node) -> str:
        return f"{node.descriptor.layer_type}{' (CpuRef)' * (node in self._executor.on_cpu)}"

    def by_layer(self) -> list[Cost]:
        """In the order in which they run."""
        return [
            Cost(
                node.name,
                self._type_of(node),
                1000 * sum(b - a for a, b in spans) / self.runs,
                1,
                operations(node) / 1e6,
            )
            for node, spans in self._spans.items()
        ]

    def by_type(self) -> list[Cost]:
        """The slowest last, as in MNN."""
        groups = defaultdict(list)
        for cost in self.by_layer():
            groups[cost.type].append(cost)
        return sorted((total(name, costs) for name, costs in groups.items()), key=lambda cost: cost.milliseconds)

    def as_json(self, **about: object) -> dict[str, Any]:
        whole = total("", self.by_layer())
        return {
            "format": FORMAT,
            **about,
            "runs": self.runs,
            "milliseconds": whole.milliseconds,
            "mflops": whole.mflops,
            "types": [cost._asdict() for cost in self.by_type()],
            "layers": [cost._asdict() for cost in self.by_layer()],
        }

    def as_trace(self) -> dict[str, Any]:
        """In the Trace Event Format, whose times are microseconds."""
        spans = sorted(
            (began, ended, node.name, self._type_of(node))
            for node, each in self._spans.items()
            for began, ended in each
        )
        events = [
            {
                "ph": "X",
                "name": name,
                "cat": kind,
                "ts": (began - spans[0][0]) * 1e6,
                "dur": (ended - began) * 1e6,
                "pid": 1,
                "tid": 1,
            }
            for began, ended, name, kind in spans
        ]
        return {"traceEvents": events, "displayTimeUnit": "ms"}


def total(name: str, costs: Sequence[Cost]) -> Cost:
    return Cost(name, name, sum(each.milliseconds for each in costs), len(costs), sum(each.mflops for each in costs))

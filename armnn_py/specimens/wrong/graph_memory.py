"""Faults in a graph's memory plan."""

from math import inf

from armnn_py.core.data_types import Array
from armnn_py.core.graph import Graph, Node, Tensor
from armnn_py.judging.graph_names import kind_of
from armnn_py.specimens.optimiser import has
from armnn_py.specimens.right.graph_memory import PlansMemory, readings
from armnn_py.specimens.variant import Fault


class InPlaceDespiteLaterReader(PlansMemory, Fault):
    """An elementwise layer overwrites a result that a later layer reads."""

    def is_spent(self, busy_until: float, now: int) -> bool:
        return busy_until < inf


class FreesAfterFirstReader(PlansMemory, Fault):
    """A buffer is free once it has been read once."""

    def needed_until(self, graph: Graph, tensor: Tensor) -> float:
        return inf if tensor in graph.outputs.values() else min(readings(graph, tensor), default=0)


class ReusesOutputThatIsRead(PlansMemory, Fault):
    """An output that a layer reads is freed like any other result."""

    def needed_until(self, graph: Graph, tensor: Tensor) -> float:
        return max(readings(graph, tensor), default=super().needed_until(graph, tensor))


class LooksEightLayersAhead(PlansMemory, Fault, when=lambda call: len(call.descriptor.steps) > 8):
    """Misses a reader that comes more than eight layers after the first."""

    def needed_until(self, graph: Graph, tensor: Tensor) -> float:
        if tensor in graph.outputs.values() or not (times := readings(graph, tensor)):
            return super().needed_until(graph, tensor)
        return max(each for each in times if each <= times[0] + 8)


class ViewOutlivesItsBuffer(PlansMemory, Fault, when=has("Reshape")):
    """Frees a buffer when its own tensor has been read, although a view of it has not."""

    def shared_until(self, source: float, view: float) -> float:
        return source


class ViewFreesItsSource(PlansMemory, Fault, when=has("Reshape")):
    """Frees a buffer when a view of it has been read, although its own tensor has not."""

    def shared_until(self, source: float, view: float) -> float:
        return view if source < inf else source


class OverwritesInput(PlansMemory, Fault):
    """An elementwise layer works in place on the caller's input."""

    def given_until(self, graph: Graph, tensor: Tensor) -> float:
        return max(readings(graph, tensor)) if tensor.data is None else inf


class OverwritesConstant(PlansMemory, Fault):
    """Reuses a constant's buffer, so that only the first run is right."""

    def given_until(self, graph: Graph, tensor: Tensor) -> float:
        return inf if tensor.data is None else max(readings(graph, tensor))


class TransposesInPlace(PlansMemory, Fault, when=has("Transpose Permute")):
    """Lets a transpose write into its own input, which it goes on reading."""

    def works_in_place(self, node: Node, source: Tensor) -> bool:
        return kind_of(node.descriptor) in ("Transpose", "Permute") or super().works_in_place(node, source)

    def execute(self, node: Node, inputs: list[Array], outputs: list[Array]) -> None:
        if kind_of(node.descriptor) not in ("Transpose", "Permute"):
            return super().execute(node, inputs, outputs)
        half = outputs[0].size // 2
        for part in slice(half), slice(half, None):
            outputs[0].reshape(-1)[part] = self.run(node.descriptor, inputs, node.info)[0].reshape(-1)[part]
        return None


class TakesSliceAsView(PlansMemory, Fault, when=has("Slice")):
    """A Slice that begins at the origin shares its input's buffer, even if its rows are shorter."""

    def is_view(self, node: Node) -> bool:
        is_at_origin = kind_of(node.descriptor) == "Slice" and not any(vars(node.descriptor)["begin"])
        return is_at_origin or super().is_view(node)
